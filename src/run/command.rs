//! A suite whose builds are whole processes.

use anyhow::{Context, Result};

use super::{Chosen, Run, document, matrix, pipeline};
use crate::results::matrix::Boundary;
use crate::results::{self, Compilation, FileHash};
use crate::suite::{Build, Row};
use crate::worker::Cores;
use crate::worker::command::{self, CommandCrew};

/// The one boundary of such a suite.
pub const BOUNDARY: &str = "process";

pub fn run(run: &Run, chosen: &Chosen) -> Result<results::Suite> {
    let rows = &chosen.suite.rows;
    let builds: Vec<&Build> = chosen.lineup.columns.iter().map(|column| &column.build).collect();
    let compilations = builds.iter().map(|build| provenance(build, rows));
    let compilations: Vec<Compilation> = compilations.collect::<Result<_>>()?;
    let mut document = document::begin(run, chosen, compilations.into_iter())?;
    document.boundary = Some(Boundary {
        name: BOUNDARY.to_owned(),
        covers: "the whole process, from its start to its exit".to_owned(),
    });

    let core = run.claim_core()?;
    let cores = Cores::new(core.as_ref());
    matrix::describe_workloads(&mut document, rows, &cores)?;
    let (work, request) = (run.workspace.new_folder()?, run.request);
    let mut crew = CommandCrew::new(rows, builds, work, request.timeout(), cores);
    pipeline::verify_and_measure(&mut crew, rows, &mut document, &request.settings)?;
    matrix::keep_apart(&mut document, crew.apart);
    Ok(document)
}

/// A program that is missing stops the run here, as a missing compiler would.
fn provenance(build: &Build, rows: &[Row]) -> Result<Compilation> {
    let mut compilation = Compilation {
        toolchain: "whole process".to_owned(),
        env: build.environment(),
        ..Compilation::default()
    };
    for row in rows.iter().filter(|row| !build.skip.contains_key(&row.kernel.name)) {
        for written in build.process.iter().chain(&build.startup) {
            let words = command::words(written, build, row)?;
            let program = command::program(&words[0], build)
                .with_context(|| format!("cannot run `{}`", build.name))?;
            let path = program.display().to_string();
            if compilation.artefacts.iter().all(|known| known.path != path) {
                compilation.artefacts.push(FileHash::of(&program)?);
            }
            if !compilation.commands.contains(&words) {
                compilation.commands.push(words);
            }
        }
    }
    Ok(compilation)
}
