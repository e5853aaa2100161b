//! The sampling profiler's output.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Instruction pointer samples from a kernel's calls, at the first link offset.
#[derive(Debug, Serialize, Deserialize)]
pub struct AddressSamples {
    pub samples: Vec<(Location, u64)>,
    /// The location of each imported function that the request named.
    pub imports: Vec<(String, Location)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Location {
    /// `None` means the build's own library.
    pub library: Option<PathBuf>,
    /// The address in the library's file, before relocation.
    pub address: u64,
}
