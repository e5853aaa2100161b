//! The formats of `report`, a file each. docs/reports.md describes them.

mod bencher;
pub mod csv;
mod figures;
mod gate_csv;
mod github;
mod html;
mod markdown;
mod plot;
mod pyperf;
mod svg;

use anyhow::Result;
use clap::ValueEnum;

use super::terminal::Terminal;
use super::{Block, Grid, Line, Tone};
use crate::results::Results;

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
pub enum Format {
    /// What the run printed
    #[default]
    Table,
    /// The same, for a pull-request comment
    Markdown,
    /// One self-contained page, with plots and every kernel's detail
    Html,
    /// The ratio plot alone
    Svg,
    /// A line for each kernel and build
    Csv,
    /// A line for each sample
    CsvSamples,
    /// A line for each cell, level and runtime of a gate, as `csv` gives for gates alone
    CsvGate,
    /// JSON for pyperf
    Pyperf,
    /// JSON for Bencher
    Bencher,
    /// The same, for a Bencher project that is still on version 0 of its format
    BencherV0,
    /// JSON for github-action-benchmark
    Github,
}

/// The formats that need only blocks, so they can also render a comparison on its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
pub enum BlockFormat {
    /// For a terminal
    #[default]
    Table,
    /// For a pull-request comment
    Markdown,
    /// One self-contained page
    Html,
}

pub fn render(format: Format, results: &Results) -> Result<String> {
    match format {
        Format::Table => Ok(render_blocks(BlockFormat::Table, &super::blocks(results))),
        Format::Markdown => Ok(markdown::of_results(results)),
        Format::Html => Ok(html::of_results(results)),
        Format::Svg => svg::render(results),
        Format::Csv if results.suites.iter().any(|suite| suite.gate.is_none()) => {
            csv::summary(results)
        }
        Format::Csv | Format::CsvGate => gate_csv::render(results),
        Format::CsvSamples => csv::samples(results),
        Format::Pyperf => pyperf::render(results),
        Format::Bencher => bencher::render(results),
        Format::BencherV0 => bencher::render_version_0(results),
        Format::Github => github::render(results),
    }
}

pub fn render_blocks(format: BlockFormat, blocks: &[Block]) -> String {
    match format {
        BlockFormat::Table => Terminal::stdout().render(blocks),
        BlockFormat::Markdown => markdown::render(blocks),
        BlockFormat::Html => html::of_blocks(blocks),
    }
}

/// A grid's lines, with each blank name filled in from the line above. Formats that sort or drop
/// lines need every line to be named.
fn named_lines(grid: &Grid) -> Vec<Line> {
    let (mut lines, mut above) = (grid.lines.clone(), String::new());
    for line in &mut lines {
        let Line::Cells(cells) = line else { continue };
        match cells.first_mut() {
            Some(name) if name.text.is_empty() => *name = Tone::Quiet.cell(&above),
            Some(name) => above.clone_from(&name.text),
            None => {}
        }
    }
    lines
}
