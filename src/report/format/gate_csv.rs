//! A gate as CSV: a line for each cell, level and runtime.

use anyhow::{Result, ensure};
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::csv::{self, Field};
use crate::report::gate::{coordinates, latency_ns};
use crate::results::gate::Gate;
use crate::results::{Results, Suite};
use crate::stats;
use crate::verdict::gate::{JudgedCell, JudgedLevel, Judgement, Stage, judge};

/// Fields by heading.
type Fields = IndexMap<String, Field>;

/// Each line has three parts, so that the axis and runtime columns of several suites stay grouped.
pub(super) fn render(results: &Results) -> Result<String> {
    let mut lines: Vec<[Fields; 3]> = Vec::new();
    for suite in &results.suites {
        let Some(gate) = &suite.gate else { continue };
        for judgement in judge(suite, &results.hosts) {
            for cell in &judgement.cells {
                lines.extend(cell.levels.iter().map(|level| {
                    let figures = figures(suite, gate, &judgement, cell, level);
                    let mut parts = [place(suite, level), runtime(&judgement, level), figures];
                    keep_headings_apart(&mut parts);
                    parts
                }));
            }
        }
    }
    ensure!(!lines.is_empty(), "this run has no gate");
    let columns: IndexSet<(usize, &String)> = (0..3)
        .flat_map(|part| {
            lines.iter().flat_map(move |it| it[part].keys().map(move |key| (part, key)))
        })
        .collect();
    let fields = |line: &[Fields; 3]| {
        columns
            .iter()
            .map(|&(part, key)| line[part].get(key).cloned().unwrap_or_default())
            .collect()
    };
    csv::write(columns.iter().map(|(_, heading)| heading), lines.iter().map(fields))
}

/// Prefixes the heading of any axis or package that has the same name as a fixed column.
fn keep_headings_apart([place, runtime, figures]: &mut [Fields; 3]) {
    let rename = |fields: &mut Fields, prefix: &str, taken: &[&Fields]| {
        let free =
            |(key, field): (String, Field)| match taken.iter().any(|it| it.contains_key(&key)) {
                true => (format!("{prefix}_{key}"), field),
                false => (key, field),
            };
        *fields = std::mem::take(fields).into_iter().map(free).collect();
    };
    rename(runtime, "runtime", &[figures]);
    rename(place, "axis", &[runtime, figures]);
}

fn place(suite: &Suite, level: &JudgedLevel) -> Fields {
    let (kernel, axes) = coordinates(level.row);
    let mut fields = named([("suite", Field::text(&suite.name)), ("kernel", Field::text(kernel))]);
    for (axis, value) in axes {
        let is_taken = fields.contains_key(axis);
        fields.insert(format!("{}{axis}", if is_taken { "axis_" } else { "" }), Field::text(value));
    }
    fields
}

fn runtime(Judgement { build, .. }: &Judgement, level: &JudgedLevel) -> Fields {
    let seen = level.row.series(&build.name).and_then(|series| series.evidence().next());
    let mut fields = named([("runtime", Field::text(&build.name))]);
    for (name, value) in build.runtime_facts(seen) {
        let text = if let Value::String(text) = value { text } else { value.to_string() };
        fields.entry(name).or_insert(Field::text(text));
    }
    fields
}

fn figures(
    suite: &Suite,
    gate: &Gate,
    judgement: &Judgement,
    cell: &JudgedCell,
    level: &JudgedLevel,
) -> Fields {
    let (row, build) = (level.row, &judgement.build.name);
    let entry = row.gate.as_ref();
    // A wrong answer gets no figures.
    let series = row.series(build).filter(|_| !level.rates.is_empty());
    let rate = |percent| Field::number(series.map(|_| stats::percentile(&level.rates, percent)));
    let latency = |percent| Field::number(series.and_then(|series| latency_ns(series, percent)));
    let [first, second] = [1, 2].map(|stage| series.map_or(vec![], |_| row.rates(build, stage)));
    let median = |rates: &[f64]| Field::number((!rates.is_empty()).then(|| stats::median(rates)));
    let passes = second.iter().filter(|&&rate| rate >= gate.rule.threshold).count();
    named([
        ("level", Field::word(entry.map(|entry| &entry.level))),
        ("commit", Field::word(suite.repository.as_ref().map(|repository| &repository.commit))),
        ("rule", Field::text(&gate.hash)),
        ("statistic", Field::word(entry.map(|entry| entry.statistic))),
        ("unit", Field::text(&gate.unit)),
        ("per_second", Field::number(level.per_second())),
        ("min_per_second", rate(0.0)),
        ("max_per_second", rate(100.0)),
        ("per_call", Field::number(row.work())),
        ("calls_per_run", Field::whole(entry.map_or(0, |entry| entry.calls))),
        ("p50_ns", latency(50.0)),
        ("p95_ns", latency(95.0)),
        ("p99_ns", latency(99.0)),
        ("max_ns", latency(100.0)),
        ("peak_bytes", series.and_then(|it| it.peak_bytes).map(Field::whole).unwrap_or_default()),
        (
            "inputs",
            Field::word(series.and_then(|series| series.evidence().next()?.inputs.as_ref())),
        ),
        ("stage1_runs", Field::whole(first.len() as u64)),
        ("stage1_per_second", median(&first)),
        ("stage1_result", stage(Some(level.first))),
        ("stage2_runs", Field::whole(second.len() as u64)),
        ("stage2_passes", Field::number(level.second.map(|_| passes as f64))),
        ("stage2_per_second", median(&second)),
        ("stage2_result", stage(level.second)),
        ("level_result", Field::word(level.verdict())),
        ("cell_result", Field::word(cell.verdict)),
        ("gate_result", Field::word(judgement.verdict)),
        ("reason", Field::word(&level.flaw)),
    ])
}

fn stage(stage: Option<Stage>) -> Field {
    Field::text(match stage {
        None => "",
        Some(Stage::Pass) => "pass",
        Some(Stage::Miss) => "miss",
        Some(Stage::Borderline) => "borderline",
        Some(Stage::Incomplete) => "incomplete",
    })
}

fn named<const N: usize>(fields: [(&str, Field); N]) -> Fields {
    fields.into_iter().map(|(heading, field)| (heading.to_owned(), field)).collect()
}
