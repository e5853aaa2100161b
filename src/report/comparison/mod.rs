//! Reports a comparison with a baseline: the conditions, each row's change, and the verdict.

mod notes;

use indexmap::{IndexMap, IndexSet};

use self::notes::notes;
use super::units::{self, counted};
use super::{Block, Grid, GridCell, Line, Tone};
use crate::report::block::{labelled, or_dash};
use crate::results::comparison::{Basis, Change, Comparison, Verdict};
use crate::results::{Results, Row, Suite};
use crate::verdict::Outcome;
use crate::verdict::compare::{self, GeomeanChange};

type ColumnKey<'a> = (&'a str, Option<&'a str>);

/// Every comparison in the document, and one line on all of them.
pub fn blocks(results: &Results) -> Vec<Block> {
    let mut blocks = Vec::new();
    for (suite, comparison) in results.comparisons() {
        let columns: IndexSet<ColumnKey> = comparison.changes.iter().map(Change::column).collect();
        let means = compare::geomeans(suite, comparison);
        let source = match &comparison.revision {
            Some(it) => format!("git revision {} ({:.10})", comparison.source, it.commit),
            None => comparison.source.clone(),
        };
        blocks.push(Block::Heading(format!("{} against {source}", suite.name)));
        blocks.push(Block::Facts(conditions(comparison)));
        blocks.extend(grid(comparison, &columns, &means).map(Block::Grid));
        blocks.push(Block::Notes(notes(suite, comparison, &columns, &means)));
        blocks.extend(comparison.changes.iter().filter_map(|change| hot_loops(suite, change)));
    }
    if !blocks.is_empty() {
        blocks.push(Block::Notes(vec![conclusion(results)]));
    }
    blocks
}

fn conditions(comparison: &Comparison) -> Vec<(String, String)> {
    let threshold = units::percent(comparison.threshold);
    let noise = format!("a change counts beyond {threshold} and beyond the two runs' noise");
    let compared = match comparison.basis {
        Basis::Ratio => format!("time ratios; {noise}"),
        Basis::Time => format!("times; {noise}"),
        Basis::Instructions => format!("instructions a call; a change counts beyond {threshold}"),
        Basis::SavedBuilds => {
            let old = if comparison.revision.is_some() { "its builds" } else { "kept builds" };
            format!("{old}, timed beside today's; a change counts beyond {threshold}")
        }
    };
    let mut facts = vec![("compared".to_owned(), compared)];
    for manifest in comparison.revision.iter().flat_map(|it| &it.new_manifests) {
        facts.push((manifest.clone(), "is not in that revision, so today's built it".to_owned()));
    }
    for (label, is_same) in [("same compiler hash", true), ("other compiler hash", false)] {
        let builds = comparison.same_compiler.iter().filter(|(_, same)| **same == is_same);
        let builds: Vec<&str> = builds.map(|(build, _)| build.as_str()).collect();
        facts.extend((!builds.is_empty()).then(|| (label.to_owned(), builds.join(", "))));
    }
    let differences = comparison.differences.iter();
    facts.extend(
        differences.map(|one| (one.what.clone(), format!("was {}; now {}", one.old, one.new))),
    );
    facts
}

/// The table of changes. Rows whose code is unchanged in every build go in a note instead.
fn grid(
    comparison: &Comparison,
    columns: &IndexSet<ColumnKey>,
    means: &[GeomeanChange],
) -> Option<Grid> {
    let mut groups = IndexMap::<Option<&str>, IndexMap<&str, Vec<&Change>>>::new();
    for change in &comparison.changes {
        let rows = groups.entry(change.group.as_deref()).or_default();
        rows.entry(&change.kernel).or_default().push(change);
    }
    let line = |label: &str, cell: &dyn Fn(ColumnKey) -> Option<GridCell>| -> Vec<GridCell> {
        labelled(label, columns.iter().map(|&column| cell(column).unwrap_or(or_dash(None))))
    };
    let geomean_line = |label: &str, group: Option<&str>| {
        let cell = |column: ColumnKey| {
            let mean = means.iter().find(|mean| (mean.group, mean.column) == (group, column))?;
            let mut cell = figure(mean.verdict, Some(mean.factor));
            cell.text = format!("{}: {}", counted(mean.rows, "row"), cell.text);
            Some(cell)
        };
        means.iter().any(|mean| mean.group == group).then(|| line(label, &cell))
    };
    let mut lines = Vec::new();
    let has_groups = groups.len() > 1;
    for (group, mut rows) in groups {
        rows.retain(|_, changes| changes.iter().any(|change| change.verdict != Verdict::Unchanged));
        if rows.is_empty() {
            continue;
        }
        lines.extend(
            group.or(has_groups.then_some("ungrouped")).map(|name| Line::Group(name.to_owned())),
        );
        for (kernel, changes) in rows {
            let cell = |column: ColumnKey| {
                changes.iter().find(|change| change.column() == column).map(|one| cell(one))
            };
            lines.push(Line::Cells(line(kernel, &cell)));
        }
        lines.extend(
            group.and_then(|group| geomean_line("geomean", Some(group))).map(Line::Subtotal),
        );
    }
    if lines.is_empty() {
        return None;
    }
    lines.extend(geomean_line("geomean (in common)", None).map(Line::Total));
    let headings = labelled("change", columns.iter().copied().map(heading));
    Some(Grid::of_figures(headings, lines))
}

