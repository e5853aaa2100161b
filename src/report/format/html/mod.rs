//! A self-contained HTML page. Only sorting and the sample plots need JavaScript.

mod blocks;
mod code;
mod kernel;
mod provenance;
mod samples;

use std::collections::HashMap;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::plot::{self, ratios, sweep, text};
use crate::report::{self, Block};
use crate::results::{Results, Suite};
use crate::verdict::Outcome;

const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

pub(crate) fn of_blocks(content: &[Block]) -> String {
    page("yardstick", html! { header { h1 { "yardstick" } } main { (blocks::draw(content)) } })
}

pub(crate) fn of_results(results: &Results) -> String {
    let suites = || results.suites.iter().enumerate();
    let detail = samples::Detail::fitting(results);
    let sections: [(&str, Markup); 6] = [
        ("Comparison", blocks::draw(&report::comparison::blocks(results))),
        ("Ratios", html! { @for (number, suite) in suites() { (ratio_plot(number, suite)) } }),
        ("Sweeps", html! { @for suite in &results.suites { (sweeps(suite)) } }),
        ("Tables", blocks::draw(&report::measurements(results))),
        (
            "Kernels",
            html! { @for (number, suite) in suites() { (kernel::all(results, number, suite, detail)) } },
        ),
        ("Method", provenance::draw(results)),
    ];
    let sections = || sections.iter().filter(|(_, content)| !content.0.is_empty());
    let names: Vec<String> = results.suites.iter().map(|suite| text(&suite.name)).collect();
    let body = html! {
        svg.shapes aria-hidden="true" { (plot::shapes()) }
        header {
            p.quiet { "yardstick " (text(&results.yardstick)) " · " (text(&results.started)) }
            h1 { (names.join(", ")) }
            (outcome(results))
        }
        nav { @for (name, _) in sections() { a href={ "#" (name.to_lowercase()) } { (name) } } }
        main { @for (name, content) in sections() { section id=(name.to_lowercase()) { h2 { (name) } (content) } } }
    };
    page(&format!("{} · yardstick", names.join(", ")), body)
}

fn page(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(plot::STYLE)) (PreEscaped(include_str!("page.css"))) }
            }
            body { (body) script { (PreEscaped(include_str!("page.js"))) } }
        }
    };
    page.into_string() + "\n"
}

fn outcome(results: &Results) -> Markup {
    let (tone, words) = match Outcome::of(results) {
        Outcome::Clean => ("good", "Nothing failed"),
        Outcome::Inconclusive => ("warning", "Inconclusive: the tables say why"),
        Outcome::Finding | Outcome::CouldNotRun => ("bad", "Something failed: the tables say what"),
    };
    html! { p class={ "outcome " (tone) } { (words) } }
}

fn ratio_plot(number: usize, suite: &Suite) -> Markup {
    let positions: HashMap<&str, usize> =
        suite.rows.iter().map(|row| &*row.kernel).zip(0..).collect();
    let plot = ratios::draw(suite, |row| {
        Some(format!("#{}", kernel::id(number, positions[&*row.kernel])))
    });
    html! {
        @if let Some(plot) = plot {
            (figure(&ratios::caption(suite), plot.drawing, plot.labels_width, plot.height))
        }
    }
}

fn sweeps(suite: &Suite) -> Markup {
    let curves = sweep::curves(suite);
    html! {
        @if !curves.is_empty() {
            h3 { (text(&suite.name)) }
            .cards { @for curve in curves {
                @let (drawing, height) = curve.draw(suite);
                (figure(&curve.title, drawing, sweep::LABELS_WIDTH, height))
            } }
        }
    }
}

fn figure(caption: &str, drawing: Markup, labels_width: f64, height: f64) -> Markup {
    html! {
        figure {
            figcaption { (text(caption)) }
            .scrolls { div style={ "padding:0 " (plot::GUTTER) "px 0 " (labels_width) "px" } {
                svg.plot height=(height) role="group" aria-label=(text(caption)) { (drawing) }
            } }
        }
    }
}
