//! Checking every build's answers, before any clock counts.

mod bounds;
mod compare;
mod evidence;

use std::collections::HashMap;

use anyhow::{Error, Result, ensure};
use xxhash_rust::xxh3::xxh3_128;

pub use compare::{Tolerance, compare};

use self::evidence::Evidence;
use crate::backend::{Answer, PartValue, Sample};
use crate::experiment::{BoundWorker, Experiment, Pass, Record, Role, Turn, Visit};
use crate::progress;
use crate::results::Check;
use crate::suite::{Row, Value};

/// Two fillings that are far from zero as any type. An element that holds each in turn was not
/// written; one that merely equals one of them was.
const POISONS: [u8; 2] = [0xDB, 0x6C];
const SCALE_SEEDS: u64 = 4;

/// Checks every row under every column, and refuses the cells that are wrong. Gives each row's
/// quickest call in each column.
pub fn all(experiment: &Experiment, records: &mut [Record]) -> Result<Vec<Vec<Sample>>> {
    let (rows, mut pass) = (&experiment.suite.rows, Pass::of_all(experiment));
    pass.watch_loading();
    let mut quickest = vec![vec![Sample::default(); experiment.columns.len()]; rows.len()];
    let bar = progress::bar("checking", rows.len());
    for family in experiment.families(0..rows.len()) {
        let mut answers = HashMap::new();
        for &index in bar.wrap_iter(family.iter()) {
            let keeps = family.len() > 1 && !rows[index].kernel.unchecked;
            let kept =
                check_row(&mut pass, records, (experiment, index), keeps, &mut quickest[index])?;
            answers.insert(&*rows[index].name, kept);
        }
        for index in family {
            let row = &rows[index];
            let base = row.against().and_then(|base| answers.get(&*base));
            records[index].against_check =
                base.and_then(|base| against(&answers[&*row.name], base, row));
        }
    }
    Ok(quickest)
}

/// Checks every set that will be timed, and one more input on the next seed. If `keeps`, gives the
/// reference's answer on each of those sets.
fn check_row(
    pass: &mut Pass,
    records: &mut [Record],
    (experiment, index): (&Experiment, usize),
    keeps: bool,
    quickest: &mut [Sample],
) -> Result<Vec<Answer<'static>>> {
    let row = &experiment.suite.rows[index];
    if row.kernel.strict {
        bounds::check(pass, records, index)?;
    }
    let tolerance = Tolerance { scale: scale(pass, records, (row, index))?, ..tolerance(row) };
    let (mut evidence, mut kept) = (Evidence::default(), Vec::new());
    let seeds = 1 + u64::from(experiment.inputs.borrow().is_seeded(row));
    for seed_step in 0..seeds {
        pass.visit_one(records, Turn { seed_step, ..Turn::of(index) }, |visit| {
            for set in 0..if seed_step == 0 { visit.sets() } else { 1 } {
                let answer = check_input(visit, (Input { seed_step, set }, tolerance), quickest);
                answer.iter().for_each(|answer| evidence.add(answer, tolerance));
                kept.extend(answer.filter(|_| keeps && seed_step == 0));
            }
        })?;
    }
    let lack = evidence.lack(tolerance).filter(|_| !row.kernel.unchecked);
    // A NaN or an infinity that the manifest expects is the right answer.
    let is_expected = matches!(row.kernel.expect, Some(Value::Float(value)) if !value.is_finite());
    if let Some(lack) = lack.filter(|_| !is_expected) {
        experiment.shown().for_each(|column| records[index].refuse(column, lack.clone()));
    }
    Ok(kept)
}

/// For a scaled tolerance, the largest value of each part of the answer over a few seeds, and then
/// the least of those. One seed's answer may be near zero by chance.
fn scale(pass: &mut Pass, records: &mut [Record], (row, index): (&Row, usize)) -> Result<f64> {
    let mut largest = HashMap::<usize, f64>::new();
    for seed_step in (0..SCALE_SEEDS).filter(|_| row.kernel.scaled_tolerance > 0.0) {
        pass.visit_one(records, Turn { seed_step, ..Turn::of(index) }, |visit| {
            let first = *visit.columns().first()?;
            visit.attempt(first, |worker| {
                for (position, part) in worker.answer(0, 0, POISONS[0])?.0.parts.iter().enumerate()
                {
                    if part.value.element().is_some_and(|kind| kind.is_float()) {
                        let (so_far, finite) = (
                            largest.entry(position).or_default(),
                            evidence::written(part).filter(|it| it.is_finite()),
                        );
                        *so_far = finite.map(f64::abs).fold(*so_far, f64::max);
                    }
                }
                Ok(())
            })
        })?;
    }
    Ok(largest.into_values().reduce(f64::min).unwrap_or(0.0))
}

/// How a row's answers stand to those of the row that it is read against, if both have some.
fn against(answers: &[Answer], base: &[Answer], row: &Row) -> Option<Check> {
    let check = |(answer, base)| compare(answer, base, "", tolerance(row)).unwrap_or(Check::Wrong);
    answers.iter().zip(base).map(check).max()
}

