//! Extracts from a row the figure that a comparison of saved runs uses, with its noise.

use anyhow::{Result, ensure};

use super::Side;
use crate::measure::estimate;
use crate::results::comparison::{Basis, Change};
use crate::results::{Pair, Results, Row, RowStatus};
use crate::stats;

const MISS_RATE: f64 = 0.05;

#[derive(Clone, Copy)]
pub(crate) struct Figure {
    pub value: f64,
    /// `None` if there were too few rounds to tell.
    pub noise: Option<f64>,
    pub is_noisy: bool,
}

pub fn of(side: Side, row: &Row, change: &Change, basis: Basis) -> Option<Figure> {
    let (value, noise) = match (basis, &change.to) {
        (Basis::Instructions, _) => (instructions(row, &change.build)?, Some(0.0)),
        (_, Some(to)) => ratio(row, &Pair::new(&change.build, to))?,
        (_, None) => time(row, &change.build)?,
    };
    let is_noisy = basis != Basis::Instructions
        && (row.status == RowStatus::Noisy
            || noise.is_some_and(|noise| noise > side.results.settings.noise_limit));
    value.is_normal().then_some(Figure { value, noise, is_noisy })
}

/// Fails unless the run has exact instruction counts. `name` identifies it in the error.
pub(crate) fn require_instructions(results: &Results, name: &str) -> Result<()> {
    let mut rows = results.suites.iter().flat_map(|suite| &suite.rows);
    ensure!(
        rows.any(|row| row.builds.keys().any(|build| instructions(row, build).is_some())),
        "--by-instructions: {name} has no exact instruction counts; make it with --counters, where Valgrind is installed"
    );
    Ok(())
}

fn instructions(row: &Row, build: &str) -> Option<f64> {
    row.counters.get(build)?.exact_instructions()
}

/// The row's stored ratio, or one computed from its samples if the run showed other pairs.
fn ratio(row: &Row, pair: &Pair) -> Option<(f64, Option<f64>)> {
    if let Some(ratio) = row.ratio(pair) {
        return Some((ratio.value, row.noise));
    }
    let ratio = estimate::ratio(row, pair, MISS_RATE)?;
    Some((ratio.value, at_least_row_noise(ratio.half_width(), row)))
}

/// A build's time with its own noise, since times vary between rounds even when ratios do not.
fn time(row: &Row, build: &str) -> Option<(f64, Option<f64>)> {
    let time = *row.time_ns.get(build)?;
    let times = estimate::round_times(&row.rounds, build, row.clock);
    // A gate may have under nine runs. The range of five is a 94% interval for the median.
    let range = (row.gate.is_some() && times.len() >= 5)
        .then(|| (stats::percentile(&times, 0.0), stats::percentile(&times, 100.0)));
    let interval = stats::median_interval(&times, MISS_RATE).or(range);
    Some((time, at_least_row_noise(interval.map(|(low, high)| (high - low) / 2.0 / time), row)))
}

fn at_least_row_noise(noise: Option<f64>, row: &Row) -> Option<f64> {
    noise.into_iter().chain(row.noise).reduce(f64::max)
}
