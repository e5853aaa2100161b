//! The counter table, and why anything is missing from it.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};

use super::block::or_dash;
use super::{Block, Grid, GridCell, Line, Tone, units};
use crate::results::{Counters, Event, Results, Suite};

pub fn blocks(results: &Results, suite: &Suite) -> Vec<Block> {
    let all: Vec<&Counters> = suite.rows.iter().flat_map(|row| row.counters.values()).collect();
    if all.is_empty() {
        let note = Tone::Quiet.cell("--counters found no kernel here whose calls it could count.");
        let was_asked = results.settings.inspecting.counters;
        return Vec::from_iter(was_asked.then(|| Block::Notes(vec![note])));
    }
    let figures: Vec<_> = all.iter().flat_map(|counters| figures(counters)).collect();
    let columns = BTreeSet::from_iter(figures.iter().map(|(column, _)| column));
    let has_ipc = all.iter().any(|counters| counters.ipc().is_some());
    let by_valgrind = all.iter().any(|counters| counters.instructions_by_valgrind().is_some());

    let mut headings = vec!["per call".to_owned(), "build".to_owned()];
    headings.extend(columns.iter().map(|(_, heading)| heading.clone()));
    headings.extend(has_ipc.then(|| "IPC".to_owned()));
    let mut lines = Vec::new();
    for row in &suite.rows {
        for (position, (build, counters)) in row.counters.iter().enumerate() {
            let name = if position == 0 { row.kernel.as_str() } else { "" };
            let mut cells: Vec<GridCell> = vec![name.into(), build.into()];
            let figures = self::figures(counters);
            cells.extend(columns.iter().map(|&column| or_dash(figures.get(column).cloned())));
            cells.extend(has_ipc.then(|| or_dash(counters.ipc().map(units::significant))));
            lines.push(Line::Cells(cells));
        }
    }

    let mut notes: Vec<GridCell> = missing(&all).into_iter().collect();
    if all.iter().any(|counters| !counters.scaled.is_empty()) {
        notes.push(Tone::Quiet.cell("~ had a counter for part of the time, and was scaled up"));
    }
    if by_valgrind {
        notes.push(Tone::Quiet.cell("Valgrind counts each repeat of a string instruction, so a large memcpy or memset reads high."));
    }
    let notes = (!notes.is_empty()).then_some(Block::Notes(notes));
    [Block::Grid(Grid { headings, prose: vec![1], lines })].into_iter().chain(notes).collect()
}

/// By event and heading. Counts that mean different things never share a heading.
fn figures(counters: &Counters) -> BTreeMap<(Event, String), String> {
    let text = |value| if value == 0.0 { "0".to_owned() } else { units::significant(value) };
    let mut figures = BTreeMap::new();
    for (&event, &value) in &counters.per_call {
        let heading = match (event, &counters.cache) {
            (Event::Instructions, _) if counters.valgrind => continue,
            (Event::CacheMisses, Some(cache)) => format!("{cache} misses"),
            _ => event.name().to_owned(),
        };
        let mark = if counters.scaled.contains(&event) { "~" } else { "" };
        figures.insert((event, heading), format!("{mark}{}", text(value)));
    }
    let column = (Event::Instructions, "instructions (Valgrind)".to_owned());
    figures.extend(counters.instructions_by_valgrind().map(|value| (column, text(value))));
    figures
}

fn missing(all: &[&Counters]) -> Option<GridCell> {
    let mut by_reason = IndexMap::<&str, IndexSet<&str>>::new();
    for (event, reason) in all.iter().flat_map(|counters| &counters.missing) {
        by_reason.entry(reason).or_default().insert(event.name());
    }
    let sentence = |(reason, events): (&str, IndexSet<&str>)| {
        format!("Not counted ({}): {reason}.", Vec::from_iter(events).join(", "))
    };
    let sentences: Vec<String> = by_reason.into_iter().map(sentence).collect();
    (!sentences.is_empty()).then(|| Tone::Warning.cell(sentences.join(" ")))
}
