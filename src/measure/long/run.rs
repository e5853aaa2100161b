//! One round of long runs: settle, skip to a random phase, then time a fixed number of calls.

use crate::backend::{Calls, Sample};
use crate::experiment::Visit;
use crate::measure::calibrate;
use crate::measure::plan::{LONG_CALL_NS, SLOW_CALL_NS};
use crate::results::{Clock, Round, Samples, load_average};
use crate::verify;

/// Branch predictors go on learning for a few milliseconds, so every run begins with this much.
const MIN_WARMING_NS: f64 = 5e6;
const PHASES: usize = 1 << 20;

/// What a row's pilot found.
#[derive(Clone, Debug)]
pub(crate) struct RunPlan {
    pub columns: Vec<ColumnPlan>,
    /// A run starts anywhere within this time of settling.
    pub horizon_ns: f64,
    /// How long each column is timed for, at least.
    pub run_ns: f64,
    pub min_slice_ns: f64,
    /// How long a stateless kernel runs untimed before each slice, to undo the others' turns.
    pub lead_in_ns: f64,
    pub clock: Clock,
    /// Whether any worker has threads that might run on between its slices.
    pub has_other_threads: bool,
    /// Whether the columns' calls are made at the same time, and sliced by the system's scheduler.
    pub overlaps: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ColumnPlan {
    /// The mean time of a call, with any restoring around it. Zero for a column that does not run.
    pub cost_ns: f64,
    pub settling_calls: u64,
}

/// Takes one column through its input sets in order, slice after slice.
pub(crate) struct Caller {
    column: usize,
    made: u64,
}

/// What one column is to do in one part of a round, and what that has taken so far.
struct Share {
    caller: Caller,
    calls: u64,
    wall_ns: u64,
    cpu_ns: u64,
}

impl RunPlan {
    pub(crate) fn slowest_ns(&self) -> f64 {
        self.columns.iter().map(|column| column.cost_ns).fold(0.0, f64::max)
    }

    /// All slices are alike, so that a cold start costs each column the same share.
    pub(crate) fn slice_ns(&self) -> f64 {
        self.min_slice_ns.max(self.slowest_ns())
    }

    /// Whole passes over the sets, so that every input counts equally.
    fn timed_calls(&self, column: usize, sets: usize) -> u64 {
        let pass_ns = self.slowest_ns() * sets as f64;
        let run_ns = (self.run_ns / pass_ns).round().max(1.0) * pass_ns;
        self.columns[column].calls_in(run_ns / sets as f64) * sets as u64
    }

    /// `phase` is from 0 to 1.
    fn untimed_calls(&self, column: usize, phase: f64) -> u64 {
        let ColumnPlan { cost_ns, settling_calls } = self.columns[column];
        let warming_ns = if self.lead_in_ns > 0.0 { 0.0 } else { MIN_WARMING_NS };
        settling_calls + ((warming_ns + phase * self.horizon_ns) / cost_ns) as u64
    }
}

impl ColumnPlan {
    pub(crate) fn calls_in(&self, duration_ns: f64) -> u64 {
        ((duration_ns / self.cost_ns).round() as u64).max(1)
    }
}

impl Caller {
    pub fn new(column: usize) -> Self {
        Self { column, made: 0 }
    }

    pub fn next(&mut self, visit: &Visit, count: u64) -> Calls {
        let first_set = (self.made % visit.sets() as u64) as usize;
        self.made += count;
        Calls { offset: visit.own_offset(self.column), first_set, count }
    }

