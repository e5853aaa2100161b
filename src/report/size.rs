//! `--size`: code size beside speed, and what each build cost to compile.

use super::block::{labelled, or_dash};
use super::ratios::{by_build, grouped, overall_label, pair_heading, ratio_cell};
use super::{Block, Grid, GridCell, Line, Tone, units};
use crate::results::{Build, Pair, Results, Row, Suite};
use crate::stats;

const LEGEND: &str = "bytes are those of the kernel and all that it calls, without the language's \
    runtime; size ratios: lower is smaller";

pub(crate) fn blocks(results: &Results, suite: &Suite) -> Vec<Block> {
    if !results.settings.inspecting.size {
        return Vec::new();
    }
    let has_size = |row: &Row| suite.shown_builds().any(|it| row.code_bytes(&it.name).is_some());
    if !suite.rows.iter().any(has_size) {
        let note = Tone::Quiet.cell("--size found no native kernel to measure here.");
        return vec![Block::Notes(vec![note])];
    }
    vec![Block::Grid(table(suite)), Block::Notes(vec![Tone::Quiet.cell(LEGEND)])]
}

fn table(suite: &Suite) -> Grid {
    let is_timed = suite.rows.iter().any(|row| !row.ratios.is_empty());
    let speed = if suite.speedups { "speedup" } else { "time" };
    let mut headings = by_build("code bytes", suite);
    for pair in &suite.pairs {
        headings.push(format!("size {}", pair_heading(suite, pair)));
        headings.extend(is_timed.then(|| speed.to_owned()));
    }
    let ratios = |size: Option<f64>, time: GridCell| {
        [or_dash(size.map(units::ratio))].into_iter().chain(is_timed.then_some(time))
    };

    let cells = |row: &Row| {
        let bytes = |build: &Build| or_dash(row.code_bytes(&build.name).map(|it| it.to_string()));
        let of_pair =
            |pair| ratios(size_ratio(row, pair), ratio_cell(suite, row.ratio(pair), row.noise));
        let ratios = suite.pairs.iter().flat_map(of_pair);
        labelled(&row.kernel, suite.shown_builds().map(bytes).chain(ratios))
    };
    let mut lines = grouped(suite, cells, |_| None);

    let mean = |pair: &Pair| {
        let rows = suite.rows.iter().filter(|row| !suite.is_separate(row.group.as_ref()));
        let sizes = Vec::from_iter(rows.filter_map(|row| size_ratio(row, pair)));
        let time = suite.geomean(None, pair).map(|mean| &mean.ratio);
        let time = ratio_cell(suite, time, time.and_then(|ratio| ratio.half_width()));
        ratios((!sizes.is_empty()).then(|| stats::geomean(&sizes)), time)
    };
    if !suite.pairs.is_empty() {
        let blanks = suite.shown_builds().map(|_| GridCell::default());
        let cells = blanks.chain(suite.pairs.iter().flat_map(mean));
        lines.push(Line::Total(labelled(&overall_label(suite), cells)));
    }

    let compile_time = |build: &Build| {
        or_dash(build.compilation.compile_cpu_seconds.map(|it| units::duration(it * 1e9)))
    };
    let mut times = labelled("compile CPU time", suite.shown_builds().map(compile_time));
    times.resize(headings.len(), GridCell::default());
    lines.push(Line::Total(times));
    Grid::of_figures(headings, lines)
}

fn size_ratio(row: &Row, Pair { of, to }: &Pair) -> Option<f64> {
    Some(row.code_bytes(of)? as f64 / row.code_bytes(to)? as f64)
}
