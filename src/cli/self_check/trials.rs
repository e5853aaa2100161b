//! `--self-check`: prove on this machine that each wrong build is turned away, then find out how
//! small a difference the machine can see.

use std::path::Path;

use anyhow::{Context, Result};

use crate::results::{self, CellStatus, Inspecting, Results, Settings};
use crate::run::{Request, Run};
use crate::workspace::Workspace;

/// One deliberate fault, and what became of it.
pub struct Trial {
    pub fault: String,
    /// Words that its refusal must hold. `None` for something harmless, which must pass.
    pub expected: Option<String>,
    pub refusal: Option<String>,
}

/// Long enough for any call of these kernels on a loaded machine, and short enough to wait for.
const HANG_SECONDS: f64 = 2.0;

impl Trial {
    pub(crate) fn passed(&self) -> bool {
        match (&self.expected, &self.refusal) {
            (Some(expected), Some(refusal)) => refusal.contains(expected),
            (expected, refusal) => expected.is_none() && refusal.is_none(),
        }
    }
}

/// The faults of native builds. One round is timed, since some show only then.
pub(crate) fn native_trials(request: &Request, workspace: &Workspace) -> Result<Vec<Trial>> {
    let settings = Settings {
        rounds: Some(1),
        timeout_seconds: HANG_SECONDS,
        inspecting: Inspecting { asm: true, ..Inspecting::default() },
        ..Settings::default()
    };
    trials(&fixture("faults.toml", request, workspace, settings)?, workspace, "wrong")
}

/// Builds whose ratios are known: `1x again` and `2x`, against `1x`.
pub(crate) fn known_ratios(request: &Request, workspace: &Workspace) -> Result<Results> {
    Run::new(&fixture("known.toml", request, workspace, request.settings.clone())?, workspace).all()
}

/// Runs a suite in which each kernel's `probes` is the refusal that the `wrong` build must get.
pub fn trials(request: &Request, workspace: &Workspace, wrong: &str) -> Result<Vec<Trial>> {
    let run = Run::new(request, workspace);
    let entries = run.select()?.remove(0).suite.rows;
    let rows = run.all()?.suites.remove(0).rows;
    let trial = |(entry, row): (&crate::suite::Row, &results::Row)| {
        let cell = row.builds.get(wrong).with_context(|| format!("there is no build `{wrong}`"))?;
        // A refusal that also costs a sound build its number is no pass.
        let bystander = row
            .builds
            .iter()
            .find(|(name, cell)| *name != wrong && cell.status == CellStatus::Refused);
        let refusal = bystander
            .map(|(name, _)| format!("`{name}` was refused, though sound"))
            .or(cell.reason.clone());
        Ok(Trial {
            fault: row.kernel.replace('_', " "),
            expected: entry.kernel.probes.clone(),
            refusal,
        })
    };
    entries.iter().zip(&rows).map(trial).collect()
}

/// A request for one of the suites in kernels/self_check, on the user's core.
pub fn fixture(
    manifest: impl AsRef<Path>,
    request: &Request,
    workspace: &Workspace,
    settings: Settings,
) -> Result<Request> {
    let manifest = workspace.data_folder()?.join("../kernels/self_check").join(manifest);
    Ok(Request {
        suites: vec![manifest.display().to_string()],
        settings,
        cpu: request.cpu,
        worker_program: request.worker_program.clone(),
        ..Request::default()
    })
}
