//! A run against an earlier one: what differed, each row's change, and the verdict.

use indexmap::{IndexMap, IndexSet};

use super::units::{self, counted, some_of};
use super::{Block, Cell, Grid, Line, Tone};
use crate::results::comparison::{Basis, Change, Comparison, Verdict};
use crate::results::{Results, Row, Suite};
use crate::verdict::Outcome;
use crate::verdict::compare::{self, Geomean};

type Column<'a> = (&'a str, Option<&'a str>);

/// Every comparison in the document, and one line on all of them.
pub fn blocks(results: &Results) -> Vec<Block> {
    let mut blocks = Vec::new();
    for suite in &results.suites {
        for comparison in &suite.comparisons {
            let columns: IndexSet<Column> = comparison.changes.iter().map(Change::column).collect();
            let means = compare::geomeans(suite, comparison);
            blocks.push(Block::Heading(format!("{} against {}", suite.name, comparison.source)));
            blocks.push(Block::Facts(conditions(comparison)));
            blocks.extend(grid(comparison, &columns, &means).map(Block::Grid));
            blocks.push(Block::Notes(notes(suite, comparison, &columns, &means)));
            blocks.extend(comparison.changes.iter().filter_map(|change| hot_loops(suite, change)));
        }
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
        Basis::KeptBuilds => {
            format!("kept builds, timed beside today's; a change counts beyond {threshold}")
        }
    };
    let mut facts = vec![("compared".to_owned(), compared)];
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

/// Rows whose code is unchanged in every build are left to a note.
fn grid(comparison: &Comparison, columns: &IndexSet<Column>, means: &[Geomean]) -> Option<Grid> {
    let mut groups = IndexMap::<Option<&str>, IndexMap<&str, Vec<&Change>>>::new();
    for change in &comparison.changes {
        groups
            .entry(change.group.as_deref())
            .or_default()
            .entry(&change.kernel)
            .or_default()
            .push(change);
    }
    let line = |label: &str, cell: &dyn Fn(Column) -> Option<Cell>| -> Vec<Cell> {
        let cells =
            columns.iter().map(|&column| cell(column).unwrap_or_else(|| Tone::Quiet.cell("-")));
        std::iter::once(label.into()).chain(cells).collect()
    };
    let geomean_line = |label: &str, group: Option<&str>| {
        let cell = |column: Column| {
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
            let cell = |column: Column| {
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
    let headings =
        std::iter::once("change".to_owned()).chain(columns.iter().copied().map(heading)).collect();
    Some(Grid { headings, lines, prose: Vec::new() })
}

fn heading((build, to): Column) -> String {
    to.map_or_else(|| build.to_owned(), |to| format!("{build} vs {to}"))
}

fn cell(change: &Change) -> Cell {
    let cell = figure(change.verdict, change.factor);
    if change.accepted { Tone::Warning.cell(cell.text + ", accepted") } else { cell }
}

/// In parentheses unless the change counts, so that it reads without colour.
fn figure(verdict: Verdict, factor: Option<f64>) -> Cell {
    tone(verdict).cell(match (verdict, factor) {
        (Verdict::Level, Some(factor)) => format!("({})", signed(factor)),
        (Verdict::Slower | Verdict::Faster, Some(factor)) => {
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

fn notes(
    suite: &Suite,
    comparison: &Comparison,
    columns: &IndexSet<Column>,
    means: &[Geomean],
) -> Vec<Cell> {
    let mut notes = Vec::new();
    let mut alike = IndexMap::<_, IndexMap<&str, Vec<Column>>>::new();
    for change in &comparison.changes {
        match change.verdict {
            Verdict::Level => {}
            Verdict::Slower | Verdict::Faster => notes.push(moved(suite, comparison, change)),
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
        let name = |(kernel, within): (&&str, &Vec<Column>)| match within.len() == columns.len() {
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

/// A change that counts, with the figures behind it.
fn moved(suite: &Suite, comparison: &Comparison, change: &Change) -> Cell {
    let show = |value: Option<f64>| match (comparison.basis, value.unwrap_or_default()) {
        (Basis::Ratio, ratio) if suite.speedups => {
            format!("a speedup of {}", units::ratio(ratio.recip()))
        }
        (Basis::Ratio, ratio) => units::ratio(ratio),
        (Basis::Instructions, count) => format!("{count:.0}"),
        (Basis::Time | Basis::KeptBuilds, ns) => units::duration(ns),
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
        (Some((low, high)), _) => {
            text += &format!("; interval {} to {}", signed(low), signed(high))
        }
        (None, Some(noise)) if noise > 0.0 => text += &format!("; noise {}", units::percent(noise)),
        _ => {}
    }
    let fresh = comparison.samples.get(&change.kernel).map_or(0, |samples| {
        samples
            .confirmation
            .iter()
            .filter(|round| round.samples.contains_key(&change.build))
            .count()
    });
    if fresh > 0 {
        text += &format!("; confirmed on {fresh} fresh rounds");
    }
    text.extend(change.reason.as_ref().map(|reason| format!("; {reason}")));
    cell(change).tone.cell(text)
}

fn hot_loops(suite: &Suite, change: &Change) -> Option<Block> {
    let old = change.old_code.clone()?;
    let new = suite.rows.iter().find(|row| row.kernel == change.kernel)?.code.get(&change.build)?;
    let names = ["old", "new"].map(|side| format!("{side} {}", change.build));
    let code = names.iter().cloned().zip([old, new.clone()]).collect();
    let both = Row { kernel: change.kernel.clone(), code, ..Row::default() };
    super::code::hot_loops(&both, &names.each_ref().map(String::as_str))
}

fn conclusion(results: &Results) -> Cell {
    let comparisons = results
        .suites
        .iter()
        .flat_map(|suite| suite.comparisons.iter().map(move |one| (suite, one)));
    let mut rows = IndexMap::<&str, IndexSet<(&str, &str)>>::new();
    for (suite, comparison) in comparisons {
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
        Outcome::Inconclusive if compare::is_all_new(results) => {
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
