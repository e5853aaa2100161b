//! One row's share of one round: warm, sample in shuffled order, check the answers again.

use anyhow::{Result, ensure};

use super::calibrate;
use super::plan::{Pace, Plan};
use crate::inputs::Stream;
use crate::results::{Round, Samples, load_average};
use crate::verify::POISONS;
use crate::worker::{Crew, Sample, Session};

/// The least that each offset runs before it is timed.
const LEAST_WARMING_NS: f64 = 20e3;
/// The most that a runtime gets for the calls that it asks for.
const MOST_WARMING_NS: f64 = 1e9;
/// In a call longer than this, the first fetch of its code is lost among the rest.
const COLD_CODE_SHOWS_NS: f64 = 200e3;

/// One build's samples in this round, each with its offset.
#[derive(Clone, Default)]
struct Taken {
    calls: u64,
    samples: Vec<(usize, Sample)>,
    is_checked: bool,
}

pub fn row(session: &mut Session, plan: &mut Plan, stream: &mut Stream) {
    let builds = session.builds();
    let number = session.row().rounds.len();
    let most_offsets = builds.iter().map(|&build| session.offsets(build)).max().unwrap_or(1);
    let is_long = plan.is_long();
    let slots: Vec<usize> = if is_long { vec![number] } else { (0..most_offsets).collect() };
    warm(session, plan, stream);

    let mut taken: Vec<Taken> =
        plan.calls().map(|calls| Taken { calls, ..Taken::default() }).collect();
    for _ in 0..plan.reps(slots.len()) {
        for slot in stream.shuffled(slots.clone()) {
            // A long call is also the checked one, and the answer on record is the first set's.
            session.choose_set(if is_long {
                0
            } else {
                stream.below(session.sets() as u128) as usize
            });
            for build in stream.shuffled(builds.clone()) {
                let (offset, taken) = (slot % session.offsets(build), &mut taken[build]);
                // A long call serves as its own check, to spare making another.
                taken.is_checked = is_long && taken.calls == 1;
                let is_unchecked = session.row().check.is_none();
                let sample = session.attempt(build, |crew| match taken.is_checked {
                    true => checked_call(crew, build, offset, &plan.builds[build], is_unchecked),
                    false => crew.sample(build, offset, taken.calls),
                });
                taken.samples.extend(sample.map(|sample| (offset, sample)));
            }
        }
    }

    session.choose_set(0);
    for &build in &builds {
        let (pace, Taken { calls, samples, is_checked }) = (&mut plan.builds[build], &taken[build]);
        pace.learn(&samples.iter().map(|&(_, sample)| sample).collect::<Vec<_>>(), *calls);
        let (offset, is_unchecked) =
            (number % session.offsets(build), session.row().check.is_none());
        if !is_checked {
            session.attempt(build, |crew| checked_call(crew, build, offset, pace, is_unchecked));
        }
        if number == 0 && !is_long {
            let empty =
                session.attempt(build, |crew| calibrate::empty_call(crew, build, pace)).flatten();
            if let Some(((ns, is_foreign), cell)) = empty.zip(session.cell(build)) {
                (cell.empty_call_ns, cell.foreign_entry) = (Some(ns), is_foreign);
            }
        }
    }
    let clock = plan.clock(&session.builds());
    session.row().clock = clock;
    record(session, &taken);
}

/// Executables have already run by now, and their figures need only be read.
pub fn self_timed(session: &mut Session, plan: &Plan, calls: u64) {
    let mut taken = vec![Taken { calls, ..Taken::default() }; plan.builds.len()];
    for build in session.builds() {
        let sample = session.attempt(build, |crew| {
            checked_call(crew, build, 0, &plan.builds[build], false)?;
            crew.sample(build, 0, calls)
        });
        taken[build].samples.extend(sample.map(|sample| (0, sample)));
    }
    record(session, &taken);
}

/// Settles each worker, at whichever offset comes first, and then its other offsets.
fn warm(session: &mut Session, plan: &Plan, stream: &mut Stream) {
    let builds = session.builds();
    let images = builds
        .iter()
        .flat_map(|&build| (0..session.offsets(build)).map(move |offset| (build, offset)));
    let mut is_settled = vec![false; plan.builds.len()];
    for (build, offset) in stream.shuffled(images) {
        let pace = &plan.builds[build];
        let is_first = !std::mem::replace(&mut is_settled[build], true);
        let settle_ns = if is_first { plan.worker_settle_ns } else { plan.offset_settle_ns };
        if is_first || settle_ns > 0.0 || pace.call_ns < COLD_CODE_SHOWS_NS {
            session.choose_set(stream.below(session.sets() as u128) as usize);
            let calls = pace.calls_for(settle_ns.max(LEAST_WARMING_NS));
            session.attempt(build, |crew| {
                let wanted = crew.warming_calls(build).min((MOST_WARMING_NS / pace.call_ns) as u64);
                let calls = if plan.is_long() { wanted } else { calls.max(wanted) };
                (calls > 0).then(|| crew.sample(build, offset, calls)).transpose()
            });
        }
    }
}

fn checked_call(
    crew: &mut dyn Crew,
    build: usize,
    offset: usize,
    pace: &Pace,
    is_unchecked: bool,
) -> Result<Sample> {
    let (answer, sample) = crew.answer(build, offset, POISONS[0])?;
    ensure!(
        is_unchecked || answer.digest() == pace.digest,
        "its answer changes between calls: after being timed, it no longer gives the one that was checked"
    );
    Ok(sample)
}

fn record(session: &mut Session, taken: &[Taken]) {
    let samples = |build: usize| {
        let Taken { calls, samples, .. } = &taken[build];
        let samples = Samples {
            calls: *calls,
            offset: samples.iter().map(|&(offset, _)| offset as u8).collect(),
            wall_ns: samples.iter().map(|(_, sample)| sample.wall_ns).collect(),
            cpu_ns: samples.iter().map(|(_, sample)| sample.cpu_ns).collect(),
        };
        (session.name(build).to_owned(), samples)
    };
    let mut builds = session.builds();
    builds.sort_unstable();
    let round =
        Round { load: Some(load_average()), samples: builds.into_iter().map(samples).collect() };
    session.row().rounds.push(round);
}
