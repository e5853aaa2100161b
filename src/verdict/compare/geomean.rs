//! Geomeans over the rows that both runs have.

use indexmap::IndexMap;

use super::direction;
use crate::results::comparison::{Basis, Change, Comparison, Verdict};
use crate::results::{MIN_FOLDED_RATIO, Suite};
use crate::stats;

#[derive(Clone, Debug, PartialEq)]
pub struct GeomeanChange<'a> {
    /// `None` is the overall geomean.
    pub group: Option<&'a str>,
    pub column: (&'a str, Option<&'a str>),
    /// The geomean of the new values divided by the old.
    pub factor: f64,
    pub rows: usize,
    pub verdict: Verdict,
}

/// The geomeans of the compared rows. Accepted changes are left out, so they cannot fail a geomean,
/// and so is a kernel that is now folded away, which would hide any slowdown in the rest.
pub fn geomeans<'a>(suite: &Suite, comparison: &'a Comparison) -> Vec<GeomeanChange<'a>> {
    let mut members = IndexMap::<_, Vec<&Change>>::new();
    for change in comparison.changes.iter().filter(|change| !change.accepted) {
        let is_compared = match change.verdict {
            Verdict::Unchanged | Verdict::Level | Verdict::Faster | Verdict::Slower => true,
            Verdict::Noisy => change.interval.is_some(),
            _ => false,
        };
        let is_folded = change.factor.is_some_and(|factor| factor < MIN_FOLDED_RATIO.recip())
            && suite
                .rows
                .iter()
                .any(|row| row.kernel == change.kernel && row.does_nothing(&change.build));
        if !is_compared || is_folded {
            continue;
        }
        let is_separate = suite.is_separate(change.group.as_ref());
        for group in
            change.group.as_deref().map(Some).into_iter().chain((!is_separate).then_some(None))
        {
            members.entry((group, change.column())).or_default().push(change);
        }
    }
    let geomean = |((group, column), changes): (_, Vec<&Change>)| {
        let factors: Vec<f64> = changes.iter().map(|change| change.factor.unwrap_or(1.0)).collect();
        let factor = stats::geomean(&factors);
        let squares: f64 =
            changes.iter().filter_map(|change| change.noise).map(|noise| noise * noise).sum();
        let has = |verdict| changes.iter().any(|change| change.verdict == verdict);
        let noise = squares.sqrt() / changes.len() as f64;
        let verdict = match direction(factor, (noise, factor * (1.0 + noise)), comparison.threshold)
        {
            // With baseline builds, only a slowdown confirmed on fresh rounds fails a run.
            Verdict::Slower if comparison.basis != Basis::SavedBuilds || has(Verdict::Slower) => {
                Verdict::Slower
            }
            Verdict::Slower | Verdict::Noisy if has(Verdict::Slower) || has(Verdict::Noisy) => {
                Verdict::Noisy
            }
            Verdict::Faster => Verdict::Faster,
            _ => Verdict::Level,
        };
        GeomeanChange { group, column, factor, rows: changes.len(), verdict }
    };
    members.into_iter().map(geomean).collect()
}
