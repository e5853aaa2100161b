//! The verdict on each build that was timed beside its twin, with fresh rounds for the suspects.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Twin;
use crate::measure::{Scheduler, estimate};
use crate::results::comparison::{Change, Verdict};
use crate::results::{Cell, CellStatus, Pair, Ratio, Row, Suite};
use crate::verdict::compare::paired::{CONFIRMING_LOOKS, CONFIRMING_MISS_RATE, Limits};
use crate::worker::{Crew, Moving};
use crate::{progress, stats};

const FIRST_MISS_RATE: f64 = 0.05;
/// Once confirming has taken this long, no further look is begun.
const PATIENCE: Duration = Duration::from_secs(60);

/// By kernel and build.
pub type Findings = HashMap<(String, String), Finding>;

/// A change that has yet to be given its names.
pub struct Finding(pub Change);

/// One row of a build and its twin.
#[derive(Clone, Copy)]
pub struct Match<'a> {
    pub row: usize,
    pub twin: &'a Twin,
}

impl Finding {
    pub fn of(verdict: Verdict, reason: impl Into<String>) -> Self {
        Self(Change::default().with(verdict, reason))
    }

    pub fn unchanged() -> Self {
        Self(Change { verdict: Verdict::Unchanged, ..Change::default() })
    }

    fn timed(row: &Row, ratio: &Ratio, limits: Limits) -> Self {
        let time =
            |build| Some(stats::median(&estimate::round_times(&row.rounds, build, row.clock)));
        let times = Change { old: time(&ratio.to), new: time(&ratio.of), ..Change::default() };
        let change = limits.judge(times, ratio);
        let pair = Pair::new(&ratio.of, &ratio.to);
        let at_best = estimate::at_best_offsets(row, &pair, CONFIRMING_MISS_RATE);
        Self(match at_best.zip(estimate::layout(&row.rounds, &ratio.to, row.clock)) {
            Some((at_best, kept_layout)) => limits.allow_for_layout(change, kept_layout, &at_best),
            None => change,
        })
    }
}

impl Match<'_> {
    pub fn key(self, document: &Suite) -> (String, String) {
        (document.rows[self.row].kernel.clone(), self.twin.build.clone())
    }

    /// If either side was refused, whose fault that is.
    pub fn failure(self, row: &Row) -> Option<Finding> {
        let reason = |build: &str| {
            row.builds.get(build).filter(|cell| cell.status == CellStatus::Refused)?.reason.as_ref()
        };
        let build = &self.twin.build;
        let of_today =
            reason(build).map(|reason| Finding::of(Verdict::Refused, format!("{build}: {reason}")));
        of_today.or_else(|| {
            Some(Finding::of(
                Verdict::NotComparable,
                format!("the kept build failed: {}", reason(&self.twin.guest())?),
            ))
        })
    }

    /// Today's time over the kept build's, or why there is no such ratio.
    fn ratio(self, row: &Row, miss_rate: f64) -> Result<Ratio, Box<Finding>> {
        if let Some(failure) = self.failure(row) {
            return Err(failure.into());
        }
        estimate::ratio(row, &Pair::new(&self.twin.build, &self.twin.guest()), miss_rate)
            .ok_or_else(|| {
                Finding::of(Verdict::Undecided, "its code has changed, and nothing was timed")
                    .into()
            })
    }
}

/// Adds a finding for each match. Gives each row of the document with only its fresh rounds.
pub fn judge(
    crew: &mut dyn Crew,
    scheduler: &mut Scheduler,
    document: &Suite,
    mut open: Vec<Match>,
    (limits, pause): (Limits, Duration),
    findings: &mut Findings,
) -> Result<Vec<Row>> {
    let mut settle = |open: &mut Vec<Match>,
                      timed: &Suite,
                      miss_rate,
                      goes_on: &dyn Fn(&Ratio, Verdict) -> bool| {
        open.retain(|one| {
            let row = &timed.rows[one.row];
            let finding = match one.ratio(row, miss_rate) {
                Ok(ratio) => match Finding::timed(row, &ratio, limits) {
                    Finding(change) if goes_on(&ratio, change.verdict) => return true,
                    finding => finding,
                },
                Err(finding) => *finding,
            };
            findings.insert(one.key(timed), finding);
            false
        });
    };
    settle(&mut open, document, FIRST_MISS_RATE, &|ratio, _| limits.is_suspect(ratio));

    let mut fresh = without_rounds(document);
    if open.is_empty() {
        return Ok(fresh.rows);
    }
    let bar = progress::bar("confirming", 0);
    std::thread::sleep(pause);
    // A failure that comes of moving the code must not be charged to the build.
    if crew.move_code(Moving::Everything) {
        let mut trial = without_rounds(document);
        let rows = stand_only(&mut trial, &open);
        scheduler.round(crew, &mut trial, &rows, &|_| {})?;
        if open.iter().any(|one| one.failure(&trial.rows[one.row]).is_some()) {
            crew.move_code(Moving::Linked);
        }
    }
    let (started, mut done) = (Instant::now(), 0);
    for look in CONFIRMING_LOOKS {
        let rows = stand_only(&mut fresh, &open);
        bar.inc_length((rows.len() * (look - done)) as u64);
        for _ in done..look {
            scheduler.round(crew, &mut fresh, &rows, &|_| bar.inc(1))?;
        }
        done = look;
        let is_last = Some(&look) == CONFIRMING_LOOKS.last() || started.elapsed() > PATIENCE;
        settle(&mut open, &fresh, CONFIRMING_MISS_RATE, &|ratio, verdict| {
            !is_last && (limits.is_open(ratio) || verdict == Verdict::Noisy)
        });
        if open.is_empty() {
            break;
        }
    }
    crew.move_code(Moving::Nothing);
    Ok(fresh.rows)
}

/// With no subject either, so that the control sits these rounds out.
fn without_rounds(document: &Suite) -> Suite {
    let row = |row: &Row| Row { kernel: row.kernel.clone(), check: row.check, ..Row::default() };
    Suite {
        builds: document.builds.clone(),
        rows: document.rows.iter().map(row).collect(),
        ..Suite::default()
    }
}

/// Leaves only these matches standing, and gives their rows.
fn stand_only(fresh: &mut Suite, open: &[Match]) -> Vec<usize> {
    fresh.rows.iter_mut().for_each(|row| row.builds.clear());
    for Match { row, twin } in open {
        // Both are guests here: a failure ends one match, and must not touch the row's others.
        let names = [twin.build.clone(), twin.guest()];
        fresh.rows[*row].builds.extend(names.map(|name| (name, Cell::guest())));
    }
    (0..fresh.rows.len()).filter(|&row| !fresh.rows[row].builds.is_empty()).collect()
}
