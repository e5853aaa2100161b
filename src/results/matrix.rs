//! The parts of the results document that belong to a matrix or a suite of whole processes.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// The part of the program that was timed, for every figure of a suite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Boundary {
    pub name: String,
    pub covers: String,
}

/// One build's times outside the timed boundary, which enter no ratio. Each list has one entry for
/// every fresh worker that ran the row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ExcludedTimes {
    /// The first call on the instance that was then timed warm.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub first_call_ns: Vec<f64>,
    /// Times by phase, or `None` if the phases would not describe the instance that was timed.
    pub split_ns: Option<IndexMap<String, Vec<f64>>>,
    /// The times of the build's `startup` command.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub startup_ns: Vec<f64>,
}

impl ExcludedTimes {
    /// Appends another worker's times.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.first_call_ns.extend(other.first_call_ns);
        self.startup_ns.extend(other.startup_ns);
        for (phase, times) in other.split_ns.into_iter().flatten() {
            self.split_ns.get_or_insert_default().entry(phase).or_default().extend(times);
        }
    }
}
