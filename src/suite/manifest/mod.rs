//! A manifest as written. The doc comments here are the JSON Schema's descriptions.

pub(super) mod gate;
pub(super) mod matrix;

use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use self::gate::Gate;
use self::matrix::{Matrix, Settings};
pub use super::value::Command;
use super::{AxisValue, Origin, Recipe, Value};
use crate::inputs::Scalar;

/// A yardstick suite: kernels, their data, and builds. Paths are relative to this file.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Manifest {
    /// Defaults to the file's name.
    pub name: Option<String>,
    /// A built-in suite or a manifest, whose data, kernels and builds this one adds to.
    pub extends: Option<String>,
    /// The build under study. Defaults to the last one that is not optional.
    pub subject: Option<String>,
    /// The build that gives the right answer, and that each other build is shown against.
    pub reference: Option<String>,
    /// What a comparison of saved runs looks at.
    pub compare: Option<Compare>,
    /// How tables show a ratio.
    pub display: Option<Display>,
    /// Groups that have their own geomean and stay out of the overall one.
    pub separate_groups: Vec<String>,
    /// Packages to install for a Python suite.
    pub requirements: Vec<String>,
    /// Requirements that each build compiles or interprets from source (true), or uses as installed (false).
    pub from_source: IndexMap<String, bool>,
    /// The Python versions that suit, such as ">=3.11".
    pub python: Option<String>,
    /// A folder of Python programs, each of which some kernel must list.
    pub programs: Option<PathBuf>,
    /// The record of what each Python compiler rejects or leaves interpreted.
    pub ledger: Option<PathBuf>,
    pub matrix: Option<Matrix>,
    pub gate: Option<Gate>,
    /// The values of each axis that kernels may sweep.
    pub axes: IndexMap<String, Vec<AxisValue>>,
    pub data: IndexMap<String, Data>,
    pub kernel: Vec<Kernel>,
    pub build: Vec<Build>,
    pub toolchain: IndexMap<String, Recipe>,
    #[serde(skip)]
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Compare {
    Ratio,
    Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Display {
    Ratio,
    Speedup,
}

/// An array, 64-byte aligned. It holds zeros unless `fill`, `generate` or `file` is given.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Data {
    #[serde(rename = "type")]
    pub element: Scalar,
    /// The number of elements. With `file`, it defaults to the file's length.
    pub len: Option<Value>,
    /// "unit", "int", "bits", "ramp", "cycle", "permutation" or "zeros".
    pub fill: Option<String>,
    /// The lowest value of an "int" fill.
    pub min: Option<Value>,
    /// The highest value of an "int" fill.
    pub max: Option<Value>,
    /// A function in the first build: `void f(T *array, size_t len, uint64_t (*next)(void))`.
    pub generate: Option<String>,
    /// A file of little-endian elements.
    pub file: Option<String>,
    /// How many input sets the calls use in turn, so that a branch predictor cannot learn one.
    pub sets: Option<usize>,
    /// Mixed into the array's random stream, so that a sweep can vary the data alone.
    pub seed: Option<Value>,
    #[serde(skip)]
    pub origin: Origin,
}

/// A row: one piece of work with one right answer.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Kernel {
    pub name: String,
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

