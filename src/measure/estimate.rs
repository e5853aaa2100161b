//! From samples to times, ratios and intervals. No sample is discarded.

use std::collections::BTreeMap;

use indexmap::IndexMap;

pub use super::geomean::{geomean, geomeans};
use super::pooled::{self, LongRun};
use crate::results::{
    CONTROL, CellStatus, Clock, Pair, Ratio, Round, Row, RowStatus, Samples, Suite,
};
use crate::stats;

/// Fills in a row's times, ratios, noise and status from its rounds.
pub fn row(row: &mut Row, pairs: &[Pair], subject: &str, miss_rate: f64, noise_limit: f64) {
    let stands = |build: &str| row.runs(build, subject);
    let estimate = |pair: &Pair| {
        (stands(&pair.of) && stands(&pair.to)).then(|| ratio(row, pair, miss_rate)).flatten()
    };
    let ratios: Vec<Ratio> = pairs.iter().filter_map(estimate).collect();
    let control = estimate(&Pair::new(CONTROL, subject));
    let widest = ratios.iter().chain(&control).filter_map(Ratio::half_width).reduce(f64::max);
    row.noise = widest.map(|widest| {
        control.as_ref().map_or(widest, |control| widest.max((control.value - 1.0).abs()))
    });
    (row.ratios, row.control, row.miss_rate) = (ratios, control, widest.map(|_| miss_rate));

    let standing = row.builds.iter().filter(|(_, cell)| cell.status == CellStatus::Ok);
    row.time_ns =
        standing.filter_map(|(build, _)| Some((build.clone(), time(row, build)?))).collect();
    for (build, time_ns) in &row.time_ns {
        let cell = &mut row.builds[build];
        cell.layout = layout(&row.rounds, build, row.clock);
        if let Some(entry_ns) = cell.empty_call_ns.filter(|_| cell.foreign_entry) {
            row.noise = row.noise.map(|noise| noise.max(entry_ns / time_ns));
        }
    }
    let biases =
        row.ratios.iter().filter_map(|ratio| clock_bias(row, ratio)).chain(row.waiting_in_times());
    row.noise = row.noise.map(|noise| biases.fold(noise, f64::max));
    if row.status != RowStatus::Refused {
        let is_noisy =
            row.unsettled.is_some() || row.noise.is_some_and(|noise| noise > noise_limit);
        row.status = if is_noisy { RowStatus::Noisy } else { RowStatus::Ok };
    }
}

/// How far reading the clock between calls may have pulled a ratio towards 1. A plain loop has no
/// such cost, and subtracting it overshoots, so it counts as noise.
fn clock_bias(row: &Row, ratio: &Ratio) -> Option<f64> {
    let share = |build: &String| Some(row.builds.get(build)?.clock_ns? / row.time_ns.get(build)?);
    Some((share(&ratio.of)? - share(&ratio.to)?).abs())
}

/// By build, its time on `row` over its time on the row that this one is read against.
pub fn quotients(suite: &Suite, row: &Row) -> IndexMap<String, Ratio> {
    let Some(base) = suite.base_of(row) else { return IndexMap::new() };
    let quotient = |build: &String| {
        let (pair, miss_rate) =
            (Pair::new(&row.kernel, &base.kernel), row.miss_rate.unwrap_or(0.05));
        if row.has_long_runs() {
            return Some((
                build.clone(),
                pooled::ratio(&pair, &long_runs([(row, build), (base, build)]), miss_rate)?,
            ));
        }
        let log_ratio = |(of, to): (&Round, &Round)| {
            let (of, to) = (of.samples.get(build)?, to.samples.get(build)?);
            // Rows take their offsets in different orders, unless they have only one.
            match of.offset.iter().chain(&to.offset).all(|&offset| offset == 0) {
                true => side_by_side((of, row.clock), (to, base.clock)),
                false => Some(log_time(of, row.clock)? - log_time(to, base.clock)?),
            }
        };
        let logs: Vec<f64> = row.rounds.iter().zip(&base.rounds).filter_map(log_ratio).collect();
        Some((build.clone(), from_logs(&pair, &logs, miss_rate)?))
    };
    row.time_ns
        .keys()
        .filter(|build| base.time_ns.contains_key(*build))
        .filter_map(quotient)
        .collect()
}

/// Pooled totals for long runs, and otherwise the median over rounds with its exact interval.
pub fn ratio(row: &Row, pair: &Pair, miss_rate: f64) -> Option<Ratio> {
    match row.has_long_runs() {
        true => pooled::ratio(pair, &long_runs([(row, &pair.of), (row, &pair.to)]), miss_rate),
        false => from_logs(pair, &round_logs(row, pair), miss_rate),
    }
}

/// A build's nanoseconds a call.
pub fn time(row: &Row, build: &str) -> Option<f64> {
    if row.has_long_runs() {
        return pooled::time(row.rounds.iter().filter_map(|it| LongRun::of(it, build, row.clock)));
    }
    let times = round_times(&row.rounds, build, row.clock);
    (!times.is_empty()).then(|| stats::median(&times))
}

