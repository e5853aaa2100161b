//! The verdict on each build that was timed beside its baseline, with fresh rounds for the suspects.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;

use crate::backend::Moving;
use crate::experiment::{Experiment, Record};
use crate::measure::{Timing, estimate};
use crate::progress;
use crate::results::comparison::{Change, Verdict};
use crate::results::{CellStatus, Pair, Ratio, Row};
use crate::verdict::compare::paired::{
    CONFIRMATION_ROUNDS, MISS_RATE_TO_FAIL, MISS_RATE_TO_PASS, Threshold,
};

/// The miss rates of an interval's lower and upper bounds, in the run's own rounds and in fresh ones.
const OWN_MISS_RATES: [f64; 2] = [0.05; 2];
const FRESH_MISS_RATES: [f64; 2] = [MISS_RATE_TO_FAIL, MISS_RATE_TO_PASS];
/// Long enough for a neighbour's burst to pass before a suspect is timed again.
const PAUSE: Duration = Duration::from_secs(2);
/// Confirming may always take this long. A suite of long runs gets this many times its own time.
const MIN_PATIENCE_SECONDS: f64 = 60.0;
const PATIENCE: f64 = 4.0;

/// One row of a shown column and of its baseline.
#[derive(Clone, Copy)]
pub(crate) struct Pairing {
    pub row: usize,
    pub current: usize,
    pub baseline: usize,
}

impl Pairing {
    /// If either side was refused, whose fault that is.
    pub(crate) fn failure(self, experiment: &Experiment, record: &Record) -> Option<Change> {
        let reason = |column: usize| {
            let cell = &record.cells[column];
            cell.reason.as_ref().filter(|_| cell.status == CellStatus::Refused)
        };
        let (verdict, reason) = match (reason(self.current), reason(self.baseline)) {
            (Some(reason), _) => {
                (Verdict::Refused, format!("{}: {reason}", experiment.columns[self.current].name))
            }
            (None, reason) => {
                (Verdict::NotComparable, format!("the kept build failed: {}", reason?))
            }
        };
        Some(Change::default().with(verdict, reason))
    }

    /// What the rounds so far show, with the current time over the baseline's if there is one.
    fn judge(
        self,
        experiment: &Experiment,
        record: &Record,
        (threshold, miss_rates): (Threshold, [f64; 2]),
    ) -> (Change, Option<Ratio>) {
        if let Some(failure) = self.failure(experiment, record) {
            return (failure, None);
        }
        let [current, baseline] =
            [self.current, self.baseline].map(|it| &experiment.columns[it].name);
        let pair = Pair::new(current, baseline);
        let Record { clock, method, .. } = *record;
        let row = Row { rounds: record.rounds.clone(), clock, method, ..Row::default() };
        let Some(ratio) = bounded(miss_rates, |miss_rate| estimate::ratio(&row, &pair, miss_rate))
        else {
            let reason = "its code has changed, and nothing was timed";
            return (Change::default().with(Verdict::Undecided, reason), None);
        };
        let time = |build| estimate::time(&row, build);
        let times = Change { old: time(baseline), new: time(current), ..Change::default() };
        if let Some(build) = &record.unsettled {
            return (
                times.with(Verdict::Noisy, format!("its time under {build} never settles")),
                None,
            );
        }
        let mut change = threshold.judge(times, &ratio);
        let at_best = bounded(FRESH_MISS_RATES, |miss_rate| {
            estimate::at_best_offsets(&row, &pair, miss_rate)
        });
        if let Some((at_best, layout)) =
            at_best.zip(estimate::layout(&row.rounds, baseline, row.clock))
        {
            change = threshold.allow_for_layout(change, layout, &at_best);
        }
        (change, Some(ratio))
    }
}

/// A ratio whose two bounds each have their own miss rate.
fn bounded([low, high]: [f64; 2], estimate: impl Fn(f64) -> Option<Ratio>) -> Option<Ratio> {
    Some(Ratio { low: estimate(low)?.low, ..estimate(high)? })
}

/// Adds a finding for each pairing, by row and current column. Gives records of the fresh rounds.
/// `own_seconds` is how long the run's own rounds took.
pub fn judge(
    experiment: &Experiment,
    timing: &mut dyn Timing,
    records: &[Record],
    pairings: &[Pairing],
    (threshold, own_seconds): (Threshold, f64),
    findings: &mut HashMap<(usize, usize), Change>,
) -> Result<Vec<Record>> {
    let mut open = pairings.to_vec();
    open.retain(|pairing| {
        let record = &records[pairing.row];
        let (change, ratio) = pairing.judge(experiment, record, (threshold, OWN_MISS_RATES));
        // A gate's own runs have no room for a baseline, so its first paired rounds are these.
        let is_untimed = record.gate.is_some()
            && !record.rounds.is_empty()
            && change.verdict == Verdict::Undecided;
        findings.insert((pairing.row, pairing.current), change);
        is_untimed || ratio.is_some_and(|ratio| threshold.is_suspect(&ratio))
    });

    let mut fresh: Vec<Record> = records.iter().map(|record| record.scratch(|_| true)).collect();
    if open.is_empty() {
        return Ok(fresh);
    }
    let (hardware, bar) = (experiment.hardware, progress::bar("confirming", 0));
    hardware.sleep(PAUSE);
    // A failure that comes of moving the code must not be charged to the build.
    let mut moving = Moving::Everything;
    if experiment.capabilities().any(|it| it.moves_code) {
        let mut trial = fresh.clone();
        let rows = run_only(&mut trial, &open);
        timing.round(&mut trial, &rows, moving)?;
        if open.iter().any(|it| it.failure(experiment, &trial[it.row]).is_some()) {
            moving = Moving::Linked;
        }
    }
    let (deadline, mut done) =
        (hardware.now() + MIN_PATIENCE_SECONDS.max(PATIENCE * own_seconds), 0);
    for look in CONFIRMATION_ROUNDS {
        let rows = run_only(&mut fresh, &open);
        bar.set_length(look as u64);
        for _ in bar.wrap_iter(done..look) {
            timing.round(&mut fresh, &rows, moving)?;
        }
        done = look;
        open.retain(|pairing| {
            let (change, ratio) =
                pairing.judge(experiment, &fresh[pairing.row], (threshold, FRESH_MISS_RATES));
            let is_noisy = change.verdict == Verdict::Noisy;
            findings.insert((pairing.row, pairing.current), change);
            is_noisy && ratio.is_some()
        });
        if open.is_empty() || hardware.now() > deadline {
            break;
        }
    }
    Ok(fresh)
}

/// Leaves out every cell but those of `open`, and gives their rows.
fn run_only(records: &mut [Record], open: &[Pairing]) -> Vec<usize> {
    for (row, record) in records.iter_mut().enumerate() {
        let own = open.iter().filter(|pairing| pairing.row == row);
        let wanted: Vec<usize> = own.flat_map(|it| [it.current, it.baseline]).collect();
        (0..record.cells.len())
            .filter(|it| !wanted.contains(it))
            .for_each(|it| record.leave_out(it));
    }
    (0..records.len()).filter(|&row| open.iter().any(|pairing| pairing.row == row)).collect()
}
