//! The code table, the hot loops side by side, and the kernels whose code changed.

use super::block::or_dash;
use super::units::{self, counted};
use super::{Block, Grid, GridCell, Line, Tone, differences};
use crate::results::{Build, CodeProfile, HotCode, Pair, Results, Row, Suite};

const HEADINGS: [&str; 11] = [
    "code", "build", "hot code", "insns", "branches", "calls", "stack", "traps", "bytes", "layout",
    "same as",
];
const LEGEND: &str = "insns to traps count the hot loop's instructions; traps are exits to a panic, such as bounds \
    checks; layout is the spread over link offsets";
/// The maximum width of one build's loop, in characters.
const LOOP_WIDTH: usize = 48;

pub fn blocks(results: &Results, suite: &Suite) -> Vec<Block> {
    let inspecting = &results.settings.inspecting;
    let mut blocks = Vec::new();
    if suite.rows.iter().any(|row| !row.code.is_empty()) {
        blocks.push(Block::Grid(table(suite)));
        let mut notes = vec![Tone::Quiet.cell(LEGEND)];
        notes.extend(suite.shown_builds().filter_map(|build| unmoved(suite, build)));
        blocks.push(Block::Notes(notes));
        blocks.extend(differences::blocks(suite));
        if inspecting.loops {
            let builds: Vec<&str> = suite.shown_builds().map(|build| build.name.as_str()).collect();
            blocks.extend(suite.rows.iter().flat_map(|row| hot_loops(row, &builds)));
        }
        blocks.push(Block::Notes(suite.shown_builds().flat_map(files).collect()));
    } else if inspecting.asm && suite.shown_builds().all(|build| suite.isa(&build.name).is_none()) {
        blocks.push(Block::Notes(vec![
            Tone::Quiet.cell("--asm found no native kernel to read here."),
        ]));
    }
    blocks.extend(inspecting.changed_code.iter().filter_map(|pair| changed_code(suite, pair)));
    blocks
}

fn table(suite: &Suite) -> Grid {
    let mut lines = Vec::new();
    for row in &suite.rows {
        for (position, (build, code)) in row.code.iter().enumerate() {
            let name = if position == 0 { row.kernel.as_str() } else { "" };
            let mut cells: Vec<GridCell> = vec![name.into(), build.into(), verdict(code)];
            let tally = code.hot.as_ref().map(|hot| hot.tally);
            let counts = tally
                .map(|t| [t.instructions, t.branches, t.calls, t.stack_accesses, t.trap_exits]);
            cells.extend(
                (0..5).map(|column| or_dash(counts.map(|counts| counts[column].to_string()))),
            );
            cells.push(code.bytes.to_string().into());
            cells.push(or_dash(
                row.builds.get(build).and_then(|cell| cell.layout).map(units::percent),
            ));
            let mut earlier = row.code.keys().take(position);
            let same = earlier.find(|other| row.has_identical_code(build, other));
            cells.push(same.map(GridCell::from).unwrap_or_default());
            lines.push(Line::Cells(cells));
        }
    }
    Grid { headings: HEADINGS.map(str::to_owned).into(), prose: vec![1, 2, 10], lines }
}

/// The code's verdict, noting if it has no loop or spends notable time in another library.
fn verdict(code: &CodeProfile) -> GridCell {
    let mut text = code.verdict();
    if code.mostly_elsewhere().is_none() {
        text.extend(code.hot.as_ref().filter(|hot| !hot.is_loop).map(|_| ", no loop"));
        text.extend(differences::partly_elsewhere(code).map(|seen| format!(", {seen}")));
    }
    text.into()
}

fn unmoved(suite: &Suite, build: &Build) -> Option<GridCell> {
    let place = |row: &Row| {
        let place = row.code.get(&build.name)?.mostly_elsewhere()?;
        Some(format!("{} ({place})", row.kernel))
    };
    let places: Vec<String> = suite.rows.iter().filter_map(place).collect();
    let names = units::some_of(&places.iter().map(String::as_str).collect::<Vec<_>>());
    (!places.is_empty()).then(|| {
        let name = &build.name;
        Tone::Quiet.cell(format!(
            "{name}: the link offsets did not move hot code in another library: {names}."
        ))
    })
}

