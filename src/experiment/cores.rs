//! Using more cores than the pinned one, for a row that declares `cores` or to start workers sooner.

use anyhow::Result;
use rustix::process::Pid;
use rustix::thread::{CpuSet, sched_setaffinity};

use super::pin::{Claim, Core};

/// Workers inherit the harness's cores when they start, and size their thread pools by them.
#[derive(Default)]
pub(crate) struct Cores {
    /// `None` in a check, which is not pinned.
    core: Option<Core>,
    neighbours: Vec<Claim>,
}

impl Cores {
    pub fn new(core: Core) -> Self {
        Self { core: Some(core), neighbours: Vec::new() }
    }

    /// Takes the pinned core and its nearest neighbours, waiting for any that another run holds.
    /// Says whether that changed anything.
    pub fn take(&mut self, wanted: usize) -> Result<bool> {
        let wanted = wanted - 1;
        if self.core.is_none() || wanted == self.neighbours.len() {
            return Ok(false);
        }
        self.take_free(wanted)?;
        if let Some(core) = self.core.as_mut().filter(|_| self.neighbours.len() < wanted) {
            // Holding none and then taking them in order, two runs never wait for each other.
            let mut ids: Vec<usize> = nearest(core).take(wanted).chain([core.id]).collect();
            ids.sort_unstable();
            self.neighbours.clear();
            core.claim = None;
            for id in ids {
                let claim = Claim::when_free(&[id])?;
                match id == core.id {
                    true => core.claim = Some(claim),
                    false => self.neighbours.push(claim),
                }
            }
            self.confine(None)?;
        }
        Ok(true)
    }

    /// Takes the pinned core, and at most this many others that no run holds.
    pub(crate) fn take_free(&mut self, most: usize) -> Result<()> {
        self.neighbours.clear();
        let claims = self.core.iter().flat_map(nearest).map(Claim::if_free);
        self.neighbours = claims.filter_map(Result::transpose).take(most).collect::<Result<_>>()?;
        self.confine(None)
    }

    /// Holds a process, or else this thread, to the cores now taken.
    pub(crate) fn confine(&self, process: Option<u32>) -> Result<()> {
        let Some(core) = &self.core else { return Ok(()) };
        let mut taken = CpuSet::new();
        self.neighbours.iter().map(|claim| claim.id).chain([core.id]).for_each(|id| taken.set(id));
        Ok(sched_setaffinity(process.and_then(|id| Pid::from_raw(id as i32)), &taken)?)
    }
}

/// The other allowed cores.
fn nearest(core: &Core) -> impl Iterator<Item = usize> + use<> {
    let mut others: Vec<usize> =
        (0..CpuSet::MAX_CPU).filter(|&id| id != core.id && core.allowed.is_set(id)).collect();
    others.sort_by_key(|id| id.abs_diff(core.id));
    others.into_iter()
}
