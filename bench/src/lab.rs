//! What every section needs: the release binary, one core, a load for it, and a table.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use yardstick::experiment::Core;
use yardstick::report::terminal::Terminal;
use yardstick::report::{Block, Grid, Line};
use yardstick::results::{Pair, Results, Suite};
use yardstick::toolchain::ProcessGroup;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const YARDSTICK: &str = env!("CARGO_BIN_EXE_yardstick");

/// A suite with a build named `twin` that is identical to its subject.
pub struct Twinned {
    pub manifest: &'static str,
    /// A different build, the twin, and the subject. With the control, that is four.
    pub builds: [&'static str; 3],
}

pub const STOCK: Twinned =
    Twinned { manifest: "bench/kernels/twins.toml", builds: ["cc -O2", "twin", "rust"] };
pub const UNTUNED: Twinned =
    Twinned { manifest: "bench/kernels/untuned.toml", builds: ["cc -O2", "twin", "cc -O3"] };

pub struct Lab {
    /// The core that everything is measured on.
    pub core: usize,
    pub folder: TempDir,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Condition {
    Quiet,
    /// Two busy processes share the core.
    Loaded,
}

impl Twinned {
    pub fn arguments(&self) -> Vec<&str> {
        let builds = self.builds.iter().flat_map(|build| ["--build", build]);
        ["--suite", self.manifest].into_iter().chain(builds).collect()
    }

    pub fn identical(&self) -> Pair {
        Pair::new(self.builds[2], self.builds[1])
    }

    pub fn different(&self) -> Pair {
        Pair::new(self.builds[2], self.builds[0])
    }
}

impl Condition {
    pub const BOTH: [Self; 2] = [Self::Quiet, Self::Loaded];

    pub fn name(self) -> &'static str {
        if self == Self::Quiet { "quiet" } else { "under load" }
    }
}

impl Lab {
    pub fn new() -> Result<Self> {
        Ok(Self { core: Core::candidates(None)?[0], folder: TempDir::new()? })
    }

    /// The condition holds until the result is dropped.
    pub fn set_up(&self, condition: Condition) -> Result<ProcessGroup> {
        let group = ProcessGroup::new()?;
        for _ in 0..if condition == Condition::Loaded { 2 } else { 0 } {
            group.spawn(
                self.pinned("sh").args(["-c", "while :; do :; done"]).stdin(Stdio::null()),
            )?;
        }
        Ok(group)
    }

    pub fn pinned(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new("taskset");
        command.args(["-c", &self.core.to_string()]).arg(program.as_ref());
        command
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The binary, in the checkout and on the lab's core.
    pub fn command(&self) -> Command {
        let mut command = Command::new(YARDSTICK);
        command
            .current_dir(ROOT)
            .env("YARDSTICK_DATA", "data")
            .env("YARDSTICK_OUT", self.path("out"));
        command.args(["--cpu", &self.core.to_string()]);
        command
    }

    /// Runs one suite, which must have no finding. Noisy rows count like any other.
    pub fn yardstick<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Result<Suite> {
        output_of(self.command().args(arguments).arg("--allow-noisy"))?;
        Results::load(&self.path("out/last.json"))?.suites.pop().context("no suite was run")
    }
}

/// What a command that must succeed printed.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    ensure!(output.status.success(), "{command:?} failed:\n{stdout}{stderr}");
    Ok(stdout)
}

/// Each row's value for a pair.
pub fn ratios(suite: &Suite, pair: &Pair) -> Result<Vec<f64>> {
    let value = |row: &yardstick::results::Row| {
        Ok(row.ratio(pair).with_context(|| format!("{} has no ratio", row.kernel))?.value)
    };
    suite.rows.iter().map(value).collect()
}

/// How far a ratio is from what it should be, as a fraction.
pub fn error(ratio: f64, truth: f64) -> f64 {
    (ratio / truth - 1.0).abs()
}

pub fn percent(fraction: f64) -> String {
    format!("{:.2}%", 100.0 * fraction)
}

pub fn show(title: &str, headings: &[&str], lines: Vec<Vec<String>>) {
    let line = |cells: Vec<String>| Line::Cells(cells.into_iter().map(Into::into).collect());
    let headings = headings.iter().map(|&heading| heading.to_owned()).collect();
    let grid = Grid { headings, lines: lines.into_iter().map(line).collect(), prose: Vec::new() };
    println!(
        "{}",
        Terminal::stdout().render(&[Block::Heading(title.to_owned()), Block::Grid(grid)])
    );
}
