//! A toolchain entry: the steps that turn sources into something a worker can load.

use indexmap::IndexMap;
use regex_lite::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::value::Command;
use super::{Build, Origin};

/// Steps may use `{compiler}`, `{flags}` and `{sources}`, which splice, `{source}` and `{stem}`,
/// which run the step once a file, and `{output}`, `{work}`, `{dir}`, `{first_source}`, `{source_dir}`, `{profile}` and `{variant}`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// The steps, each a list of arguments, run in the empty folder `{work}`.
    pub compile: Vec<Vec<String>>,
    /// Steps like those of `compile`, which leave objects with debug information at `{output}`.
    /// Signatures are read from these, or else from what `compile` left.
    #[serde(default)]
    pub describe: Vec<Vec<String>>,
    /// The language of the sources, if signatures can be inferred from them.
    pub language: Option<Language>,
    /// Whether the steps run in the first source's folder, where a build tool finds its settings.
    #[serde(default)]
    pub run_beside_source: bool,
    /// Files in which the steps leave what a build tool chose.
    pub chosen: Option<Chosen>,
    /// A regular expression for warnings which show that a flag had no effect. They refuse the build.
    pub fatal_warnings: Option<String>,
    /// What the steps leave at `{output}`.
    #[serde(default)]
    pub output: Output,
    /// The default for `{compiler}`.
    pub compiler: Option<Command>,
    /// An environment variable that replaces that default.
    pub compiler_env: Option<String>,
    /// A command that prints the compiler's version.
    #[serde(default)]
    pub version: Vec<String>,
    /// A regular expression that the version must match for this entry to fit.
    pub fits: Option<String>,
    /// How to get a compiler that fits.
    pub install: Option<String>,
    /// Flags that come before all others.
    #[serde(default)]
    pub flags: Vec<String>,
    /// Flags of the form `--option=value` or `-O2` that apply unless a build gives that option itself.
    #[serde(default)]
    pub defaults: Vec<String>,
    /// Flags for "release", which come before a build's own, and "size" and "debug", which come after.
    #[serde(default)]
    pub profiles: IndexMap<String, Vec<String>>,
    /// Flags for the host's whole instruction set.
    pub native: Option<Vec<String>>,
    /// Flags that allow floating-point arithmetic to be reordered.
    pub fast_math: Option<Vec<String>>,
    /// How to build with link-time optimisation. The first that fits the compiler is used.
    #[serde(default)]
    pub lto: Vec<LtoTable>,
    /// How to build with profile-guided optimisation. The first that fits the compiler is used.
    #[serde(default)]
    pub pgo: Vec<PgoTable>,
    /// The arguments that `{keys}` stands for, by the key of a build that gives each: "package",
    /// "profile", "features" or "no_default_features".
    #[serde(default)]
    pub keys: IndexMap<String, KeyArgument>,
    /// The flag for one of a build's `include` folders, with `{path}` in it.
    pub include: Option<String>,
    /// Templates to write to `{work}` before the first step, by file name.
    #[serde(default)]
    pub files: IndexMap<String, String>,
    #[serde(default)]
    pub env: IndexMap<String, String>,
    /// Further arguments for the link.
    #[serde(default)]
    pub link: Vec<String>,
    /// When the compiler must drive the link itself, as it must for link-time optimisation.
    pub links: Option<Links>,
    /// Further files of the compiler's to hash.
    #[serde(default)]
    pub tracked: Vec<Tracked>,
    /// A function such as "{symbol}_repeat" that takes a count and then the kernel's arguments.
    /// Where it is exported, it replaces the worker's loop.
    pub repeat: Option<String>,
    /// An exported function that does nothing, whose cost is the language's call overhead.
    pub empty: Option<String>,
    /// Python packages to install for the steps, the compiler first.
    #[serde(default)]
    pub packages: Vec<String>,
    /// Pinned versions of the compiler's dependencies. A build with its own `package` ignores them.
    #[serde(default)]
    pub pins: Vec<String>,
    /// Flags that come first when the interpreter is free-threaded.
    #[serde(default)]
    pub free_threaded: Vec<String>,
    /// A step that writes a `.py` beside each `.by`. An entry that has one compiles `.by` itself.
    #[serde(default)]
    pub transpile: Vec<String>,
    /// Where a Python compiler reports what it left interpreted.
    pub declines: Option<Declines>,
    /// The file name of the interpreted stubs through which its native functions are called.
    pub forwarder: Option<String>,
    /// Whether Python builds may be cached: the steps run only the compiler and the C compiler.
    #[serde(default)]
    pub cacheable: bool,
    /// A function such as "main.{symbol}" that holds a kernel's code, where the export only wraps it.
    pub body: Option<String>,
    /// The name prefixes of runtime functions, which are left out of a kernel's size and ISA level.
    #[serde(default)]
    pub runtime: Vec<String>,
    /// Variables that keep the runtime's own threads idle, so that a kernel's can be told from them.
    #[serde(default)]
    pub without_housekeeping: IndexMap<String, String>,
    /// How `--asm` compiles a build again. The first that fits the compiler and succeeds is used.
    #[serde(default)]
    pub explain: Vec<Explain>,
    #[serde(skip)]
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Output {
    #[default]
    Object,
    Archive,
    Assembly,
    /// A finished shared library, which cannot be linked at several offsets.
    Library,
    /// Python extension modules, in the folder `{output}` or beside their sources.
    Extension,
    /// Python modules, to be interpreted.
    Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    C,
    #[serde(rename = "c++")]
    Cxx,
    Rust,
    Zig,
}

