//! The checks that only Python needs, each in an untimed call.

use std::collections::HashSet;
use std::rc::Rc;

use anyhow::{Result, ensure};
use rustix::process::Pid;
use rustix::thread::{sched_getaffinity, sched_setaffinity};

use super::build::entry_point;
use super::launch::PythonColumn;
use super::outside::TimeOutside;
use super::worker::PythonWorker;
use crate::backend::answer::Answer;
use crate::backend::child::Launcher;
use crate::backend::interface::{Context, Executor};
use crate::backend::worker::Worker;
use crate::progress;
use crate::results::{Cell, CellStatus};
use crate::suite::Row;
use crate::topology::{members, set_of};

const IDLE_SETUP: &str =
    "its `setup` makes no difference when withheld, so its inputs are built inside the clock";

/// Refuses the cells that fail. `executors` begins with those of `columns`.
pub fn run(
    context: &Context,
    columns: &[Rc<PythonColumn>],
    executors: &mut [Executor],
) -> Result<()> {
    let (rows, launcher) = (&context.suite.rows, Launcher::new(context.timeout())?);
    // In a timed run, a program sees from its import on only the cores that it will be timed on.
    let allowed = sched_getaffinity(None)?;
    let ready = |worker: Option<PythonWorker>, position: usize, row: &Row| {
        let mut worker =
            worker.map_or_else(|| PythonWorker::start(&columns[position], &launcher, false), Ok)?;
        if !context.settings.check_only
            && let Some(process) = worker.started()
        {
            let cores = set_of(members(allowed).take(row.kernel.cores.unwrap_or(1)));
            sched_setaffinity(Pid::from_raw(process as i32), &cores)?;
        }
        anyhow::Ok(worker)
    };
    let mut workers: Vec<Option<PythonWorker>> = columns.iter().map(|_| None).collect();
    let any_is_compiled = columns.iter().any(|column| column.built.runtime.compiled);
    let time_outside = TimeOutside::new(context, columns)?;
    let mut kernels_seen = HashSet::new();
    for row in progress::bar("probing", rows.len()).wrap_iter(rows.iter()) {
        let kernel = &row.kernel;
        let is_built = |&at: &usize| columns[at].built.programs.contains_key(&kernel.name);
        let mut is_setup_due =
            kernel.setup().is_some() && !kernel.unchecked && !kernels_seen.contains(&kernel.name);
        let mut is_idle = false;
        for position in (0..columns.len()).filter(is_built) {
            let cell = executors[position].cell(&row.name);
            if cell.status != CellStatus::Ok || !(any_is_compiled || is_setup_due) {
                continue;
            }
            let mut worker = ready(workers[position].take(), position, row)?;
            let is_compiled = columns[position].built.runtime.compiled;
            if any_is_compiled
                && let Err(error) = count_interpreted_calls(&mut worker, row, is_compiled, cell)
            {
                cell.refuse(format!("{error:#}"));
                continue;
            }
            // The first sound build answers for all, since they share their sources.
            if std::mem::take(&mut is_setup_due) {
                kernels_seen.insert(&kernel.name);
                // A program that fails without its `setup` plainly needs it. One that fails with it
                // is refused when its answer is checked.
                if let Ok(without) = digest(&mut ready(None, position, row)?, row, true) {
                    let Ok(with) = digest(&mut worker, row, false) else { continue };
                    is_idle = with == without;
                }
            }
            workers[position] = Some(worker);
        }
        for executor in executors[..columns.len()].iter_mut().filter(|_| is_idle) {
            executor.cell(&row.name).refuse(IDLE_SETUP.to_owned());
        }
        if let Some(time_outside) = &time_outside {
            time_outside.check(row, executors, |position| ready(None, position, row))?;
        }
    }
    Ok(())
}

fn count_interpreted_calls(
    worker: &mut PythonWorker,
    row: &Row,
    is_compiled: bool,
    cell: &mut Cell,
) -> Result<()> {
    worker.load(row, false)?;
    let probe = worker.probe()?;
    worker.release()?;
    let facts = cell.python.get_or_insert_default();
    facts.interpreted_calls = Some(probe.calls);
    if is_compiled {
        let (_, function) = entry_point(&row.kernel);
        let is_the_entry = |name: &String| name.rsplit('.').next() == Some(&function);
        ensure!(
            !probe.entry_is_interpreted || facts.declined.keys().any(is_the_entry),
            "it is really interpreted: its extension hands the timed function to the interpreter"
        );
    } else {
        ensure!(probe.calls > 0, "it is really compiled: a call never entered the interpreter");
    }
    Ok(())
}

fn digest(worker: &mut PythonWorker, row: &Row, withhold_setup: bool) -> Result<String> {
    worker.load(row, withhold_setup)?;
    let digest = Answer { parts: worker.answer(0, 0)?.0 }.digest();
    // A `teardown` may count on the `setup` that was withheld.
    if !withhold_setup {
        worker.release()?;
    }
    Ok(digest)
}
