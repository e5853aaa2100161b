//! A manifest's gate, as the rule that the results hold. It is fixed before anything is measured.

use anyhow::Result;
use serde_json::json;

use crate::experiment::{Experiment, Record};
use crate::results::gate::{Gate, GateRow, GateRule, Series};
use crate::suite::{self, Suite};

/// Gives each record its part in the gate. `dirty` says that the manifest has uncommitted changes.
pub(crate) fn declare_gate(
    experiment: &Experiment,
    declared: &suite::gate::Gate,
    dirty: bool,
    records: &mut [Record],
) -> Result<Gate> {
    let Experiment { suite, lineup, settings, .. } = experiment;
    let rule = rule(suite, declared, settings.seed)?;
    let hash = rule.hash();
    let names = || lineup.columns.iter().map(|column| column.name().to_owned());
    for (record, row) in records.iter_mut().zip(&suite.rows) {
        record.gate = Some(GateRow {
            cell: declared.cell_name(row),
            level: declared.level_name(row),
            statistic: declared.statistic(row),
            calls: declared.calls(row)?,
            rule: hash.clone(),
            dirty,
            builds: names().map(|name| (name, Series::default())).collect(),
        });
    }
    let unit = if suite.manifest.kernel[0].items.is_some() { "items" } else { "bytes" };
    let runtimes = lineup.columns.iter().map(|column| {
        column.build.runtime.iter().map(|(fact, value)| (fact.clone(), json!(value))).collect()
    });
    Ok(Gate {
        rule,
        hash,
        unit: declared.unit.clone().unwrap_or(unit.to_owned()),
        caveat: declared.caveat.clone(),
        runtimes: names().zip(runtimes).collect(),
        ..Gate::default()
    })
}

fn rule(suite: &Suite, gate: &suite::gate::Gate, seed: u64) -> Result<GateRule> {
    let (cells, workloads) = suite::gate::workloads(&suite.manifest, gate, seed)?;
    Ok(GateRule {
        threshold: gate.threshold(),
        band: gate.band(),
        runs: gate.runs(),
        second_runs: gate.second_runs(),
        second_passes: gate.second_passes(),
        warmup_calls: gate.warmup_calls(),
        levels: gate.level.keys().cloned().collect(),
        machine: gate.machine.clone(),
        cells,
        workloads,
    })
}
