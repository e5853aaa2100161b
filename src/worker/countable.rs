//! Crews whose kernels can be counted.

use anyhow::Result;

use super::{Crew, Launcher};
use crate::counters::Counts;

pub trait Countable: Crew {
    /// Counts events during `calls` calls of a bound build, each stretch of them between Valgrind's
    /// marks. If `is_idle`, counts what that costs with no kernel in it.
    fn count(&mut self, build: usize, calls: u64, is_idle: bool) -> Result<Counts>;

    fn launcher(&mut self) -> &mut Launcher;
}
