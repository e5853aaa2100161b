//! The harness's side of a Python worker.

use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde_json::json;
use tempfile::TempDir;

use super::build;
use super::launch::PythonColumn;
use super::protocol::{Keywords, Probe, PythonBinding, PythonRequest, SampledModule, SentPart};
use crate::backend::answer::Part;
use crate::backend::child::{Channel, Launcher};
use crate::backend::data::RowData;
use crate::backend::interface::Executor;
use crate::backend::worker::{
    Bound, Calls, EmptyCall, FixedRun, FixedTimes, Pending, Sample, Worker,
};
use crate::counters::{Counts, Meter};
use crate::inspect::AddressSamples;
use crate::results::matrix::ExcludedTimes;
use crate::suite::Row;

/// CPython 3.11 specialises a function at its eighth call, and a `while` loop does not hasten that.
/// Until then it is about a quarter slower.
const CALLS_TO_SPECIALISE: u64 = 8;

pub(crate) struct PythonWorker {
    /// First, so that the interpreter ends before its folders are removed.
    channel: Channel,
    column: Rc<PythonColumn>,
    /// A configuration's own cache directory.
    cache: Option<TempDir>,
    /// The bound program's files.
    copy: Option<TempDir>,
    has_reset: bool,
    excluded: ExcludedTimes,
}

pub fn executor(column: Rc<PythonColumn>) -> Executor {
    let (compilation, runtime) = (column.built.compilation.clone(), column.built.runtime.clone());
    let mut executor = Executor::new(move |launch| {
        PythonWorker::start(&column, &launch.launcher, launch.alone.is_some())
    });
    (executor.description.compilation, executor.description.python) = (compilation, Some(runtime));
    executor
}

impl PythonWorker {
    pub fn start(column: &Rc<PythonColumn>, launcher: &Launcher, is_alone: bool) -> Result<Self> {
        let cache = column.configuration.as_ref().map(|_| tempfile::tempdir_in(&column.folder));
        let cache = cache.transpose()?;
        let channel = column.spawn(launcher, cache.as_ref().map(TempDir::path), is_alone)?;
        let (column, excluded) = (column.clone(), ExcludedTimes::default());
        Ok(Self { channel, column, cache, copy: None, has_reset: false, excluded })
    }

    /// Imports a new copy of a row's program, so that its code gets fresh pages and sees no other
    /// row's state. Says whether any of it is interpreted.
    pub fn load(&mut self, row: &Row, withhold_setup: bool) -> Result<bool> {
        let PythonColumn { built, folder, collects_garbage, configuration, .. } = &*self.column;
        let program = built.programs.get(&row.kernel.name).context("it was not built")?;
        let program = program.as_ref().map_err(|failure| anyhow!("{}", failure.reason()))?;
        let copy = self.copy.insert(tempfile::tempdir_in(folder)?).path();
        build::copy_folder(&program.folder, &program.files, copy)?;

        let axes = row.point.0.iter();
        let mut arguments: Keywords = axes.map(|(axis, at)| (axis.clone(), json!(at))).collect();
        if let Some((configuration, cache)) = configuration.as_ref().zip(self.cache.as_ref()) {
            arguments.extend(configuration.prepare(row, cache.path())?);
        }
        let (module, function) = build::entry_point(&row.kernel);
        let roles = ["setup", "reset", "answer", "teardown"].into_iter().zip(row.kernel.hooks());
        let binding = PythonBinding {
            folder: copy.to_owned(),
            modules: program.modules.clone(),
            compiled: built.runtime.compiled,
            stamp: program.stamp.clone(),
            module,
            function,
            hooks: roles.filter_map(|(role, name)| Some((role, name?))).collect(),
            arguments,
            unchecked: row.kernel.unchecked,
            withhold_setup,
            collect_garbage: *collects_garbage,
        };
        self.has_reset = row.kernel.reset.is_some();
        self.channel.request::<()>(&PythonRequest::Bind(Box::new(binding)))?;
        let interprets = !built.runtime.compiled || !program.declined.is_empty();
        self.require_applied().map(|()| interprets)
    }

    pub(crate) fn probe(&mut self) -> Result<Probe> {
        self.channel
            .request(&PythonRequest::Probe { forwarder: self.column.built.forwarder.clone() })
    }

    /// Finds where a row's time goes. It uses up the worker, whose signal handlers it changes.
    pub(crate) fn sample_modules(
        mut self,
        row: &Row,
        library: &Path,
    ) -> Result<Vec<SampledModule>> {
        self.load(row, false)?;
        // The first call may import modules and fill caches.
        self.sample(Calls::first(1))?()?;
        let modules = self.channel.request(&PythonRequest::SampleModules { library })?;
        self.release().map(|_| modules)
    }

