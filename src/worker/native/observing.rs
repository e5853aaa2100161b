//! Asking a native worker where its kernel runs, and what it counts.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{NativeCrew, Request};
use crate::counters::Counts;
use crate::worker::{Countable, Crew, Launcher};

/// Where the instruction pointer was found during a kernel's calls, at the first link offset.
#[derive(Debug, Serialize, Deserialize)]
pub struct Profile {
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

impl NativeCrew<'_> {
    /// Calls a bound build's kernel until about `samples` samples have landed in it.
    pub fn profile(&mut self, build: usize, samples: u64, imports: Vec<String>) -> Result<Profile> {
        let first = self.sample(build, 0, 1)?;
        let call_ns = first.cpu_ns;
        self.request(build, &Request::Profile { samples, call_ns, imports })
    }
}

impl Countable for NativeCrew<'_> {
    fn count(&mut self, build: usize, calls: u64, is_idle: bool) -> Result<Counts> {
        self.request(build, &Request::Count { calls, is_idle })
    }

    fn launcher(&mut self) -> &mut Launcher {
        &mut self.launcher
    }
}
