//! The parts of the results document that belong to a Python suite.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{FileHash, Row};

/// A Python build's interpreter, packages and C compiler.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Runtime {
    /// Such as "3.13.0", or "3.14.2t" if it is free-threaded.
    pub version: String,
    pub free_threaded: bool,
    /// The interpreter's path, and a digest of it and of the libraries that it loads.
    pub interpreter: FileHash,
    /// What its workers can import, each as "name version".
    pub packages: Vec<String>,
    /// The packages that run as installed, and have compiled code.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub compiled_wheels: Vec<String>,
    /// The packages that it compiles or interprets from their source.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub from_source: Vec<String>,
    pub compiled: bool,
    pub c_compiler: Option<String>,
    /// The flags that reached the C compiler and affect code generation.
    pub c_flags: Vec<String>,
    /// How many of its programs came from the cache.
    pub from_cache: usize,
    /// Why the build is never cached, if it is not.
    pub never_cached: Option<String>,
    /// The folder of the Python files that were transpiled from its `.by` sources.
    pub transpiled: Option<String>,
}

/// How much of one program a build left interpreted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProgramFacts {
    /// The calls to interpreted functions in one call of the program.
    pub interpreted_calls: Option<u64>,
    /// Each definition that the compiler says it left interpreted, with its reason.
    pub declined: IndexMap<String, String>,
    /// The share of the CPU time in each package or standard module outside the program's sources,
    /// with the largest first. One build of a row is sampled.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub time_outside: IndexMap<String, f64>,
    /// Why sampling failed, if it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_sampled: Option<String>,
    /// The differences from the ledger. Any difference is a finding.
    pub ledger_changes: Vec<String>,
}

impl Row {
    pub(crate) fn differs_from_ledger(&self) -> bool {
        self.builds
            .values()
            .flat_map(|cell| &cell.python)
            .any(|facts| !facts.ledger_changes.is_empty())
    }
}
