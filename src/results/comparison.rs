//! A suite's comparison with a baseline run. docs/comparing.md describes the fields.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Clock, CodeProfile, Round};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// The baseline's file, folder or revision, as the user named it.
    pub source: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<Revision>,
    pub basis: Basis,
    /// Digests of what the baseline was made from, so that shards can be held to the same one.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub identity: IndexMap<String, String>,
    /// The smallest change that counts, as a fraction.
    pub threshold: f64,
    /// Each condition that was not the same in both runs.
    pub differences: Vec<ChangedCondition>,
    /// By build, whether its compiler's files had the same hashes, where both runs know them.
    pub same_compiler: IndexMap<String, bool>,
    /// The baseline's rows that this run's options left out.
    pub left_out: Vec<String>,
    pub changes: Vec<Change>,
    /// The samples of the baseline builds, by kernel.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub samples: IndexMap<String, BaselineSamples>,
}

/// The git revision that a baseline was built from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub commit: String,
    /// The manifests that it lacks, for which today's stood in, by their paths in the repository.
    pub new_manifests: Vec<String>,
}

/// The quantity that is compared. A larger value is always slower.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    #[default]
    Ratio,
    Time,
    Instructions,
    /// The times of baseline builds and current builds, measured side by side.
    #[serde(rename = "kept_builds")]
    SavedBuilds,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangedCondition {
    pub what: String,
    pub old: String,
    pub new: String,
}

/// The change in one figure of one row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub kernel: String,
    pub group: Option<String>,
    pub build: String,
    /// If the figure is a ratio, the build that it is a ratio to.
    pub to: Option<String>,
    pub verdict: Verdict,
    pub reason: Option<String>,
    /// Whether `--accept` named the kernel, and the verdict would otherwise have counted.
    pub accepted: bool,
    pub old: Option<f64>,
    pub new: Option<f64>,
    /// The new value divided by the old.
    pub factor: Option<f64>,
    /// The factor's confidence interval, if the verdict rests on one.
    pub interval: Option<(f64, f64)>,
    /// The factor's uncertainty, as a fraction.
    pub noise: Option<f64>,
    /// With `--asm`, the baseline's hot code, if the new build is slower.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub old_code: Option<CodeProfile>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The code is identical, so the timings were not compared.
    Unchanged,
    /// Any change is within the noise or the threshold.
    Level,
    Faster,
    Slower,
    New,
    Missing,
    Refused,
    OtherAnswer,
    Noisy,
    NotComparable,
    #[default]
    Undecided,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BaselineSamples {
    /// The baseline's samples for each of the row's rounds, which hold the current builds' samples.
    pub rounds: Vec<Round>,
    /// The fresh rounds of a suspected regression, with both sides' samples.
    pub confirmation: Vec<Round>,
    pub confirmation_clock: Option<Clock>,
}

impl Change {
    pub fn with(self, verdict: Verdict, reason: impl Into<String>) -> Self {
        Self { verdict, reason: Some(reason.into()), ..self }
    }

    /// The build and its reference, which identify the change's column in a report.
    pub fn column(&self) -> (&str, Option<&str>) {
        (&self.build, self.to.as_deref())
    }
}

impl Comparison {
    /// Adds another shard's part of the same comparison.
    pub(crate) fn absorb(&mut self, shard: Self) {
        self.left_out.retain(|kernel| shard.left_out.contains(kernel));
        self.identity.extend(shard.identity);
        self.changes.extend(shard.changes);
        self.samples.extend(shard.samples);
        for difference in shard.differences {
            if !self.differences.contains(&difference) {
                self.differences.push(difference);
            }
        }
    }
}
