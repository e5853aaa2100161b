//! Renders a results document. Each topic produces neutral [`Block`]s, which each format draws.

mod block;
pub mod code;
pub mod comparison;
pub mod counters;
pub(crate) mod differences;
pub mod format;
pub mod gate;
mod header;
mod matrix;
mod notes;
mod python;
pub mod ratios;
mod size;
mod summary;
pub mod terminal;
pub mod units;

pub use block::{Block, Grid, GridCell, Line, Tone};

use crate::results::Results;

/// The whole report of a run.
pub fn blocks(results: &Results) -> Vec<Block> {
    [measurements(results), comparison::blocks(results)].concat()
}

/// The report without its comparisons with baselines.
fn measurements(results: &Results) -> Vec<Block> {
    let mut blocks = Vec::new();
    for suite in &results.suites {
        blocks.extend(header::blocks(results, suite));
        if suite.gate.is_none() {
            blocks.extend(ratios::blocks(results, suite));
            blocks.extend(matrix::blocks(suite));
            blocks.extend(python::blocks(suite));
        }
        blocks.extend(size::blocks(results, suite));
        blocks.extend(code::blocks(results, suite));
        blocks.extend(counters::blocks(results, suite));
        match &suite.gate {
            Some(gate) => blocks.extend(gate::blocks(results, suite, gate)),
            None => blocks.extend(notes::blocks(results, suite)),
        }
    }
    blocks.extend(summary::blocks(results));
    if !results.unfinished.is_empty() {
        let names = results.unfinished.join(", ");
        let note = format!("The run did not finish, and has no results for: {names}.");
        blocks.push(Block::Notes(vec![Tone::Bad.cell(note)]));
    }
    blocks
}
