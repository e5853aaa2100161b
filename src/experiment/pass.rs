//! One pass over some rows, in fresh workers.

use anyhow::Result;

use super::record::Record;
use super::state::Experiment;
use super::visit::{Started, Visit, Workers};
use crate::backend::data::Placement;
use crate::backend::{Alone, Launch, Moving};

/// Workers start when a row first needs them, serve row after row, and end with the pass.
pub struct Pass<'a> {
    experiment: &'a Experiment<'a>,
    /// The columns that take part.
    columns: Vec<usize>,
    pub launch: Launch,
    /// A set of workers for each row of a turn.
    workers: Vec<Workers>,
    /// The core that those workers are pinned to, and how many they started on.
    cores: (Option<usize>, usize),
    /// The time spent on starting workers so far.
    pub start_seconds: f64,
}

/// One row's part in a turn.
#[derive(Clone, Copy, Debug)]
pub struct Turn {
    pub row: usize,
    /// Added to the suite's seed.
    pub seed_step: u64,
    /// How many calls share one reading of the clock, where data is restored between calls.
    pub batch: usize,
    /// Whether the arrays are placed to show a read outside them.
    pub is_guarded: bool,
}

impl Turn {
    pub fn of(row: usize) -> Self {
        Self { row, seed_step: 0, batch: 1, is_guarded: false }
    }
}

impl<'a> Pass<'a> {
    pub fn new(experiment: &'a Experiment, columns: impl IntoIterator<Item = usize>) -> Self {
        let (launcher, shift) = (experiment.launcher.clone(), experiment.random_bits());
        Self {
            experiment,
            columns: columns.into_iter().collect(),
            launch: Launch { launcher, moving: Moving::Nothing, shift, alone: None },
            workers: Vec::new(),
            cores: (None, 1),
            start_seconds: 0.0,
        }
    }

    pub fn of_all(experiment: &'a Experiment) -> Self {
        Self::new(experiment, 0..experiment.columns.len())
    }

    /// A pass for one visit, whose workers have their data and their processes to themselves.
    pub fn alone(experiment: &'a Experiment, offset: usize, moving: Moving) -> Self {
        let mut pass = Self::of_all(experiment);
        let as_executable = experiment.columns.iter().all(|column| !column.executor.stays_shared);
        pass.launch.alone = Some(Alone { offset, as_executable, without_housekeeping: false });
        pass.launch.moving = moving;
        pass
    }

    /// Makes this the pass that records what workers load, if the run needs to know.
    pub(crate) fn watch_loading(&mut self) {
        self.launch.launcher.loader_log = self.experiment.loader_log.clone();
    }

    /// Lengthens the timeout, for calls that will share the core with every other column's.
    pub(crate) fn allow_overlap(&mut self) {
        let timeout = &mut self.launch.launcher.timeout;
        *timeout = timeout.saturating_mul(self.columns.len() as u32);
    }

    /// Places and binds `rows` side by side, gives them to `work`, and releases them. They must ask
    /// for the same number of cores.
    pub fn visit<T>(
        &mut self,
        records: &mut [Record],
        rows: &[Turn],
        work: impl FnOnce(&mut [Visit]) -> T,
    ) -> Result<T> {
        let experiment = self.experiment;
        let began = experiment.hardware.now();
        self.start_workers(records, rows)?;
        self.start_seconds += experiment.hardware.now() - began;

        let mut visits = Vec::new();
        for (&Turn { row, seed_step, batch, is_guarded }, workers) in
            rows.iter().zip(&mut self.workers)
        {
            let placement =
                Placement { seed_step, batch, is_guarded, spacing: experiment.random_bits() };
            records[row].waiting.extend(experiment.cores.borrow().waiting());
            let (record, workers) = (std::mem::take(&mut records[row]), std::mem::take(workers));
            visits.push(Visit::open(
                experiment,
                (row, placement),
                record,
                workers,
                self.launch.alone,
            ));
        }
        let outcome = work(&mut visits);
        for (visit, workers) in visits.into_iter().zip(&mut self.workers) {
            let row = visit.index;
            (records[row], *workers) = visit.close();
            let Some(log) = &self.launch.launcher.loader_log else { continue };
            for (column, started) in workers.iter().enumerate() {
                if let Some(process) = started.as_ref().and_then(|it| it.process) {
                    records[row].loaded.insert(column, log.libraries(process));
                }
            }
        }
        Ok(outcome)
    }

    /// [`Self::visit`] for a single row.
    pub fn visit_one<T>(
        &mut self,
        records: &mut [Record],
        row: Turn,
        work: impl FnOnce(&mut Visit) -> T,
    ) -> Result<T> {
        self.visit(records, &[row], |visits| work(&mut visits[0]))
    }

    /// Starts those that are missing, in shuffled order.
    fn start_workers(&mut self, records: &[Record], rows: &[Turn]) -> Result<()> {
        let Experiment { columns, cores, .. } = self.experiment;
        let mut cores = cores.borrow_mut();
        let is_run = |row: usize| self.columns.iter().any(|&column| records[row].runs(column));
        let wanted = rows.iter().find(|turn| is_run(turn.row));
        let wanted = wanted.and_then(|turn| records[turn.row].cores).unwrap_or(1);
        cores.take(wanted)?;
        // Later in a pass, a worker's own threads could be taken for other work.
        if self.workers.is_empty() {
            cores.avoid_other_work(&mut self.experiment.stream.borrow_mut())?;
        }
        // A worker sizes its thread pools by the cores that it starts on.
        if std::mem::replace(&mut self.cores, (cores.pinned(), wanted)) != self.cores {
            self.workers.clear();
        }
        while self.workers.len() < rows.len() {
            self.workers.push(columns.iter().map(|_| None).collect());
        }
        let mut missing = Vec::new();
        for (slot, turn) in rows.iter().enumerate() {
            let is_missing = |&column: &usize| {
                records[turn.row].runs(column) && self.workers[slot][column].is_none()
            };
            missing.extend(self.columns.iter().copied().filter(is_missing).map(|it| (slot, it)));
        }
        let is_slow = |&(_, column): &(_, usize)| columns[column].capabilities.starts_slowly;
        let borrows_cores = wanted == 1 && missing.iter().any(is_slow);
        if borrows_cores {
            cores.take_free(missing.len() - 1)?;
        }
        for (slot, column) in self.experiment.shuffled(missing.iter().copied()) {
            let worker = (columns[column].executor.start)(&self.launch)?;
            self.workers[slot][column] = Some(Started { worker, process: None });
        }
        // None may still be starting while another is timed. One that failed says why when bound.
        let started = |&(slot, column): &(usize, usize)| {
            let started = self.workers[slot][column].as_mut()?;
            started.process = started.worker.started();
            started.process
        };
        let processes: Vec<u32> = missing.iter().filter_map(started).collect();
        if borrows_cores {
            cores.take_free(0)?;
            processes.into_iter().try_for_each(|process| cores.confine(Some(process)))?;
        }
        Ok(())
    }
}
