//! How one row is to be sampled, from what is known so far of its builds' speeds.

use crate::backend::Sample;
use crate::results::{Clock, Settings};

/// Short, so that most samples fall between interrupts and a pair meets the same machine.
const SAMPLE_NS: f64 = 25e3;
/// From this length a call is too long for a short sample.
pub(crate) const LONG_CALL_NS: f64 = 20e6;
/// From this length a row stops at its first interval, however wide.
pub(crate) const SLOW_CALL_NS: f64 = 250e6;
/// From this length a sample holds its share of timer ticks, so that more reps add little.
const LONG_SAMPLE_NS: f64 = 1e6;
const SHORT_REPS: usize = 3;
/// From this length between readings, the cost of reading CPU time no longer shows.
const CPU_CLOCK_NS: f64 = 200e3;
/// The least that a turn of another process takes.
const PREEMPTION_NS: u64 = 100_000;
/// How long a batch of restored copies should last, and how many it may hold.
const BATCH_NS: f64 = 20e3;
const MAX_COPIES: usize = 128;

#[derive(Default)]
pub(crate) struct Plan {
    pub columns: Vec<Pace>,
    /// Whether every column is proved to keep nothing from one call to the next.
    pub is_stateless: bool,
    /// Whether calibration or the manifest says that short samples would misread it all the same.
    pub is_misread: bool,
    /// What each pass over the row has taken.
    pub round_seconds: Vec<f64>,
    /// How long a fresh worker runs before it reaches its speed. The slowest build to settle sets
    /// this for all: a branch predictor goes on learning, and would favour whichever ran longest.
    pub worker_settle_ns: f64,
    /// How long it then takes at another offset.
    pub offset_settle_ns: f64,
    reps: Option<usize>,
    min_sample_ns: f64,
    /// How many restored copies share one reading of the clock.
    pub batch: usize,
}

/// What is known of one build on one row.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pace {
    /// On the clock. Zero for a build that never answered.
    pub call_ns: f64,
    /// With the restoring between calls.
    pub cost_ns: f64,
    /// The samples in which it waited, less those in which it did not.
    waits: i64,
    /// The time between two readings of the clock.
    stretch_ns: f64,
}

impl Plan {
    pub fn new(first_calls: &[Sample], settings: &Settings) -> Self {
        let pace = |&sample| {
            let mut pace = Pace::default();
            pace.learn(&[sample], 1);
            pace
        };
        Self {
            columns: first_calls.iter().map(pace).collect(),
            reps: settings.reps,
            min_sample_ns: settings.sample_ns.map_or(SAMPLE_NS, |ns| ns as f64),
            is_stateless: false,
            is_misread: false,
            batch: 1,
            worker_settle_ns: 0.0,
            offset_settle_ns: 0.0,
            round_seconds: Vec::new(),
        }
    }

    fn sample_ns(&self) -> f64 {
        // A long call is not worth matching, and CPU time serves it well.
        if self.is_long() { self.min_sample_ns } else { self.min_sample_ns.max(self.slowest_ns()) }
    }

    /// The calls in each build's sample. All last about the same time, so that an interruption or a
    /// cold start costs each the same share.
    pub fn calls(&self) -> impl Iterator<Item = u64> {
        let sample_ns = self.sample_ns();
        let slowest = self.columns.iter().max_by(|a, b| a.call_ns.total_cmp(&b.call_ns));
        // Whole calls of the slowest build, so that rounding never parts builds that are alike.
        let clocked_ns =
            slowest.map_or(0.0, |pace| pace.calls_for(sample_ns) as f64 * pace.call_ns);
        self.columns
            .iter()
            .map(move |pace| ((clocked_ns / pace.call_ns.max(0.1)).round() as u64).max(1))
    }

    /// Whether a sample is so brief that what ran before it can matter.
    pub(crate) fn is_brief(&self) -> bool {
        self.sample_ns() <= LONG_SAMPLE_NS && !self.is_long()
    }

    pub(crate) fn is_long(&self) -> bool {
        self.slowest_ns() >= LONG_CALL_NS
    }

    pub(crate) fn is_slow(&self) -> bool {
        self.slowest_ns() >= SLOW_CALL_NS
    }

    /// How often to go over `slots` offsets.
    pub fn reps(&self, slots: usize) -> usize {
        let has_few_samples = slots == 1 && !self.is_long();
        self.reps.unwrap_or(if self.slowest_ns() < LONG_SAMPLE_NS || has_few_samples {
            SHORT_REPS
        } else {
            1
        })
    }

    /// Sizes a batch for the quickest build. All builds share it, and so a footprint in the cache.
    pub(crate) fn size_batch(&mut self) {
        let quickest = self
            .columns
            .iter()
            .map(|pace| pace.call_ns)
            .filter(|&ns| ns > 0.0)
            .fold(BATCH_NS, f64::min);
        self.batch = ((BATCH_NS / quickest) as usize).min(MAX_COPIES);
    }

    /// CPU time leaves out a preemption, but also whatever a kernel waits for.
    pub fn clock(&self, columns: &[usize]) -> Clock {
        let suits_cpu_time = |pace: &Pace| pace.waits < 0 && pace.stretch_ns >= CPU_CLOCK_NS;
        if columns.iter().all(|&column| suits_cpu_time(&self.columns[column])) {
            Clock::Cpu
        } else {
            Clock::Wall
        }
    }

    fn slowest_ns(&self) -> f64 {
        self.columns.iter().map(|pace| pace.call_ns).fold(0.0, f64::max)
    }
}

impl Pace {
    pub(crate) fn calls_for(&self, duration_ns: f64) -> u64 {
        ((duration_ns / self.cost_ns.max(0.1)).round() as u64).max(1)
    }

    /// Takes the middle one of some samples of `calls` calls as the present speed. Not the quickest:
    /// on a virtual machine, time stolen during one sample can be taken off the next one's CPU time.
    pub(crate) fn learn(&mut self, samples: &[Sample], calls: u64) {
        self.waits += samples.iter().map(|sample| if sample.waited { 1 } else { -1 }).sum::<i64>();
        let mut samples = samples.to_vec();
        samples.sort_by_key(busy_ns);
        let Some(typical) = samples.get(samples.len().saturating_sub(1) / 2) else { return };
        self.call_ns = busy_ns(typical) as f64 / calls as f64;
        self.cost_ns = (busy_ns(typical) + typical.unclocked_ns) as f64 / calls as f64;
        self.stretch_ns = busy_ns(typical) as f64 / typical.readings.max(1) as f64;
    }
}

/// The sample's length without any preemption.
pub(crate) fn busy_ns(sample: &Sample) -> u64 {
    let was_preempted =
        !sample.waited && sample.cpu_ns > 0 && sample.wall_ns > sample.cpu_ns + PREEMPTION_NS;
    if was_preempted { sample.cpu_ns } else { sample.wall_ns }
}
