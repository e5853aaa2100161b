//! One kernel's answers, samples and estimates.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{CONTROL, CodeProfile, Counters, MachineCode, Pair};

/// A kernel has been folded if it takes under this many empty calls, and another build takes over
/// this many times as long.
const MAX_EMPTY_CALLS: f64 = 3.0;
pub(crate) const MIN_FOLDED_RATIO: f64 = 10.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub kernel: String,
    pub group: Option<String>,
    pub status: RowStatus,
    pub reason: Option<String>,
    /// The worst check among the builds; `None` if the kernel is declared unchecked.
    pub check: Option<Check>,
    pub noise: Option<f64>,
    pub builds: IndexMap<String, Cell>,
    pub time_ns: IndexMap<String, f64>,
    pub ratios: Vec<Ratio>,
    /// The control's ratio to the subject, which is pure noise.
    pub control: Option<Ratio>,
    /// The row's value on each axis of its sweep.
    pub axes: IndexMap<String, String>,
    pub throughput: Option<Throughput>,
    /// Whether every build is expected to tie.
    pub honesty: bool,
    /// The row that this one is read against.
    pub against: Option<String>,
    /// How its answers compare with that row's. `None` if they were not compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub against_check: Option<Check>,
    /// An index into the document's hosts.
    pub host: usize,
    pub clock: Clock,
    /// `None` if it was not timed, or if version 0.2.0 timed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<Method>,
    /// A build whose speed was still changing when the wait for it ended. The row is then noisy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unsettled: Option<String>,
    /// The miss probability of the row's confidence intervals, which is lower after more rounds.
    pub miss_rate: Option<f64>,
    pub rounds: Vec<Round>,
    /// Each build's time on this row divided by its time on the `against` row.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub quotients: IndexMap<String, Ratio>,
    /// In a file from 0.2.0, how long each build ran untimed before every short sample.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lead_in_ns: Option<f64>,
    /// The cores that it ran on, if its kernel asks for a number or works on several threads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cores: Option<usize>,
    /// If other work shared its core, the share of time that a busy thread waited to run there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiting: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate: Option<super::gate::GateRow>,
    /// By build, with `--asm`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub code: IndexMap<String, CodeProfile>,
    /// By build, with `--counters`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub counters: IndexMap<String, Counters>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RowStatus {
    #[default]
    Ok,
    Noisy,
    Refused,
}

/// One build's result on one row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub status: CellStatus,
    pub reason: Option<String>,
    pub check: Option<Check>,
    /// A digest of the answer on the first input set, comparable between runs of one seed.
    pub answer: Option<String>,
    /// A digest of the answers on all other sets, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub later_answers: Option<String>,
    /// Where the kernel began within a 64-byte line, at each link offset.
    pub offsets: Vec<u64>,
    /// The slowest link offset's time divided by the fastest's, minus 1.
    pub layout: Option<f64>,
    /// The time that the same timing loop measures for an empty function.
    pub empty_call_ns: Option<f64>,
    /// The part of each call's time that is the reading of the clock, if that is done between calls.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock_ns: Option<f64>,
    /// Whether `empty_call_ns` is the cost of entering the language from C, which counts as noise.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub foreign_entry: bool,
    #[serde(rename = "apart", default, skip_serializing_if = "Option::is_none")]
    pub excluded_times: Option<super::matrix::ExcludedTimes>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub python: Option<super::python::ProgramFacts>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine_code: Option<MachineCode>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CellStatus {
    #[default]
    Ok,
    Refused,
    /// A gap that the manifest declares.
    Absent,
}

/// How an answer compares with the reference's, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Check {
    #[serde(rename = "=")]
    Identical,
    #[serde(rename = "~")]
    WithinTolerance,
    #[serde(rename = "!")]
    Wrong,
}

/// Always the time of `of` divided by the time of `to`, even if a table shows the inverse.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ratio {
    pub of: String,
    pub to: String,
    pub value: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

/// How much one call processes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Throughput {
    Items(f64),
    Bytes(f64),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Clock {
    #[default]
    Wall,
    /// The calling thread's CPU time, and in long runs that of the other threads too.
    Cpu,
}