/// File names in `{work}`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Chosen {
    /// The version of the compiler that was really run.
    pub version: String,
    /// The flags that it was really given, one on each line.
    pub flags: String,
}

/// Regular expressions over a build's flags.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Links {
    /// The compiler links if any flag matches this.
    pub when: String,
    /// The flags that it then gets.
    pub with: String,
    /// If a flag matches this, the link generates code, and so counts as compile time.
    pub compiles: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyArgument {
    /// The argument, in which `{value}` is the key's value.
    pub argument: String,
    /// The value for a build that does not give the key.
    pub default: Option<String>,
}

/// A way of building that a build asks for by a key of this name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Optimisation {
    Lto,
    Pgo,
}

impl Optimisation {
    pub(crate) const ALL: [Self; 2] = [Self::Lto, Self::Pgo];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Lto => "lto",
            Self::Pgo => "pgo",
        }
    }

    pub(crate) fn is_in(self, build: &Build) -> bool {
        match self {
            Self::Lto => build.lto,
            Self::Pgo => build.pgo,
        }
    }

    pub(crate) fn add_to(self, build: &mut Build) {
        match self {
            Self::Lto => build.lto = true,
            Self::Pgo => build.pgo = true,
        }
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LtoTable {
    /// A regular expression that the compiler's version must match.
    #[serde(default)]
    pub fits: String,
    /// Flags that come after a build's own.
    pub flags: Vec<String>,
}

/// `{training}` is the folder of one library's profile, and `{counts}` the files of counts in it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PgoTable {
    /// A regular expression that the compiler's version must match.
    #[serde(default)]
    pub fits: String,
    /// Flags for the instrumented build.
    pub generate: Vec<String>,
    /// Further arguments for its link.
    #[serde(default)]
    pub link: Vec<String>,
    /// Variables for the workers that train it.
    #[serde(default)]
    pub env: IndexMap<String, String>,
    /// The extension of the files that those workers leave below `{training}` as they exit.
    pub counts: String,
    pub peak: Peak,
    /// A command that turns the counts into a profile.
    #[serde(default)]
    pub merge: Vec<String>,
    /// Flags for the build that uses the profile.
    pub flags: Vec<String>,
    pub proof: Proof,
    /// The program that `{tool}` stands for. On PATH it may end in a version, such as "-19".
    pub tool: Option<String>,
    /// Where to look for it before PATH.
    #[serde(default)]
    pub tool_at: Vec<Tracked>,
    /// The name of the profile runtime, as a compile that lacks it prints it.
    pub no_runtime: Option<String>,
    /// How to get the tool and the runtime.
    #[serde(default)]
    pub install: String,
}

