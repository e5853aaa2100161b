//! Letting a row that declares `cores` use more than the pinned one.

use anyhow::Result;
use rustix::thread::{CpuSet, sched_setaffinity};

use super::Core;

/// Workers inherit the harness's cores when they start, and size their thread pools by them.
pub struct Cores<'a> {
    /// `None` in a check, which is not pinned.
    core: Option<&'a Core>,
    in_use: usize,
}

impl<'a> Cores<'a> {
    pub fn new(core: Option<&'a Core>) -> Self {
        Self { core, in_use: 1 }
    }

    /// How many a row may ask for.
    pub fn available(&self) -> usize {
        self.core.map_or(usize::MAX, |core| core.allowed.count() as usize)
    }

    /// Takes the pinned core and its nearest neighbours. Says whether that changed anything.
    pub fn take(&mut self, wanted: Option<usize>) -> Result<bool> {
        let wanted = wanted.unwrap_or(1);
        let Some(core) = self.core.filter(|_| wanted != self.in_use) else { return Ok(false) };
        let mut allowed: Vec<usize> =
            (0..CpuSet::MAX_CPU).filter(|&id| core.allowed.is_set(id)).collect();
        allowed.sort_by_key(|id| id.abs_diff(core.id));
        let mut taken = CpuSet::new();
        allowed.into_iter().take(wanted).for_each(|id| taken.set(id));
        sched_setaffinity(None, &taken)?;
        self.in_use = wanted;
        Ok(true)
    }
}
