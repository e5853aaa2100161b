//! Flattens a run into a list of named metrics, as benchmark trackers expect.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::measure::estimate;
use crate::report::terminal::printable;
use crate::results::{Ratio, Results, Row, RowStatus};
use crate::stats;

/// Lower is faster for every metric, even if the suite's table shows speedups.
pub(crate) struct Metric<'a> {
    pub name: String,
    pub value: f64,
    pub interval: Option<(f64, f64)>,
    pub kind: MetricKind<'a>,
    pub is_noisy: bool,
}

pub(crate) enum MetricKind<'a> {
    /// Nanoseconds per call, with each round's own estimate.
    Time {
        row: &'a Row,
        rounds: Vec<f64>,
    },
    Ratio,
}

pub fn of(results: &Results) -> Result<Vec<Metric<'_>>> {
    let mut figures = Vec::new();
    for suite in &results.suites {
        // The name includes the boundary, so that a tracker never mixes times from different ones.
        let boundary = suite.boundary.iter().map(|boundary| format!("/{}", boundary.name));
        let folder = format!("{}{}", suite.name, String::from_iter(boundary));
        for row in &suite.rows {
            let place = format!("{folder}/{}", row.kernel);
            let is_noisy = row.status == RowStatus::Noisy;
            for (build, &value) in &row.time_ns {
                let rounds = estimate::round_times(&row.rounds, build, row.clock);
                figures.push(Metric {
                    name: printable(&format!("{place}/{build}")),
                    value,
                    interval: stats::median_interval(&rounds, row.miss_rate.unwrap_or(0.05)),
                    kind: MetricKind::Time { row, rounds },
                    is_noisy,
                });
            }
            figures.extend(row.ratios.iter().map(|ratio| of_ratio(&place, ratio, is_noisy)));
        }
        // A shard's geomean covers only some rows, so it must stay out of the tracker's history.
        for mean in suite.geomeans.iter().filter(|_| results.settings.shard.is_none()) {
            let group = mean.group.as_ref().map_or(String::new(), |group| format!(" of {group}"));
            figures.push(of_ratio(&format!("{folder}/(geomean{group})"), &mean.ratio, false));
        }
    }
    ensure!(!figures.is_empty(), "nothing was timed in this run, so there is nothing to export");
    let mut names = HashSet::new();
    for Metric { name, .. } in &figures {
        ensure!(names.insert(name), "two figures would be exported as `{name}`; rename one");
    }
    Ok(figures)
}

pub fn json(document: &Value) -> String {
    format!("{document:#}\n")
}

fn of_ratio(place: &str, ratio: &Ratio, is_noisy: bool) -> Metric<'static> {
    Metric {
        name: printable(&format!("{place}/{} vs {}", ratio.of, ratio.to)),
        value: ratio.value,
        interval: ratio.interval(),
        kind: MetricKind::Ratio,
        is_noisy,
    }
}
