//! A backend with no processes, and hardware whose clock says what a script tells it to. The runs
//! go through the real driver.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, bail};
use yardstick::backend::data::RowData;
use yardstick::backend::*;
use yardstick::counters::Counts;
use yardstick::experiment::{Core, Hardware};
use yardstick::inputs::{Scalar, Stream};
use yardstick::inspect::AddressSamples;
use yardstick::results::gate::Evidence;
use yardstick::results::matrix::ExcludedTimes;
use yardstick::results::{self, Results, Settings};
use yardstick::run::{Request, Run};
use yardstick::suite::{Build, Row, Suite};
use yardstick::toolchain::Column;
use yardstick::workspace::Workspace;

use super::Sandbox;

/// The columns of [`manifest`], and a baseline of any of them.
pub const OTHER: usize = 0;
pub const SUBJECT: usize = 1;
pub const CONTROL: usize = 2;
pub const BASELINE: usize = 3;

/// One request, as the script sees it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Call {
    pub row: usize,
    pub build: usize,
    pub offset: usize,
    pub first_set: usize,
    /// Counts every set of fresh workers.
    pub pass: usize,
    pub calls: u64,
    /// The calls that this worker has already made on this row.
    pub made: u64,
    /// How long this offset of this worker has run on this row.
    pub warm_ns: f64,
    pub now_ns: f64,
    /// The rows that this worker has held before this one.
    pub earlier_rows: usize,
    /// How many link offsets this worker has run at.
    pub offsets_used: usize,
    /// How many samples were started before any was waited for.
    pub in_flight: usize,
    /// Set for a worker that has its process to itself.
    pub alone: Option<Alone>,
}

#[derive(Clone)]
pub struct Scripted(pub Rc<RefCell<Script>>);

type Adjust = dyn FnMut(Call, &mut Sample);

pub struct Script {
    /// Nanoseconds a call.
    time: Box<dyn FnMut(Call) -> Result<f64>>,
    /// Wall time that a request loses to other processes.
    pub preempted: Box<dyn FnMut(Call) -> f64>,
    /// Changes a sample in any other way.
    pub adjust: Box<Adjust>,
    /// Whether every kernel is proved stateless.
    pub is_stateless: bool,
    /// What a gate's own check finds.
    pub evidence: Box<dyn FnMut(Call) -> Result<Evidence>>,
    /// Called as a row is bound. It gives a time for which the machine is suspended.
    pub on_bind: Box<dyn FnMut(Call) -> i128>,
    pub capabilities: Capabilities,
    pub offsets: usize,
    /// The nanoseconds of an empty call, and how often the clock is read for each.
    pub empty_call: (u64, u64),
    pub baseline_match: BaselineMatch,
    pub shuffle: u64,
    pub log: Vec<Call>,
    /// For each pass, the builds in the order started.
    pub starts: Vec<Vec<usize>>,
    /// The rows that each worker held.
    pub held: Vec<Vec<usize>>,
    rows: Vec<String>,
    live_workers: usize,
    /// The samples that were started together, and how many of them have ended.
    in_flight: (usize, usize),
    now_ns: f64,
    suspended_ns: i128,
}

struct ScriptedWorker {
    script: Scripted,
    number: usize,
    call: Call,
    warm_ns: [f64; 4],
}

/// Rows named `k0`, `k1`... under the builds `other` and `subject`.
pub fn manifest(rows: usize) -> String {
    let kernels = (0..rows).map(|row| format!("[[kernel]]\nname = 'k{row}'\nreturns = 'u8'\n"));
    let builds =
        ["other", "subject"].map(|it| format!("[[build]]\nname = '{it}'\nlibrary = '.'\n"));
    kernels.chain(builds).collect()
}

impl Scripted {
    pub fn new(mut time: impl FnMut(Call) -> f64 + 'static) -> Self {
        Self::failing(move |call| Ok(time(call)))
    }

    pub fn failing(time: impl FnMut(Call) -> Result<f64> + 'static) -> Self {
        Self(Rc::new(RefCell::new(Script {
            time: Box::new(time),
            preempted: Box::new(|_| 0.0),
            adjust: Box::new(|_, _| ()),
            is_stateless: true,
            evidence: Box::new(|_| Ok(Evidence::default())),
            on_bind: Box::new(|_| 0),
            capabilities: Capabilities { saves: true, ..Capabilities::BASIC },
            offsets: 4,
            empty_call: (1, 0),
            baseline_match: BaselineMatch::Different,
            shuffle: 1,
            log: Vec::new(),
            starts: Vec::new(),
            held: Vec::new(),
            rows: Vec::new(),
            live_workers: 0,
            in_flight: (0, 0),
            now_ns: 0.0,
            suspended_ns: 0,
        })))
    }

