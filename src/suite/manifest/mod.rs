//! A manifest as written. The doc comments here are the JSON Schema's descriptions.

pub(super) mod gate;
mod kernel;
pub(super) mod matrix;

use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use self::gate::Gate;
pub use self::kernel::{Arg, Kernel, Setup};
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
    /// A command that makes what the builds need, such as a compiler. A string is run by the shell.
    pub prepare: Option<Command>,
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
    /// Keys for each of this file's kernels that does not give them itself.
    pub defaults: Option<Kernel>,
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
    /// "unit", "signed", "positive", "int", "bits", "ramp", "cycle", "permutation" or "zeros".
    pub fill: Option<String>,
    /// The lowest value of an "int" fill.
    pub min: Option<Value>,
    /// The highest value of an "int" fill.
    pub max: Option<Value>,
    /// A function in the first build: `void f(T *array, size_t len, uint64_t (*next)(void))`.
    pub generate: Option<String>,
    /// A file of little-endian elements.
    pub file: Option<String>,
    /// Whether a zero follows the file's elements, as it does a C string's.
    #[serde(default)]
    pub terminated: bool,
    /// How many input sets the calls use in turn, so that a branch predictor cannot learn one.
    pub sets: Option<Value>,
    /// Mixed into the array's random stream, so that a sweep can vary the data alone.
    pub seed: Option<Value>,
    #[serde(skip)]
    pub origin: Origin,
}

/// A column: sources, a toolchain and its flags.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Build {
    /// With `compilers` or `flag_sets`, each build's own are added to this.
    #[serde(default)]
    pub name: String,
    /// A built-in toolchain, or one of this manifest's.
    pub toolchain: Option<String>,
    /// Replaces the toolchain's default compiler.
    pub compiler: Option<Command>,
    /// Makes a build for each of these compilers.
    #[serde(default)]
    pub compilers: Vec<Command>,
    /// Makes a build for each of these sets of flags, which follow `flags`.
    #[serde(default)]
    pub flag_sets: Vec<Command>,
    /// Whether its kernels may be ordinary Rust, Zig or C++ functions, which are then given wrappers.
    #[serde(default)]
    pub wrap: bool,
    /// The interpreter that a Python build is for, by name or path.
    pub python: Option<String>,
    /// For Cargo, a package of the workspace. For a Python toolchain, what replaces its pinned
    /// compiler: a requirement, a wheel or a checkout.
    pub package: Option<String>,
    /// The Cargo features to turn on.
    #[serde(default)]
    pub features: Vec<String>,
    /// Turns the crate's default features off.
    #[serde(default)]
    pub no_default_features: bool,
    /// The Cargo profile, in place of "release".
    pub profile: Option<String>,
    /// Builds with link-time optimisation.
    #[serde(default)]
    pub lto: bool,
    /// Builds with profile-guided optimisation, trained on the selected rows with another seed.
    #[serde(default)]
    pub pgo: bool,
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
    /// By source, the text to compile in its place, which adds wrappers to it.
    #[serde(skip)]
    pub rewritten: IndexMap<PathBuf, String>,
    /// By kernel or hook, the symbol of its wrapper, or its mangled name.
    #[serde(skip)]
    pub exports: IndexMap<String, String>,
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

impl Build {
    pub fn symbol<'a>(&'a self, kernel: &'a Kernel) -> &'a str {
        let own = self.exports.get(&kernel.name).or(self.symbols.get(&kernel.name));
        own.or(kernel.symbol.as_ref()).unwrap_or(&kernel.name)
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
        let given = given.map(|(key, words)| (key, words.join(" "))).chain(self.tool_keys());
        given.map(|(key, value)| (key.to_owned(), value)).collect()
    }

    /// The keys given that a toolchain entry's `keys` turns into a build tool's arguments.
    pub(crate) fn tool_keys(&self) -> IndexMap<&'static str, String> {
        // A Python build has no sources of its own, and its `package` is its compiler.
        let all = [
            ("package", self.package.clone().filter(|_| !self.sources.is_empty())),
            ("profile", self.profile.clone()),
            ("features", (!self.features.is_empty()).then(|| self.features.join(","))),
            ("no_default_features", self.no_default_features.then(|| true.to_string())),
        ];
        all.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    pub(crate) fn hook_symbol<'a>(&'a self, hook: &'a str) -> &'a str {
        self.exports.get(hook).or(self.symbols.get(hook)).map_or(hook, String::as_str)
    }
}
