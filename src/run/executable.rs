//! A suite of self-timing executables, whose kernels come from their output.

use std::sync::Arc;

use anyhow::{Context, Result};
use indexmap::IndexMap;

use super::{Chosen, Run, document, pipeline, select};
use crate::results::{self, Compilation, FileHash};
use crate::suite::{Kernel, Row};
use crate::worker::{Crew, ExecutableCrew, Line};

/// What an executable takes the best of, in each round.
const REPETITIONS: usize = 3;

pub fn run(run: &Run, mut chosen: Chosen) -> Result<results::Suite> {
    let request = run.request;
    let columns = chosen.lineup.columns.clone();
    let repetitions =
        if request.settings.check_only { 1 } else { request.settings.reps.unwrap_or(REPETITIONS) };
    let _core = run.claim_core()?;
    let builds = columns.iter().map(|column| &column.build);
    let mut crew =
        ExecutableCrew::new(builds, repetitions, &run.workspace.new_folder()?, request.timeout())?;

    let shown: Vec<usize> = (0..columns.len() - 1).collect();
    crew.start(&shown)?;
    let mut kernels = IndexMap::<String, Line>::new();
    for &build in &shown {
        for (name, line) in
            crew.lines(build).with_context(|| format!("cannot run `{}`", columns[build].name()))?
        {
            // Where executables disagree on a tolerance, the stricter one holds.
            let first = kernels.entry(name.clone()).or_insert_with(|| line.clone());
            first.tolerance = first.tolerance.min(line.tolerance);
        }
    }
    declare(&mut chosen, kernels.into_values().collect());
    select::require_matches(&request.selection, &chosen.suite.rows.iter().collect::<Vec<_>>())?;
    select::narrow(&mut chosen, request);
    crew.set_rows(chosen.suite.rows.iter().map(|row| row.name.clone()).collect());

    let compilations = (0..columns.len()).map(|build| provenance(crew.command(build)));
    let mut document = document::begin(run, &chosen, compilations)?;
    for row in &mut document.rows {
        for &build in &shown {
            if !crew.lines(build)?.contains_key(&row.kernel) {
                document::lacks(
                    row,
                    &columns[build],
                    "the kernel is missing: no line for it was printed".to_owned(),
                );
            }
        }
    }
    pipeline::verify_and_measure(&mut crew, &chosen.suite.rows, &mut document, &request.settings)?;
    Ok(document)
}

/// Idiom rows compare different programs, so they get a group apart from the overall geomean.
fn declare(chosen: &mut Chosen, lines: Vec<Line>) {
    const IDIOMS: &str = "idioms";
    if lines.iter().any(|line| line.is_idiom) {
        chosen.suite.manifest.separate_groups.push(IDIOMS.to_owned());
    }
    let row = |Line { name, group, tolerance, is_idiom, .. }| {
        let group = Some(if is_idiom { IDIOMS.to_owned() } else { group })
            .filter(|group| !group.is_empty());
        let kernel = Kernel { name: name.clone(), group, tolerance, ..Kernel::default() };
        Row { name, kernel: Arc::new(kernel), ..Row::default() }
    };
    chosen.suite.rows = lines.into_iter().map(row).collect();
}

fn provenance(command: &[String]) -> Compilation {
    Compilation {
        toolchain: "self-timing executable".to_owned(),
        commands: vec![command.to_vec()],
        artefacts: which::which(&command[0])
            .iter()
            .filter_map(|program| FileHash::of(program).ok())
            .collect(),
        ..Compilation::default()
    }
}
