//! Geomeans of a suite's ratios, and their intervals.

use super::estimate;
use crate::results::{Geomean, Pair, Ratio, Row, Suite};
use crate::stats;

/// How far rows move together is estimated from as few as nine rounds, so that part of the variance
/// is doubled. Without this, simulated intervals of such rows held 93% of the time.
const SHARED_ERROR_MARGIN: f64 = 2.0;

/// Each group's geomeans, then the overall ones.
pub fn geomeans(suite: &Suite) -> Vec<Geomean> {
    let is_separate = |row: &&Row| suite.is_separate(row.group.as_ref());
    let mut groups = suite.groups();
    groups.shift_remove(&None);
    groups.insert(None, suite.rows.iter().filter(|row| !is_separate(row)).collect());
    let of_group = |(group, rows): (&Option<&str>, &Vec<&Row>)| -> Vec<Geomean> {
        suite.pairs.iter().filter_map(|pair| geomean(*group, rows, pair)).collect()
    };
    groups.iter().flat_map(of_group).collect()
}

/// The geomean of the ratios shown, noisy ones included, but for kernels that were folded away.
pub fn geomean(group: Option<&str>, rows: &[&Row], pair: &Pair) -> Option<Geomean> {
    let members: Vec<(&Ratio, Vec<f64>, f64)> = (rows.iter())
        .filter_map(|row| Some((row, row.ratio(pair).filter(|it| row.folded(it).is_none())?)))
        .map(|(row, ratio)| (ratio, estimate::pulls(row, pair), to_95_percent(row)))
        .collect();
    let (first, ..) = members.first()?;
    let value = stats::geomean(&Vec::from_iter(members.iter().map(|(ratio, ..)| ratio.value)));
    let distance = |bound: fn(&Ratio) -> Option<f64>| {
        let errors = members.iter().map(|(ratio, pulls, scale)| {
            Some((scale * (bound(ratio)? / ratio.value).ln(), &pulls[..]))
        });
        Some(error_of_sum(&errors.collect::<Option<Vec<_>>>()?) / members.len() as f64)
    };
    let ratio = Ratio {
        value,
        low: distance(|ratio| ratio.low).map(|distance| value / distance.exp()),
        high: distance(|ratio| ratio.high).map(|distance| value * distance.exp()),
        ..(*first).clone()
    };
    Some(Geomean {
        group: group.map(str::to_owned),
        ratio,
        rows: members.len(),
        of_rows: rows.len(),
    })
}

/// A row that went on to later looks has a stricter interval. This factor makes it a 95% one.
fn to_95_percent(row: &Row) -> f64 {
    const MANY_DEGREES: usize = 60;
    let [usual, own] =
        [0.05, row.miss_rate.unwrap_or(0.05)].map(|it| stats::student_t(MANY_DEGREES, it));
    usual / own
}

/// Combines each row's own error, given with how its rounds pull it. Rows share their rounds, and so
/// the state of the machine: errors add in quadrature where the pulls are unrelated, and in full
/// where they agree. Pulls that cancel are taken for chance.
fn error_of_sum(rows: &[(f64, &[f64])]) -> f64 {
    let squares = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>();
    let mut by_round = vec![0.0; rows.iter().map(|(_, pulls)| pulls.len()).max().unwrap_or(0)];
    for &(error, pulls) in rows {
        let scale = error.abs() / squares(pulls).sqrt().max(f64::MIN_POSITIVE);
        by_round.iter_mut().zip(pulls).for_each(|(sum, pull)| *sum += scale * pull);
    }
    let independent: f64 = rows.iter().map(|(error, _)| error * error).sum();
    let shared = SHARED_ERROR_MARGIN * (squares(&by_round) - independent).max(0.0);
    (independent + shared).sqrt().min(rows.iter().map(|(error, _)| error.abs()).sum())
}
