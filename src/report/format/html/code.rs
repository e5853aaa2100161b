//! A row's counters, and its hot loops side by side.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::blocks;
use crate::report::block::{labelled, or_dash};
use crate::report::code::loop_text;
use crate::report::format::plot::text;
use crate::report::{Block, Grid, Line, units};
use crate::results::{Counters, Event, Row};

pub fn counters(row: &Row) -> Markup {
    let counted = row.counters.values().flat_map(|counters| counters.per_call.keys().copied());
    let line = |label: &str, figure: &dyn Fn(&Counters) -> Option<String>| {
        let figures: Vec<Option<String>> = row.counters.values().map(figure).collect();
        let has_any = figures.iter().any(Option::is_some);
        has_any.then(|| Line::Cells(labelled(label, figures.into_iter().map(or_dash))))
    };
    let of_event = |event: Event| line(event.name(), &|counters| count(counters, event));
    let mut lines: Vec<Line> =
        BTreeSet::from_iter(counted).into_iter().filter_map(of_event).collect();
    lines.extend(line("IPC", &|counters| counters.ipc().map(units::significant)));
    let headings = labelled("per call", row.counters.keys().cloned());
    html! {
        @if !lines.is_empty() {
            h4 { "Counters" }
            (blocks::draw(&[Block::Grid(Grid::of_figures(headings, lines))]))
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

pub(crate) fn hot_loops(row: &Row) -> Markup {
    html! {
        @if !row.code.is_empty() {
            h4 { "Hot loops" }
            .loops { @for (build, code) in &row.code {
                figure {
                    figcaption { (text(build)) }
                    (blocks::preformatted(&loop_text(code).join("\n")))
                }
            } }
        }
    }
}
