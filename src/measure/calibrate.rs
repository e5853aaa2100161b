//! What is learned about a row before its rounds: speeds, settling times, the cost of a call.

use anyhow::{Result, ensure};

use super::plan::{Pace, Plan, busy_ns};
use crate::backend::Calls;
use crate::experiment::{BoundWorker, Role, Visit};
use crate::stats;

/// A fresh worker is watched for this long, in steps of this length.
const WATCH_NS: f64 = 2.4e6;
const STEP_NS: f64 = 50e3;
const MIN_STEPS: usize = 4;
const SLOW_SETTLING_NS: f64 = 200e3;
/// Within this factor of its final speed, a worker has settled.
const SETTLED: f64 = 1.04;
/// Slowed by this factor, this many times running, a build has been unsettled by the others' turns.
const UNSETTLED: f64 = 1.1;
const UNSETTLED_TIMES: usize = 3;
/// Sets are uneven if their mean is this far from their median, or if on average they are this far
/// from it, as shares of a call, after this many tries.
const MAX_SKEW: f64 = 0.01;
const MAX_SPREAD: f64 = 0.1;
const UNEVEN_TIMES: usize = 4;
/// The most of a call that may be a language's way in from C. Less than this counts as noise.
const MAX_FOREIGN_SHARE: f64 = 0.05;

/// One unbroken run of a build, in nanoseconds.
#[derive(Clone, Copy, Default)]
struct Watched {
    first_call: f64,
    settled_call: f64,
    settling: f64,
}

pub fn row(visit: &mut Visit, plan: &mut Plan) {
    let mut unbroken = Vec::new();
    plan.is_misread = visit.row.kernel.long_runs;
    for column in visit.experiment.shuffled(visit.columns()) {
        if matches!(visit.experiment.columns[column].role, Role::Control { .. }) {
            continue;
        }
        let settling = visit.attempt(column, |worker| settling(worker, &mut plan.columns[column]));
        let (fresh, offset_ns) = settling.unwrap_or_default();
        plan.worker_settle_ns = plan.worker_settle_ns.max(fresh.settling);
        plan.offset_settle_ns = plan.offset_settle_ns.max(offset_ns);
        unbroken.push((column, fresh.settled_call));
        let pace = &plan.columns[column];
        if visit.sets() > 1
            && !plan.is_misread
            && visit.attempt(column, |it| has_uneven_sets(it, pace)) == Some(true)
        {
            plan.is_misread = true;
        }
    }
    for (position, column) in visit.experiment.columns.iter().enumerate() {
        // It is the same code, and must be treated the same.
        if let Role::Control { of } = column.role {
            plan.columns[position] = plan.columns[of].clone();
        }
    }
    plan.is_misread = plan.is_misread || (plan.is_brief() && is_unsettled(visit, plan, &unbroken));
    // A long run is planned from the mean over all the sets.
    for column in visit.columns().into_iter().filter(|_| plan.is_misread) {
        let (pace, sets) = (&mut plan.columns[column], visit.sets() as u64);
        let count = pace.calls_for(WATCH_NS).next_multiple_of(sets);
        pace.learn(visit.sample(column, Calls::first(count)).as_slice(), count);
    }
    plan.size_batch();
}

/// Whether some inputs cost more than others, so that the median of samples over a few of them
/// would not be the mean over all.
fn has_uneven_sets(worker: &mut BoundWorker, pace: &Pace) -> Result<bool> {
    let (sets, mut tries) = (worker.sets(), 0);
    let mut quickest = vec![f64::MAX; sets];
    loop {
        for (first_set, quickest) in quickest.iter_mut().enumerate() {
            let sample = worker.sample(Calls { offset: 0, first_set, count: 1 })?;
            *quickest = quickest.min(busy_ns(&sample) as f64);
        }
        // Only differences are used, since each figure includes the cost of reading the clock.
        let typical_ns = stats::median(&quickest);
        let gaps: Vec<f64> = quickest.iter().map(|ns| ns - typical_ns).collect();
        let spread_ns = stats::mean(&Vec::from_iter(gaps.iter().map(|gap| gap.abs())));
        let call_ns = pace.call_ns.min(typical_ns);
        if stats::mean(&gaps).abs() <= MAX_SKEW * call_ns && spread_ns <= MAX_SPREAD * call_ns {
            return Ok(false);
        }
        // An interrupt looks like a costly input, but not on the same one every time.
        tries += 1;
        if tries == UNEVEN_TIMES {
            return Ok(true);
        }
    }
}

/// How a build settles in a fresh worker, and how long it then takes at each further offset.
fn settling(worker: &mut BoundWorker, pace: &mut Pace) -> Result<(Watched, f64)> {
    let fresh = watch(worker, 0, pace)?;
    // Slow settling may belong to the worker's data, to a busy neighbour, or to each offset's code.
    // Only the last shows again at every offset.
    let mut offset_ns = fresh.settling;
    for offset in 1..worker.bound.offsets {
        if offset_ns > SLOW_SETTLING_NS {
            offset_ns = offset_ns.min(watch(worker, offset, pace)?.settling);
        }
    }
    Ok((fresh, if offset_ns > SLOW_SETTLING_NS { offset_ns } else { 0.0 }))
}

