//! Finds the caveats that a reader needs in order to trust a suite's table.

use crate::measure::estimate;
use crate::results::{Build, Cell, CellStatus, Check, Ratio, Row, RowStatus, Suite};
use crate::stats;

/// How far from 1 the ratios of an `honesty` row may be.
const HONESTY: f64 = 0.03;
/// If times vary between rounds by more than this factor, absolute times are unreliable.
const SPREAD: f64 = 1.25;
/// Call overhead above this share of a kernel's time pulls its ratios towards 1.
const EMPTY_SHARE: f64 = 0.1;

#[derive(Debug, PartialEq)]
pub(crate) enum Note<'a> {
    Refused {
        row: &'a Row,
        build: &'a str,
        reason: &'a str,
    },
    Absent {
        build: &'a str,
        reason: &'a str,
        kernels: Vec<&'a str>,
    },
    /// A row whose data was inferred was refused, so the guess may be at fault.
    RefusedGuess,
    /// A function that could not be run, and the reason.
    NotRun(&'a str, &'a str),
    Noisy(&'a Row),
    /// Builds that should tie did not.
    FailedTie(&'a Row, &'a Ratio),
    Spread {
        row: &'a Row,
        factor: f64,
    },
    /// Rows that needed a warm-up before each sample, being much slower after another build's turn.
    WarmedUp(Vec<&'a str>),
    /// Rows that ran on this many cores, or whose threads had to share one.
    Cores(usize, Vec<&'a str>),
    CloseToEmpty(Vec<&'a str>),
    /// A build does no work on these rows, while another does.
    Folded(&'a str, Vec<&'a str>),
    /// The row's answers are not those of the row that it is read against.
    OtherWork(Vec<&'a str>),
    /// What a build's compiler warned of.
    Warnings(&'a Build),
    /// Builds whose kernels ran at fewer than four link offsets.
    FewOffsets {
        build: &'a str,
        reached: usize,
        rows: usize,
    },
    Unchecked(Vec<&'a str>),
}

pub(crate) fn notes(suite: &Suite) -> Vec<Note<'_>> {
    let mut notes = Vec::new();
    for row in &suite.rows {
        let refused = row.builds.iter().filter(|(_, cell)| cell.status == CellStatus::Refused);
        notes.extend(refused.map(|(build, cell)| Note::Refused {
            row,
            build,
            reason: cell.reason.as_deref().unwrap_or_default(),
        }));
    }
    let is_guess = |row: &Row| suite.inferred.contains_key(super::compare::kernel_of(&row.kernel));
    notes.extend(
        suite
            .rows
            .iter()
            .any(|row| row.status == RowStatus::Refused && is_guess(row))
            .then_some(Note::RefusedGuess),
    );
    notes.extend(suite.not_run.iter().map(|(name, reason)| Note::NotRun(name, reason)));
    notes.extend(
        suite.rows.iter().filter(|row| row.honesty).filter_map(|row| failed_tie(suite, row)),
    );
    notes.extend(suite.rows.iter().filter(|row| row.status == RowStatus::Noisy).map(Note::Noisy));
    notes.extend(worst_spread(suite));
    let kernels = |keep: &dyn Fn(&Row) -> bool| {
        Some(suite.rows.iter().filter(|row| keep(row)).map(|row| &*row.kernel).collect::<Vec<_>>())
            .filter(|kernels| !kernels.is_empty())
    };
    notes.extend(kernels(&|row| row.lead_in_ns.is_some()).map(Note::WarmedUp));
    let timed_cores = |row: &Row| row.cores.filter(|_| !row.time_ns.is_empty());
    for cores in
        suite.rows.iter().filter_map(timed_cores).collect::<std::collections::BTreeSet<_>>()
    {
        notes.extend(
            kernels(&|row| timed_cores(row) == Some(cores)).map(|rows| Note::Cores(cores, rows)),
        );
    }
    let is_folded = |row: &Row| row.ratios.iter().any(|ratio| row.folded(ratio).is_some());
    notes.extend(kernels(&|row| close_to_empty(row) && !is_folded(row)).map(Note::CloseToEmpty));
    notes.extend(kernels(&|row| row.against_check == Some(Check::Wrong)).map(Note::OtherWork));
    notes.extend(
        kernels(&|row| {
            row.check.is_none() && row.builds.values().any(|cell| cell.status == CellStatus::Ok)
        })
        .map(Note::Unchecked),
    );
    for build in suite.shown_builds() {
        let is_its_own =
            |row: &Row| row.ratios.iter().any(|it| row.folded(it) == Some(&build.name));
        notes.extend(kernels(&is_its_own).map(|rows| Note::Folded(&build.name, rows)));
        notes.extend((!build.compilation.warnings.is_empty()).then_some(Note::Warnings(build)));
        notes.extend(absences(suite, &build.name));
        notes.extend(few_offsets(suite, &build.name));
    }
    notes
}

pub fn close_to_empty(row: &Row) -> bool {
    let share = |(build, time): (&String, &f64)| Some(row.builds.get(build)?.empty_call_ns? / time);
    row.time_ns.iter().filter_map(share).any(|share| share > EMPTY_SHARE)
}

/// Reports an `honesty` row whose builds do not tie. Debug builds are not expected to.
fn failed_tie<'a>(suite: &Suite, row: &'a Row) -> Option<Note<'a>> {
    let is_debug = |name| suite.build(name).and_then(|it| it.profile.as_deref()) == Some("debug");
    let distance = |ratio: &Ratio| ratio.value.ln().abs();
    let ratios = row.ratios.iter().chain(&row.control);
    let ratios = ratios.filter(|ratio| !is_debug(&ratio.of) && !is_debug(&ratio.to));
    let worst = ratios.max_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    (distance(worst) > HONESTY.ln_1p()).then_some(Note::FailedTie(row, worst))
}

fn worst_spread(suite: &Suite) -> Option<Note<'_>> {
    let spread = |row: &Row| {
        let spreads =
            row.time_ns.keys().map(|build| estimate::round_times(&row.rounds, build, row.clock));
        spreads
            .filter(|times| !times.is_empty())
            .map(|times| stats::spread(&times))
            .fold(1.0, f64::max)
    };
    let (row, factor) =
        suite.rows.iter().map(|row| (row, spread(row))).max_by(|a, b| a.1.total_cmp(&b.1))?;
    (factor > SPREAD).then_some(Note::Spread { row, factor })
}

fn absences<'a>(suite: &'a Suite, build: &'a str) -> impl Iterator<Item = Note<'a>> {
    let mut by_reason = indexmap::IndexMap::<&str, Vec<&str>>::new();
    for row in &suite.rows {
        if let Some(cell) = row.builds.get(build).filter(|cell| cell.status == CellStatus::Absent) {
            let reason = cell.reason.as_deref().unwrap_or_default();
            by_reason.entry(reason).or_default().push(&row.kernel);
        }
    }
    by_reason.into_iter().map(move |(reason, kernels)| Note::Absent { build, reason, kernels })
}

fn few_offsets<'a>(suite: &Suite, build: &'a str) -> Option<Note<'a>> {
    let timed = suite.rows.iter().filter(|row| row.time_ns.contains_key(build));
    let reached = timed.filter_map(|row| row.builds.get(build)).map(Cell::offsets_reached);
    let few: Vec<usize> = reached.filter(|reached| (1..4).contains(reached)).collect();
    Some(Note::FewOffsets { build, reached: *few.iter().max()?, rows: few.len() })
}
