//! One row, bound in each column's worker. A column that fails is refused, and the others go on.

use anyhow::{Error, Result};

use super::record::Record;
use super::state::Experiment;
use crate::backend::data::{Arena, Placement};
use crate::backend::{Answer, Bound, Calls, Sample, Worker};
use crate::results::matrix::ExcludedTimes;
use crate::suite::Row;

/// By column.
pub type Workers = Vec<Option<Box<dyn Worker>>>;

pub struct Visit<'a> {
    pub experiment: &'a Experiment<'a>,
    /// The row's position in the suite.
    pub index: usize,
    pub row: &'a Row,
    pub record: Record,
    workers: Workers,
    /// By column.
    bound: Vec<Option<Bound>>,
    arena: Option<Arena>,
}

/// A worker, with the data that its kernel is bound to.
pub struct BoundWorker<'a> {
    pub worker: &'a mut dyn Worker,
    pub bound: Bound,
    arena: &'a mut Arena,
}

impl<'a> Visit<'a> {
    /// Places the row's data, and binds it in each worker whose column has not been refused.
    pub(super) fn open(
        experiment: &'a Experiment,
        (index, placement): (usize, Placement),
        record: Record,
        workers: Workers,
    ) -> Self {
        let bound = vec![None; workers.len()];
        let row = &experiment.suite.rows[index];
        let mut visit = Self { experiment, index, row, record, workers, bound, arena: None };
        let is_due = |&column: &usize| visit.workers[column].is_some() && visit.record.runs(column);
        let due: Vec<usize> = (0..visit.workers.len()).filter(is_due).collect();
        if due.is_empty() {
            return visit;
        }
        match experiment.inputs.borrow_mut().place(row, placement, &experiment.launcher) {
            Ok(arena) => visit.arena = Some(arena),
            Err(error) => due.iter().for_each(|&it| visit.record.refuse(it, format!("{error:#}"))),
        }
        let mut failures = Vec::new();
        for column in experiment.shuffled(due) {
            let Some((worker, arena)) = visit.workers[column].as_mut().zip(visit.arena.as_ref())
            else {
                continue;
            };
            match worker.bind(row, &arena.data) {
                Ok(bound) => visit.bound[column] = Some(bound),
                Err(error) => failures.push((column, error)),
            }
        }
        // In column order, so that the reason given for a row is the same in every run.
        failures.sort_by_key(|&(column, _)| column);
        failures.into_iter().for_each(|(column, error)| visit.refuse(column, &error));
        visit
    }

    /// The columns that are bound and have not been refused, in order.
    pub fn columns(&self) -> Vec<usize> {
        let is_live = |&column: &usize| self.bound[column].is_some() && self.record.runs(column);
        (0..self.bound.len()).filter(is_live).collect()
    }

    /// Each of those columns at each of its link offsets.
    pub fn images(&self) -> Vec<(usize, usize)> {
        let at_offsets = |column| (0..self.offsets(column)).map(move |offset| (column, offset));
        self.columns().into_iter().flat_map(at_offsets).collect()
    }

    pub fn offsets(&self, column: usize) -> usize {
        self.bound[column].map_or(1, |bound| bound.offsets)
    }

    pub fn name(&self, column: usize) -> &'a str {
        &self.experiment.columns[column].name
    }

    /// How many different inputs the row's calls take in turn.
    pub fn sets(&self) -> usize {
        self.arena.as_ref().map_or(1, |arena| arena.data.sets)
    }

    pub fn random_set(&self) -> usize {
        self.experiment.below(self.sets())
    }

    /// Does something with a column unless it has been refused, and refuses it if that fails.
    pub fn attempt<T>(
        &mut self,
        column: usize,
        work: impl FnOnce(&mut BoundWorker) -> Result<T>,
    ) -> Option<T> {
        let bound = self.bound[column].filter(|_| self.record.runs(column))?;
        let (worker, arena) = (&mut **self.workers[column].as_mut()?, self.arena.as_mut()?);
        let outcome = work(&mut BoundWorker { worker, bound, arena });
        outcome.map_err(|error| self.refuse(column, &error)).ok()
    }

    pub fn sample(&mut self, column: usize, calls: Calls) -> Option<Sample> {
        self.attempt(column, |worker| worker.sample(calls))
    }

    pub(super) fn close(mut self) -> (Record, Workers) {
        for column in 0..self.workers.len() {
            match self.attempt(column, |bound| bound.worker.release()) {
                Some(times) if times == ExcludedTimes::default() => {}
                Some(times) => {
                    self.record.cells[column].apart.get_or_insert_default().absorb(times)
                }
                None if self.bound[column].is_some() => self.discard(column),
                None => {}
            }
        }
        if let Some(arena) = self.arena {
            self.experiment.inputs.borrow_mut().recycle(arena);
        }
        (self.record, self.workers)
    }

    fn refuse(&mut self, column: usize, error: &Error) {
        self.record.refuse(column, format!("{error:#}"));
        self.discard(column);
    }

    /// Ends a worker that the kernel may have damaged. A self-timed one has finished already.
    fn discard(&mut self, column: usize) {
        if self.experiment.columns[column].capabilities.self_timed_calls.is_none() {
            self.workers[column] = None;
        }
    }
}

impl BoundWorker<'_> {
    pub fn sample(&mut self, calls: Calls) -> Result<Sample> {
        self.worker.sample(calls)?()
    }

    /// Fills the outputs with `poison`, times one call, and gives all that it computed.
    pub fn answer(
        &mut self,
        offset: usize,
        set: usize,
        poison: u8,
    ) -> Result<(Answer<'_>, Sample)> {
        self.arena.poison(poison);
        let (returned, sample) = self.worker.answer(offset, set)?;
        self.arena.check_margins()?;
        let mut parts = returned;
        parts.extend(self.arena.outputs());
        Ok((Answer { parts }, sample))
    }

    pub fn sets(&self) -> usize {
        self.arena.data.sets
    }
}