/// How to find the highest of the counts.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Peak {
    pub ask: Vec<String>,
    /// A regular expression that captures a count in that command's output.
    pub matching: String,
}

/// How the compiler shows which functions it had a profile for.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Proof {
    /// Flags that do not change the code. `{symbols}` is the kernels' symbols, with commas between.
    pub flags: Vec<String>,
    /// The extension of files below `{work}` to search, beside what the compiler printed.
    pub files: Option<String>,
    /// A regular expression that captures the symbol of one such function.
    pub matching: String,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Declines {
    /// The extension of the report beside each compiled module.
    pub extension: String,
    /// A regular expression that captures the number of definitions left interpreted.
    pub count: String,
    /// A regular expression that captures one definition's name, then the reason.
    pub each: String,
}

impl Output {
    pub(crate) fn is_python(self) -> bool {
        matches!(self, Self::Extension | Self::Source)
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a path, or a table with `ask`")]
pub enum Tracked {
    Path(String),
    /// Files that a command names. Those that do not exist are passed over.
    Asked {
        /// The command. `{executable}` is the compiler's own file.
        ask: Vec<String>,
        /// A regular expression for the paths in its output. Defaults to each line.
        matching: Option<String>,
        /// A pattern for files below each path.
        below: Option<String>,
    },
}

/// A compile that gives line numbers, the compiler's own assembly, and its remarks.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Explain {
    /// Only for this kind of C compiler.
    pub family: Option<Family>,
    /// Flags that come after all others, and should not change the code.
    pub flags: Vec<String>,
    /// Flags that make the steps leave assembly at `{output}`, for one more compile that is saved.
    pub assembly: Vec<String>,
    /// Replaces the entry's `link`.
    pub link: Option<Vec<String>>,
    /// Patterns for the files in `{work}` to save beside the listing.
    pub keep: Vec<String>,
    /// The name to save what the steps print under. Defaults to "remarks.txt".
    pub printed: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Gnu,
    Clang,
}

impl Recipe {
    /// Whether any step or template holds `placeholder`.
    pub(crate) fn uses(&self, placeholder: &str) -> bool {
        self.compile
            .iter()
            .flatten()
            .chain(self.files.values())
            .any(|text| text.contains(placeholder))
    }

    /// Compiles the regular expression that the entry gives for `key`.
    pub(crate) fn pattern(&self, key: &str, pattern: &str) -> anyhow::Result<Regex> {
        Regex::new(pattern).map_err(|error| self.origin.at(key).error(error))
    }

    pub(crate) fn body_symbol(&self, symbol: &str) -> Option<String> {
        Some(self.body.as_ref()?.replace("{symbol}", symbol))
    }

    pub(crate) fn repeat_symbol(&self, symbol: &str) -> Option<String> {
        Some(self.repeat.as_ref()?.replace("{symbol}", symbol))
    }

    /// Whether a build may give a key that only some toolchains have.
    pub(crate) fn takes(&self, key: &str) -> bool {
        match key {
            "lto" => !self.lto.is_empty(),
            "pgo" => !self.pgo.is_empty(),
            _ => self.keys.contains_key(key),
        }
    }

    /// The arguments that `{keys}` stands for.
    pub(crate) fn key_arguments(&self, build: &Build) -> Vec<String> {
        let given = build.tool_keys();
        let argument = |(key, KeyArgument { argument, default }): (&String, &KeyArgument)| {
            Some(argument.replace("{value}", given.get(&**key).or(default.as_ref())?))
        };
        self.keys.iter().filter_map(argument).collect()
    }

    pub(crate) fn takes_sources(&self) -> bool {
        self.uses("{source}") || self.uses("{sources}")
    }
}
