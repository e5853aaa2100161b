//! The stored document. Verdicts and reports read nothing else, so a saved run renders exactly as
//! a live one. docs/results.md describes the format.

mod atomic;
mod code;
pub mod comparison;
mod counters;
mod file;
pub mod gate;
pub(crate) mod gate_terms;
mod host;
pub mod matrix;
pub(crate) mod provenance;
pub mod python;
pub(crate) mod redact;
mod row;
pub(crate) mod secrets;
mod validate;

use std::time::Duration;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub(crate) use atomic::write_atomically;
pub use code::{
    CodeCounts, CodeLine, CodeProfile, ExternalTime, HotCode, Inspecting, IsaLevel, Listing,
    MachineCode,
};
pub use counters::{Counters, Event};
pub use host::Host;
pub(crate) use host::{SHARED_CORE_WAITING, UNINTERRUPTED_NS, load_average};
pub use provenance::{CONTROL, Compilation, FileHash, Repository};
pub(crate) use row::MIN_FOLDED_RATIO;
pub use row::{
    Cell, CellStatus, Check, Clock, Method, Ratio, Round, Row, RowStatus, Samples, Throughput,
};

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub format: u32,
    /// The version of the harness.
    pub yardstick: String,
    /// When the run began, in RFC 3339 form.
    pub started: String,
    /// One host, or one for each shard of a merged run.
    pub hosts: Vec<Host>,
    pub settings: Settings,
    pub suites: Vec<Suite>,
    /// The suites that have no results, because an error or an interruption ended the run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unfinished: Vec<String>,
}

/// The options that shape a measurement. `None` means that the scheduler chose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub check_only: bool,
    pub seed: u64,
    pub rounds: Option<usize>,
    pub reps: Option<usize>,
    pub sample_ns: Option<u64>,
    /// Costs that recur at least this often are counted. `None` is the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub horizon_ns: Option<u64>,
    pub timeout_seconds: f64,
    /// The noise above which a row is noisy, as a fraction.
    pub noise_limit: f64,
    pub allow_noisy: bool,
    pub shard: Option<Shard>,
    #[serde(default, skip_serializing_if = "Inspecting::is_off")]
    pub inspecting: Inspecting,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    /// Counted from 1.
    pub index: usize,
    pub count: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Suite {
    pub name: String,
    /// Wall time from the end of compiling to the last sample.
    pub measure_seconds: f64,
    pub subject: String,
    pub reference: Option<String>,
    /// Whether saved runs compare by time, not by ratio.
    pub compare_times: bool,
    /// Whether tables show each ratio inverted.
    pub speedups: bool,
    /// Groups that stay out of the overall geomean.
    pub separate_groups: Vec<String>,
    pub manifests: Vec<FileHash>,
    pub repository: Option<Repository>,
    /// The SHA-256 of each input array.
    pub inputs: IndexMap<String, String>,
    /// Every column, the control included.
    pub builds: Vec<Build>,
    /// The ratios that rows hold, in the order shown.
    pub pairs: Vec<Pair>,
    /// Every row that the selection named, including those left to other shards.
    pub selected: Vec<String>,
    /// By kernel, the signature and data that were inferred for it.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub inferred: IndexMap<String, String>,
    /// The functions that were found but could not be run, each with the reason.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub not_run: IndexMap<String, String>,
    pub rows: Vec<Row>,
    pub geomeans: Vec<Geomean>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub boundary: Option<matrix::Boundary>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate: Option<gate::Gate>,
    /// With `--against` and `--baseline`, in that order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comparisons: Vec<comparison::Comparison>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Build {
    pub name: String,
    /// Why the build is not like for like with the others, if it is not.
    pub caveat: Option<String>,
    /// The profile that `--profile` chose, unless that is release.
    pub profile: Option<String>,
    /// The instruction set that the manifest claims for it.
    pub claimed_isa: Option<String>,
    /// Whether it was compiled when the harness was installed.
    pub embedded: bool,
    /// What else the manifest gives it, such as its `sources` and `libraries`, by key.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub declared: IndexMap<String, String>,
    /// A matrix's configuration.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub settings: IndexMap<String, serde_json::Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub python: Option<python::Runtime>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listing: Option<Listing>,
    #[serde(flatten)]
    pub compilation: Compilation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    pub of: String,
    pub to: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Geomean {
    /// `None` is the overall geomean.
    pub group: Option<String>,
    #[serde(flatten)]
    pub ratio: Ratio,
    /// `rows` of the group's `of_rows` rows have this ratio.
    pub rows: usize,
    pub of_rows: usize,
}

impl Results {
    pub(crate) fn add(&mut self, suite: Suite) {
        self.unfinished.retain(|name| *name != suite.name);
        self.suites.push(suite);
    }

    pub fn rows(&self) -> impl Iterator<Item = (&Suite, &Row)> {
        self.suites.iter().flat_map(|suite| suite.rows.iter().map(move |row| (suite, row)))
    }

    pub fn comparisons(&self) -> impl Iterator<Item = (&Suite, &comparison::Comparison)> {
        self.suites.iter().flat_map(|suite| suite.comparisons.iter().map(move |one| (suite, one)))
    }
}

impl Suite {
    pub fn build(&self, name: &str) -> Option<&Build> {
        self.builds.iter().find(|build| build.name == name)
    }

    /// The builds that a table shows: all but the control.
    pub(crate) fn shown_builds(&self) -> impl Iterator<Item = &Build> {
        self.builds.iter().filter(|build| build.name != CONTROL)
    }

    /// Whether a group is left out of the overall geomean.
    pub(crate) fn is_separate(&self, group: Option<&String>) -> bool {
        group.is_some_and(|group| self.separate_groups.contains(group))
    }

    /// The rows of each group, in the order that the groups first appear.
    pub fn groups(&self) -> IndexMap<Option<&str>, Vec<&Row>> {
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for row in &self.rows {
            groups.entry(row.group.as_deref()).or_default().push(row);
        }
        groups
    }

    /// The row that `row` is read against, if it was timed on the same machine.
    pub(crate) fn base_of(&self, row: &Row) -> Option<&Row> {
        let base = row.against.as_ref()?;
        self.rows.iter().find(|other| other.kernel == *base && other.host == row.host)
    }

    pub fn geomean(&self, group: Option<&str>, pair: &Pair) -> Option<&Geomean> {
        self.geomeans.iter().find(|mean| mean.group.as_deref() == group && mean.ratio.is(pair))
    }
}

impl Pair {
    pub fn new(of: &str, to: &str) -> Self {
        Self { of: of.to_owned(), to: to.to_owned() }
    }
}

impl Settings {
    pub(crate) const DEFAULT_HORIZON: Duration = Duration::from_millis(100);

    pub fn horizon(&self) -> Duration {
        self.horizon_ns.map_or(Self::DEFAULT_HORIZON, Duration::from_nanos)
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            check_only: false,
            seed: 1,
            rounds: None,
            reps: None,
            sample_ns: None,
            horizon_ns: None,
            timeout_seconds: 30.0,
            noise_limit: 0.1,
            allow_noisy: false,
            shard: None,
            inspecting: Inspecting::default(),
        }
    }
}
