//! What a matrix or a suite of whole processes adds to a report: the boundary, each build's
//! settings, and the times that lie outside the boundary.

use indexmap::IndexSet;

use super::block::{labelled, or_dash};
use super::ratios::by_build;
use super::{Block, Grid, GridCell, Line, Tone, units};
use crate::results::matrix::ExcludedTimes;
use crate::results::{Build, Row, Suite};
use crate::stats;
use crate::suite::matrix::differences;

/// Start-up above this share of a process's time distorts the ratios, and gets a warning.
const STARTUP_SHARE: f64 = 0.1;

/// The header's line on the timed boundary.
pub(crate) fn boundary(suite: &Suite) -> Option<(String, String)> {
    let boundary = suite.boundary.as_ref()?;
    Some(("boundary".to_owned(), format!("{}: {}", boundary.name, boundary.covers)))
}

/// A build's line in the header: how its settings differ from the reference's, or all of them.
pub(crate) fn describe(suite: &Suite, build: &Build, usual: String) -> String {
    let reference = suite.builds.iter().find(|it| Some(&it.name) == suite.reference.as_ref());
    let setting = |name: &str| format!("{name} = {}", build.settings[name]);
    let is_like = |other: &&Build| {
        other.name != build.name
            && (&other.python, &other.compilation.env) == (&build.python, &build.compilation.env)
    };
    match reference.filter(is_like).map(|it| differences(&build.settings, &it.settings)) {
        _ if build.settings.is_empty() => usual,
        Some(names) if !names.is_empty() => {
            Vec::from_iter(names.into_iter().map(setting)).join(", ")
        }
        _ => {
            let all = Vec::from_iter(build.settings.keys().map(|name| setting(name)));
            format!("{}; {usual}", all.join(", "))
        }
    }
}

pub fn blocks(suite: &Suite) -> Vec<Block> {
    let phases: IndexSet<&String> = (suite.rows.iter().flat_map(|row| row.builds.values()))
        .filter_map(|cell| cell.excluded_times.as_ref()?.split_ns.as_ref())
        .flat_map(|split| split.keys())
        .collect();
    let mut lines = section(suite, "first call, with empty caches", &|it| Some(&it.first_call_ns));
    lines.extend(section(suite, "start-up, included above", &|apart| Some(&apart.startup_ns)));
    for phase in &phases {
        let title = format!("{phase} phase");
        lines.extend(section(suite, &title, &|apart| apart.split_ns.as_ref()?.get(*phase)));
    }
    let mut notes = Vec::new();
    let mut blocks = Vec::new();
    if !lines.is_empty() {
        let headings = by_build("shown apart", suite);
        blocks.push(Block::Grid(Grid::of_figures(headings, lines)));
        let mut legend = "medians, in no ratio".to_owned();
        if !phases.is_empty() {
            legend += "; phases are from the instance that was timed, and - where they would describe something else";
        }
        notes.push(Tone::Quiet.cell(legend));
    }
    notes.extend(startup_notes(suite));
    notes.extend(unattributable(suite));
    blocks.extend((!notes.is_empty()).then_some(Block::Notes(notes)));
    blocks
}

type Pick<'a> = &'a dyn Fn(&ExcludedTimes) -> Option<&Vec<f64>>;

fn median(row: &Row, build: &str, pick: Pick) -> Option<f64> {
    let times = pick(row.builds.get(build)?.excluded_times.as_ref()?)?;
    (!times.is_empty()).then(|| stats::median(times))
}

/// A line for each row that has such a time, under a title.
fn section(suite: &Suite, title: &str, pick: Pick) -> Vec<Line> {
    let line = |row: &Row| {
        let times = Vec::from_iter(suite.shown_builds().map(|it| median(row, &it.name, pick)));
        let cells = times.iter().map(|ns| or_dash(ns.map(units::duration)));
        times.iter().any(Option::is_some).then(|| Line::Cells(labelled(&row.kernel, cells)))
    };
    let mut lines: Vec<Line> = suite.rows.iter().filter_map(line).collect();
    if !lines.is_empty() {
        lines.insert(0, Line::Group(title.to_owned()));
    }
    lines
}

fn startup_notes(suite: &Suite) -> Vec<GridCell> {
    let of_build = |build: &Build| {
        let name = &build.name;
        let share = |row: &Row| {
            let time = row.time_ns.get(name)?;
            Some(median(row, name, &|apart| Some(&apart.startup_ns)).map(|ns| ns / time))
        };
        if suite.rows.iter().any(|row| share(row) == Some(None)) {
            let text = format!("{name} has no `startup` command, so its start-up is not known.");
            return Some(Tone::Warning.cell(text));
        }
        let swamped = suite.rows.iter().filter(|row| share(row).flatten() > Some(STARTUP_SHARE));
        let rows: Vec<&str> = swamped.map(|row| &*row.kernel).collect();
        (!rows.is_empty()).then(|| {
            Tone::Warning.cell(format!(
                "Start-up is over a tenth of {name}'s time on {}: the ratios say less of the work.",
                units::some_of(&rows)
            ))
        })
    };
    let processes = suite.shown_builds().filter(|build| build.python.is_none());
    processes.filter(|_| suite.boundary.is_some()).filter_map(of_build).collect()
}

fn unattributable(suite: &Suite) -> impl Iterator<Item = GridCell> {
    let settings = |name: &str| Some(&suite.build(name)?.settings);
    suite.pairs.iter().filter_map(move |pair| {
        let names = differences(settings(&pair.of)?, settings(&pair.to)?);
        (names.len() > 1).then(|| {
            Tone::Warning.cell(format!(
                "{} differs from {} in {}, so no one setting explains its ratios.",
                pair.of,
                pair.to,
                names.join(" and ")
            ))
        })
    })
}