/// How a row was timed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// Medians of brief samples, for a stateless kernel.
    ShortSamples,
    /// Totals over runs in a process of their own. Each round holds one run as one sample.
    LongRuns,
    /// Medians over whole processes.
    WholeRuns,
    /// A throughput gate's rule.
    FixedRuns,
    SelfTimed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Round {
    /// The one-minute load average as the row was timed.
    pub load: Option<f64>,
    /// By build. Samples at the same position were taken side by side.
    pub samples: IndexMap<String, Samples>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Samples {
    /// The calls in each sample.
    pub calls: u64,
    /// Which link offset each sample ran at, counted from 0.
    pub offset: Vec<u8>,
    pub wall_ns: Vec<u64>,
    pub cpu_ns: Vec<u64>,
}

impl Cell {
    /// Gives the build a reason in place of a number. The first reason stands.
    pub(crate) fn withdraw(&mut self, status: CellStatus, reason: String) {
        if self.status == CellStatus::Ok {
            (self.status, self.reason) = (status, Some(reason));
            self.check = self.check.max((status == CellStatus::Refused).then_some(Check::Wrong));
        }
    }

    /// At how many different places within a cache line the kernel began.
    pub(crate) fn offsets_reached(&self) -> usize {
        self.offsets.iter().collect::<std::collections::HashSet<_>>().len()
    }

    pub fn refuse(&mut self, reason: String) {
        self.withdraw(CellStatus::Refused, reason);
    }
}

impl Samples {
    /// The nanoseconds per call in each sample.
    pub fn per_call(&self, clock: Clock) -> impl Iterator<Item = f64> {
        let totals = match clock {
            Clock::Wall => &self.wall_ns,
            Clock::Cpu => &self.cpu_ns,
        };
        totals.iter().map(|&total| total.max(1) as f64 / self.calls as f64)
    }
}

impl Ratio {
    pub fn is(&self, pair: &Pair) -> bool {
        self.of == pair.of && self.to == pair.to
    }

    pub fn interval(&self) -> Option<(f64, f64)> {
        self.low.zip(self.high)
    }

    /// Half the interval's width, as a fraction of the value.
    pub fn half_width(&self) -> Option<f64> {
        self.interval().map(|(low, high)| (high - low) / 2.0 / self.value)
    }

    /// A difference counts when it exceeds the noise and its interval excludes 1.
    pub fn differs(&self, noise: Option<f64>) -> bool {
        let excludes_one = self.interval().is_some_and(|(low, high)| low > 1.0 || high < 1.0);
        excludes_one && self.value.ln().abs() > noise.unwrap_or(0.0).ln_1p()
    }

    pub(crate) fn inverted(&self) -> Self {
        Self {
            of: self.to.clone(),
            to: self.of.clone(),
            value: self.value.recip(),
            low: self.high.map(f64::recip),
            high: self.low.map(f64::recip),
        }
    }
}

impl Row {
    /// [`Self::waiting`], if the row's times include it. CPU time and short samples leave it out.
    pub(crate) fn waiting_in_times(&self) -> Option<f64> {
        let has_long_samples = |build: &String| {
            let samples = self.rounds.iter().filter_map(|round| round.samples.get(build));
            samples.flat_map(|samples| &samples.wall_ns).min() > Some(&super::UNINTERRUPTED_NS)
        };
        self.waiting
            .filter(|_| self.clock == Clock::Wall && self.builds.keys().any(has_long_samples))
    }

    pub(crate) fn has_long_runs(&self) -> bool {
        self.method == Some(Method::LongRuns)
    }

    pub fn ratio(&self, pair: &Pair) -> Option<&Ratio> {
        self.ratios.iter().find(|ratio| ratio.is(pair))
    }

    /// Whether a build should still be called. The control follows the subject's status.
    pub fn runs(&self, build: &str, subject: &str) -> bool {
        let owner = if build == CONTROL { subject } else { build };
        self.builds.get(owner).is_some_and(|cell| cell.status == CellStatus::Ok)
    }

    /// Marks a build as refused, so that it gets no time. Only the first reason is recorded.
    pub fn refuse(&mut self, build: &str, reason: String) {
        let cell = self.builds.entry(build.to_owned()).or_default();
        if cell.status == CellStatus::Ok {
            self.status = RowStatus::Refused;
            self.reason.get_or_insert_with(|| format!("{build}: {reason}"));
            self.check = Some(Check::Wrong);
            cell.refuse(reason);
        }
    }

    /// Whether a build's time is hardly more than that of calling an empty function.
    pub(crate) fn does_nothing(&self, build: &str) -> bool {
        let empty = self.builds.get(build).and_then(|cell| cell.empty_call_ns);
        empty
            .zip(self.time_ns.get(build))
            .is_some_and(|(empty, &time)| time < MAX_EMPTY_CALLS * empty)
    }

    /// The build of a pair whose compiler has removed the work, which the other build still does.
    /// The ratio then depends only on how much work the kernel was given.
    pub(crate) fn folded<'a>(&self, ratio: &'a Ratio) -> Option<&'a str> {
        let quicker = if ratio.value < 1.0 { &ratio.of } else { &ratio.to };
        let is_far = ratio.value.max(ratio.value.recip()) > MIN_FOLDED_RATIO;
        (is_far && self.does_nothing(quicker)).then_some(quicker)
    }

    /// The larger of the row's noise and the widest half-interval among its quotients.
    pub fn uncertainty(&self) -> Option<f64> {
        self.quotients.values().filter_map(Ratio::half_width).chain(self.noise).reduce(f64::max)
    }

    /// The highest load while the row was timed.
    pub fn load(&self) -> Option<f64> {
        self.rounds.iter().filter_map(|round| round.load).reduce(f64::max)
    }
}

impl std::fmt::Display for Check {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}
