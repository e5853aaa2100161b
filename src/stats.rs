//! Order statistics and exact intervals. Pure functions; every slice must be non-empty.

use std::f64::consts::FRAC_PI_2;

/// With fewer values than this, the confidence interval is just their range.
pub(crate) const FEWEST_FOR_INTERVAL: usize = 9;

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The sample standard deviation, or `None` for a single value.
pub(crate) fn standard_deviation(values: &[f64]) -> Option<f64> {
    let centre = mean(values);
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    (values.len() > 1).then(|| (squares / (values.len() - 1) as f64).sqrt())
}

pub fn geomean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

pub fn median(values: &[f64]) -> f64 {
    let sorted = sorted(values);
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}

/// The nearest-rank percentile, which is always one of the values.
pub fn percentile(values: &[f64], percent: f64) -> f64 {
    let rank = (percent * values.len() as f64 / 100.0).ceil() as usize;
    sorted(values)[rank.clamp(1, values.len()) - 1]
}

/// The largest value over the smallest.
pub fn spread(values: &[f64]) -> f64 {
    percentile(values, 100.0) / percentile(values, 0.0)
}

/// A distribution-free confidence interval for the median: the narrowest pair of symmetric order
/// statistics that misses the true median with probability at most `miss`.
pub fn median_interval(values: &[f64], miss: f64) -> Option<(f64, f64)> {
    let (rank, _) = interval_rank(values.len(), miss)?;
    let sorted = sorted(values);
    Some((sorted[rank - 1], sorted[sorted.len() - rank]))
}

/// The rank, from 1 at each end, of that interval's bounds, and its exact miss probability.
pub fn interval_rank(count: usize, miss: f64) -> Option<(usize, f64)> {
    if count < FEWEST_FOR_INTERVAL {
        return None;
    }
    // The terms are logarithms, because 2^-count underflows at about a thousand rounds.
    let mut log_term = -(count as f64) * std::f64::consts::LN_2;
    let mut tails = 0.0;
    let mut found = None;
    for below in 0..count / 2 {
        tails += 2.0 * log_term.exp();
        if tails > miss {
            break;
        }
        found = Some((below + 1, tails));
        log_term += ((count - below) as f64 / (below + 1) as f64).ln();
    }
    found
}

/// The value that Student's t exceeds, on one side or the other, with probability `miss`.
pub fn student_t(degrees: usize, miss: f64) -> f64 {
    // For whole degrees of freedom the distribution is a finite series in this angle.
    let within = |angle: f64| {
        let (sine, cosine) = angle.sin_cos();
        let (mut term, mut sum) = (if degrees % 2 == 1 { cosine } else { 1.0 }, 0.0);
        for power in (degrees % 2..degrees - 1).step_by(2) {
            sum += term;
            term *= cosine * cosine * (power + 1) as f64 / (power + 2) as f64;
        }
        if degrees % 2 == 1 { (angle + sine * sum) / FRAC_PI_2 } else { sine * sum }
    };
    let (mut low, mut high) = (0.0, FRAC_PI_2);
    for _ in 0..50 {
        let middle = (low + high) / 2.0;
        *if within(middle) < 1.0 - miss { &mut low } else { &mut high } = middle;
    }
    low.tan() * (degrees as f64).sqrt()
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_match_exact_binomial_tails() {
        for (count, miss, rank, tails) in [
            (9, 0.05, 2, 20.0 / 512.0),
            (18, 0.05, 5, 8096.0 / 262_144.0),
            (18, 0.01, 4, 1976.0 / 262_144.0),
            (21, 0.05, 6, 55_792.0 / 2_097_152.0),
        ] {
            let found = interval_rank(count, miss).unwrap();
            assert_eq!(found.0, rank, "{count} values");
            assert!((found.1 - tails).abs() < 1e-12, "{count} values");
        }
        assert_eq!(interval_rank(100, 0.05).unwrap().0, 40);
        assert_eq!(interval_rank(2000, 0.05).unwrap().0, 956);
    }

    #[test]
    fn students_t_matches_its_tables() {
        let table = [
            (1, 0.05, 12.706),
            (2, 0.05, 4.303),
            (5, 0.05, 2.571),
            (8, 0.001, 5.041),
            (120, 0.01, 2.617),
        ];
        for (degrees, miss, t) in table {
            assert!((student_t(degrees, miss) - t).abs() < 1e-3, "{degrees} degrees");
        }
    }

    #[test]
    fn an_interval_needs_nine_values() {
        let values = [9.0, 1.0, 8.0, 2.0, 7.0, 3.0, 6.0, 4.0, 5.0];
        assert_eq!(median_interval(&values, 0.05), Some((2.0, 8.0)));
        assert_eq!(median_interval(&values[..8], 0.05), None);
    }

    #[test]
    fn summaries_of_known_values() {
        let values = [8.0, 1.0, 4.0, 2.0];
        assert_eq!(median(&values), 3.0);
        assert_eq!(percentile(&values, 50.0), 2.0);
        assert_eq!(percentile(&values, 95.0), 8.0);
        assert_eq!(spread(&values), 8.0);
        assert!((geomean(&values) - 8f64.sqrt()).abs() < 1e-12);
        assert_eq!(standard_deviation(&[1.0, 3.0, 5.0]), Some(2.0));
        assert_eq!(standard_deviation(&[1.0]), None);
    }
}
