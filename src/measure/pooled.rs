//! Estimates from long runs: total time over calls at each link offset, and then the mean of those.
//!
//! A median would leave out the rare costs that long runs are there to count.

use std::collections::BTreeMap;

use crate::results::{Clock, Pair, Ratio, Round};
use crate::stats;

/// One build's run in one round.
#[derive(Clone, Copy)]
pub(crate) struct LongRun {
    offset: u8,
    call_ns: f64,
}

impl LongRun {
    pub fn of(round: &Round, build: &str, clock: Clock) -> Option<Self> {
        let samples = round.samples.get(build)?;
        Some(Self { offset: *samples.offset.first()?, call_ns: samples.per_call(clock).next()? })
    }
}

/// A build's nanoseconds a call. Its runs all have the same number of calls.
pub fn time(runs: impl Iterator<Item = LongRun>) -> Option<f64> {
    let groups = by_offset(runs.map(|run| (run.offset, run.call_ns)));
    (!groups.is_empty())
        .then(|| stats::mean(&Vec::from_iter(groups.iter().map(|times| stats::mean(times)))))
}

/// The quotient of two builds' times, from the runs that they made side by side. Its interval is
/// Student's, from the scatter within offsets: all are covered, so their differences are not noise.
pub fn ratio(pair: &Pair, runs: &[[LongRun; 2]], miss_rate: f64) -> Option<Ratio> {
    let (value, errors) = fit(runs)?;
    let half_width = (runs.len() >= stats::FEWEST_FOR_INTERVAL).then(|| {
        let rounds = by_offset(runs.iter().map(|&runs| (offset(runs), 0.0)));
        let degrees = runs.len().saturating_sub(rounds.len()).max(1);
        let variance = errors.iter().map(|error| error * error).sum::<f64>() / degrees as f64;
        let weight: f64 = rounds.iter().map(|rounds| 1.0 / rounds.len() as f64).sum();
        stats::student_t(degrees, miss_rate) * (variance * weight).sqrt() / rounds.len() as f64
    });
    Some(Ratio {
        of: pair.of.clone(),
        to: pair.to.clone(),
        value,
        low: half_width.map(|half| value * (-half).exp()),
        high: half_width.map(|half| value * half.exp()),
    })
}

/// Each round's relative error, without its offset's own effect.
pub(crate) fn errors(runs: &[[LongRun; 2]]) -> Vec<f64> {
    fit(runs).map_or(Vec::new(), |(_, errors)| errors)
}

/// The ratio, and each round's relative error from the mean of the rounds at its offset.
fn fit(runs: &[[LongRun; 2]]) -> Option<(f64, Vec<f64>)> {
    let side =
        |side: usize| runs.iter().map(move |&runs| LongRun { offset: offset(runs), ..runs[side] });
    let (of_ns, to_ns) = (time(side(0))?, time(side(1))?);
    let gap = |[of, to]: [LongRun; 2]| of.call_ns / of_ns - to.call_ns / to_ns;
    let mut sums = BTreeMap::<u8, (f64, f64)>::new();
    for &runs in runs {
        let (sum, count) = sums.entry(offset(runs)).or_default();
        (*sum, *count) = (*sum + gap(runs), *count + 1.0);
    }
    let error = |&runs: &[LongRun; 2]| gap(runs) - sums[&offset(runs)].0 / sums[&offset(runs)].1;
    Some((of_ns / to_ns, runs.iter().map(error).collect()))
}

/// A build with one offset is always at 0, so the other's offset tells the rounds apart.
fn offset([of, to]: [LongRun; 2]) -> u8 {
    of.offset.max(to.offset)
}

fn by_offset(values: impl Iterator<Item = (u8, f64)>) -> Vec<Vec<f64>> {
    let mut groups = BTreeMap::<u8, Vec<f64>>::new();
    values.for_each(|(offset, value)| groups.entry(offset).or_default().push(value));
    groups.into_values().collect()
}
