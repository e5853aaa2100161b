//! The times that plain loops gave, and the ratios that follow from them.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::LINE_OFFSETS;

/// By build, the nanoseconds of one call in each repeat.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Times(pub BTreeMap<String, Vec<f64>>);

#[derive(Clone, Copy)]
pub struct Ratio {
    pub value: f64,
    /// The half-width of its 95% interval, as a fraction of the value.
    pub uncertainty: f64,
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Student's t for a 95% interval, within 1% from four degrees of freedom.
fn student_t(degrees: f64) -> f64 {
    1.96 + 2.37 / degrees + 3.6 / degrees.powi(2)
}

impl Times {
    pub fn repeats(&self) -> usize {
        self.0.values().next().map_or(0, Vec::len)
    }

    /// One build's mean time over another's.
    pub fn ratio(&self, of: &str, to: &str) -> Ratio {
        let (of, to) = (&self.0[of], &self.0[to]);
        let (of_mean, to_mean) = (mean(of), mean(to));
        let residuals: Vec<f64> =
            of.iter().zip(to).map(|(of, to)| of / of_mean - to / to_mean).collect();
        // Every offset within a cache line is run equally often, so the differences between offsets
        // are part of the mean and not of its error.
        let squares_at = |offset: usize| {
            let group: Vec<f64> =
                residuals[offset..].iter().step_by(LINE_OFFSETS).copied().collect();
            let centre = mean(&group);
            group.iter().map(|residual| (residual - centre).powi(2)).sum::<f64>()
        };
        let degrees = (residuals.len() - LINE_OFFSETS) as f64;
        let variance = (0..LINE_OFFSETS).map(squares_at).sum::<f64>() / degrees;
        let uncertainty = student_t(degrees) * (variance / residuals.len() as f64).sqrt();
        Ratio { value: of_mean / to_mean, uncertainty }
    }
}

/// A ratio to four significant digits.
pub fn digits(ratio: f64) -> String {
    let decimals = (3.0 - ratio.log10().floor()).clamp(0.0, 8.0) as usize;
    format!("{ratio:.decimals$}")
}

impl fmt::Display for Ratio {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} ±{:.1}%", digits(self.value), 100.0 * self.uncertainty)
    }
}
