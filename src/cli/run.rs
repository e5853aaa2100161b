//! The main job: run, save, print.

use anyhow::Result;

use super::options::RunOptions;
use super::output;
use crate::report;
use crate::results::write_atomically;
use crate::run::Run;
use crate::verdict::Outcome;

pub fn run(options: RunOptions) -> Result<Outcome> {
    let saving = &options.saving;
    if let Some(json) = &saving.json {
        output::require_writable(json, saving.overwrite)?;
    }
    let (request, workspace) = (options.request(), options.places.workspace()?);
    let results = Run::new(&request, &workspace).all()?;

    // Each destination is tried whatever becomes of the others, so that a measurement is not lost.
    let json = results.to_json()?;
    let files = saving.json.iter().cloned().chain([workspace.out().join("last.json")]);
    let saved: Vec<Result<()>> =
        files.map(|file| write_atomically(&file, json.as_bytes())).collect();
    output::show(&report::blocks(&results))?;
    saved.into_iter().collect::<Result<()>>()?;
    Ok(Outcome::of(&results))
}
