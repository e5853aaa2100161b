//! The options of a run, and the request that they amount to.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use super::inspecting::InspectingOptions;
use super::sources::{CompilerOptions, DataOptions};
use super::values;
use crate::infer::files::Target;
use crate::results::{Settings, Shard};
use crate::run::Request;
use crate::selection::{ColumnSelection, RowSelection};
use crate::suite::recipe::Optimisation;
use crate::toolchain::{Profile, Variant};
use crate::workspace::Workspace;

#[derive(Args)]
pub(crate) struct RunOptions {
    #[command(flatten)]
    selecting: Selecting,
    #[command(flatten)]
    building: Building,
    #[command(flatten)]
    measuring: Measuring,
    #[command(flatten)]
    inspecting: InspectingOptions,
    #[command(flatten)]
    pub comparing: super::comparing::ComparingOptions,
    #[command(flatten)]
    pub saving: Saving,
    #[command(flatten)]
    pub places: Places,
    /// Proves that each kind of wrong build is refused, and says what this machine can see
    #[arg(long, help_heading = "Measuring", conflicts_with_all = ["suite", "files", "json", "filter", "kernel", "against", "baseline", "save_builds"])]
    pub self_check: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Rows")]
pub(crate) struct Selecting {
    /// C, C++, Rust or Zig files to compare, with no manifest. FILE:FUNCTION names one function
    #[arg(value_name = "FILE", conflicts_with = "suite", help_heading = "Arguments")]
    files: Vec<Target>,
    /// codegen (the default), python, catnip, frames2py, all, or a manifest. Repeatable
    #[arg(long, value_name = "NAME|PATH")]
    suite: Vec<String>,
    /// Only the rows whose name contains TEXT. Repeatable
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Only the rows of this kernel. Repeatable
    #[arg(long, value_name = "NAME")]
    kernel: Vec<String>,
    /// Only the rows of a sweep that have this value. Repeatable
    #[arg(long = "where", value_name = "AXIS=VALUE", value_parser = values::axis_value)]
    wheres: Vec<(String, String)>,
    /// Only the Ith of N shares of the rows
    #[arg(long, value_name = "I/N", value_parser = values::shard)]
    shard: Option<Shard>,
    #[command(flatten)]
    data: DataOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Columns")]
struct Building {
    /// Adds an optional build; the last one named becomes the subject. Repeatable
    #[arg(long, value_name = "NAME")]
    with: Vec<String>,
    /// Keeps only these builds. Repeatable
    #[arg(long, value_name = "NAME")]
    build: Vec<String>,
    #[command(flatten)]
    compilers: CompilerOptions,
    /// Adds builds for this CPU's whole instruction set
    #[arg(long)]
    native: bool,
    /// Adds builds that may reorder floating-point arithmetic
    #[arg(long)]
    fast_math: bool,
    /// Adds the subject, and each named compiler, with link-time optimisation
    #[arg(long)]
    lto: bool,
    /// Adds the subject, and each named compiler, with a profile from training on another seed
    #[arg(long)]
    pgo: bool,
    /// The subject's profile: release, size or debug
    #[arg(long, value_name = "NAME", default_value = "release", value_parser = values::profile)]
    profile: Profile,
    /// The build under study, shown against each of the others
    #[arg(long, value_name = "BUILD")]
    subject: Option<String>,
    /// Shows each build against this one, and takes its answers as right
    #[arg(long, value_name = "BUILD")]
    reference: Option<String>,
    /// The limit for one step of a compiler [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    compile_timeout: Option<Duration>,
    /// Accepts changes in what Python compilers reject or leave interpreted, and rewrites the ledger
    #[arg(long)]
    update_ledger: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Measuring")]
struct Measuring {
    /// Everything but the clock
    #[arg(long, visible_alias = "verify-only")]
    check: bool,
    /// What a matrix has inside the clock; `list` shows the choices. Repeatable, for a table each
    #[arg(long, value_name = "NAME")]
    boundary: Vec<String>,
    /// Fixes the rounds; under 9 there are no intervals
    #[arg(long, value_name = "N", value_parser = values::count)]
    rounds: Option<usize>,
    /// Fixes the samples of each build at each offset in a round
    #[arg(long, value_name = "N", value_parser = values::count)]
    reps: Option<usize>,
    /// Fixes the least length of a sample, such as 3ms
    #[arg(long, value_name = "TIME", value_parser = values::sample_time)]
    sample_time: Option<Duration>,
    /// Counts costs that recur at least once in this much time of calls [default: 100ms]
    #[arg(long, value_name = "TIME", value_parser = values::horizon)]
    horizon: Option<Duration>,
    /// Seeds the inputs [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The core to pin workers to [default: a quiet one, of the fastest kind]
    #[arg(long, value_name = "N")]
    cpu: Option<usize>,
    /// The limit for one request to a worker [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    timeout: Option<Duration>,
    /// Marks rows with more noise than this [default: 10]
    #[arg(long, value_name = "PERCENT", value_parser = values::percent)]
    noise_limit: Option<f64>,
    /// Noisy rows do not change the exit code
    #[arg(long)]
    allow_noisy: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Files")]
pub(crate) struct Saving {
    /// Saves the results
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Allows existing results or kept builds to be replaced
    #[arg(long)]
    pub overwrite: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Files")]
pub(crate) struct Places {
    /// Where work files and last.json go [default: the user's cache directory]
    #[arg(long, value_name = "DIR", env = "YARDSTICK_OUT", hide_env_values = true)]
    out: Option<PathBuf>,
    /// A checkout's data folder, to use in place of the embedded suites. bench.sh sets this
    #[arg(long, value_name = "DIR", env = "YARDSTICK_DATA", hide = true)]
    data: Option<PathBuf>,
}

impl RunOptions {
    pub fn request(&self) -> Request {
        let Self { building, measuring, .. } = self;
        let usual = self.selecting.request();
        let variants =
            [(building.native, Variant::Native), (building.fast_math, Variant::FastMath)];
        Request {
            columns: ColumnSelection {
                with: building.with.clone(),
                only: building.build.clone(),
                compilers: building.compilers.compilers(),
                variants: variants
                    .into_iter()
                    .filter_map(|(wanted, variant)| wanted.then_some(variant))
                    .collect(),
                optimisations: [
                    (building.lto, Optimisation::Lto),
                    (building.pgo, Optimisation::Pgo),
                ]
                .into_iter()
                .filter_map(|(wanted, optimisation)| wanted.then_some(optimisation))
                .collect(),
                profile: building.profile,
                subject: building.subject.clone(),
                reference: building.reference.clone(),
            },
            settings: Settings {
                check_only: measuring.check,
                seed: measuring.seed.unwrap_or(usual.settings.seed),
                rounds: measuring.rounds,
                reps: measuring.reps,
                sample_ns: measuring.sample_time.map(|time| time.as_nanos() as u64),
                horizon_ns: measuring.horizon.map(|time| time.as_nanos() as u64),
                timeout_seconds: measuring
                    .timeout
                    .map_or(usual.settings.timeout_seconds, |limit| limit.as_secs_f64()),
                noise_limit: measuring.noise_limit.unwrap_or(usual.settings.noise_limit),
                allow_noisy: measuring.allow_noisy,
                inspecting: self.inspecting.settings(&usual.rows),
                ..usual.settings
            },
            cpu: measuring.cpu,
            boundaries: measuring.boundary.clone(),
            update_ledger: building.update_ledger,
            compile_timeout: building.compile_timeout.unwrap_or(usual.compile_timeout),
            ..usual
        }
    }
}

impl Selecting {
    pub fn request(&self) -> Request {
        Request {
            suites: self.suite.clone(),
            files: self.files.clone(),
            hints: self.data.hints(),
            rows: RowSelection {
                filters: self.filter.clone(),
                kernels: self.kernel.clone(),
                wheres: self.wheres.clone(),
            },
            settings: Settings { shard: self.shard, ..Settings::default() },
            ..Request::default()
        }
    }
}

impl Places {
    pub fn workspace(&self) -> Result<Workspace> {
        Workspace::open(self.out.as_deref(), self.data.as_deref())
    }
}
