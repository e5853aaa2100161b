//! The parts of the results document that belong to a throughput gate.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub use super::gate_terms::{Machine, Statistic};
use super::{Build, Row, Throughput};
use crate::{digest, stats};

/// Facts about a runtime, such as `numpy = "2.4.6"` or `gil = false`.
pub(crate) type RuntimeFacts = IndexMap<String, serde_json::Value>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    pub rule: GateRule,
    /// The hash of `rule`, which includes a digest of the workloads.
    pub hash: String,
    /// What is counted, such as "events".
    pub unit: String,
    pub caveat: Option<String>,
    /// The runtime facts that each build is required to have.
    pub runtimes: IndexMap<String, RuntimeFacts>,
    /// Each build's verdict, stored for scripts. Reports recompute it from the runs.
    pub verdicts: IndexMap<String, GateVerdict>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GateRule {
    pub threshold: f64,
    /// A median below the first value is a clear miss, and one from the second is a clear pass.
    pub band: [f64; 2],
    pub runs: usize,
    pub second_runs: usize,
    pub second_passes: usize,
    pub warmup_calls: u64,
    pub levels: Vec<String>,
    pub machine: Option<Machine>,
    /// The number of cells in the whole gate, including those not selected.
    pub cells: usize,
    /// A digest of every cell's work, calls and statistic.
    pub workloads: String,
}

/// A row's part in a gate: one cell at one level.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GateRow {
    pub cell: String,
    pub level: Option<String>,
    pub statistic: Statistic,
    /// The timed calls in each run.
    pub calls: u64,
    /// The hash of the rule under which the row ran.
    pub rule: String,
    /// Whether a checkout that holds one of the manifests had uncommitted changes.
    pub dirty: bool,
    pub builds: IndexMap<String, Series>,
}

/// One build's runs of a row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Series {
    /// The evidence from the untimed pass, which also measures `peak_bytes`.
    pub untimed: Option<Evidence>,
    /// The peak memory of one call, above what was allocated before it.
    pub peak_bytes: Option<u64>,
    pub runs: Vec<GateRun>,
    /// This and the verdicts are stored for scripts. Reports recompute them from the runs.
    pub per_second: Option<f64>,
    pub level_verdict: Option<CellVerdict>,
    pub cell_verdict: Option<CellVerdict>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GateRun {
    /// The gate's stage: 1 or 2.
    pub stage: u8,
    pub call_ns: Vec<u64>,
    #[serde(flatten)]
    pub evidence: Evidence,
    /// Whether the machine slept while this run's process lived.
    pub suspended: bool,
}

/// What a kernel's `check` function reports about a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// A digest of the kernel's inputs.
    pub inputs: Option<String>,
    #[serde(default)]
    pub runtime: RuntimeFacts,
}

/// Ordered from best to worst. A cell gets the worst verdict among its levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum CellVerdict {
    Pass,
    Incomplete,
    #[serde(rename = "NOT MET")]
    NotMet,
    Invalid,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum GateVerdict {
    Met,
    #[serde(rename = "NOT MET")]
    NotMet,
    Inconclusive,
    #[serde(rename = "NOT ON THE REFERENCE MACHINE")]
    OffMachine,
}

impl GateRule {
    pub fn hash(&self) -> String {
        digest::of_bytes(serde_json::json!(self).to_string())
    }
}

impl Statistic {
    /// Reduces a run's call times to one time per call.
    pub fn call_ns(self, run: &GateRun) -> Option<f64> {
        let times: Vec<f64> = run.call_ns.iter().map(|&ns| ns.max(1) as f64).collect();
        (!times.is_empty()).then(|| match self {
            Self::Median => stats::median(&times),
            Self::Total => stats::mean(&times),
        })
    }
}

impl Series {
    pub fn evidence(&self) -> impl Iterator<Item = &Evidence> {
        self.untimed.iter().chain(self.runs.iter().map(|run| &run.evidence))
    }
}

impl Row {
    pub fn series(&self, build: &str) -> Option<&Series> {
        self.gate.as_ref()?.builds.get(build)
    }

    /// The items or bytes of one call.
    pub fn work(&self) -> Option<f64> {
        self.throughput.map(|(Throughput::Items(work) | Throughput::Bytes(work))| work)
    }

    /// The throughput of each of a build's runs in one stage.
    pub(crate) fn rates(&self, build: &str, stage: u8) -> Vec<f64> {
        let rate = |run| Some(self.work()? * 1e9 / self.gate.as_ref()?.statistic.call_ns(run)?);
        let runs = self.series(build).into_iter().flat_map(|series| &series.runs);
        runs.filter(|run| run.stage == stage).filter_map(rate).collect()
    }
}

impl Build {
    /// The facts that the harness knows about the build's runtime, overridden by those in `seen`.
    pub(crate) fn runtime_facts(&self, seen: Option<&Evidence>) -> RuntimeFacts {
        let mut facts = RuntimeFacts::new();
        if let Some(python) = &self.python {
            facts.insert("python".into(), python.version.trim_end_matches('t').into());
            facts.insert("free_threaded".into(), python.free_threaded.into());
            let packages = python.packages.iter().filter_map(|package| package.split_once(' '));
            facts.extend(packages.map(|(name, version)| (name.to_lowercase(), version.into())));
        }
        if self.python.as_ref().is_none_or(|python| python.compiled) {
            let version = self.compilation.version.as_deref();
            facts.extend(version.map(|version| ("compiler".into(), version.into())));
        }
        facts.extend(seen.into_iter().flat_map(|seen| seen.runtime.clone()));
        facts
    }
}

macro_rules! shown_as_stored {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                self.serialize(formatter)
            }
        }
    )*};
}
shown_as_stored!(Statistic, CellVerdict, GateVerdict);