/// Times one call of a column that has been timed, and requires the answer that was checked.
pub(crate) fn again(visit: &mut Visit, column: usize, offset: usize) -> Option<Sample> {
    let checked = visit.record.cells[column].answer.clone();
    visit.attempt(column, |worker| {
        let (answer, sample) = worker.answer(offset, 0, POISONS[0])?;
        ensure!(
            checked.is_none_or(|checked| answer.digest() == checked),
            "its answer changes between calls: after being timed, it no longer gives the one that was checked"
        );
        Ok(sample)
    })
}

#[derive(Clone, Copy, PartialEq)]
struct Input {
    seed_step: u64,
    set: usize,
}

impl Input {
    const FIRST: Self = Self { seed_step: 0, set: 0 };

    fn locate(self, error: Error) -> Error {
        match self {
            Self::FIRST => error,
            Self { seed_step: 0, set } => error.context(format!("on set {set} of its inputs")),
            _ => error.context("on the next seed"),
        }
    }
}

/// Holds each column's answer to the reference's, or else to the first that stands. A baseline's
/// is compared only with that of the column that replaced it. Gives the answer that the others were held to.
fn check_input(
    visit: &mut Visit,
    (input, tolerance): (Input, Tolerance),
    quickest: &mut [Sample],
) -> Option<Answer<'static>> {
    let (experiment, row) = (visit.experiment, visit.row);
    let mut order = visit.columns();
    order.sort_by_key(|&column| Some(visit.name(column)) != experiment.lineup.reference.as_deref());
    let has_baseline =
        |of| order.iter().any(|&other| experiment.columns[other].role == Role::Baseline { of });
    // The first is the reference.
    let mut answers: Vec<(usize, Answer)> = Vec::new();
    for &column in &order {
        let (role, offset) = (experiment.columns[column].role, input.set % visit.offsets(column));
        let (mut digest, mut difference) = (None, None);
        let check = visit.attempt(column, |worker| {
            let answer = match input {
                Input::FIRST => steady_answer(worker, row, &mut quickest[column])?,
                _ => worker.answer(offset, input.set, POISONS[1])?.0,
            };
            digest = (input.seed_step == 0 && !row.kernel.unchecked).then(|| answer.digest());
            if let Role::Baseline { of } = role {
                let current = answers.iter().find(|(other, _)| *other == of);
                difference =
                    current.and_then(|(_, current)| differs(current, &answer, row, tolerance));
                return Ok(None);
            }
            let reference = answers.first().map(|(at, it)| (&*experiment.columns[*at].name, it));
            let check =
                judge(&answer, reference, row, tolerance).map_err(|error| input.locate(error))?;
            if answers.is_empty() || has_baseline(column) {
                answers.push((column, answer.into_owned()));
            }
            Ok(check)
        });
        let cell = &mut visit.record.cells[column];
        if let Some(check) = check {
            cell.check = cell.check.max(check);
            match digest {
                Some(digest) if input.set > 0 => {
                    let so_far = cell.later_answers.take().unwrap_or_default() + &digest;
                    cell.later_answers = Some(format!("{:032x}", xxh3_128(so_far.as_bytes())));
                }
                digest => cell.answer = digest.or(cell.answer.take()),
            }
        }
        if let Some(difference) = difference {
            visit.record.other_answers.insert(column, format!("{:#}", input.locate(difference)));
            visit.record.leave_out(column);
        }
    }
    answers.into_iter().next().map(|(_, answer)| answer)
}

/// Calls twice on different poison, and requires the same answer. Both calls are at one offset,
/// because each offset has globals of its own.
fn steady_answer<'a>(
    worker: &'a mut BoundWorker,
    row: &Row,
    quickest: &mut Sample,
) -> Result<Answer<'a>> {
    let (first, first_sample) = worker.answer(0, 0, POISONS[1])?;
    let first = first.into_owned();
    let (second, sample) = worker.answer(0, 0, POISONS[0])?;
    if !row.kernel.unchecked {
        compare::require_same(&first, &second)?;
    }
    *quickest = if first_sample.wall_ns < sample.wall_ns { first_sample } else { sample };
    Ok(second)
}

fn tolerance(Row { kernel, .. }: &Row) -> Tolerance {
    Tolerance {
        relative: kernel.tolerance,
        absolute: kernel.abs_tolerance,
        scaled: kernel.scaled_tolerance,
        scale: 0.0,
    }
}

/// Neither side is called wrong, since the change may be intended.
fn differs(current: &Answer, baseline: &Answer, row: &Row, tolerance: Tolerance) -> Option<Error> {
    let error = compare(current, baseline, "the kept build", tolerance).err();
    let text = format!("{:#}", error.filter(|_| !row.kernel.unchecked)?);
    Some(Error::msg(text.trim_start_matches("wrong answer: ").to_owned()))
}

/// `None` for a kernel that is declared unchecked.
fn judge(
    answer: &Answer,
    reference: Option<(&str, &Answer)>,
    row: &Row,
    tolerance: Tolerance,
) -> Result<Option<Check>> {
    if let (Some(bits), Some(returned)) = (row.expect, answer.parts.first()) {
        let mut expected = returned.clone();
        if let PartValue::Scalar(_, bytes) = &mut expected.value {
            *bytes = bits.to_le_bytes();
        }
        compare::part(returned, &expected, "`expect`", tolerance)?;
    }
    if row.kernel.unchecked {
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
