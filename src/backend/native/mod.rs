//! Native kernels: shared objects, loaded by a child process that runs the harness's own binary.

pub mod child;
mod declarations;
mod executor;
mod libraries;
mod protocol;
mod saving;
mod stock;
mod training;
mod worker;

use std::rc::Rc;

use anyhow::{Context as _, Result};

pub(crate) use protocol::WORKER_FLAG;

use self::saving::NativeSaver;
use self::training::{Failures, Trainer};
use super::interface::{Backend, Capabilities, Context, Executor, Executors};
use crate::progress;
use crate::suite::{Build, Source, Suite};
use crate::toolchain::{self, Built, Column, NativeBuild, Optimisations, Variant};

pub(crate) struct NativeBackend;

impl Backend for NativeBackend {
    fn takes(&self, _: &Suite, build: &Build) -> bool {
        build.toolchain.is_some() || build.library.is_some()
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { moves_code: true, counts: true, saves: true, ..Capabilities::BASIC }
    }

    fn build(&self, context: &Context, columns: &[Column]) -> Result<Executors> {
        let (suite, mut wanted) = (context.suite, columns.to_vec());
        let generator = generator_position(suite, &mut wanted);
        let stock = stock::builds(context, &wanted);
        let is_embedded = stock.is_some();
        choose_optimisations(context, &mut wanted)?;
        let built = stock.map_or_else(|| compile(context, &wanted), Ok)?;
        let mut binaries = binaries(suite, &wanted, built)?;
        let failures = apply_profiles(context, &wanted, &mut binaries, generator)?;

        let mut executors = Executors::default();
        for (binary, failures) in binaries[..columns.len()].iter().zip(failures) {
            let mut executor = executor::new(context, binary)?;
            refuse_untrained(suite, binary, failures, &mut executor);
            executor.description.embedded = is_embedded;
            executor.saver = Some(Rc::new(NativeSaver(binary.clone())));
            executors.columns.push(executor);
        }
        executors.generator = generator.map(|at| worker::generator(context, binaries[at].clone()));
        Ok(executors)
    }
}

fn compile(context: &Context, columns: &[Column]) -> Result<Vec<Built>> {
    let Context { suite, workspace, compile_timeout, .. } = *context;
    let bar = progress::bar("compiling", toolchain::jobs(suite, columns).len());
    toolchain::build_all(suite, columns, &workspace.new_folder()?, compile_timeout, || bar.inc(1))
}

fn binaries(suite: &Suite, columns: &[Column], built: Vec<Built>) -> Result<Vec<Rc<NativeBuild>>> {
    let binary = |(column, built): (&Column, Built)| {
        let recipe = suite.recipe(&column.build).cloned().unwrap_or_default();
        NativeBuild::new(column.build.clone(), recipe, built).map(Rc::new)
    };
    columns.iter().zip(built).map(binary).collect()
}

fn choose_optimisations(context: &Context, columns: &mut [Column]) -> Result<()> {
    for column in columns.iter_mut().filter(|column| column.build.lto || column.build.pgo) {
        let jobs = toolchain::jobs(context.suite, std::slice::from_ref(column));
        let Some((_, job)) = jobs.first() else { continue };
        let folder = context.workspace.new_folder()?;
        column.optimisations = Optimisations::of(job, &folder, context.compile_timeout)
            .with_context(|| format!("cannot build `{}`", column.declared_as))?;
    }
    Ok(())
}

/// Trains each instrumented binary, and replaces it with one that is built from its profile. Gives
/// each column's failures in training.
fn apply_profiles(
    context: &Context,
    columns: &[Column],
    all: &mut [Rc<NativeBuild>],
    generator: Option<usize>,
) -> Result<Vec<Failures>> {
    let mut failures = vec![Failures::new(); columns.len()];
    if columns.iter().all(|column| column.optimisations.pgo.is_none()) {
        return Ok(failures);
    }
    let mut trainer = Trainer::new(context, generator.map(|at| &all[at]))?;
    let (mut positions, mut trained, mut records) = (Vec::new(), Vec::new(), Vec::new());
    for (at, mut column) in columns.iter().cloned().enumerate() {
        let Some(pgo) = &mut column.optimisations.pgo else { continue };
        pgo.is_trained = true;
        let outcome = (trainer.train(&column, &all[at]))
            .with_context(|| format!("cannot train `{}`", column.declared_as))?;
        failures[at] = outcome.failures;
        records.push(outcome.record);
        positions.push(at);
        trained.push(column);
    }
    let mut built = compile(context, &trained)?;
    for (built, record) in built.iter_mut().zip(records) {
        built.compilation.training = Some(record);
    }
    for (at, binary) in positions.into_iter().zip(binaries(context.suite, &trained, built)?) {
        all[at] = binary;
    }
    Ok(failures)
}

/// Refuses the rows that failed in training, and those whose profile the compiler did not use.
fn refuse_untrained(suite: &Suite, binary: &NativeBuild, mut failed: Failures, to: &mut Executor) {
    for row in &suite.rows {
        let symbol = binary.build.symbol(&row.kernel);
        let library = binary.built.library(&row.kernel);
        let lacks_profile =
            library.is_some_and(|it| it.without_profile.iter().any(|it| it == symbol));
        let unapplied =
            || format!("its profile was not applied: the compiler used none for `{symbol}`");
        if let Some(reason) = failed.remove(&row.name).or_else(|| lacks_profile.then(unapplied)) {
            to.cell(&row.name).refuse(reason);
        }
    }
}

/// Where the suite's first build is, if a row needs its generators. It is added if it is no column.
fn generator_position(suite: &Suite, columns: &mut Vec<Column>) -> Option<usize> {
    let mut arrays = suite.rows.iter().flat_map(|row| row.arrays());
    arrays.find(|&(array, _)| matches!(suite.arrays[array].source, Source::Generate(_)))?;
    let first = &suite.manifest.build[0];
    // Under --cc, the first column stands for it.
    let is_first =
        |column: &Column| (&column.build.origin, column.variant) == (&first.origin, Variant::Plain);
    columns.iter().position(is_first).or_else(|| {
        columns.push(Column::new(Build { lto: false, pgo: false, ..first.clone() }));
        Some(columns.len() - 1)
    })
}
