//! What github-action-benchmark reads with `tool: customSmallerIsBetter`.

use anyhow::Result;
use serde_json::json;

use super::figures::{self, Metric, MetricKind};
use crate::report::units::significant;
use crate::results::Results;

pub fn render(results: &Results) -> Result<String> {
    let entry = |figure: Metric| {
        let unit = match figure.kind {
            MetricKind::Time { .. } => "ns",
            MetricKind::Ratio => "x",
        };
        let mut entry = json!({ "name": figure.name, "unit": unit, "value": figure.value });
        if let Some((low, high)) = figure.interval {
            entry["range"] = format!("± {}", significant((high - low) / 2.0)).into();
        }
        if figure.is_noisy {
            entry["extra"] = "over the noise limit".into();
        }
        entry
    };
    Ok(figures::json(&figures::of(results)?.into_iter().map(entry).collect()))
}
