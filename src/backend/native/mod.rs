//! Native kernels: shared objects, loaded by a child process that runs the harness's own binary.

pub mod child;
mod declarations;
mod executor;
mod libraries;
mod protocol;
mod saving;
mod stock;
mod worker;

use std::rc::Rc;

use anyhow::Result;

pub(crate) use protocol::WORKER_FLAG;

use self::saving::NativeSaver;
use super::interface::{Backend, Capabilities, Context, Executors};
use crate::progress;
use crate::suite::{Build, Source, Suite};
use crate::toolchain::{self, Built, Column, NativeBuild, Variant};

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
        let built = stock.map_or_else(|| compile(context, &wanted), Ok)?;
        let binary = |(column, built): (Column, Built)| {
            let recipe = suite.recipe(&column.build).cloned().unwrap_or_default();
            NativeBuild::new(column.build, recipe, built).map(Rc::new)
        };
        let binaries: Vec<_> = wanted.into_iter().zip(built).map(binary).collect::<Result<_>>()?;

        let mut executors = Executors::default();
        for binary in &binaries[..columns.len()] {
            let mut executor = executor::new(context, binary)?;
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

/// Where the suite's first build is, if a row needs its generators. It is added if it is no column.
fn generator_position(suite: &Suite, columns: &mut Vec<Column>) -> Option<usize> {
    let mut arrays = suite.rows.iter().flat_map(|row| row.arrays());
    arrays.find(|&(array, _)| matches!(suite.arrays[array].source, Source::Generate(_)))?;
    let first = &suite.manifest.build[0];
    // Under --cc, the first column stands for it.
    let is_first =
        |column: &Column| (&column.build.origin, column.variant) == (&first.origin, Variant::Plain);
    columns.iter().position(is_first).or_else(|| {
        columns.push(Column::new(first.clone()));
        Some(columns.len() - 1)
    })
}
