//! The notes under a suite's table.

use super::units::{self, counted, some_of};
use super::{Block, GridCell, Tone};
use crate::results::{Build, Results, Row, RowStatus, Suite};
use crate::verdict::{Note, notes};

/// The results file has the rest.
const MAX_WARNINGS_SHOWN: usize = 3;

pub fn blocks(results: &Results, suite: &Suite) -> Option<Block> {
    let mut paragraphs: Vec<GridCell> =
        notes(suite).iter().map(|note| worded(note, results)).collect();
    if results.settings.check_only {
        let refused = suite.rows.iter().filter(|row| row.status == RowStatus::Refused).count();
        let tone = if refused == 0 { Tone::Good } else { Tone::Bad };
        paragraphs.push(
            tone.cell(format!(
                "{} checked, {refused} refused",
                counted(suite.rows.len(), "kernel")
            )),
        );
    }
    (!paragraphs.is_empty()).then_some(Block::Notes(paragraphs))
}

fn worded(note: &Note, results: &Results) -> GridCell {
    match note {
        Note::Refused { row, build, reason } => {
            Tone::Bad.cell(format!("! {}, {build}: {reason}", row.kernel))
        }
        Note::RefusedGuess => Tone::Warning.cell(
            "If the inferred data above does not suit a function, change it with `--len N` or \
             `--arg NAME=VALUE`, or edit the manifest that `yardstick init DIR FILES` writes.",
        ),
        Note::NotRun(name, reason) => Tone::Warning.cell(format!("{name} was not run: {reason}.")),
        Note::Absent { build, reason, kernels } => {
            Tone::Quiet.cell(format!("- {build} lacks {}: {reason}", some_of(kernels)))
        }
        Note::Noisy(Row { kernel, unsettled: Some(build), .. }) => Tone::Warning.cell(format!(
            "? {kernel}: its time under {build} never settles, so its figures are only of its first \
             calls. Give it a `reset`, bound its state, or wait longer with --horizon."
        )),
        Note::Noisy(row) if row.waiting_in_times() == row.noise => Tone::Warning.cell(format!(
            "? {}: its times include waiting for a core that other work shared. Stop that work, or \
             allow another core.",
            row.kernel
        )),
        Note::Noisy(row) => Tone::Warning.cell(format!(
            "? {}: its noise, {}, is over the limit of {}; the load was {:.2}",
            row.kernel,
            units::percent(row.noise.unwrap_or_default()),
            units::percent(results.settings.noise_limit),
            row.load().unwrap_or_default()
        )),
        Note::FailedTie(row, ratio) => Tone::Warning.cell(format!(
            "Distrust this run: optimised builds should tie on {}, yet {} takes {} the time of {}.",
            row.kernel,
            ratio.of,
            units::ratio(ratio.value),
            ratio.to
        )),
        Note::Spread { row, factor } => Tone::Quiet.cell(format!(
            "Times moved between rounds, most on {} ({}): trust the ratios over the times.",
            row.kernel,
            units::ratio(*factor)
        )),
        Note::WarmedUp(kernels) => Tone::Quiet.cell(format!(
            "Much quicker when called without a break, and so timed that way: {}. If a branch \
             predictor is learning the inputs, give them `sets`.",
            some_of(kernels)
        )),
        Note::Cores(cores, kernels) => {
            Tone::Quiet.cell(format!("{} ran on {}.", kernels.join(", "), counted(*cores, "core")))
        }
        Note::CloseToEmpty(kernels) => Tone::Warning.cell(format!(
            "* Close to the cost of an empty call, which pulls ratios towards 1: {}.",
            some_of(kernels)
        )),
        Note::Folded(build, kernels) => Tone::Warning.cell(format!(
            "* Under {build}, {} took hardly longer than an empty call, so the compiler has probably \
             removed the work. Such a ratio grows with the input, and is left out of the geomeans.",
            some_of(kernels)
        )),
        Note::OtherWork(kernels) => Tone::Warning.cell(format!(
            "≠ Not the same answers as the row that it is read against, so its quotient is not of \
             the same work: {}.",
            some_of(kernels)
        )),
        Note::Warnings(Build { name, compilation, .. }) => {
            let shown = Vec::from_iter(compilation.warnings.iter().take(MAX_WARNINGS_SHOWN).cloned());
            let count = counted(compilation.warnings.len(), "compiler warning");
            Tone::Warning.cell(format!("{name} has {count}: {}", shown.join("; ")))
        }
        Note::FewOffsets { build, reached, rows } => Tone::Quiet.cell(format!(
            "{build} ran at {}{} on {}: it is a finished library, or its compiler aligns that code.",
            if *reached > 1 { "no more than " } else { "" },
            counted(*reached, "link offset"),
            counted(*rows, "row")
        )),
        Note::Unchecked(kernels) => Tone::Warning.cell(format!(
            "Declared unchecked, so answers were not compared: {}.",
            some_of(kernels)
        )),
    }
}
