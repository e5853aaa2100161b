//! Counting each build's events on each row, in untimed passes.

use anyhow::Result;

use super::cells::{Observed, observe};
use crate::backend::Calls;
use crate::counters::valgrind::Valgrind;
use crate::experiment::{BoundWorker, Experiment, Record, Role};
use crate::results::{Counters, Event};
use crate::workspace::Workspace;

/// Long enough for events that take turns on the PMU each to have several.
const COUNTED_NS: u64 = 20_000_000;
/// Allowed for on top of `--timeout`.
const VALGRIND_SLOWDOWN: u32 = 20;

/// A failure to count is reported, and refuses nothing.
pub fn count(experiment: &Experiment, workspace: &Workspace, records: &mut [Record]) -> Result<()> {
    let Experiment { suite, columns, launcher, .. } = experiment;
    // A kernel with a check of its own can take no calls beyond its run's.
    if suite.manifest.gate.as_ref().is_some_and(|gate| gate.check.is_some()) {
        return Ok(());
    }
    let is_wanted =
        |_, at: usize| columns[at].role == Role::Shown && columns[at].capabilities.counts;
    let counted = observe("counting", (experiment, launcher), records, is_wanted, |it, _, _| {
        count_events(it)
    })?;
    for Observed { row, column, outcome } in counted {
        let counters = outcome.unwrap_or_else(|error| Counters {
            missing: Event::ALL.map(|event| (event, format!("the worker {error}"))).into(),
            ..Counters::default()
        });
        records[row].counters.insert(columns[column].name.clone(), counters);
    }

    // Even with a PMU, since only Valgrind's counts are exact enough for `--by-instructions`.
    let Some(valgrind) = Valgrind::find(&workspace.new_folder()?) else {
        let all = records.iter_mut().flat_map(|record| record.counters.values_mut());
        for reason in all.filter_map(|counters| counters.missing.get_mut(&Event::Instructions)) {
            *reason = "install Valgrind to count them without a PMU".to_owned();
        }
        return Ok(());
    };
    let mut launcher = launcher.clone();
    launcher.wrapper = valgrind.wrapper();
    launcher.timeout = launcher.timeout.saturating_mul(VALGRIND_SLOWDOWN);
    let counted = observe("valgrind", (experiment, &launcher), records, is_wanted, |it, _, _| {
        simulate(it, &valgrind)
    })?;
    for Observed { row, column, outcome } in counted {
        record(&mut records[row].counters[&columns[column].name], outcome);
    }
    Ok(())
}

fn count_events(bound: &mut BoundWorker) -> Result<Counters> {
    // Growing the count also warms the worker.
    let mut calls = bound.sets() as u64;
    loop {
        let sample = bound.sample(Calls::first(calls))?;
        match sample.wall_ns + sample.unclocked_ns {
            ns if ns >= COUNTED_NS / 2 => break,
            ns => calls *= (COUNTED_NS / ns.max(1)).clamp(2, 16),
        }
    }
    // The idle count comes first, and so takes the page faults of the counting code itself.
    let idle = bound.worker.count(calls, true)?;
    Ok(bound.worker.count(calls, false)?.per_call(&idle, calls))
}

/// Instructions a call, and whether a second count was the same.
fn simulate(bound: &mut BoundWorker, valgrind: &Valgrind) -> Result<(f64, bool)> {
    let calls = bound.sets() as u64;
    // A first call may allocate, or bind symbols.
    bound.sample(Calls::first(1))?;
    let mut count = |is_idle| valgrind.instructions(|| bound.worker.count(calls, is_idle));
    let (first, second, idle) = (count(false)?, count(false)?, count(true)?);
    Ok((first.min(second).saturating_sub(idle) as f64 / calls as f64, first == second))
}

fn record(counters: &mut Counters, simulated: Result<(f64, bool), String>) {
    let has_hardware_count = counters.get(Event::Instructions).is_some();
    match simulated {
        Ok((instructions, is_exact)) if has_hardware_count => {
            (counters.valgrind_instructions, counters.exact) = (Some(instructions), is_exact);
        }
        Err(_) if has_hardware_count => {}
        Ok((instructions, is_exact)) => {
            counters.missing.remove(&Event::Instructions);
            counters.per_call.insert(Event::Instructions, instructions);
            (counters.valgrind, counters.exact) = (true, is_exact);
        }
        Err(error) => {
            let cause = match error {
                cause if cause.contains("SIGILL") => {
                    "it lacks some instructions, such as AVX-512".to_owned()
                }
                // What follows is a dump of its own state.
                cause => cause.split_inclusive(')').next().unwrap_or_default().to_owned(),
            };
            counters
                .missing
                .insert(Event::Instructions, format!("Valgrind cannot run the code: {cause}"));
        }
    }
}
