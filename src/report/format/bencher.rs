//! Bencher Metric Format. A Bencher project reads one version of it, and rejects the other.

use anyhow::Result;
use serde_json::{Value, json};

use super::figures::{self, Metric, MetricKind};
use crate::results::Results;

/// Version 1 gives each benchmark a list of variants.
pub fn render(results: &Results) -> Result<String> {
    render_with(results, |measures| json!([{ "measures": measures }]))
}

pub fn render_version_0(results: &Results) -> Result<String> {
    render_with(results, |measures| measures)
}

fn render_with(results: &Results, wrap: fn(Value) -> Value) -> Result<String> {
    let benchmark = |figure: Metric| {
        let mut metric = json!({ "value": figure.value });
        if let Some((low, high)) = figure.interval {
            metric["lower_value"] = low.into();
            metric["upper_value"] = high.into();
        }
        let measure = match figure.kind {
            MetricKind::Time { .. } => "latency",
            MetricKind::Ratio => "time-ratio",
        };
        (figure.name, wrap(json!({ measure: metric })))
    };
    Ok(figures::json(&figures::of(results)?.into_iter().map(benchmark).collect()))
}
