//! The main table: times, ratios, noise and checks, with grouped geomeans.

use super::block::labelled;
use super::{Block, Grid, GridCell, Line, Tone, units};
use crate::results::{Build, CellStatus, Check, Pair, Ratio, Results, Row, RowStatus, Suite};
use crate::verdict::close_to_empty;

pub fn blocks(results: &Results, suite: &Suite) -> Vec<Block> {
    if results.settings.check_only {
        let legend = "= identical  ~ within tolerance  ! refused  - declared gap";
        return vec![Block::Grid(checks(suite)), Block::Notes(vec![Tone::Quiet.cell(legend)])];
    }
    let reading = match (suite.pairs.is_empty(), suite.speedups) {
        (true, _) => String::new(),
        (false, true) => "speedups: higher is faster; ".to_owned(),
        (false, false) => "time ratios: lower is faster; ".to_owned(),
    };
    let legend =
        format!("{reading}(within noise)  ? noisy  = identical  ~ in tolerance  ! refused");
    let mut blocks =
        vec![Block::Grid(times_and_ratios(suite)), Block::Notes(vec![Tone::Quiet.cell(legend)])];
    blocks.extend(throughputs(suite).map(Block::Grid));
    blocks
}

/// The ratio as this suite's tables show it: inverted if they show speedups.
pub(crate) fn as_shown(suite: &Suite, ratio: &Ratio) -> Ratio {
    if suite.speedups { ratio.inverted() } else { ratio.clone() }
}

pub(crate) fn pair_heading(suite: &Suite, pair: &Pair) -> String {
    if suite.pairs.iter().all(|other| other.of == pair.of) && suite.reference.is_none() {
        format!("vs {}", pair.to)
    } else {
        format!("{} vs {}", pair.of, pair.to)
    }
}

/// A line for each row, under its group's name and above whatever `after_group` gives.
pub(crate) fn grouped(
    suite: &Suite,
    cells: impl Fn(&Row) -> Vec<GridCell>,
    after_group: impl Fn(&str) -> Option<Line>,
) -> Vec<Line> {
    let mut lines = Vec::new();
    let groups = suite.groups();
    for (group, rows) in &groups {
        let name = group.or((groups.len() > 1).then_some("ungrouped"));
        lines.extend(name.map(|name| Line::Group(name.to_owned())));
        lines.extend(rows.iter().map(|row| Line::Cells(cells(row))));
        lines.extend(group.and_then(&after_group));
    }
    lines
}

/// Whether the times get a table of their own, because speedups fill the main one.
pub(crate) fn has_times_table(suite: &Suite) -> bool {
    suite.speedups && suite.pairs.len() > suite.shown_builds().count()
}

fn timed_builds(suite: &Suite) -> impl Iterator<Item = &Build> {
    suite.shown_builds().filter(|_| !has_times_table(suite))
}

fn times_and_ratios(suite: &Suite) -> Grid {
    let mut headings = vec!["kernel".to_owned()];
    headings.extend(timed_builds(suite).map(|build| build.name.clone()));
    headings.extend(suite.pairs.iter().map(|pair| pair_heading(suite, pair)));
    headings.extend(["noise", "chk"].map(str::to_owned));

    let cells = |row: &Row| {
        let mark = if close_to_empty(row) { " *" } else { "" };
        let mut cells = vec![GridCell::from(format!("{}{mark}", row.kernel))];
        cells.extend(timed_builds(suite).map(|build| figure(row, &build.name, units::duration)));
        cells.extend(suite.pairs.iter().map(|pair| ratio_cell(suite, row.ratio(pair), row.noise)));
        cells.extend([noise_cell(row), check_cell(row, row.check)]);
        cells
    };
    let mut lines = grouped(suite, cells, |group| geomean_line(suite, Some(group)));
    lines.extend(geomean_line(suite, None));
    Grid::of_figures(headings, lines)
}

pub(crate) fn overall_label(suite: &Suite) -> String {
    match suite.rows.iter().any(|row| suite.is_separate(row.group.as_ref())) {
        true => format!("geomean (no {})", suite.separate_groups.join(", ")),
        false => "geomean (all)".to_owned(),
    }
}

