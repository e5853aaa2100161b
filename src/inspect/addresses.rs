//! What a sampling profiler reports.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Where the instruction pointer was found during a kernel's calls, at the first link offset.
#[derive(Debug, Serialize, Deserialize)]
pub struct AddressSamples {
    pub samples: Vec<(Location, u64)>,
    /// Where the functions that were asked about are.
    pub imports: Vec<(String, Location)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Location {
    /// `None` is the build's own.
    pub library: Option<PathBuf>,
    /// As in the library's file.
    pub address: u64,
}
