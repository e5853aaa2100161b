//! What the driver needs of a worker. The scheduler sees only this, so tests can script it.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::answer::Part;
use super::data::RowData;
use crate::counters::Counts;
use crate::inspect::AddressSamples;
use crate::results::gate::Evidence;
use crate::results::matrix::ExcludedTimes;
use crate::suite::Row;

/// Holds one build, usually in a child process, and runs one row at a time. An error refuses the
/// build for the bound row, and the worker is then replaced.
pub trait Worker {
    /// Waits until the worker has started, and gives its process if it has one.
    fn started(&mut self) -> Option<u32>;

    /// Readies a row's kernel on `data`.
    fn bind(&mut self, row: &Row, data: &RowData) -> Result<Bound>;

    /// Starts timing some calls. The result waits for them to end.
    fn sample(&mut self, calls: Calls) -> Result<Pending<'_>>;

    /// Times one call, and gives what it computed apart from the arrays in `data`.
    fn answer(&mut self, offset: usize, set: usize) -> Result<(Vec<Part<'static>>, Sample)>;

    /// Times calls of a function that does nothing, exactly as the kernel's are timed.
    fn sample_empty(&mut self, calls: u64) -> Result<Option<EmptyCall>>;

    /// One run of a throughput gate. [`FixedRun::by_samples`] does for most workers.
    fn fixed_run(&mut self, run: &FixedRun) -> Result<FixedTimes>;

    /// Counts events during `calls` calls, each stretch of them between Valgrind's marks. If
    /// `is_idle`, counts only the switching of the counters, and marks stretches with no kernel.
    fn count(&mut self, calls: u64, is_idle: bool) -> Result<Counts>;

    /// Calls the kernel until about `samples` samples of the instruction pointer have landed in it
    /// or in `imports`. Only workers of an executor with a `binary` are asked.
    fn profile(&mut self, samples: u64, imports: &[String]) -> Result<AddressSamples>;

    /// Ends work on the row, and gives any times that were taken outside the boundary.
    fn release(&mut self) -> Result<ExcludedTimes>;
}

pub type Pending<'a> = Box<dyn FnOnce() -> Result<Sample> + 'a>;

/// How a bound kernel can be called.
#[derive(Clone, Copy, Debug)]
pub struct Bound {
    /// At how many link offsets it can run.
    pub offsets: usize,
    /// The calls that its runtime takes to reach its speed, however long they last.
    pub warming_calls: u64,
}

impl Bound {
    pub const ONE_OFFSET: Self = Self { offsets: 1, warming_calls: 0 };
}

/// Calls at one link offset, which take the input sets in turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calls {
    pub offset: usize,
    pub first_set: usize,
    pub count: u64,
}

impl Calls {
    /// At the first offset, from the first set.
    pub fn first(count: u64) -> Self {
        Self { offset: 0, first_set: 0, count }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub wall_ns: u64,
    /// The calling thread's CPU time, never more than the wall time of each stretch of calls.
    pub cpu_ns: u64,
    /// The CPU time of the process's other threads, since the end of its last sample.
    pub other_threads_ns: u64,
    /// The time spent between calls, outside the clock, on restoring data.
    pub unclocked_ns: u64,
    /// The calling thread's, in and between the calls.
    pub page_faults: u64,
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

/// The calls of one run of a gate.
#[derive(Clone, Copy, Debug)]
pub struct FixedRun<'a> {
    pub warmup_calls: u64,
    pub calls: u64,
    pub sets: usize,
    /// False in the checking pass, which measures memory instead.
    pub is_timed: bool,
    /// The kernel's own function that checks what the calls left behind.
    pub check: Option<&'a str>,
}

#[derive(Clone, Debug, Default)]
pub struct FixedTimes {
    /// The wall time of each call after the warm-up.
    pub call_ns: Vec<u64>,
    /// The most bytes that one call held at once, if that can be seen.
    pub peak_bytes: Option<u64>,
    pub evidence: Evidence,
}

impl FixedRun<'_> {
    /// Makes each call a sample of its own.
    pub fn by_samples(&self, worker: &mut dyn Worker) -> Result<FixedTimes> {
        if let Some(function) = self.check {
            bail!("it cannot call `{function}`");
        }
        let mut time = |call: u64| {
            let calls = Calls { first_set: call as usize % self.sets, ..Calls::first(1) };
            Ok(worker.sample(calls)?()?.wall_ns)
        };
        (0..self.warmup_calls).try_for_each(|call| time(call).map(drop))?;
        let call_ns = (0..self.calls).map(time).collect::<Result<_>>()?;
        Ok(FixedTimes { call_ns, ..FixedTimes::default() })
    }
}
