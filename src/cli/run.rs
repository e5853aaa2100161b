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
    let mut request = options.comparing.add_to(options.request(), saving.overwrite)?;
    let workspace = options.places.workspace()?;
    if options.self_check {
        return super::self_check::run(&request, &workspace);
    }
    let files = saving.json.iter().cloned().chain([workspace.last_results()]);
    request.result_files = files.collect();
    let run = Run::new(&request, &workspace);
    let results = run.all()?;

    // Each destination is tried whatever becomes of the others, so that a measurement is not lost.
    let json = results.to_json()?;
    let mut saved: Vec<Result<()>> =
        request.result_files.iter().map(|file| write_atomically(file, json.as_bytes())).collect();
    saved.push(run.save_builds(&results));
    output::show(&report::blocks(&results))?;
    saved.into_iter().collect::<Result<()>>()?;
    Ok(Outcome::of(&results))
}
