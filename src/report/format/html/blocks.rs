//! Renders blocks as HTML elements.

use maud::{Markup, html};

use crate::report::format::named_lines;
use crate::report::format::plot::text;
use crate::report::{Block, Grid, GridCell, Line, Tone};

const LONGEST_UNWRAPPED: usize = 32;

pub(crate) fn draw(blocks: &[Block]) -> Markup {
    html! {
        @for block in blocks {
            @match block {
                Block::Heading(heading) => h3 { (text(heading)) },
                Block::Facts(facts) => dl { @for (label, words) in facts { dt { (text(label)) } dd { (text(words)) } } },
                Block::Grid(grid) => (table(grid)),
                Block::Notes(notes) => .notes { @for note in notes { p class=[class(note.tone)] { (text(&note.text)) } } },
                Block::Preformatted(lines) => (preformatted(lines)),
            }
        }
    }
}

pub(crate) fn preformatted(lines: &str) -> Markup {
    html! { pre { @for line in lines.lines() { (text(line)) "\n" } } }
}

fn table(grid: &Grid) -> Markup {
    let cells = |cells: &[GridCell]| {
        html! {
            @for (column, cell) in cells.iter().enumerate() {
                @if column == 0 {
                    th scope="row" class=[class(cell.tone)] { (text(&cell.text)) }
                } @else if grid.prose.contains(&column) {
                    td class={ "prose " @if cell.text.len() > LONGEST_UNWRAPPED { "long " } (class(cell.tone).unwrap_or_default()) } { (text(&cell.text)) }
                } @else {
                    td class=[class(cell.tone)] { (text(&cell.text)) }
                }
            }
        }
    };
    html! {
        .scrolls.grid { table {
            thead { tr { @for (column, heading) in grid.headings.iter().enumerate() {
                th.prose[grid.prose.contains(&column)] scope="col" { (text(heading)) }
            } } }
            tbody { @for line in &named_lines(grid) {
                @match line {
                    Line::Group(name) => tr.group { th scope="rowgroup" { (text(name)) } td colspan=(grid.headings.len().max(2) - 1) {} },
                    Line::Cells(line) => tr { (cells(line)) },
                    Line::Subtotal(line) => tr.subtotal { (cells(line)) },
                    Line::Total(line) => tr.total { (cells(line)) },
                }
            } }
        } }
    }
}

fn class(tone: Tone) -> Option<&'static str> {
    match tone {
        Tone::Plain => None,
        Tone::Quiet => Some("quiet"),
        Tone::Good => Some("good"),
        Tone::Bad => Some("bad"),
        Tone::Warning => Some("warning"),
    }
}
