//! The main job: run, save, print.

use std::path::Path;

use anyhow::{Result, ensure};

use super::options::RunOptions;
use super::output;
use crate::report;
use crate::results::{Results, write_atomically};
use crate::run::{Run, prepare};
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
    let last = workspace.last_results();
    require_own(&last, saving.json.as_deref())?;
    request.result_files = saving.json.iter().cloned().chain([last]).collect();
    prepare(&mut request, &workspace)?;
    let run = Run::new(&request, &workspace);
    let (results, ending) = run.until_error()?;

    // Each destination is tried whatever becomes of the others, so that a measurement is not lost.
    let json = results.to_json()?;
    let mut saved: Vec<Result<()>> =
        request.result_files.iter().map(|file| write_atomically(file, json.as_bytes())).collect();
    // Some of the suites' builds must not replace a baseline that has them all.
    saved.extend(ending.is_ok().then(|| run.save_builds(&results)));
    saved.push(output::show(&report::blocks(&results)));
    let mut errors = Vec::from_iter(saved.into_iter().chain([ending]).filter_map(Result::err));
    let last_error = errors.pop();
    errors.iter().for_each(output::error);
    last_error.map_or(Ok(Outcome::of(&results)), Err)
}

/// `--out` may name a folder of the user's. A file there is replaced only if `--json` names it too.
fn require_own(last: &Path, json: Option<&Path>) -> Result<()> {
    let is_named = json.is_some_and(|json| json.canonicalize().ok() == last.canonicalize().ok());
    ensure!(
        !last.exists() || is_named || Results::were_written_to(last),
        "{} was not written by yardstick, and this run would replace it; move it, or give another --out",
        last.display()
    );
    Ok(())
}
