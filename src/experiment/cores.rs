//! The cores that a run holds. It takes more than the pinned one for a row that declares `cores` or
//! to start workers sooner, and moves when other work shares its own.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use rustix::process::Pid;
use rustix::thread::sched_setaffinity;

use super::contention::waiting_share;
use super::pin::{Claim, Core};
use crate::inputs::Stream;
use crate::results::SHARED_CORE_WAITING;
use crate::topology::{members, set_of};

/// A core is probed again after one to two times this long. The time is random, so that two runs
/// which share a core do not keep moving together.
const PROBE_EVERY_MS: u64 = 400;
/// The most cores that are tried in place of a shared one, each time that it is probed.
const MAX_TRIED: usize = 3;

/// Workers inherit the harness's cores when they start, and size their thread pools by them.
#[derive(Default)]
pub(crate) struct Cores {
    /// `None` in a check, which is not pinned.
    core: Option<Core>,
    neighbours: Vec<Claim>,
    /// By core, the latest probe.
    probes: HashMap<usize, Probe>,
}

struct Probe {
    waiting: f64,
    stale_at: Instant,
}

impl Cores {
    pub fn new(core: Core) -> Self {
        Self { core: Some(core), ..Self::default() }
    }

    pub fn pinned(&self) -> Option<usize> {
        self.core.as_ref().map(|core| core.id)
    }

    /// The longest share of time that a thread had to wait for a core now taken, when last probed.
    pub fn waiting(&self) -> Option<f64> {
        self.taken().filter_map(|id| Some(self.probes.get(&id)?.waiting)).reduce(f64::max)
    }

    /// Probes the cores that are due for it, and leaves the pinned one if it is shared and another
    /// of its kind is not. No worker may be busy.
    pub fn avoid_other_work(&mut self, random: &mut Stream) -> Result<()> {
        let is_due = |id: &usize| self.probes.get(id).is_none_or(|it| it.stale_at < Instant::now());
        for id in Vec::from_iter(self.taken().filter(is_due)) {
            if self.probe(id, random)? > SHARED_CORE_WAITING && Some(id) == self.pinned() {
                self.move_to_quiet_core(random)?;
            }
        }
        Ok(())
    }

    fn probe(&mut self, id: usize, random: &mut Stream) -> Result<f64> {
        let waiting = waiting_share(id)?;
        let lasts = Duration::from_millis(PROBE_EVERY_MS + random.bits() % PROBE_EVERY_MS);
        self.probes.insert(id, Probe { waiting, stale_at: Instant::now() + lasts });
        Ok(waiting)
    }

    fn move_to_quiet_core(&mut self, random: &mut Stream) -> Result<()> {
        let Some(core) = self.core.as_ref().filter(|core| core.may_move) else { return Ok(()) };
        let alike = nearest(core).filter(|&id| core.kinds.of(id) == core.kinds.of(core.id));
        let free = random.shuffled(alike).into_iter().map(Claim::if_free);
        for claim in free.filter_map(Result::transpose).take(MAX_TRIED) {
            let claim = claim?;
            if self.probe(claim.id, random)? <= SHARED_CORE_WAITING
                && let Some(core) = &mut self.core
            {
                (core.id, core.claim) = (claim.id, Some(claim));
                return self.confine(None);
            }
        }
        Ok(())
    }

    /// Takes the pinned core and its nearest neighbours, waiting for any that another run holds.
    pub fn take(&mut self, wanted: usize) -> Result<()> {
        let wanted = wanted - 1;
        if self.core.is_none() || wanted == self.neighbours.len() {
            return Ok(());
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
        Ok(())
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
        if self.core.is_some() {
            let process = process.and_then(|id| Pid::from_raw(id as i32));
            sched_setaffinity(process, &set_of(self.taken()))?;
        }
        Ok(())
    }

    fn taken(&self) -> impl Iterator<Item = usize> {
        self.pinned().into_iter().chain(self.neighbours.iter().map(|claim| claim.id))
    }
}

/// The other allowed cores, with those of the same kind first.
fn nearest(core: &Core) -> impl Iterator<Item = usize> + use<> {
    let mut others = Vec::from_iter(members(core.allowed).filter(|&id| id != core.id));
    let kind = |id| core.kinds.of(id);
    others.sort_by_key(|&id| (kind(id) != kind(core.id), id.abs_diff(core.id)));
    others.into_iter()
}