    pub fn with(self, change: impl FnOnce(&mut Script)) -> Self {
        change(&mut self.0.borrow_mut());
        self
    }

    /// Runs a manifest in `sandbox`, and saves its builds if the request asks for that.
    pub fn run_in(&self, sandbox: &Sandbox, manifest: &str, mut request: Request) -> Results {
        sandbox.write("scripted.toml", manifest);
        request.suites = vec![sandbox.path("scripted.toml").display().to_string()];
        let data = std::path::Path::new(super::ROOT).join("data");
        let workspace = Workspace::open(Some(&sandbox.path("out")), Some(&data)).unwrap();
        let mut run = Run::new(&request, &workspace);
        run.backends = vec![self];
        run.hardware = self;
        let results = run.all().unwrap();
        run.save_builds(&results).unwrap();
        results
    }

    pub fn run(&self, rows: usize, settings: Settings, shuffle: u64) -> Results {
        self.0.borrow_mut().shuffle = shuffle;
        self.run_in(&Sandbox::new(), &manifest(rows), Request { settings, ..Request::default() })
    }

    pub fn one_row(&self) -> results::Row {
        self.run(1, Settings::default(), 1).suites.remove(0).rows.remove(0)
    }

    pub fn log(&self) -> Vec<Call> {
        self.0.borrow().log.clone()
    }

    fn executor(&self, build: usize) -> Executor {
        let shared = self.clone();
        let mut executor = Executor::new(move |launch| {
            let script = &mut *shared.0.borrow_mut();
            script.starts.extend((script.live_workers == 0).then(Vec::new));
            script.starts.last_mut().unwrap().push(build);
            script.live_workers += 1;
            script.held.push(Vec::new());
            let (number, call) =
                (script.held.len() - 1, Call { build, alone: launch.alone, ..Call::default() });
            Ok(ScriptedWorker { script: shared.clone(), number, call, warm_ns: [0.0; 4] })
        });
        let script = self.0.borrow();
        executor.stateless.extend(script.rows.iter().filter(|_| script.is_stateless).cloned());
        executor.saver = Some(Rc::new(self.clone()));
        executor
    }
}

impl Backend for Scripted {
    fn takes(&self, _: &Suite, _: &Build) -> bool {
        true
    }

    fn capabilities(&self) -> Capabilities {
        self.0.borrow().capabilities
    }

    fn build(&self, context: &Context, columns: &[Column]) -> Result<Executors> {
        self.0.borrow_mut().rows = context.suite.rows.iter().map(|row| row.name.clone()).collect();
        let columns = (0..columns.len()).map(|build| self.executor(build)).collect();
        Ok(Executors { columns, ..Executors::default() })
    }
}

impl Saver for Scripted {
    fn save(&self, _: &Context, _: &mut Staging) -> Result<serde_json::Value> {
        Ok("scripted".into())
    }

    fn restore(&self, context: &Context, _: &Objects, _: &serde_json::Value) -> Result<Restored> {
        let matches = vec![self.0.borrow().baseline_match.clone(); context.suite.rows.len()];
        Ok(Restored { executor: self.executor(BASELINE), matches })
    }
}

impl Hardware for Scripted {
    fn now(&self) -> f64 {
        self.0.borrow().now_ns / 1e9
    }

    fn sleep(&self, duration: Duration) {
        self.0.borrow_mut().now_ns += duration.as_nanos() as f64;
    }

    /// The bounds are loose, as they are when a reading is preempted.
    fn suspended_ns(&self) -> [i128; 2] {
        [-100, 100].map(|slack| self.0.borrow().suspended_ns + slack)
    }

    fn entropy(&self) -> u64 {
        self.0.borrow().shuffle
    }

    fn allowed_cores(&self) -> usize {
        6
    }

    fn claim_core(&self, _: Option<usize>) -> Result<Option<Core>> {
        Ok(None)
    }
}

