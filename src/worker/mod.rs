//! Workers: child processes that each hold one build and answer "run this kernel n times".

mod answer;
pub mod command;
mod cores;
mod countable;
mod executable;
pub mod matrix;
pub mod native;
mod pin;
mod process;
pub mod python;
mod session;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use answer::{Answer, Part, Value};
pub use cores::Cores;
pub use countable::Countable;
pub use executable::{ExecutableCrew, Line};
pub use pin::Core;
pub use process::{Launcher, Process, parse_reply};
pub use session::Session;

/// A worker for each build, and the clock. Everything to the right of here sees only this trait,
/// so it is tested on scripted timings.
///
/// Builds and rows are positions in the suite's results. An error from a method that names a build
/// refuses that build for the placed row, and costs nothing else.
pub trait Crew {
    /// Replaces all workers with fresh ones, started in this order.
    fn start(&mut self, builds: &[usize]) -> Result<()>;

    /// Lays out a row's data afresh. An error refuses the row.
    fn place(&mut self, placement: Placement) -> Result<()>;

    /// Readies a build for the placed row, and says at how many link offsets it can run.
    fn bind(&mut self, build: usize) -> Result<usize>;

    /// Times `calls` calls.
    fn sample(&mut self, build: usize, offset: usize, calls: u64) -> Result<Sample>;

    /// Fills the outputs with `poison`, times one call, and gives what it computed.
    fn answer(&mut self, build: usize, offset: usize, poison: u8) -> Result<(Answer<'_>, Sample)>;

    /// Ends a build's work on the placed row.
    fn release(&mut self, build: usize) -> Result<()>;

    /// Times calls of a function that does nothing, exactly as the kernel's are timed.
    fn sample_empty(&mut self, _build: usize, _calls: u64) -> Result<Option<EmptyCall>> {
        Ok(None)
    }

    /// Seconds from any fixed moment. It decides only how many rounds there is time for.
    fn now(&self) -> f64 {
        let time = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
        time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
    }

    /// How many rows can be bound at once, each to workers of its own.
    fn seats(&self) -> usize {
        1
    }

    /// Makes the other methods apply to this seat's workers and row. It is seat 0 until then.
    fn turn_to(&mut self, _seat: usize) {}

    /// The calls that a bound build's runtime takes to reach its speed, however long they last.
    fn warming_calls(&self, _build: usize) -> u64 {
        0
    }

    fn pacing(&self) -> Pacing {
        Pacing::NATIVE
    }

    /// How many different inputs the placed row's calls take in turn.
    fn sets(&self) -> usize {
        1
    }

    /// Makes each later sample or answer begin with this one of them. Placing a row chooses 0.
    fn choose_set(&mut self, _set: usize) {}

    /// Which libraries fresh workers put at a random place within their pages. Says whether this
    /// crew can move any.
    fn move_code(&mut self, _which: Moving) -> bool {
        false
    }

    /// Whether the row's data depends on a seed, so that a second one is worth checking.
    fn has_seeded_data(&self, _row: usize) -> bool {
        false
    }

    /// If builds time themselves, the calls to ask for: a round is then one sample, with no warming.
    fn self_timed_calls(&self) -> Option<u64> {
        None
    }
}

/// What precision a kind of worker can give, and at what price.
#[derive(Clone, Copy, Debug)]
pub struct Pacing {
    pub least_sample_ns: u64,
    /// How many times a look's usual noise a row may have and still stop.
    pub noise_allowance: f64,
    /// What the later looks may take together, however quick the first was.
    pub least_extra_seconds: f64,
}

impl Pacing {
    /// Samples are short, so that most fall between interruptions and a pair sees the same machine.
    pub const NATIVE: Self =
        Self { least_sample_ns: 25_000, noise_allowance: 1.0, least_extra_seconds: 0.3 };
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moving {
    Nothing,
    /// Those that the harness linked, whose form it knows.
    Linked,
    /// Finished libraries too.
    Everything,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Placement {
    pub row: usize,
    /// Added to the suite's seed.
    pub seed_step: u64,
    /// How many calls should share one reading of the clock, for a kernel whose data must be
    /// restored between calls. Each of those calls needs a copy of its own.
    pub batch: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub wall_ns: u64,
    /// The calling thread's CPU time.
    pub cpu_ns: u64,
    /// The time spent between calls, outside the clock, on restoring data.
    pub unclocked_ns: u64,
    /// How many times the clocks were started.
    pub readings: u64,
    /// Whether the kernel blocked or used other threads, which CPU time would leave out.
    pub waited: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EmptyCall {
    pub sample: Sample,
    /// Whether the cost is the language's way in from C, which the other builds do not pay.
    pub is_foreign: bool,
}
