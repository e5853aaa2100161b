//! What the driver needs of a backend.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;

use super::child::Launcher;
use super::data::Generator;
use super::objects::{Objects, Staging};
use super::saving::BaselineMatch;
use super::worker::Worker;
use crate::results::{self, Cell, CellStatus, Settings};
use crate::suite::{Build, Kernel, Suite};
use crate::toolchain::{Column, NativeBuild};
use crate::workspace::Workspace;

pub trait Backend {
    /// Whether this backend is the one for a build of this suite.
    fn takes(&self, suite: &Suite, build: &Build) -> bool;

    fn capabilities(&self) -> Capabilities;

    /// Builds the columns that it took, and makes any checks of its own. An error stops the run.
    fn build(&self, context: &Context, columns: &[Column]) -> Result<Executors>;
}

/// What a backend's workers can do, and how precisely they can be timed.
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    /// How many times the usual noise a row may have and still stop.
    pub noise_allowance: f64,
    /// The time that rounds after the first nine may take, however quick those nine were.
    pub min_extra_seconds: f64,
    /// Set if workers time themselves as they start: a round then reads one sample of this many calls.
    pub self_timed_calls: Option<u64>,
    /// Whether workers take so long to start that they should do so on several cores.
    pub starts_slowly: bool,
    /// Whether a worker makes call after call in one process, so that long runs can time it.
    pub long_runs: bool,
    /// Whether it follows [`Launch::moving`].
    pub moves_code: bool,
    /// Whether [`Worker::count`] works.
    pub counts: bool,
    /// Whether its executors have a [`Saver`].
    pub saves: bool,
    /// The name of what is inside the clock, and a description, if that is more than a call.
    pub boundary: Option<(&'static str, &'static str)>,
}

impl Capabilities {
    /// A backend that can only call a kernel.
    pub const BASIC: Self = Self {
        noise_allowance: 1.0,
        min_extra_seconds: 0.3,
        self_timed_calls: None,
        starts_slowly: false,
        long_runs: true,
        moves_code: false,
        counts: false,
        saves: false,
        boundary: None,
    };
}

/// The suite that is being built, and the options that affect building it.
pub struct Context<'a> {
    pub suite: &'a Suite,
    pub subject: &'a str,
    pub settings: &'a Settings,
    pub workspace: &'a Workspace,
    pub compile_timeout: Duration,
    pub update_ledger: bool,
    /// The binary that serves as a native worker.
    pub worker_program: &'a Path,
    /// Where the revision that the run is compared with is checked out.
    pub old_checkout: Option<&'a Path>,
}

/// What a backend made of its columns.
#[derive(Default)]
pub struct Executors {
    /// One for each column, in order.
    pub columns: Vec<Executor>,
    /// Kernels that the builds named themselves, where the manifest declares none.
    pub discovered: Vec<Kernel>,
    /// The groups of those kernels that stay out of the overall geomean.
    pub separate_groups: Vec<String>,
    /// Programs on disk that no kernel lists. Each becomes a refused row.
    pub unlisted: Vec<String>,
    pub generator: Option<Generator>,
    /// The time spent on calling kernels for the backend's own checks.
    pub check_seconds: f64,
}

impl Executors {
    /// Takes in all that another backend made but its executors, which it gives back.
    pub(crate) fn absorb(&mut self, other: Self) -> Vec<Executor> {
        self.discovered.extend(other.discovered);
        self.separate_groups.extend(other.separate_groups);
        self.unlisted.extend(other.unlisted);
        self.generator = self.generator.take().or(other.generator);
        self.check_seconds += other.check_seconds;
        other.columns
    }
}

type Start = dyn Fn(&Launch) -> Result<Box<dyn Worker>>;

/// One column, built and ready to run.
pub struct Executor {
    /// Starts a fresh worker. An error stops the run; a worker's own errors refuse one row.
    pub start: Box<Start>,
    /// What the results say of the build. The driver adds its name and what the manifest says.
    pub description: results::Build,
    /// By row name, what building and checking showed. Any other row gets an empty cell.
    pub cells: HashMap<String, Cell>,
    /// The rows whose code is proved to keep nothing between calls. Others take long runs.
    pub stateless: HashSet<String>,
    /// Whether it can only run as a shared object would. Then so must the columns beside it.
    pub stays_shared: bool,
    /// Its machine code, for `--asm`.
    pub binary: Option<Rc<NativeBuild>>,
    pub saver: Option<Rc<dyn Saver>>,
}

impl Executor {
    pub fn new<W: Worker + 'static>(start: impl Fn(&Launch) -> Result<W> + 'static) -> Self {
        Self {
            start: Box::new(move |launch| Ok(Box::new(start(launch)?))),
            description: results::Build::default(),
            cells: HashMap::new(),
            stateless: HashSet::new(),
            stays_shared: false,
            binary: None,
            saver: None,
        }
    }

    pub fn cell(&mut self, row: &str) -> &mut Cell {
        self.cells.entry(row.to_owned()).or_default()
    }

    /// A kernel that a build lacks is a declared gap if the build is partial, and else a refusal.
    pub fn lacks(&mut self, row: &str, build: &Build, cause: String) {
        match build.partial {
            true => self.cell(row).withdraw(CellStatus::Absent, "the port is partial".to_owned()),
            false => self.cell(row).refuse(cause),
        }
    }
}

/// How a round's workers are to start.
pub struct Launch {
    pub launcher: Launcher,
    pub moving: Moving,
    /// Picks where code is moved to. A round's workers share it, so the same code has the same luck.
    pub shift: u64,
    pub alone: Option<Alone>,
}

/// A worker that serves one row, and is to be as like an ordinary program as it can.
#[derive(Clone, Copy, Debug)]
pub struct Alone {
    /// The only link offset that it needs, before wrapping round.
    pub offset: usize,
    /// Whether to remove the costs that only a shared object pays.
    pub as_executable: bool,
    /// Whether to keep its runtime's own threads idle.
    pub without_housekeeping: bool,
}

/// Which libraries a fresh worker puts at a random place within their pages.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moving {
    Nothing,
    /// Those that the harness linked, whose form it knows.
    Linked,
    /// Finished libraries too.
    Everything,
}

/// Saves a build for `--save-builds`, and restores an earlier one for `--against`.
pub trait Saver {
    /// Hands each of the build's files to `staging`, and gives its entry in `builds.json`.
    fn save(&self, context: &Context, staging: &mut Staging) -> Result<serde_json::Value>;

    /// The baseline build that an entry describes. An error says why it cannot run beside this one.
    fn restore(
        &self,
        context: &Context,
        objects: &Objects,
        entry: &serde_json::Value,
    ) -> Result<Restored>;
}

pub struct Restored {
    pub executor: Executor,
    /// One for each of the suite's rows.
    pub matches: Vec<BaselineMatch>,
}

impl Context<'_> {
    /// The longest that a worker may take to answer.
    pub(crate) fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.settings.timeout_seconds)
    }
}
