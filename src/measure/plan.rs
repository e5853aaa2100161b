//! How one row is to be sampled, from what is known so far of its builds' speeds.

use crate::results::{Clock, Settings};
use crate::verify::Verified;
use crate::worker::{Placement, Sample};

/// Short, so that most samples fall between interruptions and a pair sees the same machine.
const SAMPLE_NS: f64 = 25e3;
/// From this length a call takes one offset a round, and is neither calibrated nor warmed.
const LONG_CALL_NS: f64 = 20e6;
/// From this length a row stops at its first interval, however wide.
const SLOW_CALL_NS: f64 = 250e6;
/// From this length a sample holds its share of timer ticks, so that more reps add little.
const LONG_SAMPLE_NS: f64 = 1e6;
const SHORT_REPS: usize = 3;
/// From this length between readings, the cost of reading CPU time no longer shows.
const CPU_CLOCK_NS: f64 = 200e3;
/// How long a batch of restored copies should last, and how many it may hold.
const BATCH_NS: f64 = 20e3;
const MOST_COPIES: usize = 128;

pub struct Plan {
    pub builds: Vec<Pace>,
    /// What each pass over the row has taken.
    pub round_seconds: Vec<f64>,
    reps: Option<usize>,
    sample_ns: f64,
    batch: usize,
}

/// What is known of one build on one row.
#[derive(Clone, Debug, Default)]
pub struct Pace {
    pub digest: String,
    /// On the clock. Zero for a build that never answered.
    pub call_ns: f64,
    /// With the restoring between calls.
    cost_ns: f64,
    /// How long a fresh worker runs before it reaches its speed.
    pub worker_settle_ns: f64,
    /// How long it then takes at another offset.
    pub offset_settle_ns: f64,
    /// The samples in which it waited, less those in which it did not.
    waits: i64,
    /// The time between two readings of the clock.
    stretch_ns: f64,
}

impl Plan {
    pub fn new(verified: Vec<Verified>, settings: &Settings) -> Self {
        let pace = |Verified { digest, sample }| {
            let mut pace = Pace { digest, ..Pace::default() };
            pace.learn(&[sample], 1);
            pace
        };
        let sample_ns = settings.sample_ns.map_or(SAMPLE_NS, |ns| ns as f64);
        Self {
            builds: verified.into_iter().map(pace).collect(),
            reps: settings.reps,
            sample_ns,
            batch: 1,
            round_seconds: Vec::new(),
        }
    }

    pub fn placement(&self, row: usize) -> Placement {
        Placement { row, seed_step: 0, batch: self.batch }
    }

    /// The calls in each build's sample. All last about the same time, so that an interruption or a
    /// cold start costs each the same share.
    pub fn calls(&self) -> impl Iterator<Item = u64> {
        let slowest = self.builds.iter().max_by(|a, b| a.call_ns.total_cmp(&b.call_ns));
        // Whole calls of the slowest build, so that rounding never parts builds that are alike.
        let clocked_ns =
            slowest.map_or(0.0, |pace| pace.calls_for(self.sample_ns) as f64 * pace.call_ns);
        self.builds
            .iter()
            .map(move |pace| ((clocked_ns / pace.call_ns.max(0.1)).round() as u64).max(1))
    }

    pub fn is_long(&self) -> bool {
        self.slowest_ns() >= LONG_CALL_NS
    }

    pub fn is_slow(&self) -> bool {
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
    pub fn size_batch(&mut self) {
        let quickest = self
            .builds
            .iter()
            .map(|pace| pace.call_ns)
            .filter(|&ns| ns > 0.0)
            .fold(BATCH_NS, f64::min);
        self.batch = ((BATCH_NS / quickest) as usize).min(MOST_COPIES);
    }

    /// CPU time leaves out a preemption, but also whatever a kernel waits for.
    pub fn clock(&self, builds: &[usize]) -> Clock {
        let suits_cpu_time = |pace: &Pace| pace.waits < 0 && pace.stretch_ns >= CPU_CLOCK_NS;
        if builds.iter().all(|&build| suits_cpu_time(&self.builds[build])) {
            Clock::Cpu
        } else {
            Clock::Wall
        }
    }

    fn slowest_ns(&self) -> f64 {
        self.builds.iter().map(|pace| pace.call_ns).fold(0.0, f64::max)
    }
}

impl Pace {
    pub fn calls_for(&self, duration_ns: f64) -> u64 {
        ((duration_ns / self.cost_ns.max(0.1)).round() as u64).max(1)
    }

    /// Takes the quickest of some samples of `calls` calls as the present speed.
    pub fn learn(&mut self, samples: &[Sample], calls: u64) {
        self.waits += samples.iter().map(|sample| if sample.waited { 1 } else { -1 }).sum::<i64>();
        let Some(quickest) = samples.iter().min_by_key(|sample| busy_ns(sample)) else { return };
        self.call_ns = busy_ns(quickest) as f64 / calls as f64;
        self.cost_ns = (busy_ns(quickest) + quickest.unclocked_ns) as f64 / calls as f64;
        self.stretch_ns = busy_ns(quickest) as f64 / quickest.readings.max(1) as f64;
    }
}

/// The sample's length without any preemption.
pub fn busy_ns(sample: &Sample) -> u64 {
    if sample.waited { sample.wall_ns } else { sample.wall_ns.min(sample.cpu_ns) }
}