/// Each side is a row and a build.
fn long_runs(sides: [(&Row, &String); 2]) -> Vec<[LongRun; 2]> {
    let [of, to] =
        sides.map(|(row, build)| row.rounds.iter().map(|it| LongRun::of(it, build, row.clock)));
    of.zip(to).filter_map(|(of, to)| Some([of?, to?])).collect()
}

/// A ratio from each round's logarithm of it.
pub(crate) fn from_logs(pair: &Pair, logs: &[f64], miss_rate: f64) -> Option<Ratio> {
    let interval = stats::median_interval(logs, miss_rate);
    (!logs.is_empty()).then(|| Ratio {
        of: pair.of.clone(),
        to: pair.to.clone(),
        value: stats::median(logs).exp(),
        low: interval.map(|(low, _)| low.exp()),
        high: interval.map(|(_, high)| high.exp()),
    })
}

/// How each round pulls a row's estimate away from its value, in no particular unit. A median feels
/// only the side on which a round falls.
pub(super) fn pulls(row: &Row, pair: &Pair) -> Vec<f64> {
    if row.has_long_runs() {
        return pooled::errors(&long_runs([(row, &pair.of), (row, &pair.to)]));
    }
    let logs = round_logs(row, pair);
    let median = if logs.is_empty() { 0.0 } else { stats::median(&logs) };
    logs.iter().map(|log| f64::from(log.total_cmp(&median) as i8)).collect()
}

fn round_logs(row: &Row, pair: &Pair) -> Vec<f64> {
    let log_ratio = |round: &Round| {
        let (of, to) = (round.samples.get(&pair.of)?, round.samples.get(&pair.to)?);
        side_by_side((of, row.clock), (to, row.clock))
    };
    row.rounds.iter().filter_map(log_ratio).collect()
}

/// A build's nanoseconds a call in each round.
pub(crate) fn round_times(rounds: &[Round], build: &str, clock: Clock) -> Vec<f64> {
    let time = |round: &Round| log_time(round.samples.get(build)?, clock).map(f64::exp);
    rounds.iter().filter_map(time).collect()
}

/// Per pair of samples the log of the quotient, per offset the median, then the mean.
fn side_by_side(
    (of, of_clock): (&Samples, Clock),
    (to, to_clock): (&Samples, Clock),
) -> Option<f64> {
    let logs = of.per_call(of_clock).zip(to.per_call(to_clock)).map(|(of, to)| (of / to).ln());
    // A build with one offset is always at 0, so the other's offset tells the slots apart.
    mean_of_medians(of.offset.iter().zip(&to.offset).map(|(of, to)| *of.max(to)).zip(logs))
}

fn log_time(samples: &Samples, clock: Clock) -> Option<f64> {
    mean_of_medians(samples.offset.iter().copied().zip(samples.per_call(clock).map(f64::ln)))
}

/// The ratio with each build at the link offset where it is quickest, if both have several.
pub(crate) fn at_best_offsets(row: &Row, pair: &Pair, miss_rate: f64) -> Option<Ratio> {
    let best = |build: &str| {
        let offsets = by_offset(&row.rounds, build, row.clock).into_iter();
        offsets.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(offset, _)| offset)
    };
    let (of, to) = (best(&pair.of)?, best(&pair.to)?);
    let time = |round: &Round, build: &str, offset: u8| {
        times_by_offset(round.samples.get(build)?, row.clock).remove(&offset)
    };
    let log_ratio = |round| Some((time(round, &pair.of, of)? / time(round, &pair.to, to)?).ln());
    from_logs(pair, &Vec::from_iter(row.rounds.iter().filter_map(log_ratio)), miss_rate)
}

/// How much slower a build is at its worst offset than at its best.
pub fn layout(rounds: &[Round], build: &str, clock: Clock) -> Option<f64> {
    let times: Vec<f64> = by_offset(rounds, build, clock).into_values().collect();
    (!times.is_empty()).then(|| stats::spread(&times) - 1.0)
}

/// A build's time at each offset, taken against its round. Empty unless rounds have several.
fn by_offset(rounds: &[Round], build: &str, clock: Clock) -> BTreeMap<u8, f64> {
    let mut relative = Vec::new();
    for samples in rounds.iter().filter_map(|round| round.samples.get(build)) {
        let times = times_by_offset(samples, clock);
        let typical = stats::geomean(&times.values().copied().collect::<Vec<_>>());
        if times.len() > 1 {
            relative.extend(times.into_iter().map(|(offset, time)| (offset, time / typical)));
        }
    }
    medians(relative.into_iter())
}

fn times_by_offset(samples: &Samples, clock: Clock) -> BTreeMap<u8, f64> {
    medians(samples.offset.iter().copied().zip(samples.per_call(clock)))
}

fn mean_of_medians(values: impl Iterator<Item = (u8, f64)>) -> Option<f64> {
    let medians: Vec<f64> = medians(values).into_values().collect();
    (!medians.is_empty()).then(|| stats::mean(&medians))
}

fn medians(values: impl Iterator<Item = (u8, f64)>) -> BTreeMap<u8, f64> {
    let mut by_offset = BTreeMap::<u8, Vec<f64>>::new();
    values.for_each(|(offset, value)| by_offset.entry(offset).or_default().push(value));
    by_offset.into_iter().map(|(offset, values)| (offset, stats::median(&values))).collect()
}