impl ScriptedWorker {
    fn time(&mut self, Calls { offset, first_set, count: calls }: Calls) -> Result<Sample> {
        let script = &mut *self.script.0.borrow_mut();
        let (warm_ns, now_ns) = (self.warm_ns[offset], script.now_ns);
        let offsets_used = (0..4).filter(|&it| it == offset || self.warm_ns[it] > 0.0).count();
        let call = Call {
            offset,
            first_set,
            calls,
            warm_ns,
            now_ns,
            offsets_used,
            in_flight: script.in_flight.0,
            ..self.call
        };
        script.log.push(call);
        let cpu_ns = (script.time)(call)? * calls as f64;
        let wall_ns = cpu_ns + (script.preempted)(call);
        self.warm_ns[offset] += cpu_ns;
        self.call.made += calls;
        script.now_ns += wall_ns;
        let [wall_ns, cpu_ns] = [wall_ns, cpu_ns].map(|ns| ns.round() as u64);
        let mut sample = Sample { wall_ns, cpu_ns, readings: 1, ..Sample::default() };
        (script.adjust)(call, &mut sample);
        Ok(sample)
    }
}

impl Worker for ScriptedWorker {
    fn started(&mut self) -> Option<u32> {
        None
    }

    fn bind(&mut self, row: &Row, _: &RowData) -> Result<Bound> {
        let script = &mut *self.script.0.borrow_mut();
        let row = script.rows.iter().position(|name| *name == row.name).unwrap();
        let earlier_rows = script.held[self.number].len();
        self.call = Call { row, pass: script.starts.len(), made: 0, earlier_rows, ..self.call };
        self.warm_ns = [0.0; 4];
        script.held[self.number].push(row);
        script.suspended_ns += (script.on_bind)(self.call);
        Ok(Bound { offsets: script.offsets, warming_calls: 0 })
    }

    fn sample(&mut self, calls: Calls) -> Result<Pending<'_>> {
        self.script.0.borrow_mut().in_flight.0 += 1;
        Ok(Box::new(move || {
            let sample = self.time(calls);
            let (started, ended) = &mut self.script.0.borrow_mut().in_flight;
            (*started, *ended) =
                if *ended + 1 == *started { (0, 0) } else { (*started, *ended + 1) };
            sample
        }))
    }

    fn answer(&mut self, offset: usize, set: usize) -> Result<(Vec<Part<'static>>, Sample)> {
        let sample = self.time(Calls { offset, first_set: set, count: 1 })?;
        Ok((vec![Part::scalar("the return value", Scalar::U8, 7)], sample))
    }

    fn sample_empty(&mut self, calls: u64) -> Result<Option<EmptyCall>> {
        let (ns, readings) = self.script.0.borrow().empty_call;
        let sample =
            Sample { wall_ns: ns * calls, readings: readings * calls, ..Sample::default() };
        Ok(Some(EmptyCall { sample, is_foreign: false }))
    }

    fn fixed_run(&mut self, run: &FixedRun) -> Result<FixedTimes> {
        let times = FixedRun { check: None, ..*run }.by_samples(self)?;
        Ok(FixedTimes { evidence: (self.script.0.borrow_mut().evidence)(self.call)?, ..times })
    }

    fn count(&mut self, _: u64, _: bool) -> Result<Counts> {
        bail!("it has no counters")
    }

    fn profile(&mut self, _: u64, _: &[String]) -> Result<AddressSamples> {
        bail!("it has no code")
    }

    fn release(&mut self) -> Result<ExcludedTimes> {
        Ok(ExcludedTimes::default())
    }
}

impl Drop for ScriptedWorker {
    fn drop(&mut self) {
        self.script.0.borrow_mut().live_workers -= 1;
    }
}

/// A standard normal value that depends only on `key`.
pub fn normal(key: impl std::fmt::Debug) -> f64 {
    normal_from(&mut Stream::named(0, &format!("{key:?}")))
}

pub fn normal_from(stream: &mut Stream) -> f64 {
    let mut uniform = || (stream.below(1 << 53) as f64 + 0.5) / (1u64 << 53) as f64;
    (-2.0 * uniform().ln()).sqrt() * (std::f64::consts::TAU * uniform()).cos()
}

/// `other` takes this long, and the subject and its control `ratio` times that.
pub fn apart(call: Call, other_ns: f64, ratio: f64) -> f64 {
    if call.build == OTHER { other_ns } else { other_ns * ratio }
}

#[track_caller]
pub fn assert_near(value: f64, expected: f64, within: f64) {
    assert!(
        (value / expected - 1.0).abs() <= within,
        "{value} is not within {within} of {expected}"
    );
}

/// How many of a request's calls have a number that is a multiple of `period`.
pub fn multiples(call: Call, period: u64) -> f64 {
    ((call.made + call.calls) / period - call.made / period) as f64
}
