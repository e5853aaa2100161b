//! The terms of a throughput gate that a manifest and the results spell alike.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a run's calls become one figure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Statistic {
    /// One call's work over the median call time.
    #[default]
    Median,
    /// All the work over the sum of the call times.
    Total,
}

/// The reference machine. The host must match every field that is given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Machine {
    /// Consecutive words from the processor's model name.
    pub cpu: String,
    pub cores: Option<usize>,
    /// Installed memory, of which Linux may report up to a tenth less.
    pub memory_gib: Option<f64>,
}
