//! The clocks and cores that the harness itself uses. Tests script them.

use std::time::{Duration, SystemTime};

use anyhow::Result;
use rustix::time::{ClockId, clock_gettime};

use super::pin::Core;

pub trait Hardware {
    /// Seconds from any fixed moment. It decides only how many rounds there is time for.
    fn now(&self) -> f64;

    fn sleep(&self, duration: Duration);

    /// Bounds on how long the machine has been suspended since it started, in nanoseconds.
    fn suspended_ns(&self) -> [i128; 2];

    /// Seeds the shuffles. The same orders in every run would repeat whatever they favour.
    fn entropy(&self) -> u64;

    /// How many cores this process may use. It is asked before one is claimed.
    fn allowed_cores(&self) -> usize;

    /// Pins this thread, and so the workers that it starts.
    fn claim_core(&self, wanted: Option<usize>) -> Result<Option<Core>>;
}

pub(crate) struct ThisMachine;

impl Hardware for ThisMachine {
    fn now(&self) -> f64 {
        read(ClockId::Monotonic) as f64 / 1e9
    }

    fn sleep(&self, duration: Duration) {
        std::thread::sleep(duration);
    }

    fn suspended_ns(&self) -> [i128; 2] {
        // Between two readings of the clock that stops, so that a preemption is never a suspension.
        let [before, with_suspension, after] =
            [ClockId::Monotonic, ClockId::Boottime, ClockId::Monotonic].map(read);
        [with_suspension - after, with_suspension - before]
    }

    fn entropy(&self) -> u64 {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
    }

    fn allowed_cores(&self) -> usize {
        Core::candidates(None).map_or(1, |cores| cores.len())
    }

    fn claim_core(&self, wanted: Option<usize>) -> Result<Option<Core>> {
        Core::claim(wanted).map(Some)
    }
}

fn read(clock: ClockId) -> i128 {
    let time = clock_gettime(clock);
    i128::from(time.tv_sec) * 1_000_000_000 + i128::from(time.tv_nsec)
}
