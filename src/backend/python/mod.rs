//! Python kernels: an interpreter for each build, running the script in `yardstick_worker/`.

pub mod build;
mod checks;
mod launch;
mod ledger;
mod matrix;
mod outside;
mod protocol;
mod saving;
mod worker;

use std::rc::Rc;
use std::time::Instant;

use anyhow::Result;

pub use protocol::SentPart;

use self::launch::PythonColumn;
use self::ledger::Ledger;
use self::matrix::Configuration;
use self::saving::PythonSaver;
use super::interface::{Backend, Capabilities, Context, Executors};

use crate::results::CONTROL;
use crate::suite::gate::Gate;
use crate::suite::{Build, Suite};
use crate::toolchain::Column;

pub(crate) struct PythonBackend;

impl Backend for PythonBackend {
    fn takes(&self, suite: &Suite, build: &Build) -> bool {
        suite.recipe(build).is_some_and(|recipe| recipe.output.is_python())
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            // An interpreter's speed moves by a percent or two with each process's memory layout,
            // so the native suite's precision would take every row to the last round.
            noise_allowance: 5.0,
            min_extra_seconds: 0.8,
            starts_slowly: true,
            counts: true,
            saves: true,
            ..Capabilities::BASIC
        }
    }

    fn build(&self, context: &Context, columns: &[Column]) -> Result<Executors> {
        let suite = context.suite;
        let mut ledger = Ledger::open(context, columns)?;
        let folders = build::Folders::open(context.workspace, context.compile_timeout)?;
        let built = build::build_all(suite, columns, &folders, |column, kernel| {
            ledger.as_ref().is_some_and(|ledger| ledger.expects_rejection(column, &kernel.name))
        })?;
        let folder = context.workspace.new_folder()?;
        launch::write_script(&folder)?;

        let (mut executors, mut shown) = (Executors::default(), Vec::new());
        for (column, built) in columns.iter().zip(built) {
            let python = Rc::new(PythonColumn {
                built,
                folder: folder.clone(),
                hash_seed: context.settings.seed as u32,
                collects_garbage: suite.manifest.gate.as_ref().is_none_or(Gate::collects_garbage),
                configuration: Configuration::of(suite, &column.build),
            });
            let mut executor = worker::executor(python.clone());
            executor.saver = Some(Rc::new(PythonSaver(python.clone())));
            if column.name() != CONTROL {
                for row in &suite.rows {
                    let kernel = &row.kernel.name;
                    let Some(outcome) = python.built.programs.get(kernel) else { continue };
                    let cell = executor.cell(&row.name);
                    ledger::settle(ledger.as_mut(), cell, column, kernel, outcome);
                }
                shown.push(python);
            }
            executors.columns.push(executor);
        }
        ledger.map(Ledger::save).transpose()?;

        let started = Instant::now();
        checks::run(context, &shown, &mut executors.columns)?;
        executors.check_seconds = started.elapsed().as_secs_f64();
        for file in build::unlisted_programs(suite)? {
            executors.unlisted.push(file.file_name().unwrap_or_default().display().to_string());
        }
        Ok(executors)
    }
}
