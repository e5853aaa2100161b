//! The one core that workers run on.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use crate::topology::{CoreKinds, members, set_of};

/// While this lives, the thread and the children that it starts run on one core, which no other
/// run of yardstick will take. The harness shares that core: it sleeps while a worker runs, and
/// waking a process on another core costs more than a short sample.
pub struct Core {
    pub id: usize,
    /// The cores that were allowed before.
    pub allowed: CpuSet,
    /// Whether the run may leave it for a quieter one. It may not if the user chose it.
    pub may_move: bool,
    pub(super) kinds: CoreKinds,
    /// Given up only while waiting for more cores.
    pub(super) claim: Option<Claim>,
}

/// A core that no other run may use. An abstract socket is a lock that dies with its owner, and
/// that all users of one network namespace see.
pub(super) struct Claim {
    pub id: usize,
    _socket: UnixDatagram,
}

impl Claim {
    pub(crate) fn if_free(id: usize) -> Result<Option<Self>> {
        let name = SocketAddr::from_abstract_name(format!("yardstick/cpu{id}"))?;
        match UnixDatagram::bind_addr(&name) {
            Err(error) if error.kind() == std::io::ErrorKind::AddrInUse => Ok(None),
            socket => Ok(Some(Self { id, _socket: socket? })),
        }
    }

    /// The first of `candidates` that is or becomes free.
    pub(crate) fn when_free(candidates: &[usize]) -> Result<Self> {
        let mut has_said = false;
        loop {
            for &id in candidates {
                if let Some(claim) = Self::if_free(id)? {
                    return Ok(claim);
                }
            }
            if !std::mem::replace(&mut has_said, true) {
                eprintln!("waiting for another yardstick run to leave CPU {}", candidates[0]);
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

impl Core {
    /// The cores that may be used, best first: performance cores, and among them the high numbers,
    /// since interrupts favour the low ones.
    pub fn candidates(wanted: Option<usize>) -> Result<Vec<usize>> {
        let allowed = Vec::from_iter(members(sched_getaffinity(None)?));
        let mut candidates = Vec::from_iter(allowed.iter().rev().copied());
        candidates.retain(|&id| wanted.is_none_or(|wanted| id == wanted));
        ensure!(
            !candidates.is_empty(),
            "--cpu {}: this process may use only the CPUs {allowed:?}",
            wanted.unwrap_or(0)
        );
        let kinds = CoreKinds::read();
        candidates.sort_by_key(|&id| kinds.of(id));
        Ok(candidates)
    }

    /// Takes a core of the best kind that no other run holds, waiting for one if it must.
    pub fn claim(wanted: Option<usize>) -> Result<Self> {
        let (mut candidates, kinds) = (Self::candidates(wanted)?, CoreKinds::read());
        let best = kinds.of(candidates[0]);
        candidates.retain(|&id| kinds.of(id) == best);
        let claim = Claim::when_free(&candidates)?;
        let (id, allowed) = (claim.id, sched_getaffinity(None)?);
        sched_setaffinity(None, &set_of([id]))
            .with_context(|| format!("cannot pin to CPU {id}"))?;
        Ok(Self { id, allowed, may_move: wanted.is_none(), kinds, claim: Some(claim) })
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        // It was this thread's own mask a moment ago.
        let _ = sched_setaffinity(None, &self.allowed);
    }
}
