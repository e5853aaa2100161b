//! A gate's report: the rule, a line for each cell, and the verdict.

use indexmap::{IndexMap, IndexSet};

use super::units::{self, counted, some_of};
use super::{Block, Grid, GridCell, Line, Tone};
use crate::results::gate::{CellVerdict, Gate, GateVerdict, Series};
use crate::results::{Results, Row, RowStatus, Suite};
use crate::stats;
use crate::verdict::gate::{self, JudgedLevel, Judgement, SHORT_CALL_NS, judge};

/// The suite's size for its heading: cells for a gate, and kernels for any other suite.
pub fn size(suite: &Suite) -> String {
    let entries = suite.rows.iter().filter_map(|row| row.gate.as_ref());
    match IndexSet::<_>::from_iter(entries.map(|entry| &entry.cell)).len() {
        0 => counted(suite.rows.len(), "kernel"),
        cells => counted(cells, "cell"),
    }
}

/// The header's lines on a gate's rule and method.
pub(crate) fn facts(results: &Results, suite: &Suite, gate: &Gate) -> Vec<(String, String)> {
    let rule = &gate.rule;
    let [low, high] = rule.band.map(units::count);
    let wording = format!(
        "{} {}/s: the median of {} passes from {high} and misses below {low}; between those, \
         {} of {} more and their median must reach it",
        units::count(rule.threshold),
        gate.unit,
        counted(rule.runs, "run"),
        rule.second_passes,
        rule.second_runs
    );
    let tree = match &suite.repository {
        Some(repository) => format!("commit {:.12}", repository.commit),
        None => "not in a git checkout".to_owned(),
    };
    let method = match results.settings.check_only {
        true => "results checked, nothing timed".to_owned(),
        false => format!(
            "a fresh process for each run, each call timed by the wall clock, {}",
            units::duration(suite.measure_seconds * 1e9)
        ),
    };
    let facts = [("rule", wording), ("hash", format!("{:.16}; {tree}", gate.hash))];
    facts.into_iter().chain([("method", method)]).map(|(key, text)| (key.into(), text)).collect()
}

pub fn blocks(results: &Results, suite: &Suite, gate: &Gate) -> Vec<Block> {
    let judgements = judge(suite, &results.hosts);
    let mut blocks = Vec::new();
    let mut verdicts = Vec::new();
    for judgement in &judgements {
        if results.settings.check_only {
            verdicts.extend(flaws(judgement));
            verdicts.push(checked(gate, judgement));
        } else {
            blocks.push(Block::Grid(grid(gate, judgement)));
            verdicts.extend(flaws(judgement));
            verdicts.push(verdict(gate, judgement));
        }
    }
    if !results.settings.check_only {
        let legend = format!(
            "{} a second; ² decided by the second stage. The 99th percentile of a call's time and \
             its peak memory change no verdict.",
            gate.unit
        );
        let mut notes = vec![Tone::Quiet.cell(legend)];
        notes.extend(warnings(suite));
        blocks.push(Block::Notes(notes));
        let machine = match &gate.rule.machine {
            Some(machine) => format!("The reference machine is {}.", machine.cpu),
            None => "The verdict is for this machine.".to_owned(),
        };
        let words: Vec<&str> = [&machine].into_iter().chain(&gate.caveat).map(|it| &**it).collect();
        verdicts.push(words.join(" ").into());
    }
    blocks.push(Block::Notes(verdicts));
    blocks
}

/// The lines of the summary that closes a run of several suites.
pub fn summary(results: &Results, suite: &Suite) -> Vec<Line> {
    let Some(gate) = suite.gate.as_ref().filter(|_| !results.settings.check_only) else {
        return Vec::new();
    };
    let line = |judgement| Line::Cells(vec!["gate".into(), verdict(gate, &judgement)]);
    judge(suite, &results.hosts).into_iter().map(line).collect()
}

/// The nearest-rank percentile of the call times, pooled over all runs.
pub fn latency_ns(series: &Series, percent: f64) -> Option<f64> {
    let calls = series.runs.iter().flat_map(|run| &run.call_ns);
    let pooled: Vec<f64> = calls.map(|&ns| ns as f64).collect();
    (!pooled.is_empty()).then(|| stats::percentile(&pooled, percent))
}

/// A cell's kernel, and its values on the axes other than the level.
pub(crate) fn coordinates(row: &Row) -> (&str, IndexMap<&str, &str>) {
    let has_level = row.gate.as_ref().is_some_and(|entry| entry.level.is_some());
    let axes = row.axes.iter().take(row.axes.len().saturating_sub(has_level.into()));
    let kernel = row.kernel.rsplit_once('[').filter(|_| !row.axes.is_empty());
    (
        kernel.map_or(&*row.kernel, |(kernel, _)| kernel),
        axes.map(|(axis, value)| (&**axis, &**value)).collect(),
    )
}

