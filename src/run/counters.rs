//! Counting each build's events on each row, in untimed passes.

use anyhow::Result;

use super::Run;
use super::doctor::Finding;
use super::visit::each_cell;
use crate::counters::valgrind::Valgrind;
use crate::counters::{Count, Meter};
use crate::results::{self, Counters, Event};
use crate::worker::Countable;

/// Long enough for events that take turns on the PMU each to have several.
const COUNTED_NS: u64 = 20_000_000;
/// Allowed for on top of `--timeout`.
const VALGRIND_SLOWDOWN: u32 = 20;

/// Does nothing without `--counters`. A failure to count is reported, and refuses nothing.
pub fn count(run: &Run, crew: &mut impl Countable, document: &mut results::Suite) -> Result<()> {
    if !run.request.settings.inspecting.counters {
        return Ok(());
    }
    for (row, build, counted) in
        each_cell("counting", crew, document, |crew, _, build| count_events(crew, build))?
    {
        let counters = counted.unwrap_or_else(|error| Counters {
            missing: Event::ALL.map(|event| (event, format!("the worker {error:#}"))).into(),
            ..Counters::default()
        });
        document.rows[row].counters.insert(document.builds[build].name.clone(), counters);
    }

    let mut all = document.rows.iter_mut().flat_map(|row| row.counters.values_mut());
    if all.any(|counters| counters.get(Event::Instructions).is_some()) {
        return Ok(());
    }
    let Some(valgrind) = Valgrind::find(&run.workspace.new_folder()?) else {
        let all = document.rows.iter_mut().flat_map(|row| row.counters.values_mut());
        for reason in all.filter_map(|counters| counters.missing.get_mut(&Event::Instructions)) {
            *reason = "install Valgrind to count them without a PMU".to_owned();
        }
        return Ok(());
    };
    let usual_timeout = crew.launcher().timeout;
    crew.launcher().wrapper = valgrind.wrapper();
    crew.launcher().timeout = usual_timeout.saturating_mul(VALGRIND_SLOWDOWN);
    let counted =
        each_cell("valgrind", crew, document, |crew, _, build| simulate(crew, build, &valgrind));
    crew.launcher().wrapper.clear();
    crew.launcher().timeout = usual_timeout;
    crew.start(&[])?;
    for (row, build, counted) in counted? {
        record(&mut document.rows[row].counters[&document.builds[build].name], counted);
    }
    Ok(())
}

/// For `doctor`: what this machine can count, by trying.
pub fn available() -> Vec<Finding> {
    let mut meter = Meter::open(None);
    meter.count(|| std::hint::black_box(0));
    let finding = |(event, count): (Event, Result<Count, String>)| match count {
        Ok(_) => Finding::new(event.name(), "counted", None),
        Err(reason) => Finding::new(event.name(), "not counted", Some(&reason)),
    };
    let valgrind = match Valgrind::find("".as_ref()) {
        Some(_) => Finding::new("valgrind", "found", None),
        None => Finding::new(
            "valgrind",
            "not found",
            Some("It counts instructions without a PMU: apt install valgrind"),
        ),
    };
    meter.read().0.into_iter().map(finding).chain([valgrind]).collect()
}

fn count_events(crew: &mut impl Countable, build: usize) -> Result<Counters> {
    // Growing the count also warms the worker.
    let mut calls = crew.sets() as u64;
    loop {
        let sample = crew.sample(build, 0, calls)?;
        match sample.wall_ns + sample.unclocked_ns {
            ns if ns >= COUNTED_NS / 2 => break,
            ns => calls *= (COUNTED_NS / ns.max(1)).clamp(2, 16),
        }
    }
    // The idle count comes first, and so takes the page faults of the counting code itself.
    let idle = crew.count(build, calls, true)?;
    Ok(crew.count(build, calls, false)?.per_call(&idle, calls))
}

/// Instructions a call, and whether a second count was the same.
fn simulate(crew: &mut impl Countable, build: usize, valgrind: &Valgrind) -> Result<(f64, bool)> {
    let calls = crew.sets() as u64;
    // A first call may allocate, or bind symbols.
    crew.sample(build, 0, 1)?;
    let mut count = |is_idle| valgrind.instructions(|| crew.count(build, calls, is_idle));
    let (first, second, idle) = (count(false)?, count(false)?, count(true)?);
    Ok((first.min(second).saturating_sub(idle) as f64 / calls as f64, first == second))
}

fn record(counters: &mut Counters, simulated: Result<(f64, bool)>) {
    match simulated {
        Ok((instructions, is_exact)) => {
            counters.missing.remove(&Event::Instructions);
            counters.per_call.insert(Event::Instructions, instructions);
            (counters.valgrind, counters.exact) = (true, is_exact);
        }
        Err(error) => {
            let cause = match format!("{error:#}") {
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
