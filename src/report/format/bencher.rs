//! Bencher Metric Format, version 0.

use anyhow::Result;
use serde_json::json;

use super::figures::{self, Metric, MetricKind};
use crate::results::Results;

pub fn render(results: &Results) -> Result<String> {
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
        (figure.name, json!({ measure: metric }))
    };
    Ok(figures::json(&figures::of(results)?.into_iter().map(benchmark).collect()))
}
