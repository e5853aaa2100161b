//! A logarithmic axis with round ticks.

pub(crate) struct LogAxis {
    low: f64,
    high: f64,
}

const FEWEST_TICKS: usize = 4;
const MAX_TICKS: usize = 6;

impl LogAxis {
    /// Spans the non-empty `values`, plus `margin` of that span at each end.
    pub(crate) fn holding(values: impl IntoIterator<Item = f64>, margin: f64) -> Self {
        let (low, high) = (values.into_iter().map(f64::log10))
            .fold((f64::MAX, f64::MIN), |(low, high), log| (low.min(log), high.max(log)));
        let spare = ((high - low) * margin).max(0.02);
        Self { low: low - spare, high: high + spare }
    }

    /// The value's position, from 0 at the low end to 1 at the high end.
    pub fn place(&self, value: f64) -> f64 {
        (value.log10() - self.low) / (self.high - self.low)
    }

    /// The roundest values that are far enough apart. 1 comes first, if it is on the axis.
    pub(crate) fn ticks(&self) -> Vec<f64> {
        let mut decades: Vec<i32> = (self.low.floor() as i32..=self.high.floor() as i32).collect();
        decades.sort_by_key(|decade| decade.abs());
        let roundest = [100, 200, 500, 300, 150, 700, 400, 800, 600, 900];
        let steps =
            roundest.into_iter().chain((110..1000).step_by(10)).chain((102..200).step_by(2));
        let mut ticks: Vec<f64> = Vec::new();
        for step in steps {
            if !roundest.contains(&step) && ticks.len() >= FEWEST_TICKS {
                break;
            }
            for &decade in &decades {
                let tick = f64::from(step) / 100.0 * 10_f64.powi(decade);
                let place = self.place(tick);
                let is_clear =
                    |other: &f64| (self.place(*other) - place).abs() * MAX_TICKS as f64 > 1.0;
                if (0.0..=1.0).contains(&place) && ticks.iter().all(is_clear) {
                    ticks.push(tick);
                }
            }
        }
        ticks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ratio_and_its_inverse_lie_equally_far_from_one() {
        let axis = LogAxis::holding([0.25, 4.0], 0.1);
        assert!((axis.place(1.0) - 0.5).abs() < 1e-12);
        assert!((axis.place(0.5) + axis.place(2.0) - 1.0).abs() < 1e-12);
    }

    #[test]
    fn any_span_gets_a_few_ticks() {
        for span in
            [[1.0, 1.0], [0.97, 1.02], [0.2, 5.0], [1.0, 300.0], [1e-39, 1e39], [31.0, 32.0]]
        {
            let ticks = LogAxis::holding(span, 0.1).ticks();
            assert!((2..=MAX_TICKS).contains(&ticks.len()), "{span:?}: {ticks:?}");
        }
    }
}
