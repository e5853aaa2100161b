//! Compares a run with a baseline: what changed, and whether that fails the run.

pub(crate) mod conditions;
mod figures;
mod geomean;
pub mod paired;
pub mod rows;
mod saved;

use anyhow::{Result, ensure};
use indexmap::{IndexMap, IndexSet};

pub(crate) use figures::require_instructions;
pub use geomean::{GeomeanChange, geomeans};
pub use saved::compare_files;
pub(crate) use saved::compare_suite;

use super::Outcome;
use crate::results::comparison::{Basis, Change, Comparison, Verdict};
use crate::results::{Results, Suite};
use crate::suite::unknown;

/// The user's options for a comparison.
#[derive(Clone, Debug, Default)]
pub struct ComparisonRule {
    pub threshold: Option<f64>,
    /// Kernels, or single rows of a sweep, whose changes are intended.
    pub accept: Vec<String>,
    pub by_instructions: bool,
}

/// One suite of one run.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    pub results: &'a Results,
    pub suite: &'a Suite,
}

impl ComparisonRule {
    pub fn threshold(&self, basis: Basis) -> f64 {
        self.threshold.unwrap_or(match basis {
            // Separate runs differ by more than their own noise suggests, so these get more room.
            Basis::Ratio | Basis::Time => 0.1,
            Basis::Instructions | Basis::SavedBuilds => 0.02,
        })
    }

    pub(crate) fn accepts(&self, row: &str) -> bool {
        self.accept.iter().any(|name| name == row || name == kernel_of(row))
    }

    /// Marks the changes that were intended.
    pub(crate) fn apply(&self, changes: &mut [Change]) {
        for change in changes {
            change.accepted =
                weight(change.verdict) > Outcome::Clean && self.accepts(&change.kernel);
        }
    }

    /// Fails if `--accept` names an unknown kernel, which would otherwise be silently ignored.
    pub(crate) fn require_known<'a>(&self, rows: impl Iterator<Item = &'a str>) -> Result<()> {
        let known: IndexSet<&str> = rows.flat_map(|row| [kernel_of(row), row]).collect();
        for name in &self.accept {
            ensure!(known.contains(name.as_str()), "--accept: {}", unknown("kernel", name, &known));
        }
        Ok(())
    }
}

impl<'a> Side<'a> {
    pub fn named(results: &'a Results, name: &str) -> Option<Self> {
        let suite = results.suites.iter().find(|suite| suite.name == name)?;
        Some(Self { results, suite })
    }
}

/// A row's name without its `[axis=value]` suffix.
pub(crate) fn kernel_of(row: &str) -> &str {
    row.split_once('[').map_or(row, |(kernel, _)| kernel)
}

/// The worst outcome among the document's comparisons.
pub fn outcome(results: &Results) -> Outcome {
    let of_one = |(suite, comparison): (&Suite, &Comparison)| {
        let is_allowed = |verdict| verdict == Verdict::Noisy && results.settings.allow_noisy;
        let counts = |change: &&Change| !change.accepted && !is_allowed(change.verdict);
        let of_rows = comparison.changes.iter().filter(counts).map(|change| weight(change.verdict));
        let has_slower_mean =
            geomeans(suite, comparison).iter().any(|it| it.verdict == Verdict::Slower);
        of_rows.chain(has_slower_mean.then_some(Outcome::Finding)).max().unwrap_or_default()
    };
    let floor = if compares_nothing(results) { Outcome::Inconclusive } else { Outcome::Clean };
    results.comparisons().map(of_one).fold(floor, Outcome::max)
}

/// Whether no row has a baseline. A shard may well hold only new rows, so for one the rows that it
/// leaves to the other shards count too.
pub(crate) fn compares_nothing(results: &Results) -> bool {
    let has_nothing = |(suite, comparison): (&Suite, &Comparison)| {
        let is_elsewhere =
            |row: &String| results.settings.shard.is_some() && suite.selected.contains(row);
        comparison.changes.iter().all(|change| change.verdict == Verdict::New)
            && !comparison.left_out.iter().any(is_elsewhere)
            // A shard with no rows has nothing to judge.
            && (results.settings.shard.is_none() || !suite.rows.is_empty())
    };
    // With both `--against` and `--baseline`, each must have compared something.
    let mut by_source = IndexMap::<_, bool>::new();
    for one in results.comparisons() {
        *by_source.entry(one.1.basis == Basis::SavedBuilds).or_insert(true) &= has_nothing(one);
    }
    by_source.values().any(|&has_nothing| has_nothing)
}

/// The run's outcome that a verdict implies, unless the change is accepted.
pub(crate) fn weight(verdict: Verdict) -> Outcome {
    match verdict {
        Verdict::Unchanged | Verdict::Level | Verdict::Faster | Verdict::New => Outcome::Clean,
        Verdict::Noisy | Verdict::NotComparable | Verdict::Undecided => Outcome::Inconclusive,
        Verdict::Slower | Verdict::Missing | Verdict::Refused | Verdict::OtherAnswer => {
            Outcome::Finding
        }
    }
}

/// A change counts when it exceeds both the noise and the threshold. One that does not count passes
/// only if its interval, which ends at `high`, rules out a slowdown beyond the threshold.
fn direction(factor: f64, (noise, high): (f64, f64), threshold: f64) -> Verdict {
    let bar = 1.0 + noise.max(threshold);
    match factor {
        _ if factor > bar => Verdict::Slower,
        _ if factor < bar.recip() => Verdict::Faster,
        _ if high <= 1.0 + threshold => Verdict::Level,
        _ => Verdict::Noisy,
    }
}
