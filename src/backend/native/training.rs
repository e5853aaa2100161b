//! Trains an instrumented build for profile-guided optimisation.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use super::worker::{self, NativeWorker};
use crate::backend::child::Launcher;
use crate::backend::data::{Inputs, Placement};
use crate::backend::interface::{Context, Launch, Moving};
use crate::backend::worker::{Calls, Worker};
use crate::progress;
use crate::results::provenance::Training;
use crate::suite::{Row, Source};
use crate::toolchain::{Column, Job, NativeBuild, TrainingFiles};

/// How many times lower than the busiest row's a row's highest count may stay.
const MAX_IMBALANCE: u64 = 4;
/// Compilers take code with very low counts for cold, whatever the other counts are.
const MIN_COUNT: u64 = 1 << 16;
const MAX_CALLS: u64 = 1 << 16;
/// A row stops early once its calls have taken this long.
const MAX_NS: u64 = 500_000_000;

pub(super) struct Trainer<'a> {
    context: &'a Context<'a>,
    launch: Launch,
    seed: u64,
    inputs: Inputs,
    /// The data that will be timed, which is only compared with the training data.
    timed_inputs: Inputs,
}

/// By row name, why it could not be trained.
pub(super) type Failures = HashMap<String, String>;

pub(super) struct Trained {
    pub record: Training,
    pub failures: Failures,
}

impl<'a> Trainer<'a> {
    /// `generator` is the build that has the suite's generators, if a row needs one.
    pub(super) fn new(context: &'a Context, generator: Option<&Rc<NativeBuild>>) -> Result<Self> {
        let inputs = |seed| {
            let generator = generator.map(|binary| worker::generator(context, binary.clone()));
            Inputs::new(context.suite.arrays.clone(), generator, seed)
        };
        let launcher = Launcher::new(context.timeout())?;
        let launch = Launch { launcher, moving: Moving::Nothing, shift: 0, alone: None };
        let (timed, seed) = (context.settings.seed, context.settings.seed.wrapping_add(1));
        Ok(Self { context, launch, seed, inputs: inputs(seed), timed_inputs: inputs(timed) })
    }

    /// Leaves a profile for each of the column's libraries.
    pub(super) fn train(&mut self, column: &Column, binary: &NativeBuild) -> Result<Trained> {
        let suite = self.context.suite;
        let rows =
            suite.rows.iter().filter(|row| !column.build.skip.contains_key(&row.kernel.name));
        let mut by_library = IndexMap::<_, Vec<&Row>>::new();
        for row in rows {
            by_library.entry(&binary.library(&row.kernel)?.kernel).or_default().push(row);
        }
        let record = Training { seed: self.seed, on_timed_data: Vec::new() };
        let mut trained = Trained { record, failures: HashMap::new() };
        for (own, rows) in by_library {
            let job = Job { suite, column, kernel: own.as_ref().map(|_| &*rows[0].kernel) };
            if let Some(files) = job.training_files() {
                self.train_library(&files, binary, &rows, &mut trained)?;
            }
        }
        Ok(trained)
    }

    /// A compiler takes code for cold if its counts are far below the library's highest. So one pass
    /// first finds each row's counts, and each then gets the passes that make them level. Unlike a
    /// length of time, that gives the same profile, and so the same code, in every run.
    fn train_library(
        &mut self,
        files: &TrainingFiles,
        binary: &NativeBuild,
        rows: &[&Row],
        trained: &mut Trained,
    ) -> Result<()> {
        let mut binary = binary.clone();
        binary.build.env.extend(files.environment());
        let (binary, timeout) = (Rc::new(binary), self.context.compile_timeout);
        let mut attempt = |trainer: &mut Self, row: &Row, passes| {
            let outcome = trainer.run(files, &binary, row, passes);
            let reason = outcome.as_ref().err().map(|error| format!("in training: {error:#}"));
            trained.failures.extend(reason.map(|reason| (row.name.clone(), reason)));
            outcome.ok()
        };
        let bar = progress::bar("training", 2 * rows.len());
        let (mut rates, mut level) = (Vec::new(), MIN_COUNT);
        for &row in bar.wrap_iter(rows.iter()) {
            let (mut passes, mut first_peak) = (1, None);
            loop {
                // A kernel that fails by calling `exit` leaves counts, which are not the next row's.
                let (done, peak) = (attempt(self, row, passes), files.take_peak(timeout)?.max(1));
                let Some(done) = done else { break };
                let first_peak = *first_peak.get_or_insert(peak);
                // The highest count may be that of `setup`, until more passes are seen to raise it.
                if row.kernel.setup().is_none() || peak >= 2 * first_peak || done < passes {
                    level = level.max(first_peak / MAX_IMBALANCE);
                    rates.push((row, peak as f64 / done as f64));
                    break;
                }
                passes *= 8;
            }
        }
        for (row, rate) in bar.wrap_iter(rates.into_iter()) {
            let passes = (level as f64 / rate).ceil() as u64;
            if attempt(self, row, passes).is_some() && self.has_timed_data(row) {
                trained.record.on_timed_data.push(row.name.clone());
            }
        }
        files.merge(timeout)
    }

    /// Calls a row's kernel on each of its sets, `passes` times over, and gives how many passes the
    /// limits allowed. The worker is new, because a crash loses all the counts that it holds.
    fn run(
        &mut self,
        files: &TrainingFiles,
        binary: &Rc<NativeBuild>,
        row: &Row,
        passes: u64,
    ) -> Result<u64> {
        let placement = Placement { batch: 1, ..Placement::default() };
        let arena = self.inputs.place(row, placement, &self.launch.launcher)?;
        let mut worker = NativeWorker::start(self.context.worker_program, binary, &self.launch)?;
        worker.bind(row, &arena.data)?;
        let sets = arena.data.sets as u64;
        let calls = sets * passes.min(MAX_CALLS / sets);
        let (mut done, mut spent_ns) = (0, 0);
        while done < calls && (done < sets || spent_ns < MAX_NS) {
            // The first pass goes call by call, since the timeout is for one request.
            let count = if done < sets { 1 } else { done.min(calls - done) };
            let first_set = (done % sets) as usize;
            let sample = worker.sample(Calls { offset: 0, first_set, count })?()?;
            spent_ns += if sample.waited { sample.wall_ns } else { sample.cpu_ns };
            spent_ns += sample.unclocked_ns;
            done += count;
        }
        worker.release()?;
        worker.finish()?;
        ensure!(files.has_counts(), "it left no profile, so its flags undo the instrumentation");
        self.inputs.recycle(arena);
        Ok(done / sets)
    }

    /// Whether the row reads a file, or the seed changes none of its data. A generator may ignore
    /// the seed, so the data itself is compared.
    fn has_timed_data(&mut self, row: &Row) -> bool {
        let placement = Placement { batch: 1, ..Placement::default() };
        // If the timed data cannot be made, the row is refused when it is checked.
        let is_placed = self.timed_inputs.place(row, placement, &self.launch.launcher).is_ok();
        let read = || row.arrays().filter(|(_, access)| access.has_contents()).map(|(at, _)| at);
        let is_file = |at: usize| matches!(self.context.suite.arrays[at].source, Source::File(_));
        let is_same = |at| self.inputs.contents(at) == self.timed_inputs.contents(at);
        is_placed && (read().any(is_file) || read().all(is_same))
    }
}