/// Whether the others' turns slow a build markedly. They can drive its data from the caches, and what
/// it has learnt from the branch predictor. `unbroken` has each column's call at the first offset.
fn is_unsettled(visit: &mut Visit, plan: &Plan, unbroken: &[(usize, f64)]) -> bool {
    take_turns(visit, plan);
    let in_turn = take_turns(visit, plan);
    let mut suspects = unbroken.iter().filter(|&&(column, ns)| in_turn[column] > UNSETTLED * ns);
    // The machine's own speed may have changed between those figures. So a build must be slower just
    // after the turns than it was just before them, and than it becomes again.
    suspects.any(|&(column, _)| {
        let mut pace = plan.columns[column].clone();
        let mut unbroken = |visit: &mut Visit| visit.attempt(column, |it| watch(it, 0, &mut pace));
        let mut before = unbroken(visit).unwrap_or_default();
        (0..UNSETTLED_TIMES).all(|_| {
            take_turns(visit, plan);
            let after = unbroken(visit).unwrap_or_default();
            let before = std::mem::replace(&mut before, after);
            after.first_call > UNSETTLED * before.settled_call.max(after.settled_call)
        })
    })
}

/// Samples every build at every offset, as a rep does. Gives each build's call at the first offset.
fn take_turns(visit: &mut Visit, plan: &Plan) -> Vec<f64> {
    let calls: Vec<u64> = plan.calls().collect();
    let mut call_ns = vec![0.0; calls.len()];
    for (build, offset) in visit.experiment.shuffled(visit.images()) {
        let first_set = visit.random_set();
        let sample = visit.sample(build, Calls { offset, first_set, count: calls[build] });
        if let Some(sample) = sample.filter(|_| offset == 0) {
            call_ns[build] = busy_ns(&sample) as f64 / calls[build] as f64;
        }
    }
    call_ns
}

fn watch(worker: &mut BoundWorker, offset: usize, pace: &mut Pace) -> Result<Watched> {
    let (mut began_ns, mut call_ns, mut elapsed_ns) = (Vec::new(), Vec::new(), 0.0);
    let mut made = 0;
    while elapsed_ns < WATCH_NS || call_ns.len() < MIN_STEPS {
        let calls = pace.calls_for(STEP_NS);
        let first_set = made % worker.sets();
        made += calls as usize;
        let sample = worker.sample(Calls { offset, first_set, count: calls })?;
        pace.learn(&[sample], calls);
        began_ns.push(elapsed_ns);
        call_ns.push(pace.call_ns);
        elapsed_ns += (busy_ns(&sample) + sample.unclocked_ns).max(1000) as f64;
    }
    let last = &call_ns[call_ns.len() * 2 / 3..];
    let settled_call = stats::median(last);
    let settled_ns = (settled_call * SETTLED).max(stats::percentile(last, 80.0));
    // Interruptions only add time, so the first step at that speed is the sign.
    let settled = call_ns.iter().position(|&ns| ns <= settled_ns);
    Ok(Watched {
        first_call: call_ns[0],
        settled_call,
        settling: settled.map_or(0.0, |step| began_ns[step]),
    })
}

/// What the timing loop reads for no work, and whether that is the cost of entering the build's
/// language from C. A build is refused if that cost, which the others do not pay, is much of its time.
pub(crate) fn empty_call(visit: &mut Visit, column: usize, call_ns: f64) {
    let calls = ((STEP_NS / call_ns) as u64).clamp(4, 4096);
    let empty = visit.attempt(column, |bound| {
        let samples = (0..3).map(|_| bound.worker.sample_empty(calls)).collect::<Result<Vec<_>>>()?;
        let Some(quickest) = samples.into_iter().flatten().min_by_key(|empty| empty.sample.wall_ns)
        else {
            return Ok(None);
        };
        let ns = quickest.sample.wall_ns as f64 / calls as f64;
        ensure!(
            !quickest.is_foreign || ns <= MAX_FOREIGN_SHARE * call_ns,
            "{:.0}% of its time is the cost of entering its language from C; export its toolchain's \
             `repeat` function, or give the kernel more work",
            100.0 * (ns / call_ns).min(1.0)
        );
        // Where data is restored between calls, the clock is read for every batch of them.
        let readings = quickest.sample.readings;
        let mut clock_ns = None;
        for _ in (0..3).filter(|_| readings > 1) {
            let one = bound.worker.sample_empty(1)?.map(|it| it.sample.wall_ns as f64);
            clock_ns = clock_ns.into_iter().chain(one.map(|one| ns.min(one * readings as f64 / calls as f64))).reduce(f64::min);
        }
        Ok(Some((ns, quickest.is_foreign, clock_ns)))
    });
    if let Some((ns, is_foreign, clock_ns)) = empty.flatten() {
        let cell = &mut visit.record.cells[column];
        (cell.empty_call_ns, cell.foreign_entry, cell.clock_ns) = (Some(ns), is_foreign, clock_ns);
    }
}
