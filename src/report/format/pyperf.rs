//! pyperf's JSON. Each round becomes a run with one value, because pyperf's tests assume
//! independent values, and the samples within a round are not independent.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::figures::{self, Metric, MetricKind};
use crate::report::terminal::printable;
use crate::results::Results;

pub fn render(results: &Results) -> Result<String> {
    let benchmark = |figure: Metric| {
        let MetricKind::Time { row, rounds } = figure.kind else { return None };
        let mut metadata = json!({ "name": figure.name, "unit": "second" });
        if let Some(cpu) = results.hosts.get(row.host).and_then(|host| host.cpu.as_ref()) {
            metadata["cpu_model_name"] = printable(cpu).into();
        }
        let runs: Vec<Value> = rounds.iter().map(|ns| json!({ "values": [ns / 1e9] })).collect();
        (!runs.is_empty()).then(|| json!({ "metadata": metadata, "runs": runs }))
    };
    let benchmarks: Vec<Value> = figures::of(results)?.into_iter().filter_map(benchmark).collect();
    ensure!(!benchmarks.is_empty(), "these results hold no samples, which pyperf needs");
    Ok(figures::json(&json!({ "version": "1.0", "benchmarks": benchmarks })))
}