fn files(build: &Build) -> Vec<GridCell> {
    let name = &build.name;
    let Some(listing) = &build.listing else { return Vec::new() };
    let mut parts = Vec::new();
    if build.compilation.compile_seconds > 0.0 {
        parts.push(format!(
            "compiled in {}",
            units::duration(build.compilation.compile_seconds * 1e9)
        ));
    }
    parts.push(format!("listed in {}", listing.path));
    if !listing.beside.is_empty() {
        parts.push(format!("beside {} of the compiler's", counted(listing.beside.len(), "file")));
    }
    let lacks = listing.lacks.as_ref().map(|lacks| Tone::Quiet.cell(format!("{name}: {lacks}")));
    [format!("{name}: {}", parts.join(", ")).into()].into_iter().chain(lacks).collect()
}

/// One row's hot loops, a column for each of `builds` that was sampled.
pub(crate) fn hot_loops(row: &Row, builds: &[&str]) -> Option<Block> {
    let sampled = builds.iter().filter_map(|&build| Some((build, row.code.get(build)?)));
    let (names, columns): (Vec<String>, Vec<Vec<String>>) =
        sampled.map(|(build, code)| (build.to_owned(), loop_text(code))).unzip();
    let height = columns.iter().map(Vec::len).max()?;
    let width =
        |column: &Vec<String>| column.iter().map(|text| console::measure_text_width(text)).max();
    let widths: Vec<usize> = (columns.iter().zip(&names))
        .map(|(column, name)| width(column).unwrap_or(0).min(LOOP_WIDTH).max(name.len()))
        .collect();
    let across = |texts: Vec<&str>| {
        let padded = texts.into_iter().zip(&widths).map(|(text, &width)| {
            console::pad_str(text, width, console::Alignment::Left, Some("…")).into_owned()
        });
        padded.collect::<Vec<_>>().join(" | ").trim_end().to_owned()
    };
    let mut lines = vec![
        format!("hot loops of {}", row.kernel),
        across(names.iter().map(String::as_str).collect()),
    ];
    for line in 0..height {
        lines.push(across(
            columns.iter().map(|column| column.get(line).map_or("", String::as_str)).collect(),
        ));
    }
    Some(Block::Preformatted(lines.join("\n")))
}

/// The hot code as text: a summary line, then a line for each label and instruction.
pub(crate) fn loop_text(code: &CodeProfile) -> Vec<String> {
    let Some(HotCode { share, lines, .. }) = &code.hot else { return vec![code.verdict()] };
    let mut text = vec![format!("{}; {:.0}% here", code.verdict(), 100.0 * share)];
    for line in lines {
        text.extend(line.label.as_ref().map(|label| format!("{label}:")));
        let share =
            if line.share >= 0.005 { format!("{:.0}%", 100.0 * line.share) } else { String::new() };
        text.push(format!("{share:>4} {}", line.text));
    }
    text
}

fn changed_code(suite: &Suite, Pair { of, to }: &Pair) -> Option<Block> {
    let has = |name: &String| suite.shown_builds().any(|build| build.name == *name);
    if !has(of) || !has(to) {
        return None;
    }
    let change = |row: &Row| {
        let change = match (row.machine_code(of), row.machine_code(to)) {
            _ if row.has_identical_code(of, to) => return None,
            (Some(one), Some(other))
                if one.fingerprint.is_some() && other.fingerprint.is_some() =>
            {
                format!("{} to {} bytes", one.bytes, other.bytes)
            }
            (Some(_), Some(_)) => "perhaps: it calls a library of its own".to_owned(),
            (None, _) => format!("not in {of}'s own code"),
            (_, None) => format!("not in {to}'s own code"),
        };
        Some(GridCell::from(format!("  {}: {change}", row.kernel)))
    };
    let changes: Vec<GridCell> = suite.rows.iter().filter_map(change).collect();
    let count = format!("{} of {}", changes.len(), counted(suite.rows.len(), "kernel"));
    let title = format!("Machine code changed from {of} to {to} in {count}");
    Some(Block::Notes([title.into()].into_iter().chain(changes).collect()))
}
