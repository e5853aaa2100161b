//! Asking a native worker where its kernel runs, and what it counts.

use anyhow::Result;

use super::{NativeCrew, Request};
use crate::counters::Counts;
use crate::worker::{Countable, Crew, Launcher};

pub use crate::inspect::{AddressSamples as Profile, Location};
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
