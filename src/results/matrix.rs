//! What a matrix or a suite of whole processes adds to the document.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// What was inside the clock, for every figure of a suite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Boundary {
    pub name: String,
    pub covers: String,
}

/// One build's times that lie outside the boundary, and so enter no ratio. Each list has an entry
/// for every fresh worker that held the row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ExcludedTimes {
    /// The first call on the instance that was then timed warm.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub first_call_ns: Vec<f64>,
    /// By phase. `None` where it would describe something other than what was timed.
    pub split_ns: Option<IndexMap<String, Vec<f64>>>,
    /// The build's `startup` command.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub startup_ns: Vec<f64>,
}
