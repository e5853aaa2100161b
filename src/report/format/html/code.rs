//! Why a row reads as it does: its counters, and its hot loops side by side.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::blocks;
use crate::report::format::plot::text;
use crate::report::{Block, Cell, Grid, Line, Tone, units};
use crate::results::{Code, CodeLine, Counters, Event, Row};

pub fn counters(row: &Row) -> Markup {
    let counted = row.counters.values().flat_map(|counters| counters.per_call.keys().copied());
    let line = |label: &str, figure: &dyn Fn(&Counters) -> Option<String>| {
        let figures: Vec<Option<String>> = row.counters.values().map(figure).collect();
        let has_any = figures.iter().any(Option::is_some);
        let cells =
            figures.into_iter().map(|figure| figure.map_or(Tone::Quiet.cell("-"), Cell::from));
        has_any.then(|| Line::Cells(std::iter::once(label.into()).chain(cells).collect()))
    };
    let of_event = |event: Event| line(event.name(), &|counters| count(counters, event));
    let mut lines: Vec<Line> =
        BTreeSet::from_iter(counted).into_iter().filter_map(of_event).collect();
    lines.extend(line("IPC", &|counters| counters.ipc().map(units::significant)));
    let headings =
        std::iter::once("per call".to_owned()).chain(row.counters.keys().cloned()).collect();
    html! {
        @if !lines.is_empty() {
            h4 { "Counters" }
            (blocks::draw(&[Block::Grid(Grid { headings, lines, prose: Vec::new() })]))
        }
    }
}

fn count(counters: &Counters, event: Event) -> Option<String> {
    let caveat = match event {
        Event::Instructions if counters.valgrind => " (Valgrind)",
        _ if counters.scaled.contains(&event) => " (scaled)",
        _ => "",
    };
    Some(units::count(counters.get(event)?) + caveat)
}

pub fn hot_loops(row: &Row) -> Markup {
    html! {
        @if !row.code.is_empty() {
            h4 { "Hot loops" }
            .loops { @for (build, code) in &row.code {
                figure {
                    figcaption { (text(build)) }
                    p.quiet { (text(&whereabouts(code))) }
                    @if let Some(hot) = &code.hot { (blocks::preformatted(&hot.lines.iter().map(listed).collect::<String>())) }
                }
            } }
        }
    }
}

fn whereabouts(code: &Code) -> String {
    let hot =
        code.hot.iter().map(|hot| format!("{} in {}", units::percent(hot.share), hot.function));
    let elsewhere = code.elsewhere.iter().map(|place| {
        let name = place.function.as_ref().unwrap_or(&place.library);
        format!("{} in {name}", units::percent(place.share))
    });
    let packed = code.vectorised.then(|| format!("{}-bit packed", code.vector_bits));
    packed.into_iter().chain(hot).chain(elsewhere).collect::<Vec<_>>().join("; ")
}

fn listed(line: &CodeLine) -> String {
    let label = line.label.as_ref().map_or(String::new(), |label| format!("{label}:\n"));
    let share = if line.share > 0.0 { units::percent(line.share) } else { String::new() };
    format!("{label}{share:>6} {}\n", line.text)
}
