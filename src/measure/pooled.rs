//! Estimates from long runs: total time over calls at each link offset, and then the mean of those.
//!
//! A median would leave out the rare costs that long runs are there to count.

use std::collections::BTreeMap;

use crate::results::{Clock, Pair, Ratio, Round};
use crate::stats;

/// One build's run in one round.
#[derive(Clone, Copy)]
pub struct LongRun {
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
    (!groups.is_empty()).then(|| mean_of_means(&groups))
}

/// The quotient of two builds' times, from the runs that they made side by side. Its interval is
/// Student's, from the scatter within offsets: all are covered, so their differences are not noise.
pub fn ratio(pair: &Pair, runs: &[[LongRun; 2]], miss_rate: f64) -> Option<Ratio> {
    // A build with one offset is always at 0, so the other's offset tells the rounds apart.
    let grouped = |figure: &dyn Fn(f64, f64) -> f64| {
        by_offset(
            runs.iter().map(|[of, to]| (of.offset.max(to.offset), figure(of.call_ns, to.call_ns))),
        )
    };
    runs.first()?;
    let (of_ns, to_ns) =
        (mean_of_means(&grouped(&|of, _| of)), mean_of_means(&grouped(&|_, to| to)));
    let errors = grouped(&|of, to| of / of_ns - to / to_ns);
    let half_width = (runs.len() >= stats::FEWEST_FOR_INTERVAL).then(|| {
        let squares = |errors: &Vec<f64>| {
            stats::standard_deviation(errors).map_or(0.0, |it| it * it * (errors.len() - 1) as f64)
        };
        let degrees = runs.len().saturating_sub(errors.len()).max(1);
        let variance = errors.iter().map(squares).sum::<f64>() / degrees as f64;
        let weight: f64 = errors.iter().map(|errors| 1.0 / errors.len() as f64).sum();
        stats::student_t(degrees, miss_rate) * (variance * weight).sqrt() / errors.len() as f64
    });
    let value = of_ns / to_ns;
    Some(Ratio {
        of: pair.of.clone(),
        to: pair.to.clone(),
        value,
        low: half_width.map(|half| value * (-half).exp()),
        high: half_width.map(|half| value * half.exp()),
    })
}

fn by_offset(values: impl Iterator<Item = (u8, f64)>) -> Vec<Vec<f64>> {
    let mut groups = BTreeMap::<u8, Vec<f64>>::new();
    values.for_each(|(offset, value)| groups.entry(offset).or_default().push(value));
    groups.into_values().collect()
}

fn mean_of_means(groups: &[Vec<f64>]) -> f64 {
    stats::mean(&Vec::from_iter(groups.iter().map(|values| stats::mean(values))))
}
