//! The notes under a comparison's table: significant changes, and rows that were not compared.

use indexmap::{IndexMap, IndexSet};

use super::{ColumnKey, cell, heading, signed, tone, word};
use crate::report::units::{self, counted, some_of};
use crate::report::{GridCell, Tone};
use crate::results::Suite;
use crate::results::comparison::{Basis, Change, Comparison, Verdict};
use crate::verdict::compare::GeomeanChange;

pub(crate) fn notes(
    suite: &Suite,
    comparison: &Comparison,
    columns: &IndexSet<ColumnKey>,
    means: &[GeomeanChange],
) -> Vec<GridCell> {
    let mut notes = Vec::new();
    let mut alike = IndexMap::<_, IndexMap<&str, Vec<ColumnKey>>>::new();
    for change in &comparison.changes {
        match change.verdict {
            Verdict::Level if change.reason.is_none() => {}
            Verdict::Slower | Verdict::Faster => notes.push(moved(suite, comparison, change)),
            Verdict::Noisy if change.interval.is_some() => {
                notes.push(moved(suite, comparison, change))
            }
            verdict => {
                let kernels =
                    alike.entry((verdict, change.reason.as_deref(), change.accepted)).or_default();
                kernels.entry(&change.kernel).or_default().push(change.column());
            }
        }
    }
    for mean in means.iter().filter(|mean| mean.verdict == Verdict::Slower && mean.rows > 1) {
        let (group, column) = (mean.group.unwrap_or(&suite.name), heading(mean.column));
        notes.push(
            Tone::Bad.cell(format!(
                "slower: the geomean of {group}, {column}, by {}",
                signed(mean.factor)
            )),
        );
    }
    for ((verdict, reason, accepted), kernels) in alike {
        let name = |(kernel, within): (&&str, &Vec<ColumnKey>)| match within.len() == columns.len()
        {
            true => (*kernel).to_owned(),
            false => format!(
                "{kernel} ({})",
                within.iter().copied().map(heading).collect::<Vec<_>>().join(", ")
            ),
        };
        let names: Vec<String> = kernels.iter().map(name).collect();
        let text = match verdict {
            Verdict::Unchanged => format!(
                "unchanged: {} with identical code in every build",
                counted(identical_rows(comparison), "row")
            ),
            _ => format!(
                "{}{}: {}{}",
                word(verdict),
                if accepted { ", accepted" } else { "" },
                some_of(&names.iter().map(String::as_str).collect::<Vec<_>>()),
                reason.map(|reason| format!("; {reason}")).unwrap_or_default()
            ),
        };
        if verdict != Verdict::Unchanged || identical_rows(comparison) > 0 {
            notes.push(if accepted { Tone::Warning } else { tone(verdict) }.cell(text));
        }
    }
    if !comparison.left_out.is_empty() {
        let rows = counted(comparison.left_out.len(), "earlier row");
        notes.push(Tone::Quiet.cell(format!("left out: {rows} that this run was not asked for")));
    }
    if comparison.changes.iter().any(|change| change.verdict == Verdict::Level) {
        notes.insert(0, Tone::Quiet.cell("new over old: + is slower; (too small to count)"));
    }
    notes
}

fn identical_rows(comparison: &Comparison) -> usize {
    let mut is_identical = IndexMap::<&str, bool>::new();
    for change in &comparison.changes {
        *is_identical.entry(&change.kernel).or_insert(true) &= change.verdict == Verdict::Unchanged;
    }
    is_identical.values().filter(|&&is_identical| is_identical).count()
}

/// The note for a change that is significant or may be, with the figures behind it.
fn moved(suite: &Suite, comparison: &Comparison, change: &Change) -> GridCell {
    let show = |value: Option<f64>| match (comparison.basis, value.unwrap_or_default()) {
        (Basis::Ratio, ratio) if suite.speedups => {
            format!("a speedup of {}", units::ratio(ratio.recip()))
        }
        (Basis::Ratio, ratio) => units::ratio(ratio),
        (Basis::Instructions, count) => format!("{count:.0}"),
        (Basis::Time | Basis::SavedBuilds, ns) => units::duration(ns),
    };
    let mut text = format!(
        "{}{}: {}, {}, by {}, from {} to {}",
        word(change.verdict),
        if change.accepted { ", accepted" } else { "" },
        change.kernel,
        heading(change.column()),
        signed(change.factor.unwrap_or(1.0)),
        show(change.old),
        show(change.new)
    );
    match (change.interval, change.noise) {
        (Some((low, high)), _) if low < high => {
            text += &format!("; interval {} to {}", signed(low), signed(high))
        }
        (None, Some(noise)) if noise > 0.0 => text += &format!("; noise {}", units::percent(noise)),
        _ => {}
    }
    let is_open = change.verdict == Verdict::Noisy;
    if is_open {
        text += &format!(", which does not rule out {}", signed(1.0 + comparison.threshold));
    }
    let fresh = comparison.samples.get(&change.kernel).map_or(0, |samples| {
        samples
            .confirmation
            .iter()
            .filter(|round| round.samples.contains_key(&change.build))
            .count()
    });
    if fresh > 0 {
        let how = if is_open { "after" } else { "confirmed on" };
        text += &format!("; {how} {fresh} fresh rounds");
    }
    text.extend(change.reason.as_ref().map(|reason| format!("; {reason}")));
    cell(change).tone.cell(text)
}
