//! Finds out whether other work is using a core. A claim cannot tell: other programs take none, and
//! a run in another container does not see this one's.

use std::time::{Duration, Instant};

use anyhow::Result;
use rustix::thread::{sched_getaffinity, sched_setaffinity};

use crate::results::SHARED_CORE_WAITING;
use crate::topology;

/// Longer than a scheduler's slice, so that any other process that wants the core gets it.
const QUICK_PROBE: Duration = Duration::from_millis(5);
/// Long enough to tell lasting work from a process that woke for a moment.
const FULL_PROBE: Duration = Duration::from_millis(40);

/// The share of its time that a busy thread spends waiting to run on `core`. None of this run's
/// workers may be busy meanwhile.
pub(super) fn waiting_share(core: usize) -> Result<f64> {
    let before = sched_getaffinity(None)?;
    sched_setaffinity(None, &topology::set_of([core]))?;
    // Yielding shows a rival at once, but overstates its share.
    let share = match waiting_during(QUICK_PROBE, std::thread::yield_now) {
        share if share > SHARED_CORE_WAITING => waiting_during(FULL_PROBE, std::hint::spin_loop),
        _ => 0.0,
    };
    sched_setaffinity(None, &before)?;
    Ok(share)
}

fn waiting_during(length: Duration, step: fn()) -> f64 {
    let (began, before) = (Instant::now(), waited_ns());
    while began.elapsed() < length {
        step();
    }
    let waited = waited_ns().zip(before).map_or(0, |(now, before)| now.saturating_sub(before));
    (waited as f64 / began.elapsed().as_nanos() as f64).min(1.0)
}

/// How long this thread has been ready to run while another had the core.
fn waited_ns() -> Option<u64> {
    topology::read("/proc/thread-self/schedstat")?.split(' ').nth(1)?.parse().ok()
}
