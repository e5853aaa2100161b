//! A manifest's `[gate]` table.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::results::gate_terms::{Machine, Statistic};
use crate::suite::{Origin, Value};

/// A rule, fixed in advance, that every cell's throughput must meet.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Gate {
    /// Items or bytes a second.
    pub threshold: Option<f64>,
    /// A median below the first value misses, and one from the second passes. Default: ±10%.
    pub band: Option<[f64; 2]>,
    /// The number of first-stage runs, each in a fresh process. Default: 5.
    pub runs: Option<usize>,
    /// The number of second-stage runs for a borderline cell. Default: 20.
    pub second_runs: Option<usize>,
    /// How many second-stage runs must reach the threshold. Default: nine in ten.
    pub second_passes: Option<usize>,
    /// The untimed calls that begin a run. Default: 1.
    pub warmup_calls: Option<u64>,
    /// The timed calls in a run, unless a kernel or a level gives its own. Default: 20.
    pub calls: Option<Value>,
    /// Default: "median".
    pub statistic: Option<Statistic>,
    /// Ways of timing each cell. A cell passes only if all do.
    pub level: IndexMap<String, Level>,
    /// A Python function that checks what a run left behind, in place of comparing answers.
    pub check: Option<String>,
    /// Whether Python's garbage collector runs during the calls. Default: true.
    pub collect_garbage: Option<bool>,
    /// The only machine on which the gate is judged.
    pub machine: Option<Machine>,
    /// What the items are, such as "events".
    pub unit: Option<String>,
    /// A sentence printed with the verdict.
    pub caveat: Option<String>,
    #[serde(skip)]
    pub origin: Origin,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Level {
    pub calls: Option<Value>,
    pub statistic: Option<Statistic>,
}
