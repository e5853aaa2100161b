//! Python kernels: an interpreter for each build, running the script beside this file.

mod counting;
mod launch;
mod protocol;

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde::de::DeserializeOwned;
use tempfile::TempDir;

pub use protocol::{Arguments, Probe, SentPart};

use self::protocol::{Binding, Request};
use super::{Answer, Cores, Crew, Launcher, Pacing, Placement, Process, Sample};
use crate::python::{self, Built};
use crate::suite::{Row, Suite};

/// CPython 3.11 specialises a function at its eighth call, and a `while` loop does not hasten that.
/// Until then it is about a quarter slower.
const CALLS_TO_SPECIALISE: u64 = 8;
const PACING: Pacing = Pacing {
    // A sample begins with the interpreter out of the caches, which adds about 5 µs.
    least_sample_ns: 1_000_000,
    // An interpreter's speed moves by a percent or two with each process's memory layout, so the
    // native suite's precision would take every row to the last look.
    noise_allowance: 5.0,
    least_extra_seconds: 0.8,
};
/// Each row that is timed beside another needs an interpreter for every build. Two always get them.
const MOST_SEATS: usize = 8;
const MOST_INTERPRETERS: usize = 64;

pub struct Target {
    pub built: Built,
    /// Given to `setup`, after the row's axis values.
    pub arguments: Arguments,
    pub collect_garbage: bool,
}

pub struct PythonCrew<'a> {
    suite: &'a Suite,
    pub targets: Vec<Target>,
    /// Interpreters start side by side on these, and are then held to the pinned one.
    pub cores: Cores<'a>,
    seats: Vec<Seat<'a>>,
    seat: usize,
    launcher: Launcher,
    /// Holds the script, and each bound program's copy.
    folder: TempDir,
    /// All builds hash strings alike, or their dictionaries would collide differently.
    hash_seed: u32,
}

/// A row, and a worker for each build.
struct Seat<'a> {
    placed: Option<&'a Row>,
    workers: Vec<Option<Worker>>,
}

struct Worker {
    process: Process,
    copy: Option<TempDir>,
}

impl From<Built> for Target {
    fn from(built: Built) -> Self {
        Self { built, arguments: Arguments::new(), collect_garbage: true }
    }
}

impl<'a> PythonCrew<'a> {
    pub fn new(
        suite: &'a Suite,
        targets: Vec<Target>,
        seed: u64,
        work: &Path,
        launcher: Launcher,
    ) -> Result<Self> {
        // Without links, as a worker's memory map will show it.
        let folder = tempfile::tempdir_in(fs_err::canonicalize(work)?)?;
        launch::write_script(folder.path())?;
        let seat = |_| Seat { placed: None, workers: targets.iter().map(|_| None).collect() };
        let seats = (MOST_INTERPRETERS / targets.len().max(1)).clamp(2, MOST_SEATS);
        let seats = (0..seats).map(seat).collect();
        let (cores, hash_seed) = (Cores::default(), seed as u32);
        Ok(Self { suite, targets, cores, seats, seat: 0, launcher, folder, hash_seed })
    }

    /// The process of a bound build.
    pub fn process_id(&self, build: usize) -> Option<u32> {
        self.seats[self.seat].workers[build].as_ref().map(|worker| worker.process.id())
    }

    /// The placed row's answer in a worker of its own, in which `setup` was never called.
    pub fn answer_without_setup(&mut self, build: usize) -> Result<String> {
        self.workers()[build] = None;
        self.bind_program(build, true)?;
        let digest = self.answer(build, 0, 0)?.0.digest();
        self.workers()[build] = None;
        Ok(digest)
    }

    pub fn probe(&mut self, build: usize) -> Result<Probe> {
        self.request(
            build,
            &Request::Probe { forwarder: self.targets[build].built.forwarder.clone() },
        )
    }

    /// The wall time of each of `calls` calls, with nothing between them but `reset`.
    pub fn time_each(&mut self, build: usize, calls: u64) -> Result<Vec<u64>> {
        self.request(build, &Request::TimeEach { calls })
    }

    /// The most bytes that one untimed call held at once, by `tracemalloc`.
    pub fn peak_memory(&mut self, build: usize) -> Result<u64> {
        self.request(build, &Request::PeakMemory)
    }

    /// Calls a function of the bound module, outside the clock.
    pub fn call<T: DeserializeOwned>(
        &mut self,
        build: usize,
        function: &str,
        arguments: &Arguments,
    ) -> Result<T> {
        let value = self.request(build, &Request::Call { function, arguments })?;
        serde_json::from_value(value)
            .with_context(|| format!("`{function}` returned something else than was expected"))
    }