    pub fn slice(&mut self, visit: &mut Visit, count: u64) -> Option<Sample> {
        visit.sample(self.column, self.next(visit, count))
    }
}

/// The CPU time of all of a worker's threads. A garbage collector's is part of a kernel's cost.
pub(crate) fn busy_ns(sample: &Sample) -> u64 {
    sample.cpu_ns + sample.other_threads_ns
}

/// The rows of a family run side by side, so that their quotients meet the same machine too.
pub fn round(visits: &mut [Visit], plans: &[&RunPlan]) {
    let phase = visits[0].experiment.below(PHASES) as f64 / PHASES as f64;
    let mut shares: Vec<Vec<Share>> = Vec::new();
    for (visit, plan) in visits.iter_mut().zip(plans) {
        visit.stops_idle_workers = plan.has_other_threads;
        let share = |column| {
            let calls = plan.untimed_calls(column, phase);
            Share { caller: Caller::new(column), calls, wall_ns: 0, cpu_ns: 0 }
        };
        shares.push(visit.columns().into_iter().map(share).collect());
    }
    interleave(visits, plans, &mut shares);
    for ((visit, plan), shares) in visits.iter().zip(plans).zip(&mut shares) {
        for share in shares {
            let calls = plan.timed_calls(share.caller.column, visit.sets());
            (share.calls, share.wall_ns, share.cpu_ns) = (calls, 0, 0);
        }
    }
    interleave(visits, plans, &mut shares);
    for ((visit, plan), shares) in visits.iter_mut().zip(plans).zip(shares) {
        finish(visit, plan, shares);
    }
}

/// Spreads every share evenly over the same turns. The calls are fixed beforehand: a run that
/// stopped by the clock would tend to stop on a costly call.
fn interleave(visits: &mut [Visit], plans: &[&RunPlan], shares: &mut [Vec<Share>]) {
    let experiment = visits[0].experiment;
    let slices = plans.iter().zip(&*shares).flat_map(|(plan, shares)| {
        let ns = |share: &Share| share.calls as f64 * plan.columns[share.caller.column].cost_ns;
        shares.iter().map(move |share| ns(share) / plan.slice_ns())
    });
    let turns = slices.fold(1.0, f64::max).round() as u64;
    for turn in 0..turns {
        for row in experiment.shuffled(0..visits.len()) {
            let (visit, shares) = (&mut visits[row], &mut shares[row]);
            let mut due = Vec::new();
            for share in experiment.shuffled(shares.iter_mut()) {
                let done_by =
                    |turn: u64| (share.calls as u128 * turn as u128 / turns as u128) as u64;
                let count = done_by(turn + 1) - done_by(turn);
                due.extend(
                    (count > 0).then(|| (share.caller.column, share.caller.next(visit, count))),
                );
            }
            let at_once = if plans[row].overlaps { due.len().max(1) } else { 1 };
            for due in due.chunks(at_once) {
                for &(column, calls) in due {
                    let count = (plans[row].lead_in_ns / plans[row].columns[column].cost_ns) as u64;
                    if count > 0 {
                        visit.sample(column, Calls { count, ..calls });
                    }
                }
                for (column, sample) in visit.sample_together(due) {
                    for share in shares.iter_mut().filter(|share| share.caller.column == column) {
                        share.wall_ns += sample.wall_ns;
                        share.cpu_ns += busy_ns(&sample);
                    }
                }
            }
        }
    }
}

/// Checks the answers again, and records each run as one sample.
fn finish(visit: &mut Visit, plan: &RunPlan, shares: Vec<Share>) {
    let is_first = visit.record.rounds.is_empty();
    let mut round = Round { load: Some(load_average()), ..Round::default() };
    for &Share { caller: Caller { column, .. }, calls, wall_ns, cpu_ns } in &shares {
        let offset = visit.own_offset(column);
        // For a slow call, a check in every round would double the time.
        if is_first || plan.slowest_ns() < SLOW_CALL_NS {
            verify::again(visit, column, offset);
        }
        if is_first && plan.slowest_ns() < LONG_CALL_NS {
            calibrate::empty_call(visit, column, cpu_ns.max(wall_ns) as f64 / calls as f64);
        }
        let samples = Samples {
            calls,
            offset: vec![offset as u8],
            wall_ns: vec![wall_ns],
            cpu_ns: vec![cpu_ns],
        };
        if visit.record.runs(column) {
            round.samples.insert(visit.name(column).to_owned(), samples);
        }
    }
    visit.record.clock = plan.clock;
    visit.record.rounds.push(round);
}
