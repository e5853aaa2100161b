//! The one core that workers run on.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::time::Duration;

use anyhow::{Result, ensure};
use core_affinity::CoreId;
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

/// While this lives, the thread and the children that it starts run on one core, which no other
/// run of yardstick will take. The harness shares that core: it sleeps while a worker runs, and
/// waking a process on another core costs more than a short sample.
pub struct Core {
    pub id: usize,
    /// The cores that were allowed before.
    pub allowed: CpuSet,
    _claim: UnixDatagram,
}

impl Core {
    /// The cores that may be used, best first: interrupts favour the low numbers.
    pub fn candidates(wanted: Option<usize>) -> Result<Vec<usize>> {
        let allowed: Vec<usize> =
            core_affinity::get_core_ids().unwrap_or_default().iter().map(|core| core.id).collect();
        let candidates: Vec<usize> = allowed
            .iter()
            .rev()
            .copied()
            .filter(|&id| wanted.is_none_or(|wanted| id == wanted))
            .collect();
        ensure!(
            !candidates.is_empty(),
            "--cpu {}: this process may use only the CPUs {allowed:?}",
            wanted.unwrap_or(0)
        );
        Ok(candidates)
    }

    /// Takes a core that no other run holds, waiting for one if it must.
    pub fn claim(wanted: Option<usize>) -> Result<Self> {
        let candidates = Self::candidates(wanted)?;
        let mut has_said = false;
        loop {
            for &id in &candidates {
                // An abstract socket is a lock that all users see and that dies with its owner.
                match UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(format!(
                    "yardstick/cpu{id}"
                ))?) {
                    Err(error) if error.kind() == std::io::ErrorKind::AddrInUse => {}
                    claim => return Self::pin(id, claim?),
                }
            }
            if !std::mem::replace(&mut has_said, true) {
                eprintln!("waiting for another yardstick run to leave CPU {}", candidates[0]);
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn pin(id: usize, claim: UnixDatagram) -> Result<Self> {
        let allowed = sched_getaffinity(None)?;
        ensure!(core_affinity::set_for_current(CoreId { id }), "cannot pin to CPU {id}");
        Ok(Self { id, allowed, _claim: claim })
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        // It was this thread's own mask a moment ago.
        let _ = sched_setaffinity(None, &self.allowed);
    }
}