    /// Calls a function of the bound module, outside the clock.
    fn call<T: DeserializeOwned>(&mut self, function: &str) -> Result<T> {
        let value: serde_json::Value = self.channel.request(&PythonRequest::Call { function })?;
        T::deserialize(value)
            .with_context(|| format!("`{function}` returned something else than was expected"))
    }

    fn require_applied(&mut self) -> Result<()> {
        let Some(configuration) = &self.column.clone().configuration else { return Ok(()) };
        configuration.require_applied(&self.call("settings")?)
    }
}

impl Worker for PythonWorker {
    fn started(&mut self) -> Option<u32> {
        self.channel.request(&PythonRequest::Ready).ok().map(|()| self.channel.id())
    }

    fn bind(&mut self, row: &Row, _: &RowData) -> Result<Bound> {
        let specialises =
            self.load(row, false)? && self.column.built.runtime.version.starts_with("3.11.");
        if self.column.configuration.is_some() && !self.has_reset {
            // No sample of a warm boundary may be an instance's first call.
            let first = self.sample(Calls::first(1))?()?;
            let ns = if first.waited { first.wall_ns } else { first.cpu_ns };
            self.excluded.first_call_ns.push(ns as f64);
        }
        Ok(Bound { offsets: 1, warming_calls: if specialises { CALLS_TO_SPECIALISE } else { 1 } })
    }

    fn sample(&mut self, calls: Calls) -> Result<Pending<'_>> {
        self.channel.send(&PythonRequest::Sample { calls: calls.count })?;
        Ok(Box::new(|| self.channel.receive()))
    }

    fn answer(&mut self, _: usize, _: usize) -> Result<(Vec<Part<'static>>, Sample)> {
        let (parts, sample): (Vec<SentPart>, Sample) =
            self.channel.request(&PythonRequest::Answer)?;
        Ok((parts.into_iter().map(SentPart::decode).collect::<Result<_>>()?, sample))
    }

    fn sample_empty(&mut self, calls: u64) -> Result<Option<EmptyCall>> {
        let sample = self.channel.request(&PythonRequest::SampleEmpty { calls })?;
        Ok(Some(EmptyCall { sample, is_foreign: false }))
    }

    fn fixed_run(&mut self, run: &FixedRun) -> Result<FixedTimes> {
        let mut times = FixedTimes::default();
        self.channel.request::<Vec<u64>>(&PythonRequest::TimeEach { calls: run.warmup_calls })?;
        if run.is_timed {
            times.call_ns = self.channel.request(&PythonRequest::TimeEach { calls: run.calls })?;
        }
        for _ in (0..run.calls).filter(|_| !run.is_timed) {
            times.peak_bytes =
                times.peak_bytes.max(self.channel.request(&PythonRequest::PeakMemory)?);
        }
        if let Some(function) = run.check {
            times.evidence = self.call(function)?;
            ensure!(times.evidence.inputs.is_some(), "`{function}` gave no digest of its `inputs`");
        }
        Ok(times)
    }

    /// Counts from outside, around requests that do nothing but call.
    fn count(&mut self, calls: u64, is_idle: bool) -> Result<Counts> {
        let mut meter = Meter::open(self.channel.id());
        let (stretches, calls) = if self.has_reset { (calls, 1) } else { (1, calls) };
        for _ in 0..stretches {
            self.channel.request::<()>(&PythonRequest::Reset)?;
            let request = PythonRequest::Count { calls: if is_idle { 0 } else { calls } };
            let usage = meter.count(|| self.channel.request(&request))?;
            meter.add_usage(usage);
        }
        Ok(meter.read())
    }

    fn profile(&mut self, _: u64, _: &[String]) -> Result<AddressSamples> {
        bail!("a Python kernel is not profiled")
    }

    fn release(&mut self) -> Result<ExcludedTimes> {
        self.require_applied().context("after running")?;
        let mut excluded = std::mem::take(&mut self.excluded);
        let split = self.column.configuration.as_ref().and_then(|it| it.boundary.split.clone());
        if let Some(function) = split {
            let phases: Option<IndexMap<String, f64>> = self.call(&function)?;
            let listed = |(phase, ns)| (phase, vec![ns]);
            excluded.split_ns = phases.map(|phases| phases.into_iter().map(listed).collect());
        }
        self.channel.request::<()>(&PythonRequest::Unbind)?;
        self.copy = None;
        Ok(excluded)
    }
}
