//! What a Python suite adds to a report: intervals, pairs, and what stayed interpreted.

use super::block::{labelled, or_dash};
use super::ratios::{
    as_shown, by_build, figure, grouped, has_times_table, pair_heading, ratio_cell,
};
use super::{Block, Grid, GridCell, Line, Tone, units};
use crate::measure::estimate;
use crate::results::python::{ProgramFacts, Runtime};
use crate::results::{Build, CellStatus, Pair, Ratio, Row, Suite};

/// A row is noted if it spends this share of its time outside its sources.
const SHARE_WORTH_NOTING: f64 = 1.0 / 3.0;

/// The Python details of a build's line in the header.
pub(crate) fn describe(runtime: &Runtime) -> Vec<String> {
    let mut parts = Vec::new();
    if runtime.compiled {
        parts.push(format!("CPython {}", runtime.version));
        parts.push(match &runtime.c_compiler {
            Some(c_compiler) => format!("{c_compiler} {}", runtime.c_flags.join(" ")),
            None => "no C compiler seen".to_owned(),
        });
    }
    let is_listed = |package: &&String| !runtime.compiled || runtime.from_source.contains(package);
    let packages: Vec<String> =
        runtime.packages.iter().filter(is_listed).map(|it| as_it_runs(it, runtime)).collect();
    parts.extend((!packages.is_empty()).then(|| packages.join(", ")));
    parts.extend(runtime.never_cached.as_ref().map(|reason| format!("never cached: {reason}")));
    parts
}

fn as_it_runs(package: &String, runtime: &Runtime) -> String {
    match () {
        () if runtime.from_source.contains(package) => format!("{package} (from source)"),
        () if runtime.compiled_wheels.contains(package) => format!("{package} (compiled wheel)"),
        () => package.clone(),
    }
}

pub fn blocks(suite: &Suite) -> Vec<Block> {
    let mut blocks: Vec<Block> = intervals(suite).into_iter().map(Block::Grid).collect();
    blocks.extend(times(suite).map(Block::Grid));
    if let Some(grid) = pairs(suite) {
        let legend = "a pair's quotient is the first row's time over the second's, under one build";
        blocks.extend([Block::Grid(grid), Block::Notes(vec![Tone::Quiet.cell(legend)])]);
    }
    blocks.extend(interpreted_calls(suite).map(Block::Grid));
    blocks.extend(Some(notes(suite)).filter(|notes| !notes.is_empty()).map(Block::Notes));
    blocks
}

fn intervals(suite: &Suite) -> Option<Grid> {
    let bounds = |ratio: Ratio| {
        let (low, high) = as_shown(suite, &ratio).interval()?;
        Some(format!("{}–{}", units::significant(low), units::significant(high)))
    };
    let line = |label: &str, ratio: &dyn Fn(&Pair) -> Option<Ratio>| {
        labelled(label, suite.pairs.iter().map(|pair| or_dash(ratio(pair).and_then(bounds))))
    };
    let mut lines =
        grouped(suite, |row| line(&row.kernel, &|pair| row.ratio(pair).cloned()), |_| None);
    lines
        .push(Line::Total(line("geomean", &|pair| Some(suite.geomean(None, pair)?.ratio.clone()))));
    let mut headings = vec!["95% interval".to_owned()];
    headings.extend(suite.pairs.iter().map(|pair| pair_heading(suite, pair)));
    let has_any =
        suite.rows.iter().flat_map(|row| &row.ratios).any(|ratio| ratio.interval().is_some());
    (suite.speedups && has_any).then_some(Grid::of_figures(headings, lines))
}

fn times(suite: &Suite) -> Option<Grid> {
    let cells = |row: &Row| {
        let times = suite.shown_builds().map(|build| figure(row, &build.name, units::duration));
        labelled(&row.kernel, times)
    };
    let is_timed = suite.rows.iter().any(|row| !row.time_ns.is_empty());
    let lines = grouped(suite, cells, |_| None);
    (is_timed && has_times_table(suite))
        .then(|| Grid::of_figures(by_build("time a call", suite), lines))
}

