//! When a row may stop. Looking after every round and stopping at the first narrow interval would
//! favour the lucky ones, so there are few looks, fixed in advance.

use crate::results::Row;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Look {
    pub rounds: usize,
    /// How often an interval taken at this look may miss.
    pub miss_rate: f64,
    /// A row goes on to the next look if its noise is above this.
    pub enough: f64,
}

/// Their exact miss rates sum to under 5%, so the interval that a row stops with holds 95% of the
/// time, whatever made it stop.
pub const LOOKS: [Look; 3] = [
    Look { rounds: 9, miss_rate: 0.04, enough: 0.008 },
    Look { rounds: 18, miss_rate: 0.008, enough: 0.015 },
    Look { rounds: 37, miss_rate: 0.003, enough: f64::INFINITY },
];

/// The looks of a run, of which there is one if the number of rounds is fixed.
pub fn for_rounds(fixed: Option<usize>) -> Vec<Look> {
    fixed.map_or(LOOKS.to_vec(), |rounds| {
        vec![Look { rounds, miss_rate: 0.05, enough: f64::INFINITY }]
    })
}

impl Look {
    pub fn wants_more(&self, row: &Row) -> bool {
        row.noise.is_some_and(|noise| noise > self.enough)
    }
}
