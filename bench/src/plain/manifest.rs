//! The part of a manifest that a plain loop can follow, read without yardstick's help.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use toml::Value;

/// Keys that the plain loop passes over, since they change no time. A sweep that changes the
/// work needs placeholders, which are an error here.
const HARMLESS_KEYS: &str =
    "group probes axes expect tolerance abs_tolerance teardown answer items bytes vectorise isa";

type OtherKeys = BTreeMap<String, IgnoredAny>;

#[derive(Deserialize)]
pub struct Manifest {
    pub name: String,
    #[serde(default)]
    pub data: BTreeMap<String, Array>,
    #[serde(default, rename = "kernel")]
    pub kernels: Vec<Kernel>,
    #[serde(rename = "build")]
    pub builds: Vec<Build>,
    #[serde(skip)]
    pub path: PathBuf,
    /// By kernel, from the `plain.toml` beside the manifest.
    #[serde(skip)]
    pub hints: BTreeMap<String, Hints>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Array {
    #[serde(rename = "type")]
    pub element: String,
    pub len: usize,
    pub sets: Option<usize>,
    pub fill: Option<String>,
    pub min: Option<i64>,
    pub max: Option<i64>,
    pub generate: Option<String>,
}

#[derive(Deserialize)]
pub struct Kernel {
    pub name: String,
    symbol: Option<String>,
    #[serde(default)]
    pub args: Vec<BTreeMap<String, Value>>,
    pub returns: Option<String>,
    /// A function's name, or `true` in Python.
    pub setup: Option<Value>,
    pub source: Option<PathBuf>,
    #[serde(flatten)]
    other_keys: OtherKeys,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Build {
    pub name: String,
    pub toolchain: String,
    pub sources: Vec<PathBuf>,
    pub flags: Vec<String>,
    pub link: Vec<String>,
    pub libraries: Vec<String>,
    pub env: BTreeMap<String, String>,
    symbols: BTreeMap<String, String>,
    #[serde(flatten)]
    other_keys: OtherKeys,
}

/// What the author of a kernel knows, and yardstick has to find out.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hints {
    /// The calls from one occasional cost to the next.
    pub period: Option<usize>,
    /// The calls after which the time no longer drifts.
    pub settles_after: usize,
    pub threaded: bool,
}

pub enum Argument<'a> {
    Array(&'a str, &'a Array),
    Length(usize),
    State,
    /// A type such as `u32`, and a literal.
    Scalar(&'a str, String),
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    toml::from_str(&fs_err::read_to_string(path)?).with_context(|| path.display().to_string())
}

impl Manifest {
    pub fn load(path: PathBuf) -> Result<Self> {
        let hints = path.with_file_name("plain.toml");
        let hints = if hints.exists() { read(&hints)? } else { BTreeMap::new() };
        let manifest = read(&path)?;
        Ok(Self { path, hints, ..manifest })
    }

    pub fn build(&self, name: &str) -> Result<&Build> {
        let build = self.builds.iter().find(|build| build.name == name);
        build.with_context(|| format!("{} has no build named `{name}`", self.name))
    }

    /// A path that the manifest gives.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        self.path.with_file_name(path)
    }

    pub fn arguments<'a>(&'a self, kernel: &'a Kernel) -> Result<Vec<Argument<'a>>> {
        let argument = |(kind, value): (&'a String, &'a Value)| {
            let name = value.as_str().unwrap_or_default();
            let array = || self.data.get(name).with_context(|| format!("no data named {value}"));
            Ok(match kind.as_str() {
                "in" | "out" | "scratch" => Argument::Array(name, array()?),
                "len" => Argument::Length(array()?.len),
                "state" => Argument::State,
                "inout" => bail!("a plain loop cannot restore an `inout` array outside its clock"),
                _ => Argument::Scalar(kind, value.to_string()),
            })
        };
        kernel.args.iter().flatten().map(argument).collect()
    }
}

impl Build {
    /// The function that this build times for a kernel.
    pub fn symbol<'a>(&'a self, kernel: &'a Kernel) -> &'a str {
        self.symbols.get(&kernel.name).or(kernel.symbol.as_ref()).unwrap_or(&kernel.name)
    }

    /// Fails on a key that would make yardstick time something else than the plain loop does.
    pub fn check_keys(&self, kernel: &Kernel) -> Result<()> {
        let mut keys = self.other_keys.keys().chain(kernel.other_keys.keys());
        match keys.find(|key| !HARMLESS_KEYS.split(' ').any(|harmless| harmless == *key)) {
            Some(key) => bail!("the plain loop does not support `{key}`"),
            None => Ok(()),
        }
    }
}
