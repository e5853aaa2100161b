//! Drawings in SVG. Horizontal positions are percentages, so a plot fits any width and its text
//! keeps its size.

mod axis;
pub mod ratios;
pub(crate) mod sweep;

use maud::{Markup, html};

use crate::report::terminal::printable;

/// Room on each side of an axis, for the text beside a mark near its end.
pub(crate) const GUTTER: f64 = 36.0;
pub(crate) const STYLE: &str = include_str!("plot.css");

/// Each series has a shape of its own as well as a colour.
const SHAPES: [&str; 10] = [
    "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z",
    "M-3.5-3.5h7v7h-7z",
    "M0-4.5 4.5 3.5h-9z",
    "M0-4.8 4.8 0 0 4.8-4.8 0z",
    "M0 4.5 4.5-3.5h-9z",
    "M-1.5-4.5h3v3h3v3h-3v3h-3v-3h-3v-3h3z",
    "M4.5 0-3.5 4.5v-9z",
    "M-4.5 0 3.5 4.5v-9z",
    "M-4-4h8l-8 8h8z",
    "M-2-4.5h4v9h-4z",
];
const COLOURS: usize = 6;

/// The SVG definitions of the marker shapes, which a document needs once.
pub(crate) fn shapes() -> Markup {
    html! { defs { @for (series, shape) in SHAPES.iter().enumerate() { path id={ "shape" (series) } d=(shape) {} } } }
}

fn marker(series: usize, x: &str, y: f64) -> Markup {
    html! { use href={ "#shape" (series % SHAPES.len()) } x=(x) y=(y) {} }
}

fn colour(series: usize) -> String {
    format!("series c{}", series % COLOURS)
}

const KEY_LINE: f64 = 18.0;

/// The legend: a line for each series, downwards from `top`.
fn key(names: &[String], left: f64, top: f64) -> Markup {
    html! {
        @for (series, name) in names.iter().enumerate() {
            @let y = top + KEY_LINE * (series as f64 + 0.5);
            g class=(colour(series)) { (marker(series, &(left + 6.0).to_string(), y)) }
            text x=(left + 18.0) y=(y) { (text(name)) }
        }
    }
}

/// Escapes text for XML, which cannot represent control characters, U+FFFE or U+FFFF.
pub fn text(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// Cuts a name to `longest` characters. The middle is dropped, as a sweep's rows differ at the end.
fn shortened(name: &str, longest: usize) -> String {
    let mut characters: Vec<char> = text(name).chars().collect();
    if characters.len() > longest {
        characters.splice(longest / 2 - 1..characters.len() - longest.div_ceil(2), ['…']);
    }
    String::from_iter(characters)
}

fn percent(fraction: f64) -> String {
    format!("{:.2}%", 100.0 * fraction)
}
