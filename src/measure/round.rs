//! A row's share of one round: warm, sample in shuffled order, check the answers again.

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

/// What a row has yet to do in this round, and what it has done.
struct Visit {
    number: usize,
    slots: Vec<usize>,
    reps: usize,
    /// By build.
    taken: Vec<Taken>,
}

/// `plans` has an entry for each of the session's rows. They take their reps in turn, with samples
/// of one length, so that the rows of a pair meet the same machine.
pub fn rows(session: &mut Session, plans: &mut [Plan], stream: &mut Stream) {
    let sample_ns = plans.iter().map(|plan| plan.sample_ns()).fold(0.0, f64::max);
    let mut visits = Vec::new();
    for (seat, plan) in plans.iter().enumerate() {
        session.turn_to(seat);
        warm(session, plan, stream);
        visits.push(Visit::new(session, plan, sample_ns));
    }
    for rep in 0..visits.iter().map(|visit| visit.reps).max().unwrap_or(0) {
        for seat in stream.shuffled((0..visits.len()).filter(|&seat| rep < visits[seat].reps)) {
            session.turn_to(seat);
            visits[seat].rep(session, &plans[seat], stream);
        }
    }
    for (seat, (visit, plan)) in visits.into_iter().zip(plans).enumerate() {
        session.turn_to(seat);
        visit.finish(session, plan);
    }
}

impl Visit {
    fn new(session: &mut Session, plan: &Plan, sample_ns: f64) -> Self {
        let number = session.row().rounds.len();
        let offsets = session.builds().into_iter().map(|build| session.offsets(build)).max();
        let slots = if plan.is_long() { vec![number] } else { (0..offsets.unwrap_or(1)).collect() };
        let taken = plan.calls(sample_ns).map(|calls| Taken { calls, ..Taken::default() });
        Self { number, reps: plan.reps(slots.len()), slots, taken: taken.collect() }
    }

    /// One sample from every build at every offset.
    fn rep(&mut self, session: &mut Session, plan: &Plan, stream: &mut Stream) {
        let (sets, is_unchecked) = (session.sets(), session.row().check.is_none());
        for slot in stream.shuffled(self.slots.clone()) {
            let set =
                if plan.is_long() { slot % sets } else { stream.below(sets as u128) as usize };
            for build in stream.shuffled(session.builds()) {
                let (offset, pace) = (slot % session.offsets(build), &plan.builds[build]);
                let taken = &mut self.taken[build];
                // To spare making another, a long call is its own check if its set's answer is on record.
                taken.is_checked = plan.is_long() && taken.calls == 1 && set == 0;
                let sample = session.attempt(build, |crew| {
                    if plan.lead_in_ns > 0.0 {
                        // It ends on the set before, as the start of one long sample would.
                        let calls = pace.calls_for(plan.lead_in_ns);
                        crew.choose_set((set + sets - calls as usize % sets) % sets);
                        crew.sample(build, offset, calls)?;
                    }
                    crew.choose_set(set);
                    match taken.is_checked {
                        true => checked_call(crew, build, offset, pace, is_unchecked),
                        false => crew.sample(build, offset, taken.calls),
                    }
                });
                taken.samples.extend(sample.map(|sample| (offset, sample)));
            }
        }
    }

    fn finish(self, session: &mut Session, plan: &mut Plan) {
        let (is_long, is_unchecked) = (plan.is_long(), session.row().check.is_none());
        session.choose_set(0);
        for build in session.builds() {
            let (pace, taken) = (&mut plan.builds[build], &self.taken[build]);
            let samples: Vec<Sample> = taken.samples.iter().map(|&(_, sample)| sample).collect();
            pace.learn(&samples, taken.calls);
            let offset = self.number % session.offsets(build);
            if !taken.is_checked {
                session
                    .attempt(build, |crew| checked_call(crew, build, offset, pace, is_unchecked));
            }
            if self.number == 0 && !is_long {
                let empty = session
                    .attempt(build, |crew| calibrate::empty_call(crew, build, pace))
                    .flatten();
                if let Some(((ns, is_foreign), cell)) = empty.zip(session.cell(build)) {
                    (cell.empty_call_ns, cell.foreign_entry) = (Some(ns), is_foreign);
                }
            }
        }
        let clock = plan.clock(&session.builds());
        session.row().clock = clock;
        session.row().lead_in_ns = Some(plan.lead_in_ns).filter(|&ns| ns > 0.0);
        record(session, &self.taken);
    }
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
    let mut is_settled = vec![false; plan.builds.len()];
    for (build, offset) in stream.shuffled(session.images()) {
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
