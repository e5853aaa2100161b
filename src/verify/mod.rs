//! Checking every build's answers, before any clock counts.

mod compare;

use anyhow::{Result, ensure};

pub use compare::{Tolerance, compare};

use crate::results::{Check, Suite};
use crate::suite;
use crate::worker::{Answer, Crew, Placement, Sample, Session, Value};

/// Two fillings that are far from zero as any type. An element that holds each in turn was not
/// written; one that merely equals one of them was.
pub const POISONS: [u8; 2] = [0xDB, 0x6C];

/// What a build did for a row, for the timed workers to be held to.
#[derive(Clone, Debug, Default)]
pub struct Verified {
    /// Of its answer on the suite's seed and the first poison.
    pub digest: String,
    /// Its quickest call so far.
    pub sample: Sample,
}

/// Checks one row under every build, and refuses those that are wrong. Gives an entry for each build.
pub fn verify(
    crew: &mut dyn Crew,
    suite: &mut Suite,
    index: usize,
    row: &suite::Row,
) -> Vec<Verified> {
    let mut verified = vec![Verified::default(); suite.builds.len()];
    let leader =
        suite.builds.iter().position(|build| Some(&build.name) == suite.reference.as_ref());
    let order: Vec<usize> = leader
        .into_iter()
        .chain((0..suite.builds.len()).filter(|&build| Some(build) != leader))
        .collect();
    let seeds = 1 + u64::from(crew.has_seeded_data(index));

    for seed_step in 0..seeds {
        let mut session =
            Session::open(crew, suite, Placement { row: index, seed_step, batch: 1 }, &order);
        // Every set that will be timed is checked, and one more on the next seed.
        for set in 0..if seed_step == 0 { session.sets() } else { 1 } {
            session.choose_set(set);
            check_input(&mut session, row, (seed_step, set), &mut verified);
        }
        session.close();
    }
    verified
}

/// Holds each build's answer on one seed and set to the first answer that stands.
fn check_input(
    session: &mut Session,
    row: &suite::Row,
    input: (u64, usize),
    verified: &mut [Verified],
) {
    let mut reference: Option<(String, Answer)> = None;
    for build in session.builds() {
        let (name, offsets) = (session.name(build).to_owned(), session.offsets(build));
        let check = session.attempt(build, |crew| {
            let answer = match input {
                (0, 0) => steady_answer(crew, build, &mut verified[build], row.kernel.unchecked)?,
                (_, set) => crew.answer(build, set % offsets, POISONS[1])?.0,
            };
            let check = judge(&answer, reference.as_ref(), row).map_err(|error| match input {
                (0, 0) => error,
                (0, set) => error.context(format!("on set {set} of its inputs")),
                _ => error.context("on the next seed"),
            })?;
            reference.get_or_insert_with(|| (name, answer.into_owned()));
            Ok(check)
        });
        if let Some((check, cell)) = check.flatten().zip(session.cell(build)) {
            cell.check = cell.check.max(Some(check));
            cell.answer = Some(verified[build].digest.clone());
            session.row().check = session.row().check.max(Some(check));
        }
    }
}

/// Calls twice on different poison, and requires the same answer. Both calls are at one offset,
/// because each offset has globals of its own.
fn steady_answer<'a>(
    crew: &'a mut dyn Crew,
    build: usize,
    verified: &mut Verified,
    is_unchecked: bool,
) -> Result<Answer<'a>> {
    let (first, first_sample) = crew.answer(build, 0, POISONS[1])?;
    let first = first.into_owned();
    let (second, sample) = crew.answer(build, 0, POISONS[0])?;
    if !is_unchecked {
        compare::require_same(&first, &second)?;
    }
    let sample = if first_sample.wall_ns < sample.wall_ns { first_sample } else { sample };
    *verified = Verified { digest: second.digest(), sample };
    Ok(second)
}

/// `None` for a kernel that is declared unchecked.
fn judge(
    answer: &Answer,
    reference: Option<&(String, Answer)>,
    row: &suite::Row,
) -> Result<Option<Check>> {
    let kernel = &row.kernel;
    let tolerance = Tolerance { relative: kernel.tolerance, absolute: kernel.abs_tolerance };
    if let (Some(bits), Some(returned)) = (row.expect, answer.parts.first()) {
        let mut expected = returned.clone();
        if let Value::Scalar(_, bytes) = &mut expected.value {
            *bytes = bits.to_le_bytes();
        }
        compare::part(returned, &expected, "`expect`", tolerance)?;
    }
    if kernel.unchecked {
        return Ok(None);
    }
    let Some((name, expected)) = reference else {
        ensure!(
            answer.parts.iter().any(compare::is_written),
            "wrote none of its outputs, so there is nothing to check; an array that it reads and writes is `inout`"
        );
        return Ok(Some(Check::Identical));
    };
    compare(answer, expected, name, tolerance).map(Some)
}
