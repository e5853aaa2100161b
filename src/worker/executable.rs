//! Executables that time themselves, in mach-bench's line format.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;

use super::{Answer, Crew, Part, Placement, Sample};
use crate::inputs::Scalar;
use crate::suite::Build;
use crate::toolchain::Runner;

/// What an executable says of one kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub name: String,
    pub call_ns: f64,
    pub checksum: f64,
    pub tolerance: f64,
    pub group: String,
    /// Whether the row compares each language's own idiom, not the same code.
    pub is_idiom: bool,
}

pub struct ExecutableCrew {
    executables: Vec<Executable>,
    /// The kernel of each row.
    rows: Vec<String>,
    placed: usize,
}

struct Executable {
    command: Vec<String>,
    runner: Runner,
    /// What it printed when it last ran, by kernel.
    lines: Result<IndexMap<String, Line>, String>,
}

/// A sample stands for this many calls, so that whole nanoseconds lose nothing.
const CALLS: u64 = 1_000_000;

impl Line {
    /// Reads the lines that hold a tab; anything else that the executable prints is passed over.
    pub fn parse_all(printed: &str) -> Result<IndexMap<String, Self>> {
        let mut lines = IndexMap::new();
        for text in printed.lines().filter(|text| text.contains('\t')) {
            let line = Self::parse(text)
                .with_context(|| format!("printed a line that cannot be read, {text:?}"))?;
            ensure!(
                lines.insert(line.name.clone(), line).is_none(),
                "printed one kernel twice, in {text:?}"
            );
        }
        ensure!(!lines.is_empty(), "printed no kernel's line");
        Ok(lines)
    }

    fn parse(text: &str) -> Result<Self> {
        let fields: Vec<&str> = text.split('\t').map(str::trim).collect();
        let [name, best_ns, calls, checksum, tolerance, group, ref kind @ ..] = fields[..] else {
            anyhow::bail!(
                "it needs a name, nanoseconds, calls, checksum, tolerance and group, between tabs"
            );
        };
        let number = |what: &str, field: &str| {
            field.parse::<f64>().with_context(|| format!("its {what} is no number"))
        };
        let (best_ns, calls) = (number("time", best_ns)?, number("call count", calls)?);
        let tolerance = number("tolerance", tolerance)?;
        ensure!(!name.is_empty(), "its name is empty");
        ensure!(
            best_ns > 0.0 && calls > 0.0 && (best_ns / calls).is_normal(),
            "its time and calls must be above 0"
        );
        ensure!(tolerance >= 0.0 && tolerance.is_finite(), "its tolerance must be 0 or more");
        ensure!(
            matches!(kind, [] | ["like" | "idiom"]),
            "it must end in its group, `like` or `idiom`"
        );
        Ok(Self {
            name: name.to_owned(),
            call_ns: best_ns / calls,
            checksum: number("checksum", checksum)?,
            tolerance,
            group: group.to_owned(),
            is_idiom: kind == ["idiom"],
        })
    }
}

impl ExecutableCrew {
    /// Each executable is asked for the best of `repetitions`, and runs in its manifest's folder.
    pub fn new<'a>(
        builds: impl Iterator<Item = &'a Build>,
        repetitions: usize,
        work: &Path,
        timeout: Duration,
    ) -> Result<Self> {
        let executable = |build: &Build| {
            let folder = build.origin.folder();
            let mut command = build.command.as_ref().context("it has no command")?.words(folder)?;
            command.push(repetitions.to_string());
            let mut runner = Runner::new(work, timeout)?.running_in(folder);
            runner.env = build.environment();
            Ok(Executable { command, runner, lines: Ok(IndexMap::new()) })
        };
        Ok(Self {
            executables: builds.map(executable).collect::<Result<_>>()?,
            rows: Vec::new(),
            placed: 0,
        })
    }

    pub fn command(&self, build: usize) -> &[String] {
        &self.executables[build].command
    }

    /// What a build printed when it last ran.
    pub fn lines(&self, build: usize) -> Result<&IndexMap<String, Line>> {
        self.executables[build].lines.as_ref().map_err(|cause| anyhow::Error::msg(cause.clone()))
    }

    pub fn set_rows(&mut self, kernels: Vec<String>) {
        self.rows = kernels;
    }

    fn line(&self, build: usize) -> Result<&Line> {
        self.lines(build)?.get(&self.rows[self.placed]).context("printed no line for this kernel")
    }
}

impl Crew for ExecutableCrew {
    fn start(&mut self, builds: &[usize]) -> Result<()> {
        for &build in builds {
            let Executable { command, runner, lines } = &mut self.executables[build];
            *lines = runner
                .ask(command)
                .and_then(|printed| Line::parse_all(&printed))
                .map_err(|error| format!("{error:#}"));
        }
        Ok(())
    }

    fn place(&mut self, placement: Placement) -> Result<()> {
        self.placed = placement.row;
        Ok(())
    }

    fn bind(&mut self, build: usize) -> Result<usize> {
        self.line(build).map(|_| 1)
    }

    fn sample(&mut self, build: usize, _offset: usize, calls: u64) -> Result<Sample> {
        let wall_ns = (self.line(build)?.call_ns * calls as f64).round() as u64;
        Ok(Sample { wall_ns, readings: 1, waited: true, ..Sample::default() })
    }

    fn answer(&mut self, build: usize, offset: usize, _poison: u8) -> Result<(Answer<'_>, Sample)> {
        let checksum =
            Part::scalar("the checksum", Scalar::F64, self.line(build)?.checksum.to_bits());
        Ok((Answer { parts: vec![checksum] }, self.sample(build, offset, 1)?))
    }

    fn release(&mut self, _build: usize) -> Result<()> {
        Ok(())
    }

    fn self_timed_calls(&self) -> Option<u64> {
        Some(CALLS)
    }
}
