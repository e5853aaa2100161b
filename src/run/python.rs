//! A Python suite, from sources to results.

use std::collections::HashSet;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::ledger::{self, Ledger};
use super::{Chosen, Run, document, kept};
use crate::python::{self, Built};
use crate::results::{self, CONTROL, CellStatus};
use crate::suite::{Row, Suite};
use crate::worker::python::{PythonCrew, Target};
use crate::worker::{Cores, Crew, Launcher, Placement};

pub fn run(run: &Run, chosen: &Chosen) -> Result<results::Suite> {
    let (mut built, mut document) = compile(run, chosen)?;
    let twins = kept::join(run, chosen, &mut built)?;
    let core = run.claim_core()?;
    let mut crew = crew(run, &chosen.suite, built)?;
    crew.cores = Cores::new(core.as_ref());
    let started = Instant::now();
    let rows = &chosen.suite.rows;
    probe(&mut crew, rows, &mut document)?;
    twins.verify_and_measure(&mut crew, rows, &mut document)?;
    document.measure_seconds = started.elapsed().as_secs_f64();
    super::counters::count(run, &mut crew, &mut document)?;
    refuse_unlisted(run, &chosen.suite, &mut document)?;
    Ok(document)
}

/// Each column's programs, and the document with what building them showed.
pub fn compile(run: &Run, chosen: &Chosen) -> Result<(Vec<Built>, results::Suite)> {
    let (suite, columns) = (&chosen.suite, &chosen.lineup.columns);
    let mut ledger = Ledger::open(run, chosen)?;
    let workspace = workspace(run)?;
    let built = python::build_all(suite, columns, &workspace, |column, kernel| {
        ledger.as_ref().is_some_and(|ledger| ledger.expects_rejection(column, &kernel.name))
    })?;

    let compilations = built.iter().map(|built| built.compilation.clone());
    let mut document = document::begin(run, chosen, compilations)?;
    for (build, built) in document.builds.iter_mut().zip(&built) {
        build.python = Some(built.runtime.clone());
    }
    for (column, built) in columns.iter().zip(&built).filter(|(column, _)| column.name() != CONTROL)
    {
        for (row, entry) in document.rows.iter_mut().zip(&suite.rows) {
            if let Some(outcome) = built.programs.get(&entry.kernel.name) {
                ledger::settle(ledger.as_mut(), row, column, &entry.kernel.name, outcome);
            }
        }
    }
    ledger.map(Ledger::save).transpose()?;
    Ok((built, document))
}

pub fn workspace(run: &Run) -> Result<python::Workspace> {
    run.workspace.for_python(run.request.compile_timeout)
}

pub fn crew<'a>(run: &Run, suite: &'a Suite, built: Vec<Built>) -> Result<PythonCrew<'a>> {
    let targets = built.into_iter().map(Target::from).collect();
    let launcher = Launcher::new(run.request.timeout())?;
    PythonCrew::new(
        suite,
        targets,
        run.request.settings.seed,
        &run.workspace.new_folder()?,
        launcher,
    )
}

/// The checks that only Python needs, each in an untimed call.
pub fn probe(crew: &mut PythonCrew, rows: &[Row], document: &mut results::Suite) -> Result<()> {
    let builds: Vec<(usize, String)> =
        document.shown_builds().map(|build| build.name.clone()).enumerate().collect();
    let any_is_compiled = crew.targets.iter().any(|target| target.built.runtime.compiled);
    if any_is_compiled {
        crew.start(&Vec::from_iter(0..builds.len()))?;
    }
    let mut kernels_seen = HashSet::new();
    let bar = crate::progress::bar("probing", rows.len());
    for (index, (entry, row)) in bar.wrap_iter(rows.iter().zip(&mut document.rows).enumerate()) {
        crew.place(Placement { row: index, ..Placement::default() })?;
        let stands = |row: &results::Row, name: &str| row.builds[name].status == CellStatus::Ok;
        for (build, name) in builds.iter().filter(|_| any_is_compiled) {
            if stands(row, name) {
                count_interpreted_calls(crew, *build, name, row)
                    .unwrap_or_else(|error| row.refuse(name, format!("{error:#}")));
            }
        }
        let kernel = &entry.kernel;
        let first_standing = builds.iter().find(|(_, name)| stands(row, name));
        if let Some((build, _)) = first_standing
            && kernel.setup().is_some()
            && !kernel.unchecked
            && kernels_seen.insert(&kernel.name)
            && setup_is_idle(crew, *build)
        {
            for (_, name) in &builds {
                let reason = "its `setup` makes no difference when withheld, so its inputs are built inside the clock";
                row.refuse(name, reason.to_owned());
            }
        }
    }
    Ok(())
}

fn count_interpreted_calls(
    crew: &mut PythonCrew,
    build: usize,
    name: &str,
    row: &mut results::Row,
) -> Result<()> {
    crew.bind(build)?;
    let probe = crew.probe(build)?;
    crew.release(build)?;
    let facts = row.builds[name].python.get_or_insert_default();
    facts.interpreted_calls = Some(probe.calls);
    if crew.targets[build].built.runtime.compiled {
        ensure!(
            !probe.entry_is_interpreted || !facts.declined.is_empty(),
            "it is really interpreted: its extension hands the timed function to the interpreter"
        );
    } else {
        ensure!(probe.calls > 0, "it is really compiled: a call never entered the interpreter");
    }
    Ok(())
}

/// A program that fails without its `setup` plainly needs it. One that fails with it is refused
/// when its answer is checked.
fn setup_is_idle(crew: &mut PythonCrew, build: usize) -> bool {
    let Ok(without) = crew.answer_without_setup(build) else { return false };
    let with = crew.bind(build).and_then(|_| Ok(crew.answer(build, 0, 0)?.0.digest()));
    crew.release(build).is_ok() && with.is_ok_and(|with| with == without)
}

/// A program that no entry lists would silently go unmeasured, so it gets a refused row.
fn refuse_unlisted(run: &Run, suite: &Suite, document: &mut results::Suite) -> Result<()> {
    let is_first_shard = run.request.settings.shard.is_none_or(|shard| shard.index == 1);
    for file in python::unlisted_programs(suite)? {
        let kernel = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut row = results::Row { kernel: kernel.clone(), ..results::Row::default() };
        for build in document.shown_builds() {
            row.refuse(
                &build.name,
                "the program is on disk, but no [[kernel]] lists it".to_owned(),
            );
        }
        document.selected.push(kernel);
        document.rows.extend(is_first_shard.then_some(row));
    }
    Ok(())
}
