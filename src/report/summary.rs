//! The summary that closes a run of several suites: each group's geomean, in words.

use super::{Block, Grid, GridCell, Line, Tone, units};
use crate::results::{Geomean, Results};

pub fn blocks(results: &Results) -> Vec<Block> {
    let mut lines = Vec::new();
    for suite in &results.suites {
        let gates = super::gate::summary(results, suite);
        if suite.geomeans.is_empty() && gates.is_empty() {
            continue;
        }
        lines.push(Line::Group(suite.name.clone()));
        let line = |mean: &Geomean| {
            Line::Cells(vec![mean.group.as_deref().unwrap_or("overall").into(), in_words(mean)])
        };
        lines.extend(suite.geomeans.iter().map(line).chain(gates));
    }
    if results.suites.len() < 2 || lines.is_empty() {
        return Vec::new();
    }
    let headings = ["group", "geomean"].map(str::to_owned).to_vec();
    vec![
        Block::Heading("summary".to_owned()),
        Block::Grid(Grid { headings, lines, prose: vec![1] }),
    ]
}

fn in_words(Geomean { ratio, rows, of_rows, .. }: &Geomean) -> GridCell {
    let (of, to) = (&ratio.of, &ratio.to);
    let factor = units::ratio(ratio.value.max(ratio.value.recip()));
    let (tone, mut text) = match ratio.interval() {
        Some(_) if !ratio.differs(ratio.half_width()) => {
            (Tone::Quiet, format!("{of} is level with {to}"))
        }
        _ if ratio.value < 1.0 => (Tone::Good, format!("{of} is {factor} faster than {to}")),
        _ => (Tone::Bad, format!("{of} is {factor} slower than {to}")),
    };
    text.extend(ratio.half_width().map(|half| format!(" (±{})", units::percent(half))));
    text.extend((rows < of_rows).then(|| format!(", on {rows} of {of_rows} rows")));
    tone.cell(text)
}