fn pairs(suite: &Suite) -> Option<Grid> {
    // Quotients are always shown as time ratios, even if the main table shows speedups.
    let as_times = Suite::default();
    let line = |row: &Row| {
        let (base, by_build) = (suite.base_of(row)?, estimate::quotients(suite, row));
        let quotients: Vec<_> =
            suite.shown_builds().map(|build| by_build.get(&build.name).cloned()).collect();
        let noise = quotients.iter().flatten().filter_map(Ratio::half_width).reduce(f64::max);
        let mut cells = vec![GridCell::from(format!("{} / {}", row.kernel, base.kernel))];
        cells.extend(quotients.iter().map(|ratio| {
            ratio_cell(&as_times, ratio.as_ref(), ratio.as_ref().and_then(Ratio::half_width))
        }));
        cells.push(
            noise.map_or("-".to_owned(), |noise| format!("±{}", units::percent(noise))).into(),
        );
        quotients.iter().any(Option::is_some).then_some(Line::Cells(cells))
    };
    let lines: Vec<Line> = suite.rows.iter().filter_map(line).collect();
    let headings = [by_build("pair", suite), vec!["noise".to_owned()]].concat();
    (!lines.is_empty()).then_some(Grid::of_figures(headings, lines))
}

/// The rows in which a compiled build still entered the interpreter, and the sum over all rows.
fn interpreted_calls(suite: &Suite) -> Option<Grid> {
    let calls = |row: &Row, build: &str| row.builds.get(build)?.python.as_ref()?.interpreted_calls;
    let line = |label: &str, calls: &dyn Fn(&str) -> Option<u64>| -> Vec<GridCell> {
        let counts = suite.shown_builds().map(|build| calls(&build.name));
        labelled(label, counts.map(|count| or_dash(count.map(|count| count.to_string()))))
    };
    let is_compiled = |build: &&Build| build.python.as_ref().is_some_and(|python| python.compiled);
    let compiled = || suite.shown_builds().filter(is_compiled);
    let rows =
        suite.rows.iter().filter(|row| compiled().any(|build| calls(row, &build.name) > Some(0)));
    let mut lines: Vec<Line> =
        rows.map(|row| Line::Cells(line(&row.kernel, &|build| calls(row, build)))).collect();
    let total = |build: &str| {
        suite.rows.iter().filter_map(|row| calls(row, build)).reduce(|sum, calls| sum + calls)
    };
    lines.push(Line::Total(line("all programs", &total)));
    compiled().next().map(|_| Grid::of_figures(by_build("interpreted calls", suite), lines))
}

/// Says where a row's time went, if much of it was beyond any build's compiler.
fn time_outside(suite: &Suite, row: &Row) -> Option<GridCell> {
    row.builds.iter().find_map(|(build, cell)| {
        let (kernel, facts) = (&row.kernel, cell.python.as_ref()?);
        if let Some(reason) = facts.not_sampled.as_ref().filter(|_| cell.status == CellStatus::Ok) {
            let note = format!("? {kernel}: where its time goes is not known: {reason}");
            return Some(Tone::Warning.cell(note));
        }
        let runtime = suite.build(build)?.python.as_ref()?;
        let total: f64 = facts.time_outside.values().sum();
        let owners = facts.time_outside.keys().take(3).map(|owner| {
            format!("{:.0}% in {}", 100.0 * facts.time_outside[owner], as_it_runs(owner, runtime))
        });
        (total >= SHARE_WORTH_NOTING).then(|| {
            Tone::Warning.cell(format!(
                "{kernel}: under {build}, about {:.0}% of its time is outside the sources that are \
                 compiled, which pulls its ratios towards 1: {}.",
                100.0 * total,
                owners.collect::<Vec<_>>().join(", ")
            ))
        })
    })
}

fn notes(suite: &Suite) -> Vec<GridCell> {
    let cells = suite
        .rows
        .iter()
        .flat_map(|row| row.builds.iter().map(move |(build, cell)| (&row.kernel, build, cell)));
    let facts: Vec<(&String, &String, &ProgramFacts)> = cells
        .filter_map(|(kernel, build, cell)| Some((kernel, build, cell.python.as_ref()?)))
        .collect();
    let mut notes: Vec<GridCell> =
        suite.rows.iter().filter_map(|row| time_outside(suite, row)).collect();
    for (kernel, build, facts) in &facts {
        let note = |(name, reason)| {
            Tone::Quiet.cell(format!("{kernel}: {build} leaves `{name}` interpreted: {reason}"))
        };
        notes.extend(facts.declined.iter().map(note));
    }
    let transpiled =
        suite.builds.iter().find_map(|build| build.python.as_ref()?.transpiled.as_ref());
    notes.extend(transpiled.map(|folder| {
        Tone::Quiet.cell(format!("The Python that .by programs became is in {folder}"))
    }));
    for (kernel, build, facts) in &facts {
        let note = |change| {
            Tone::Bad.cell(format!(
                "! {kernel}, {build}: the ledger differs: {change}; --update-ledger accepts this"
            ))
        };
        notes.extend(facts.ledger_changes.iter().map(note));
    }
    notes
}
