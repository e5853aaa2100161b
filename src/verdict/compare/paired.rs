//! Judges a build against its baseline build, from rounds in which both were timed.
//!
//! The run's own rounds only pick suspects, since among many rows one will look slow by chance. A
//! suspect is measured again at new code addresses, against a much stricter confidence interval.

use crate::results::Ratio;
use crate::results::comparison::{Change, Verdict};
use crate::stats::FEWEST_FOR_INTERVAL;

/// A suspect's confidence interval is checked after each of these numbers of fresh rounds.
pub(crate) const CONFIRMATION_ROUNDS: [usize; 7] = [12, 24, 48, 96, 192, 384, 768];
/// The probability that the interval misses, on either side, at each of those checks. One slowdown
/// among many rows fails a run, so showing one takes a stricter interval than ruling one out.
pub(crate) const MISS_RATE_TO_FAIL: f64 = 0.001;
pub(crate) const MISS_RATE_TO_PASS: f64 = 0.01;

/// The smallest slowdown that fails a run, as a fraction.
#[derive(Clone, Copy, Debug)]
pub struct Threshold(pub f64);

impl Threshold {
    /// Whether the run's own rounds suggest a change that needs confirming. They are few, so chance
    /// may hide part of a slowdown or look like a gain.
    pub(crate) fn is_suspect(self, ratio: &Ratio) -> bool {
        let may_be_slower = |high| high > 1.0 + self.0 / 2.0;
        ratio.high.is_some_and(|high| may_be_slower(high) || ratio.value * (1.0 + self.0) < 1.0)
    }

    /// `ratio` is the current build's time over the baseline's, from the fresh rounds if any ran.
    /// It passes only if its interval rules the threshold out.
    pub fn judge(self, change: Change, ratio: &Ratio) -> Change {
        let noise = ratio.half_width();
        let change =
            Change { factor: Some(ratio.value), interval: ratio.interval(), noise, ..change };
        let Some((low, high)) = ratio.interval() else {
            return change
                .with(Verdict::Undecided, format!("it has under {FEWEST_FOR_INTERVAL} rounds"));
        };
        let bar = 1.0 + self.0;
        // The interval must clear half the threshold, or noise could fail a harmless 1% change.
        let verdict = match ratio.value {
            value if value > bar && low > 1.0 + self.0 / 2.0 => Verdict::Slower,
            value if value < bar.recip() && high < 1.0 => Verdict::Faster,
            _ if high <= bar => Verdict::Level,
            _ => Verdict::Noisy,
        };
        Change { verdict, ..change }
    }

    /// Link offsets are 16 bytes apart. An edit that moves a loop by less can make one or two more
    /// of them slow, so a slowdown that small must also show between each side's best offsets.
    /// `baseline_layout` is the baseline build's spread over offsets.
    pub(crate) fn allow_for_layout(
        self,
        change: Change,
        baseline_layout: f64,
        at_best: &Ratio,
    ) -> Change {
        let bar = 1.0 + self.0;
        let may_be_luck = matches!(change.verdict, Verdict::Slower | Verdict::Noisy)
            && change.factor.is_some_and(|it| it > 1.0 && it - 1.0 <= baseline_layout / 2.0);
        match at_best.interval().filter(|&(low, _)| may_be_luck && low <= 1.0) {
            None => change,
            Some((_, high)) if high <= bar => change.with(
                Verdict::Level,
                "it is slower only at some link offsets, by no more than the old code varied",
            ),
            Some(_) if change.verdict == Verdict::Noisy => change,
            Some(_) => change.with(
                Verdict::Noisy,
                "fresh rounds could not tell a slowdown from worse luck with link offsets",
            ),
        }
    }
}
