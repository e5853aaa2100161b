//! The faults of configurations, whole processes and gates.

use anyhow::Result;

use super::trials::{Trial, fixture, trials};
use crate::results::Settings;
use crate::run::{Request, Run};
use crate::verdict::gate::judge;
use crate::workspace::Workspace;

pub(crate) fn process_trials(request: &Request, workspace: &Workspace) -> Result<Vec<Trial>> {
    untimed("processes.toml", request, workspace)
}

/// These need a Python interpreter.
pub(crate) fn matrix_and_gate_trials(
    request: &Request,
    workspace: &Workspace,
) -> Result<Vec<Trial>> {
    let mut all = untimed("matrix/yardstick.toml", request, workspace)?;
    all.extend(gate_trials(request, workspace)?);
    Ok(all)
}

fn untimed(manifest: &str, request: &Request, workspace: &Workspace) -> Result<Vec<Trial>> {
    let settings = Settings { check_only: true, ..Settings::default() };
    trials(&fixture(manifest, request, workspace, settings)?, workspace, "wrong")
}

fn gate_trials(request: &Request, workspace: &Workspace) -> Result<Vec<Trial>> {
    let request = fixture("gate.toml", request, workspace, Settings::default())?;
    let run = Run::new(&request, workspace);
    let entries = run.select()?.remove(0).suite.rows;
    let mut results = run.all()?;
    let suite = &mut results.suites[0];
    // The state of yardstick's own checkout is not on trial.
    suite.rows.iter_mut().flat_map(|row| &mut row.gate).for_each(|entry| entry.dirty = false);
    let cells = judge(suite, &results.hosts).remove(0).cells;
    let trials = entries.iter().zip(cells).map(|(entry, mut cell)| Trial {
        fault: format!("gate: {}", cell.name.replace('_', " ")),
        expected: entry.kernel.probes.clone(),
        refusal: cell.levels.remove(0).flaw,
    });
    Ok(trials.collect())
}