fn grid(gate: &Gate, judgement: &Judgement) -> Grid {
    let levels: Vec<Option<&String>> = match &gate.rule.levels[..] {
        [] => vec![None],
        named => named.iter().map(Some).collect(),
    };
    let mut headings = vec![judgement.build.name.clone()];
    for level in &levels {
        headings.extend([level.map_or("throughput", |it| it), "p99", "memory"].map(str::to_owned));
    }
    headings.push("verdict".to_owned());

    let (mut lines, mut group) = (Vec::new(), None);
    for cell in &judgement.cells {
        let (kernel, axes) = coordinates(cell.levels[0].row);
        let mut label = Vec::from_iter(axes.values().copied()).join(" ");
        if axes.is_empty() {
            label = kernel.to_owned();
        } else if group.replace(kernel) != Some(kernel) {
            lines.push(Line::Group(kernel.to_owned()));
        }
        let mut cells = vec![GridCell::from(label)];
        for name in &levels {
            let is_named = |level: &&JudgedLevel| {
                level.row.gate.as_ref().is_some_and(|entry| entry.level.as_ref() == *name)
            };
            cells.extend(figures(cell.levels.iter().find(is_named), &judgement.build.name));
        }
        cells.push(tone(cell.verdict).cell(cell.verdict.to_string()));
        lines.push(Line::Cells(cells));
    }
    Grid { prose: vec![headings.len() - 1], headings, lines }
}

fn figures(level: Option<&JudgedLevel>, build: &str) -> [GridCell; 3] {
    let dash = || Tone::Quiet.cell("-");
    let Some((level, rate)) = level.and_then(|level| Some((level, level.per_second()?))) else {
        return [Tone::Quiet.cell("- "), dash(), dash()];
    };
    let is_second = matches!(level.second, Some(gate::Stage::Pass | gate::Stage::Miss));
    let text = format!("{}{}", units::count(rate), if is_second { "²" } else { " " });
    let series = level.row.series(build);
    let latency = series.and_then(|series| latency_ns(series, 99.0)).map(units::duration);
    let peak = series.and_then(|series| series.peak_bytes).map(|bytes| units::count(bytes as f64));
    [
        if level.verdict() == CellVerdict::NotMet { Tone::Bad.cell(text) } else { text.into() },
        latency.map_or_else(dash, GridCell::from),
        peak.map_or_else(dash, |peak| format!("{peak}B").into()),
    ]
}

fn tone(verdict: CellVerdict) -> Tone {
    match verdict {
        CellVerdict::Pass => Tone::Good,
        CellVerdict::Incomplete => Tone::Warning,
        CellVerdict::NotMet | CellVerdict::Invalid => Tone::Bad,
    }
}

/// One note for each reason that invalidated rows, with the names of those rows.
fn flaws(judgement: &Judgement) -> Vec<GridCell> {
    let mut by_reason = IndexMap::<&str, Vec<&str>>::new();
    let levels = || judgement.cells.iter().flat_map(|cell| &cell.levels);
    for level in levels() {
        if let Some(flaw) = &level.flaw {
            by_reason.entry(flaw).or_default().push(&level.row.kernel);
        }
    }
    let worded = |(reason, rows): (&str, Vec<&str>)| {
        let is_all = rows.len() > 1 && rows.len() == levels().count();
        let rows = if is_all { "every cell".to_owned() } else { some_of(&rows) };
        Tone::Bad.cell(format!("! {rows}, {}: {reason}", judgement.build.name))
    };
    by_reason.into_iter().map(worded).collect()
}

fn warnings(suite: &Suite) -> Vec<GridCell> {
    let note = |words: &str, applies: &dyn Fn(&Row) -> bool| {
        let rows = suite.rows.iter().filter(|row| applies(row));
        let names: Vec<&str> = rows.map(|row| &*row.kernel).collect();
        (!names.is_empty()).then(|| Tone::Warning.cell(format!("{words}: {}.", some_of(&names))))
    };
    let short = note("Under 5 µs a call, so reading the clock lowers the throughput", &|row| {
        row.time_ns.values().any(|&ns| ns < SHORT_CALL_NS)
    });
    let unchecked = note("Declared unchecked, so answers were not compared", &|row| {
        row.check.is_none() && !row.time_ns.is_empty()
    });
    short.into_iter().chain(unchecked).collect()
}

fn checked(gate: &Gate, judgement: &Judgement) -> GridCell {
    let is_refused = |cell: &&gate::JudgedCell| {
        cell.levels.iter().any(|it| it.flaw.is_some() && it.row.status == RowStatus::Refused)
    };
    let refused = judgement.cells.iter().filter(is_refused).count();
    let is_flawed = judgement.cells.iter().any(|cell| cell.verdict == CellVerdict::Invalid);
    (if is_flawed { Tone::Bad } else { Tone::Good }).cell(format!(
        "{}: {} of {} checked, {refused} refused",
        judgement.build.name,
        judgement.cells.len(),
        counted(gate.rule.cells, "cell")
    ))
}

fn verdict(gate: &Gate, Judgement { build, cells, verdict }: &Judgement) -> GridCell {
    use CellVerdict::{Incomplete, Invalid, NotMet, Pass};
    let count = |kind: CellVerdict| {
        let count = cells.iter().filter(|cell| cell.verdict == kind).count();
        (count > 0).then(|| format!("{count} {kind}"))
    };
    let mut counts: Vec<String> =
        [Pass, NotMet, Invalid, Incomplete].into_iter().filter_map(count).collect();
    let left_out = gate.rule.cells.saturating_sub(cells.len());
    counts.extend((left_out > 0).then(|| format!("{left_out} not selected")));
    let tone = match verdict {
        GateVerdict::Met => Tone::Good,
        GateVerdict::NotMet => Tone::Bad,
        GateVerdict::Inconclusive | GateVerdict::OffMachine => Tone::Warning,
    };
    let cells = counted(gate.rule.cells, "cell");
    tone.cell(format!("{}: {verdict} (of {cells}, {})", build.name, counts.join(", ")))
}
