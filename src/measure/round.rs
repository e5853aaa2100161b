//! A row's share of one round of short samples: warm, sample in shuffled order, check the answers again.

use super::calibrate;
use super::plan::Plan;
use crate::backend::{Calls, Sample};
use crate::experiment::Visit;
use crate::results::{Round, Samples, UNINTERRUPTED_NS, load_average};
use crate::verify;

/// The least that each offset runs before it is timed.
const MIN_WARMING_NS: f64 = 20e3;
/// In a call longer than this, the first fetch of its code is lost among the rest.
const COLD_CODE_SHOWS_NS: f64 = 200e3;

/// One column's samples in this round, each with its offset.
#[derive(Clone, Default)]
struct Taken {
    calls: u64,
    samples: Vec<(usize, Sample)>,
}

pub(crate) fn short_samples(visit: &mut Visit, plan: &mut Plan) {
    let (experiment, columns, number) =
        (visit.experiment, visit.columns(), visit.record.rounds.len());
    let offsets = columns.iter().map(|&column| visit.offsets(column)).max().unwrap_or(1);
    let mut taken = Vec::from_iter(plan.calls().map(|calls| Taken { calls, samples: Vec::new() }));
    // Only whole processes come here with long calls. Each is its own check, and needs no warming.
    let is_long = plan.is_long();
    if !is_long {
        warm(visit, plan);
    }
    let is_own_check = |taken: &Taken| is_long && taken.calls == 1;
    for slot in (0..plan.reps(offsets)).flat_map(|_| experiment.shuffled(0..offsets)) {
        let first_set = visit.random_set();
        for &column in experiment.shuffled(&columns) {
            let (offset, taken) = (slot % visit.offsets(column), &mut taken[column]);
            let sample = match is_own_check(taken) {
                true => verify::again(visit, column, offset),
                false => visit.sample(column, Calls { offset, first_set, count: taken.calls }),
            };
            taken.samples.extend(sample.map(|sample| (offset, sample)));
        }
    }
    for column in experiment.shuffled(visit.columns()) {
        let (pace, taken) = (&mut plan.columns[column], &taken[column]);
        pace.learn(&Vec::from_iter(taken.samples.iter().map(|&(_, sample)| sample)), taken.calls);
        if !is_own_check(taken) {
            verify::again(visit, column, number % visit.offsets(column));
        }
        if number == 0 && !is_long {
            calibrate::empty_call(visit, column, pace.call_ns);
        }
    }
    visit.record.clock = plan.clock(&visit.columns());
    record(visit, &taken);
}

/// Executables have already run by now, and their figures need only be read.
pub(crate) fn self_timed(visit: &mut Visit, calls: u64) {
    let mut taken = vec![Taken { calls, ..Taken::default() }; visit.experiment.columns.len()];
    for column in visit.columns() {
        verify::again(visit, column, 0);
        taken[column].samples.extend(visit.sample(column, Calls::first(calls)).map(|it| (0, it)));
    }
    // The best of several short repetitions is one that other work did not interrupt.
    let mut samples = taken.iter().flat_map(|taken| &taken.samples);
    if samples.all(|(_, sample)| sample.wall_ns <= UNINTERRUPTED_NS * sample.readings) {
        visit.record.waiting.clear();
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
            let count = pace.calls_for(settle_ns.max(MIN_WARMING_NS));
            visit.sample(column, Calls { offset, first_set: visit.random_set(), count });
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
