//! One row, bound in each column's worker. A column that fails is refused, and the others go on.

use anyhow::{Error, Result};
use rustix::process::{Pid, Signal, kill_process};

use super::record::Record;
use super::state::Experiment;
use crate::backend::data::{Arena, Placement};
use crate::backend::{Alone, Answer, Bound, Calls, Sample, Worker};
use crate::results::matrix::ExcludedTimes;
use crate::suite::Row;

/// The most that a runtime gets for the warming calls that it asks for.
const MAX_WARMING_NS: f64 = 1e9;

/// By column.
pub(crate) type Workers = Vec<Option<Started>>;

pub(crate) struct Started {
    pub worker: Box<dyn Worker>,
    pub process: Option<u32>,
}

pub struct Visit<'a> {
    pub experiment: &'a Experiment<'a>,
    /// The row's position in the suite.
    pub index: usize,
    pub row: &'a Row,
    pub record: Record,
    /// Whether to stop each worker between its turns, so that its threads cannot delay another's.
    pub stops_idle_workers: bool,
    workers: Workers,
    alone: Option<Alone>,
    /// By column, how it is bound and to which arena.
    bound: Vec<Option<(Bound, usize)>>,
    /// One that all share, unless the workers are alone.
    arenas: Vec<Arena>,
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
        alone: Option<Alone>,
    ) -> Self {
        let (row, bound, arenas) =
            (&experiment.suite.rows[index], vec![None; workers.len()], Vec::new());
        let stops_idle_workers = false;
        let mut visit = Self {
            experiment,
            index,
            row,
            record,
            stops_idle_workers,
            workers,
            alone,
            bound,
            arenas,
        };
        let is_due = |&column: &usize| visit.workers[column].is_some() && visit.record.runs(column);
        let due = experiment.shuffled((0..visit.workers.len()).filter(is_due));
        let place = |_| experiment.inputs.borrow_mut().place(row, placement, &experiment.launcher);
        match (0..if alone.is_some() { due.len() } else { due.len().min(1) }).map(place).collect() {
            Ok(arenas) => visit.arenas = arenas,
            Err(error) => (0..visit.workers.len())
                .filter(|it| due.contains(it))
                .for_each(|it| visit.refuse(it, &error)),
        }
        let mut failures = Vec::new();
        for (column, arena) in due.into_iter().zip((0..visit.arenas.len()).cycle()) {
            let Some(Started { worker, .. }) = &mut visit.workers[column] else { continue };
            match worker.bind(row, &visit.arenas[arena].data) {
                Ok(bound) => visit.bound[column] = Some((bound, arena)),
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
        self.bound[column].map_or(1, |(bound, _)| bound.offsets)
    }

    /// The only link offset of a worker that is alone.
    pub(crate) fn own_offset(&self, column: usize) -> usize {
        self.alone.map_or(0, |alone| alone.offset % self.offsets(column))
    }

    /// The calls that a column's runtime takes to reach its speed, if each lasts `call_ns`.
    pub fn warming_calls(&self, column: usize, call_ns: f64) -> u64 {
        let wanted = self.bound[column].map_or(0, |(bound, _)| bound.warming_calls);
        wanted.min((MAX_WARMING_NS / call_ns) as u64)
    }

    pub fn name(&self, column: usize) -> &'a str {
        &self.experiment.columns[column].name
    }

    /// How many different inputs the row's calls take in turn.
    pub fn sets(&self) -> usize {
        self.arenas.first().map_or(1, |arena| arena.data.sets)
    }

    pub(crate) fn random_set(&self) -> usize {
        self.experiment.below(self.sets())
    }

    /// Does something with a column unless it has been refused, and refuses it if that fails.
    pub fn attempt<T>(
        &mut self,
        column: usize,
        work: impl FnOnce(&mut BoundWorker) -> Result<T>,
    ) -> Option<T> {
        let (bound, arena) = self.bound[column].filter(|_| self.record.runs(column))?;
        self.signal(column, Signal::CONT);
        let (worker, arena) =
            (&mut *self.workers[column].as_mut()?.worker, &mut self.arenas[arena]);
        let outcome = work(&mut BoundWorker { worker, bound, arena });
        let outcome = outcome.map_err(|error| self.refuse(column, &error)).ok();
        self.signal(column, Signal::STOP);
        outcome
    }

    pub fn sample(&mut self, column: usize, calls: Calls) -> Option<Sample> {
        self.attempt(column, |worker| worker.sample(calls))
    }

    /// Starts every sample before it waits for any, so that they share the core.
    pub(crate) fn sample_together(&mut self, due: &[(usize, Calls)]) -> Vec<(usize, Sample)> {
        if let [(column, calls)] = *due {
            return Vec::from_iter(self.sample(column, calls).map(|sample| (column, sample)));
        }
        due.iter().for_each(|&(column, _)| self.signal(column, Signal::CONT));
        let mut workers: Vec<Option<&mut Started>> =
            self.workers.iter_mut().map(Option::as_mut).collect();
        let start = |&(column, calls): &(usize, Calls)| {
            let started = workers[column].take().filter(|_| self.record.runs(column))?;
            Some((column, started.worker.sample(calls)))
        };
        let pending: Vec<_> = due.iter().filter_map(start).collect();
        let ended = Vec::from_iter(
            pending.into_iter().map(|(column, it)| (column, it.and_then(|wait| wait()))),
        );
        let keep = |(column, sample): (usize, Result<Sample>)| {
            Some((column, sample.map_err(|error| self.refuse(column, &error)).ok()?))
        };
        let samples = ended.into_iter().filter_map(keep).collect();
        due.iter().for_each(|&(column, _)| self.signal(column, Signal::STOP));
        samples
    }

    pub(super) fn close(mut self) -> (Record, Workers) {
        for column in 0..self.workers.len() {
            match self.attempt(column, |bound| bound.worker.release()) {
                Some(times) if times == ExcludedTimes::default() => {}
                Some(times) => {
                    self.record.cells[column].excluded_times.get_or_insert_default().absorb(times)
                }
                None if self.bound[column].is_some() => self.discard(column),
                None => {}
            }
        }
        self.arenas
            .into_iter()
            .for_each(|arena| self.experiment.inputs.borrow_mut().recycle(arena));
        (self.record, self.workers)
    }

    fn signal(&self, column: usize, signal: Signal) {
        let started = self.workers[column].as_ref().filter(|_| self.stops_idle_workers);
        if let Some(process) = started.and_then(|it| Pid::from_raw(it.process? as i32)) {
            // A worker that has died is found out by its next request.
            let _ = kill_process(process, signal);
        }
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
