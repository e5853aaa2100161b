//! Judges a build against its baseline build, from rounds in which both were timed.
//!
//! The run's own rounds only pick suspects, since among many rows one will look slow by chance. A
//! suspect is measured again at new code addresses, against a much stricter confidence interval.

use crate::results::Ratio;
use crate::results::comparison::{Change, Verdict};
use crate::stats::FEWEST_FOR_INTERVAL;

/// A suspect's confidence interval is checked after each of these numbers of fresh rounds.
pub(crate) const CONFIRMATION_ROUNDS: [usize; 4] = [12, 24, 48, 96];
/// The probability that the interval misses, on either side, at each of those checks.
pub(crate) const CONFIRMATION_MISS_RATE: f64 = 0.001;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub threshold: f64,
    pub noise_limit: f64,
}

impl Limits {
    /// Whether the run's own rounds suggest a change that needs confirming. They are few, so chance
    /// may hide part of a slowdown or look like a gain.
    pub(crate) fn is_suspect(self, ratio: &Ratio) -> bool {
        let may_be_slower = |high| high > 1.0 + self.threshold / 2.0;
        ratio
            .high
            .is_some_and(|high| may_be_slower(high) || ratio.value * (1.0 + self.threshold) < 1.0)
    }

    /// Whether more fresh rounds are worth taking: the interval contains the threshold, and the
    /// estimate is either a slowdown or too imprecise to count.
    pub(crate) fn is_open(self, ratio: &Ratio) -> bool {
        let straddles = ratio
            .interval()
            .is_some_and(|(low, high)| (low..high).contains(&(1.0 + self.threshold)));
        straddles && (ratio.value > 1.0 || ratio.half_width() > Some(self.noise_limit))
    }

    /// `ratio` is the current build's time over the baseline's, from the fresh rounds if any ran.
    pub fn judge(self, change: Change, ratio: &Ratio) -> Change {
        let noise = ratio.half_width();
        let change =
            Change { factor: Some(ratio.value), interval: ratio.interval(), noise, ..change };
        let (Some((low, high)), Some(noise)) = (ratio.interval(), noise) else {
            return change
                .with(Verdict::Undecided, format!("it has under {FEWEST_FOR_INTERVAL} rounds"));
        };
        let bar = 1.0 + self.threshold;
        // The interval must clear half the threshold, or noise could fail a harmless 1% change.
        let verdict = match ratio.value {
            value if value > bar && low > 1.0 + self.threshold / 2.0 => Verdict::Slower,
            value if value < bar.recip() && high < 1.0 => Verdict::Faster,
            _ if high <= bar => Verdict::Level,
            value if value > bar || noise > self.noise_limit => {
                return change.with(
                    Verdict::Noisy,
                    "fresh rounds neither showed a slowdown nor ruled one out",
                );
            }
            _ => Verdict::Level,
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
        let bar = 1.0 + self.threshold;
        let may_be_luck = change
            .factor
            .is_some_and(|factor| factor > bar && factor - 1.0 <= baseline_layout / 2.0);
        match at_best.interval().filter(|&(low, _)| may_be_luck && low <= 1.0) {
            None => change,
            Some((_, high)) if high <= bar => change.with(
                Verdict::Level,
                "it is slower only at some link offsets, by no more than the old code varied",
            ),
            Some(_) => change.with(
                Verdict::Noisy,
                "fresh rounds could not tell a slowdown from worse luck with link offsets",
            ),
        }
    }
}
