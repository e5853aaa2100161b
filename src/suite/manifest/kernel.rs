//! A manifest's `[[kernel]]`, as written.

use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Command, Origin, Value};
use crate::inputs::Scalar;

/// A row: one piece of work with one right answer.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Kernel {
    #[serde(default)]
    pub name: String,
    /// In place of a name, patterns such as "s1*": each public function that fits becomes a kernel.
    /// `{name}` in a hook or in `against` is then that function's name.
    #[serde(rename = "match")]
    pub pattern: Option<Command>,
    /// Infer `args`, `returns` and their data from the function's signature.
    #[serde(default)]
    pub infer: bool,
    /// Refuse a build that reads outside an array, or meets an overflow or a denormal number.
    #[serde(default)]
    pub strict: bool,
    /// Time it in unbroken runs even if it is stateless, so that branch predictors learn all they can.
    #[serde(default)]
    pub long_runs: bool,
    /// The exported function. Defaults to the name.
    pub symbol: Option<String>,
    pub group: Option<String>,
    /// What this kernel shows that no other does.
    pub probes: Option<String>,
    #[serde(default)]
    pub args: Vec<Arg>,
    pub returns: Option<Scalar>,
    /// The value it must return, so that two builds cannot agree on an error.
    pub expect: Option<Value>,
    /// The relative difference allowed between answers.
    #[serde(default)]
    pub tolerance: f64,
    /// The absolute difference allowed, for values near zero.
    #[serde(default)]
    pub abs_tolerance: f64,
    /// The difference allowed between floats, as a fraction of the answer's largest value.
    #[serde(default)]
    pub scaled_tolerance: f64,
    /// Time the kernel although it has no answer to check.
    #[serde(default)]
    pub unchecked: bool,
    /// Every build should tie on this row; if they do not, the run is to be distrusted.
    #[serde(default)]
    pub honesty: bool,
    /// Another kernel that this one is read against.
    pub against: Option<String>,
    /// Called once before the kernel. A native `setup` returns the `{ state = true }` pointer.
    pub setup: Option<Setup>,
    /// Called before every call, outside the clock.
    pub reset: Option<String>,
    /// Called after the kernel, outside the clock, to give what is compared.
    pub answer: Option<String>,
    /// In place of `answer`, a function whose return value is compared. `returns` is then its type.
    pub checksum: Option<String>,
    pub teardown: Option<String>,
    /// Sources for a separate library for this kernel, which replace each build's sources.
    #[serde(default)]
    pub sources: Vec<PathBuf>,
    /// Flags added to each build's own, in a separate library for this kernel.
    #[serde(default)]
    pub flags: Vec<String>,
    /// The axes to sweep: the kernel becomes a row for each combination.
    #[serde(default)]
    pub axes: Vec<String>,
    /// The items that one call processes, for a throughput.
    pub items: Option<Value>,
    /// The bytes that one call processes, for a throughput.
    pub bytes: Option<Value>,
    /// Builds that must (true) or must not (false) vectorise it; `--asm` checks.
    #[serde(default)]
    pub vectorise: IndexMap<String, bool>,
    /// A Python module with `bench()`.
    pub source: Option<PathBuf>,
    /// A Python function, as "package.module:function".
    pub entry: Option<String>,
    /// The file that is passed to a matrix's adapter or to a whole process.
    pub workload: Option<PathBuf>,
    /// How many cores it runs on. Default: 1, or all if it is seen to work on several threads.
    pub cores: Option<usize>,
    /// The timed calls in each run of a gate.
    pub calls: Option<Value>,
    #[serde(skip)]
    pub origin: Origin,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a function's name, or true for `setup`")]
pub enum Setup {
    Named(String),
    Declared(bool),
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Arg {
    /// A pointer to an array that the kernel only reads.
    In(String),
    /// A pointer to an array that the kernel writes, which is compared.
    Out(String),
    /// A pointer to an array that is restored before each call, and compared.
    Inout(String),
    /// A pointer to working space, which is not compared.
    Scratch(String),
    /// An array's length in elements, as a `size_t`.
    Len(String),
    /// A pointer just past the end of an array that is also passed.
    End(String),
    /// A number that changes from call to call: the first element of each of an array's sets.
    Value(String),
    /// The pointer that `setup` returned.
    State(bool),
    I8(Value),
    I16(Value),
    I32(Value),
    I64(Value),
    U8(Value),
    U16(Value),
    U32(Value),
    U64(Value),
    F32(Value),
    F64(Value),
}

impl Kernel {
    pub(crate) fn is_python(&self) -> bool {
        self.source.is_some() || self.entry.is_some()
    }

    pub(crate) fn has_own_library(&self) -> bool {
        !self.sources.is_empty() || !self.flags.is_empty()
    }

    pub fn setup(&self) -> Option<&str> {
        match self.setup.as_ref()? {
            Setup::Named(name) => Some(name),
            Setup::Declared(declared) => declared.then_some("setup"),
        }
    }

    /// The names of `setup`, `reset`, `answer` and `teardown`, in that order.
    pub(crate) fn hooks(&self) -> [Option<&str>; 4] {
        let answer = self.answer.as_ref().or(self.checksum.as_ref());
        [self.setup(), self.reset.as_deref(), answer.map(String::as_str), self.teardown.as_deref()]
    }

    /// The kernel that this entry's pattern makes of the function `name`.
    pub(crate) fn named(&self, name: &str) -> Self {
        let mut kernel = Self { name: name.to_owned(), pattern: None, ..self.clone() };
        let Self { symbol, setup, reset, answer, checksum, teardown, against, .. } = &mut kernel;
        let setup = if let Some(Setup::Named(setup)) = setup { Some(setup) } else { None };
        for text in
            [symbol, reset, answer, checksum, teardown, against].into_iter().flatten().chain(setup)
        {
            *text = text.replace("{name}", name);
        }
        // One of the functions may be the one that the others are read against.
        kernel.against.take_if(|against| against == name);
        kernel
    }

    /// Takes the keys that were inferred, where the entry does not give them.
    pub(crate) fn adopt(&mut self, inferred: Self) {
        (self.args, self.strict, self.long_runs) =
            (inferred.args, inferred.strict, inferred.long_runs);
        self.returns = self.returns.or(inferred.returns);
        self.axes.extend(inferred.axes);
        if self.tolerance + self.abs_tolerance + self.scaled_tolerance == 0.0 {
            self.scaled_tolerance = inferred.scaled_tolerance;
        }
    }
}

impl Arg {
    /// The type and value of a constant.
    pub(crate) fn scalar(&self) -> Option<(Scalar, &Value)> {
        Some(match self {
            Self::I8(value) => (Scalar::I8, value),
            Self::I16(value) => (Scalar::I16, value),
            Self::I32(value) => (Scalar::I32, value),
            Self::I64(value) => (Scalar::I64, value),
            Self::U8(value) => (Scalar::U8, value),
            Self::U16(value) => (Scalar::U16, value),
            Self::U32(value) => (Scalar::U32, value),
            Self::U64(value) => (Scalar::U64, value),
            Self::F32(value) => (Scalar::F32, value),
            Self::F64(value) => (Scalar::F64, value),
            _ => return None,
        })
    }
}
