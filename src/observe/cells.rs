//! An untimed pass over some cells, whose failures refuse nothing by themselves.

use anyhow::Result;

use crate::backend::Launcher;
use crate::experiment::{BoundWorker, Experiment, Pass, Record, Turn};
use crate::progress;

/// Copies of restored data to call on in one go, so that a short kernel is not lost among them.
const BATCH: usize = 32;

/// What came of one cell.
pub(crate) struct Observed<T> {
    pub row: usize,
    pub column: usize,
    pub outcome: Result<T, String>,
}

/// Gives `work` each wanted cell that has not been refused. Both closures take a row and a column.
pub fn observe<T>(
    doing: &str,
    (experiment, launcher): (&Experiment, &Launcher),
    records: &[Record],
    is_wanted: impl Fn(usize, usize) -> bool,
    mut work: impl FnMut(&mut BoundWorker, usize, usize) -> Result<T>,
) -> Result<Vec<Observed<T>>> {
    let scratch = |(row, record): (usize, &Record)| record.scratch(|column| is_wanted(row, column));
    let mut records: Vec<Record> = records.iter().enumerate().map(scratch).collect();
    let (mut pass, mut observed) = (Pass::of_all(experiment), Vec::new());
    pass.launch.launcher = launcher.clone();
    for row in progress::bar(doing, records.len()).wrap_iter(0..records.len()) {
        let due = Vec::from_iter((0..experiment.columns.len()).filter(|&it| records[row].runs(it)));
        let found =
            pass.visit_one(&mut records, Turn { batch: BATCH, ..Turn::of(row) }, |visit| {
                Vec::from_iter(
                    due.iter().map(|&it| visit.attempt(it, |worker| work(worker, row, it))),
                )
            })?;
        for (column, found) in due.into_iter().zip(found) {
            let reason = records[row].cells[column].reason.clone();
            let outcome = found.filter(|_| reason.is_none()).ok_or(reason.unwrap_or_default());
            observed.push(Observed { row, column, outcome });
        }
    }
    Ok(observed)
}
