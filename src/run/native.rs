//! A native suite, from sources to results.

use anyhow::Result;

use super::{Chosen, Run, counters, document, embedded, inspect, kept};
use crate::progress;
use crate::results;
use crate::suite::{Source, Suite};
use crate::toolchain::{self, Built, Column};
use crate::worker::Launcher;
use crate::worker::native::{NativeCrew, Target};

/// A suite's columns, compiled.
pub struct Compiled {
    /// One for each column.
    pub targets: Vec<Target>,
    pub generator: Option<Target>,
    pub is_embedded: bool,
}

pub fn run(run: &Run, chosen: &Chosen) -> Result<results::Suite> {
    let mut compiled = compile(run, chosen)?;
    let mut document = begin(run, chosen, &compiled)?;
    let twins = kept::join(run, chosen, &mut compiled.targets)?;
    let mut crew = crew(run, &chosen.suite, compiled)?;
    inspect::explain(run, chosen, &mut crew, &mut document)?;
    let _core = run.claim_core()?;
    twins.verify_and_measure(&mut crew, &chosen.suite.rows, &mut document)?;
    twins.add_old_loops(&mut crew, &chosen.suite.rows, &mut document);
    counters::count(run, &mut crew, &mut document)?;
    document.inputs = crew.input_hashes();
    Ok(document)
}

pub fn compile(run: &Run, chosen: &Chosen) -> Result<Compiled> {
    let suite = &chosen.suite;
    let mut columns = chosen.lineup.columns.clone();
    let shown = columns.len();
    let generator = generator_position(suite, &mut columns);
    let stock = embedded::stock_builds(
        suite,
        &columns,
        &chosen.lineup.subject,
        &run.workspace.embedded_root(),
    );
    let is_embedded = stock.is_some();
    let built = stock.map_or_else(|| build(run, suite, &columns), Ok)?;

    let target = |(column, built): (Column, Built)| {
        let recipe = suite.recipe(&column.build).cloned().unwrap_or_default();
        Target::new(column.build, recipe, built)
    };
    let mut targets: Vec<Target> =
        columns.into_iter().zip(built).map(target).collect::<Result<_>>()?;
    let generator = generator.map(|position| targets[position].clone());
    targets.truncate(shown);
    Ok(Compiled { targets, generator, is_embedded })
}

pub fn crew<'a>(run: &Run, suite: &'a Suite, compiled: Compiled) -> Result<NativeCrew<'a>> {
    let request = run.request;
    let launcher = Launcher::new(request.timeout())?;
    NativeCrew::new(
        suite,
        compiled.targets,
        compiled.generator,
        request.settings.seed,
        request.worker_program.clone(),
        launcher,
    )
}

/// The document, with what the symbol tables show: missing kernels, and the offsets reached.
pub fn begin(run: &Run, chosen: &Chosen, compiled: &Compiled) -> Result<results::Suite> {
    let compilations = compiled.targets.iter().map(|target| target.built.compilation.clone());
    let mut document = document::begin(run, chosen, compilations)?;
    document.builds.iter_mut().for_each(|build| build.embedded = compiled.is_embedded);
    for (row, entry) in document.rows.iter_mut().zip(&chosen.suite.rows) {
        for (column, target) in chosen.lineup.columns.iter().zip(&compiled.targets) {
            let addresses = target.addresses(&entry.kernel);
            if addresses.is_empty() && column.build.libraries.is_empty() {
                let symbol = column.build.symbol(&entry.kernel);
                document::lacks(
                    row,
                    column,
                    format!("the kernel is missing: no function `{symbol}` is exported"),
                );
            } else if let Some(cell) = row.builds.get_mut(column.name()) {
                cell.offsets = addresses.iter().map(|address| address % 64).collect();
            }
        }
    }
    inspect::read_code(&compiled.targets, &chosen.suite.rows, &mut document)?;
    Ok(document)
}

fn build(run: &Run, suite: &Suite, columns: &[Column]) -> Result<Vec<Built>> {
    let bar = progress::bar("compiling", toolchain::jobs(suite, columns).len());
    toolchain::build_all(
        suite,
        columns,
        &run.workspace.new_folder()?,
        run.request.compile_timeout,
        || bar.inc(1),
    )
}

/// Where the suite's first build is, if a row needs its generators. It is added if it is no column.
fn generator_position(suite: &Suite, columns: &mut Vec<Column>) -> Option<usize> {
    let mut arrays = suite.rows.iter().flat_map(|row| row.arrays());
    arrays.find(|&(array, _)| matches!(suite.arrays[array].source, Source::Generate(_)))?;
    let first = &suite.manifest.build[0];
    // Under --cc, the first column stands for it.
    let is_first = |column: &Column| {
        (&column.build.origin, column.variant) == (&first.origin, toolchain::Variant::Plain)
    };
    columns.iter().position(is_first).or_else(|| {
        columns.push(Column::new(first.clone()));
        Some(columns.len() - 1)
    })
}