fn heading((build, to): ColumnKey) -> String {
    to.map_or_else(|| build.to_owned(), |to| format!("{build} vs {to}"))
}

fn cell(change: &Change) -> GridCell {
    let cell = figure(change.verdict, change.factor);
    if change.accepted { Tone::Warning.cell(cell.text + ", accepted") } else { cell }
}

/// A change, in parentheses if it does not count, so that the table reads without colour.
fn figure(verdict: Verdict, factor: Option<f64>) -> GridCell {
    tone(verdict).cell(match (verdict, factor) {
        (Verdict::Level, Some(factor)) => format!("({})", signed(factor)),
        (Verdict::Slower | Verdict::Faster | Verdict::Noisy, Some(factor)) => {
            format!("{} {}", signed(factor), word(verdict))
        }
        _ => word(verdict).to_owned(),
    })
}

fn signed(factor: f64) -> String {
    format!("{:+.1}%", 100.0 * (factor - 1.0))
}

fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Unchanged => "unchanged",
        Verdict::Level => "level",
        Verdict::Faster => "faster",
        Verdict::Slower => "slower",
        Verdict::New => "new",
        Verdict::Missing => "missing",
        Verdict::Refused => "refused",
        Verdict::OtherAnswer => "different answer",
        Verdict::Noisy => "noisy",
        Verdict::NotComparable => "not comparable",
        Verdict::Undecided => "undecided",
    }
}

fn tone(verdict: Verdict) -> Tone {
    match (verdict, compare::weight(verdict)) {
        (Verdict::Faster, _) => Tone::Good,
        (Verdict::New, _) => Tone::Plain,
        (_, Outcome::Clean) => Tone::Quiet,
        (_, Outcome::Inconclusive) => Tone::Warning,
        _ => Tone::Bad,
    }
}

fn hot_loops(suite: &Suite, change: &Change) -> Option<Block> {
    let old = change.old_code.clone()?;
    let new = suite.rows.iter().find(|row| row.kernel == change.kernel)?.code.get(&change.build)?;
    let names = ["old", "new"].map(|side| format!("{side} {}", change.build));
    let code = names.iter().cloned().zip([old, new.clone()]).collect();
    let both = Row { kernel: change.kernel.clone(), code, ..Row::default() };
    super::code::hot_loops(&both, &names.each_ref().map(String::as_str))
}

fn conclusion(results: &Results) -> GridCell {
    let mut rows = IndexMap::<&str, IndexSet<(&str, &str)>>::new();
    for (suite, comparison) in results.comparisons() {
        for change in &comparison.changes {
            let label = if change.accepted { "accepted" } else { word(change.verdict) };
            if change.accepted || !matches!(change.verdict, Verdict::Level | Verdict::Unchanged) {
                rows.entry(label).or_default().insert((&suite.name, &change.kernel));
            }
        }
    }
    let counts: Vec<String> =
        rows.iter().map(|(label, rows)| format!("{} {label}", rows.len())).collect();
    let counts =
        if counts.is_empty() { String::new() } else { format!(" Rows: {}.", counts.join(", ")) };
    match compare::outcome(results) {
        Outcome::Clean => Tone::Good.cell(format!("The comparison passes.{counts}")),
        Outcome::Inconclusive if compare::compares_nothing(results) => {
            Tone::Warning.cell("The comparison is inconclusive: the runs have nothing in common.")
        }
        Outcome::Inconclusive => {
            Tone::Warning.cell(format!("The comparison is inconclusive.{counts}"))
        }
        _ => Tone::Bad.cell(format!(
            "The comparison fails.{counts} If a change is intended, give --accept KERNEL."
        )),
    }
}