fn geomean_line(suite: &Suite, group: Option<&str>) -> Option<Line> {
    let means: Vec<_> = suite.pairs.iter().map(|pair| suite.geomean(group, pair)).collect();
    let label = group.map_or_else(|| overall_label(suite), |_| "geomean".to_owned());
    let widest = means.iter().flatten().filter_map(|mean| mean.ratio.half_width()).reduce(f64::max);
    let mut cells = vec![GridCell::from(label)];
    cells.extend(timed_builds(suite).map(|_| GridCell::default()));
    for mean in &means {
        let mut cell = ratio_cell(suite, mean.map(|mean| &mean.ratio), widest);
        if let Some(mean) = mean.filter(|mean| mean.rows < mean.of_rows) {
            cell.text = format!("{} of {}: {}", mean.rows, mean.of_rows, cell.text);
        }
        cells.push(cell);
    }
    cells.extend([widest.map(plus_or_minus).unwrap_or_default().into(), GridCell::default()]);
    let line = if group.is_some() { Line::Subtotal(cells) } else { Line::Total(cells) };
    means.iter().any(Option::is_some).then_some(line)
}

/// A build's time as formatted by `show`, or a mark for why it has none.
pub fn figure(row: &Row, build: &str, show: impl Fn(f64) -> String) -> GridCell {
    match (row.builds.get(build).map(|cell| cell.status), row.time_ns.get(build)) {
        (Some(CellStatus::Refused), _) => Tone::Bad.cell("refused"),
        (_, Some(&ns)) => show(ns).into(),
        _ => Tone::Quiet.cell("-"),
    }
}

/// A ratio, in parentheses if it is not significant, so that the table reads without colour.
pub(crate) fn ratio_cell(suite: &Suite, ratio: Option<&Ratio>, noise: Option<f64>) -> GridCell {
    let Some(ratio) = ratio else { return Tone::Quiet.cell("- ") };
    let value = as_shown(suite, ratio).value;
    // Add a digit if a significant difference would round to 1.00x.
    let text = match units::ratio(value) {
        text if text == units::ratio(1.0) && ratio.differs(noise) => format!("{value:.3}x"),
        text => text,
    };
    match ratio.interval() {
        None => format!("{text} ").into(),
        Some(_) if !ratio.differs(noise) => Tone::Quiet.cell(format!("({text})")),
        Some(_) => (if ratio.value < 1.0 { Tone::Good } else { Tone::Bad }).cell(text + " "),
    }
}

fn noise_cell(row: &Row) -> GridCell {
    match row.noise {
        Some(noise) if row.status == RowStatus::Noisy => {
            Tone::Warning.cell(format!("? {}", plus_or_minus(noise)))
        }
        Some(noise) => plus_or_minus(noise).into(),
        None => Tone::Quiet.cell("-"),
    }
}

fn plus_or_minus(fraction: f64) -> String {
    // Show at least 0.1%, since ±0.0% would claim that there is no noise.
    format!("±{}", units::percent(fraction.max(0.001)))
}

/// A row that is read against another is only as equal as it is to that one too.
fn check_cell(row: &Row, check: Option<Check>) -> GridCell {
    match check {
        Some(Check::Wrong) => Tone::Bad.cell("!"),
        Some(_) if row.against_check == Some(Check::Wrong) => Tone::Warning.cell("≠"),
        Some(check) => row.against_check.map_or(check, |other| check.max(other)).to_string().into(),
        None => Tone::Warning.cell("none"),
    }
}

fn checks(suite: &Suite) -> Grid {
    let cells = |row: &Row| {
        let of_build = |build: &Build| match row.builds.get(&build.name) {
            Some(cell) if cell.status != CellStatus::Absent => check_cell(row, cell.check),
            _ => Tone::Quiet.cell("-"),
        };
        labelled(&row.kernel, suite.shown_builds().map(of_build))
    };
    Grid::of_figures(by_build("kernel", suite), grouped(suite, cells, |_| None))
}

fn throughputs(suite: &Suite) -> Option<Grid> {
    let line = |row: &Row| {
        let work = row.throughput?;
        let cell = |build: &Build| figure(row, &build.name, |ns| units::throughput(work, ns));
        Some(Line::Cells(labelled(&row.kernel, suite.shown_builds().map(cell))))
    };
    let lines: Vec<Line> = suite.rows.iter().filter_map(line).collect();
    (!lines.is_empty()).then(|| Grid::of_figures(by_build("throughput", suite), lines))
}

/// Headings for a grid with a column for each build.
pub(crate) fn by_build(first: &str, suite: &Suite) -> Vec<String> {
    labelled(first, suite.shown_builds().map(|build| build.name.clone()))
}
