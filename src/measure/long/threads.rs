//! Finding the kernels that work on several threads, which must not be held to one core.

use anyhow::Result;

use super::history::History;
use super::run::Caller;
use crate::backend::Alone;
use crate::experiment::{Experiment, Pass, Record, Role, Turn, Visit};
use crate::measure::plan::SLOW_CALL_NS;
use crate::progress;

/// How long each build is watched, and in what steps.
const WATCH_NS: f64 = 50e6;
const STEP_NS: f64 = 10e6;
/// The share of a kernel's CPU time from which other threads count as doing its work.
const THREADED_SHARE: f64 = 0.1;

/// Gives every allowed core to the rows that use threads and declare no `cores`. It must come before
/// a core is claimed, since a kernel that sees one core may start no threads.
pub(crate) fn find_threads(experiment: &Experiment, records: &mut [Record]) -> Result<()> {
    if !experiment.capabilities().all(|it| it.long_runs) {
        return Ok(());
    }
    let is_open =
        |&row: &usize| records[row].cores.is_none() && !experiment.is_stateless(row, &records[row]);
    let rows: Vec<usize> = (0..records.len()).filter(is_open).collect();
    let columns = (0..experiment.columns.len())
        .filter(|&column| !matches!(experiment.columns[column].role, Role::Control { .. }));
    // A kernel may insist on one core, so a failure here refuses nothing.
    let mut scratch: Vec<Record> = records.iter().map(|record| record.scratch(|_| true)).collect();
    for row in progress::bar("probing", rows.len()).wrap_iter(rows.into_iter()) {
        let alone = Alone { offset: 0, as_executable: false, without_housekeeping: true };
        let mut pass = Pass::new(experiment, columns.clone());
        pass.launch.alone = Some(alone);
        let any_uses_threads = |visit: &mut Visit| {
            visit.columns().into_iter().any(|it| uses_threads(visit, it) == Some(true))
        };
        if pass.visit_one(&mut scratch, Turn::of(row), any_uses_threads)? {
            records[row].cores = Some(experiment.hardware.allowed_cores());
        }
    }
    Ok(())
}

fn uses_threads(visit: &mut Visit, column: usize) -> Option<bool> {
    let (mut caller, mut history) = (Caller::new(column), History::new());
    // A first call may use threads only to start up, so it counts only if a second would be slow.
    let first = caller.slice(visit, 1)?;
    let (mut own_ns, mut others_ns) = (first.cpu_ns, first.other_threads_ns);
    if (first.wall_ns as f64) < SLOW_CALL_NS || others_ns > 0 {
        (own_ns, others_ns) = (0, 0);
        while history.elapsed_ns() < WATCH_NS {
            let calls = history.next_calls(STEP_NS);
            let sample = caller.slice(visit, calls)?;
            history.add(calls, sample.wall_ns as f64, &sample);
            own_ns += sample.cpu_ns + sample.unclocked_ns;
            others_ns += sample.other_threads_ns;
        }
    }
    Some(others_ns as f64 > THREADED_SHARE * (own_ns + others_ns) as f64)
}
