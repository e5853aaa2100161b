//! A manifest's `[matrix]` table.

use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::suite::{Origin, Value};

pub type Settings = IndexMap<String, Value>;

/// Makes each build a configuration of one program, which a Python adapter drives.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Matrix {
    /// A module with `setup(workload, settings, cache)` and `settings()`.
    pub adapter: Option<PathBuf>,
    /// The values that each setting may take.
    pub settings: IndexMap<String, Vec<Value>>,
    /// The parts of the program that can be timed. The first is the default.
    pub boundary: IndexMap<String, Boundary>,
    #[serde(skip)]
    pub origin: Origin,
}

/// A timed part of the program. Every field but `covers` names a function of the adapter.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Boundary {
    /// A description of what is timed, for the report.
    pub covers: String,
    /// The function that is timed.
    pub function: String,
    /// Called before every call, outside the clock. Without it, the instance is timed warm.
    pub reset: Option<String>,
    /// Gives what is compared, if the timed function does not.
    pub answer: Option<String>,
    /// Gives the nanoseconds of each phase on the instance that was timed, or `None`.
    pub split: Option<String>,
}