    fn placed(&self) -> Option<&'a Row> {
        self.seats[self.seat].placed
    }

    fn workers(&mut self) -> &mut [Option<Worker>] {
        &mut self.seats[self.seat].workers
    }

    /// After any failure the worker is dropped, since the program may have damaged it.
    fn request<T: DeserializeOwned>(&mut self, build: usize, request: &Request) -> Result<T> {
        let mut worker = self.workers()[build].take().context("its worker has ended")?;
        let reply = worker.process.request(request)?;
        self.workers()[build] = Some(worker);
        Ok(reply)
    }

    fn spawn(&self, build: usize) -> Result<Worker> {
        let built = &self.targets[build].built;
        let process = launch::spawn(&self.launcher, built, self.folder.path(), self.hash_seed)?;
        Ok(Worker { process, copy: None })
    }

    /// Imports a new copy each time, so that code gets fresh pages, and no row sees another's state.
    fn bind_program(&mut self, build: usize, withhold_setup: bool) -> Result<()> {
        let row = self.placed().context("no row is placed")?;
        let Target { built, arguments: extra, collect_garbage } = &self.targets[build];
        let program = built.programs.get(&row.kernel.name).context("it was not built")?;
        let program = program.as_ref().map_err(|failure| anyhow!("{}", failure.reason()))?;
        let copy = tempfile::tempdir_in(self.folder.path())?;
        python::copy_folder(&program.folder, &program.files, copy.path())?;

        let mut arguments: Arguments = serde_json::from_value(serde_json::to_value(&row.point.0)?)?;
        arguments.extend(extra.clone());
        let (module, function) = python::entry_point(&row.kernel);
        let roles = ["setup", "reset", "answer", "teardown"].into_iter().zip(row.kernel.hooks());
        let binding = Binding {
            folder: copy.path().to_owned(),
            modules: program.modules.clone(),
            compiled: built.runtime.compiled,
            stamp: program.stamp.clone(),
            module,
            function,
            hooks: roles.filter_map(|(role, name)| Some((role, name?))).collect(),
            arguments,
            unchecked: row.kernel.unchecked,
            withhold_setup,
            collect_garbage: *collect_garbage,
        };
        // One that was never released still holds the last row's modules.
        let worker = self.workers()[build].take().filter(|worker| worker.copy.is_none());
        let worker = worker.map_or_else(|| self.spawn(build), Ok)?;
        self.workers()[build] = Some(Worker { copy: Some(copy), ..worker });
        self.request(build, &Request::Bind(Box::new(binding)))
    }
}

impl Crew for PythonCrew<'_> {
    fn start(&mut self, builds: &[usize]) -> Result<()> {
        self.cores.take_free(builds.len().saturating_sub(1))?;
        let mut fresh: Vec<_> = self.targets.iter().map(|_| None).collect();
        for &build in builds {
            fresh[build] = Some(self.spawn(build)?);
        }
        self.seats[self.seat].workers = fresh;
        // None may still be starting while another is timed. One that fails says why when it is bound.
        for &build in builds {
            let _ = self.request::<()>(build, &Request::Ready);
        }
        self.cores.take_free(0)?;
        let mut started = builds.iter().filter_map(|&build| self.process_id(build));
        started.try_for_each(|process| self.cores.confine(Some(process)))
    }

    fn seats(&self) -> usize {
        self.seats.len()
    }

    fn turn_to(&mut self, seat: usize) {
        self.seat = seat;
    }

    fn place(&mut self, placement: Placement) -> Result<()> {
        self.seats[self.seat].placed = Some(&self.suite.rows[placement.row]);
        Ok(())
    }

    fn bind(&mut self, build: usize) -> Result<usize> {
        self.bind_program(build, false).map(|()| 1)
    }

    fn sample(&mut self, build: usize, _offset: usize, calls: u64) -> Result<Sample> {
        self.request(build, &Request::Sample { calls })
    }

    fn answer(
        &mut self,
        build: usize,
        _offset: usize,
        _poison: u8,
    ) -> Result<(Answer<'_>, Sample)> {
        let (parts, sample): (Vec<SentPart>, Sample) = self.request(build, &Request::Answer)?;
        Ok((
            Answer { parts: parts.into_iter().map(SentPart::decode).collect::<Result<_>>()? },
            sample,
        ))
    }

    fn warming_calls(&self, build: usize) -> u64 {
        let Built { runtime, programs, .. } = &self.targets[build].built;
        let program = self.placed().and_then(|row| programs.get(&row.kernel.name)?.as_ref().ok());
        let interprets =
            !runtime.compiled || program.is_some_and(|program| !program.declined.is_empty());
        if interprets && runtime.version.starts_with("3.11.") { CALLS_TO_SPECIALISE } else { 1 }
    }

    fn pacing(&self) -> Pacing {
        PACING
    }

    fn release(&mut self, build: usize) -> Result<()> {
        self.request::<()>(build, &Request::Unbind)?;
        if let Some(worker) = &mut self.workers()[build] {
            worker.copy = None;
        }
        Ok(())
    }
}