/// A column: sources, a toolchain and its flags.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Build {
    pub name: String,
    /// A built-in toolchain, or one of this manifest's.
    pub toolchain: Option<String>,
    /// Replaces the toolchain's default compiler.
    pub compiler: Option<Command>,
    /// The interpreter that a Python build is for, by name or path.
    pub python: Option<String>,
    /// Replaces a Python toolchain's pinned compiler: a requirement, a wheel or a checkout.
    pub package: Option<String>,
    #[serde(default)]
    pub sources: Vec<PathBuf>,
    #[serde(default)]
    pub flags: Vec<String>,
    /// Folders to search for headers.
    #[serde(default)]
    pub include: Vec<PathBuf>,
    /// Libraries to link: a name such as "z", or a path.
    #[serde(default)]
    pub libraries: Vec<String>,
    /// Further arguments for the link.
    #[serde(default)]
    pub link: Vec<String>,
    /// The command that links, in place of `cc`.
    pub linker: Option<Command>,
    /// A finished shared library, in place of a toolchain and sources.
    pub library: Option<PathBuf>,
    /// A self-timing executable, in place of a toolchain and sources.
    pub command: Option<Command>,
    /// A command to time as a whole process, in place of a toolchain and sources.
    pub process: Option<Command>,
    /// A command that starts the same program and does no work.
    pub startup: Option<Command>,
    /// This build's settings in a matrix. Omitted settings take the reference's values.
    #[serde(default)]
    pub settings: Settings,
    /// The settings in which this build differs from the reference. Required unless there is one.
    pub differs: Option<Vec<String>>,
    /// What must be true of its runtime for a gate to count, such as `numpy = "2.4"`.
    #[serde(default)]
    pub runtime: IndexMap<String, Value>,
    /// Variables for the compiler and for the build's workers.
    #[serde(default)]
    pub env: IndexMap<String, String>,
    /// Left out unless `--with` names it.
    #[serde(default)]
    pub optional: bool,
    /// This build's own names for kernels and their hooks.
    #[serde(default)]
    pub symbols: IndexMap<String, String>,
    /// Kernels that this build lacks, each with the reason.
    #[serde(default)]
    pub skip: IndexMap<String, String>,
    /// Any kernel that this build lacks is a declared gap.
    #[serde(default)]
    pub partial: bool,
    /// A claim about the instructions used, which is checked.
    pub isa: Option<Isa>,
    #[serde(skip)]
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Isa {
    Baseline,
}

/// The kind of worker that runs a suite's kernels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Native,
    Python,
    Executable,
    /// Commands, each timed as a whole process.
    Process,
}

impl Manifest {
    pub fn kind(&self) -> Kind {
        if self.build.iter().any(|build| build.command.is_some()) {
            Kind::Executable
        } else if self.build.iter().any(|build| build.process.is_some()) {
            Kind::Process
        } else if self.kernel.iter().any(Kernel::is_python) {
            Kind::Python
        } else {
            Kind::Native
        }
    }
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
        [self.setup(), self.reset.as_deref(), self.answer.as_deref(), self.teardown.as_deref()]
    }
}

impl Build {
    pub fn symbol<'a>(&'a self, kernel: &'a Kernel) -> &'a str {
        self.symbols.get(&kernel.name).or(kernel.symbol.as_ref()).unwrap_or(&kernel.name)
    }

    /// Replaces `{dir}` with the folder of the build's manifest.
    pub(crate) fn in_folder<'a>(&self, words: impl IntoIterator<Item = &'a String>) -> Vec<String> {
        let folder = self.origin.folder().display().to_string();
        words.into_iter().map(|word| word.replace("{dir}", &folder)).collect()
    }

    pub(crate) fn environment(&self) -> IndexMap<String, String> {
        self.env.keys().cloned().zip(self.in_folder(self.env.values())).collect()
    }

    /// The keys that decide what is built, other than the compiler, its flags and its variables.
    pub(crate) fn declared(&self) -> IndexMap<String, String> {
        let paths = |paths: &[PathBuf]| {
            let relative =
                paths.iter().map(|path| path.strip_prefix(self.origin.folder()).unwrap_or(path));
            Vec::from_iter(relative.map(|path| path.display().to_string()))
        };
        let linker =
            self.linker.iter().flat_map(|it| it.words(self.origin.folder()).unwrap_or_default());
        let all = [
            ("sources", paths(&self.sources)),
            ("library", paths(self.library.as_slice())),
            ("include", paths(&self.include)),
            ("libraries", self.libraries.clone()),
            ("linker", linker.collect()),
            ("link", self.link.clone()),
        ];
        let given = all.into_iter().filter(|(_, words)| !words.is_empty());
        given.map(|(key, words)| (key.to_owned(), words.join(" "))).collect()
    }

    pub(crate) fn hook_symbol<'a>(&'a self, hook: &'a str) -> &'a str {
        self.symbols.get(hook).map_or(hook, String::as_str)
    }
}
