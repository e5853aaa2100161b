//! A row's share of one round: warm, sample in shuffled order, check the answers again.

use super::calibrate;
use super::plan::Plan;
use crate::backend::{Calls, Sample};
use crate::experiment::Visit;
use crate::results::{Round, Samples, load_average};
use crate::verify;

/// The least that each offset runs before it is timed.
const MIN_WARMING_NS: f64 = 20e3;
/// The most that a runtime gets for the calls that it asks for.
const MAX_WARMING_NS: f64 = 1e9;
/// In a call longer than this, the first fetch of its code is lost among the rest.
const COLD_CODE_SHOWS_NS: f64 = 200e3;

/// One column's samples in this round, each with its offset.
#[derive(Clone, Default)]
struct Taken {
    calls: u64,
    samples: Vec<(usize, Sample)>,
    is_checked: bool,
}

/// What a row has yet to do in this round, and what it has done.
struct Progress {
    number: usize,
    slots: Vec<usize>,
    reps: usize,
    /// By column.
    taken: Vec<Taken>,
}

/// The rows take their reps in turn, with samples of one length, so that the rows of a pair meet
/// the same machine.
pub fn rows(visits: &mut [Visit], plans: &mut [Plan]) {
    let experiment = visits[0].experiment;
    let sample_ns = plans.iter().map(|plan| plan.sample_ns()).fold(0.0, f64::max);
    let mut rows = Vec::new();
    for (visit, plan) in visits.iter_mut().zip(plans) {
        warm(visit, plan);
        rows.push((Progress::new(visit, plan, sample_ns), visit, plan));
    }
    for rep in 0..rows.iter().map(|(progress, ..)| progress.reps).max().unwrap_or(0) {
        let due = rows.iter_mut().filter(|(progress, ..)| rep < progress.reps);
        for (progress, visit, plan) in experiment.shuffled(due) {
            progress.rep(visit, plan);
        }
    }
    rows.into_iter().for_each(|(progress, visit, plan)| progress.finish(visit, plan));
}

impl Progress {
    fn new(visit: &Visit, plan: &Plan, sample_ns: f64) -> Self {
        let number = visit.record.rounds.len();
        let offsets = visit.columns().into_iter().map(|column| visit.offsets(column)).max();
        let slots = if plan.is_long() { vec![number] } else { (0..offsets.unwrap_or(1)).collect() };
        let taken = plan.calls(sample_ns).map(|calls| Taken { calls, ..Taken::default() });
        Self { number, reps: plan.reps(slots.len()), slots, taken: taken.collect() }
    }

    /// One sample from every column at every offset.
    fn rep(&mut self, visit: &mut Visit, plan: &Plan) {
        let sets = visit.sets();
        for slot in visit.experiment.shuffled(self.slots.clone()) {
            let set = if plan.is_long() { slot % sets } else { visit.random_set() };
            for column in visit.experiment.shuffled(visit.columns()) {
                let (offset, taken) = (slot % visit.offsets(column), &mut self.taken[column]);
                if plan.lead_in_ns > 0.0 {
                    // It ends on the set before, as the start of one long sample would.
                    let count = plan.columns[column].calls_for(plan.lead_in_ns);
                    let first_set = (set + sets - count as usize % sets) % sets;
                    visit.sample(column, Calls { offset, first_set, count });
                }
                // To spare making another, a long call is its own check if its set's answer is on record.
                taken.is_checked = plan.is_long() && taken.calls == 1 && set == 0;
                let sample = match taken.is_checked {
                    true => verify::again(visit, column, offset),
                    false => {
                        visit.sample(column, Calls { offset, first_set: set, count: taken.calls })
                    }
                };
                taken.samples.extend(sample.map(|sample| (offset, sample)));
            }
        }
    }

    fn finish(self, visit: &mut Visit, plan: &mut Plan) {
        let is_long = plan.is_long();
        for column in visit.experiment.shuffled(visit.columns()) {
            let (pace, taken) = (&mut plan.columns[column], &self.taken[column]);
            let samples: Vec<Sample> = taken.samples.iter().map(|&(_, sample)| sample).collect();
            pace.learn(&samples, taken.calls);
            if !taken.is_checked {
                verify::again(visit, column, self.number % visit.offsets(column));
            }
            if self.number == 0 && !is_long {
                calibrate::empty_call(visit, column, pace);
            }
        }
        visit.record.clock = plan.clock(&visit.columns());
        visit.record.lead_in_ns = Some(plan.lead_in_ns).filter(|&ns| ns > 0.0);
        record(visit, &self.taken);
    }
}

/// Executables have already run by now, and their figures need only be read.
pub fn self_timed(visit: &mut Visit, calls: u64) {
    let mut taken = vec![Taken { calls, ..Taken::default() }; visit.experiment.columns.len()];
    for column in visit.columns() {
        verify::again(visit, column, 0);
        taken[column].samples.extend(visit.sample(column, Calls::first(calls)).map(|it| (0, it)));
    }
    record(visit, &taken);
}

/// Settles each worker, at whichever offset comes first, and then its other offsets.
fn warm(visit: &mut Visit, plan: &Plan) {
    let mut is_settled = vec![false; plan.columns.len()];
    for (column, offset) in visit.experiment.shuffled(visit.images()) {
        let pace = &plan.columns[column];
        let is_first = !std::mem::replace(&mut is_settled[column], true);
        let settle_ns = if is_first { plan.worker_settle_ns } else { plan.offset_settle_ns };
        if is_first || settle_ns > 0.0 || pace.call_ns < COLD_CODE_SHOWS_NS {
            let first_set = visit.random_set();
            let calls = pace.calls_for(settle_ns.max(MIN_WARMING_NS));
            visit.attempt(column, |worker| {
                let wanted = worker.bound.warming_calls.min((MAX_WARMING_NS / pace.call_ns) as u64);
                let count = if plan.is_long() { wanted } else { calls.max(wanted) };
                (count > 0).then(|| worker.sample(Calls { offset, first_set, count })).transpose()
            });
        }
    }
}

fn record(visit: &mut Visit, taken: &[Taken]) {
    let samples = |column: usize| {
        let Taken { calls, samples, .. } = &taken[column];
        let samples = Samples {
            calls: *calls,
            offset: samples.iter().map(|&(offset, _)| offset as u8).collect(),
            wall_ns: samples.iter().map(|(_, sample)| sample.wall_ns).collect(),
            cpu_ns: samples.iter().map(|(_, sample)| sample.cpu_ns).collect(),
        };
        (visit.name(column).to_owned(), samples)
    };
    let samples = visit.columns().into_iter().map(samples).collect();
    visit.record.rounds.push(Round { load: Some(load_average()), samples });
}
