//! What a Python suite adds to the document.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{FileHash, Row};

/// What one build runs on, and what compiled its C.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Runtime {
    /// Such as "3.13.0", or "3.14.2t" if it is free-threaded.
    pub version: String,
    pub free_threaded: bool,
    /// The digest covers the libraries that it loads.
    pub interpreter: FileHash,
    /// What its workers can import, each as "name version".
    pub packages: Vec<String>,
    pub compiled: bool,
    pub c_compiler: Option<String>,
    /// The flags that reached the C compiler and that shape its code.
    pub c_flags: Vec<String>,
    /// How many of its programs came from the cache.
    pub from_cache: usize,
    /// Why none ever does.
    pub never_cached: Option<String>,
    /// Where the Python that it was given in place of `.by` sources is kept.
    pub transpiled: Option<String>,
}

/// What one build made of one program.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProgramFacts {
    /// The calls to interpreted functions in one call of the program.
    pub interpreted_calls: Option<u64>,
    /// Each definition that the compiler says it left interpreted, with its reason.
    pub declined: IndexMap<String, String>,
    /// How this differs from the ledger. Any difference is a finding.
    pub ledger_changes: Vec<String>,
}

impl Row {
    pub fn differs_from_ledger(&self) -> bool {
        self.builds
            .values()
            .flat_map(|cell| &cell.python)
            .any(|facts| !facts.ledger_changes.is_empty())
    }
}
