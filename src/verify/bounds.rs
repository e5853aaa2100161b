//! Finding a kernel that reads outside its arrays, as it does when a length was guessed wrongly.

use anyhow::{Context, Result};

use super::{POISONS, compare};
use crate::experiment::{Pass, Record, Turn};

/// Calls each column with every array between poisoned margins, and ending just before a page that
/// is not mapped. Timed inputs have neither, since their sets lie side by side.
pub(super) fn check(pass: &mut Pass, records: &mut [Record], row: usize) -> Result<()> {
    pass.visit_one(records, Turn { is_guarded: true, ..Turn::of(row) }, |visit| {
        let is_checked = !visit.row.kernel.unchecked;
        for (column, set) in visit
            .columns()
            .into_iter()
            .flat_map(|column| std::iter::repeat(column).zip(0..visit.sets()))
            .collect::<Vec<_>>()
        {
            visit.attempt(column, |worker| {
                let first = worker.answer(0, set, POISONS[0])?.0.into_owned();
                let same = compare::require_same(&first, &worker.answer(0, set, POISONS[1])?.0);
                same.or_else(|error| if is_checked { Err(error) } else { Ok(()) })
                    .context("it reads outside its arrays, or keeps state")
            });
        }
    })
}
