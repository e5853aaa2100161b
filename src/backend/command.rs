//! Builds with a `command`: executables that time themselves, in mach-bench's line format.

use std::rc::Rc;

use anyhow::{Context as _, Error, Result, bail, ensure};
use indexmap::IndexMap;

use super::answer::Part;
use super::data::RowData;
use super::interface::{Backend, Capabilities, Context, Executor, Executors};
use super::worker::{Bound, Calls, EmptyCall, FixedRun, FixedTimes, Pending, Sample, Worker};
use crate::counters::Counts;
use crate::inputs::Scalar;
use crate::inspect::AddressSamples;
use crate::results::matrix::ExcludedTimes;
use crate::results::{CONTROL, Compilation, FileHash};
use crate::suite::{Build, Kernel, Row, Suite};
use crate::toolchain::{Column, Runner};

/// What an executable takes the best of, in each round.
const REPETITIONS: usize = 3;
/// A sample stands for this many calls, so that whole nanoseconds lose nothing.
const CALLS: u64 = 1_000_000;
/// Idiom rows compare different programs, so they get a group apart from the overall geomean.
const IDIOMS: &str = "idioms";

pub(crate) struct CommandBackend;

/// What an executable says of one kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct KernelLine {
    pub name: String,
    pub call_ns: f64,
    /// The calls in one repetition, which is what the executable times.
    pub calls: f64,
    pub checksum: f64,
    pub tolerance: f64,
    pub group: String,
    /// Whether the row compares each language's own idiom, not the same code.
    pub is_idiom: bool,
}

/// One finished run of an executable.
struct CommandWorker {
    /// What it printed, by kernel.
    lines: Result<IndexMap<String, KernelLine>, String>,
    bound: String,
}

impl KernelLine {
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
            bail!(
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
            calls,
            checksum: number("checksum", checksum)?,
            tolerance,
            group: group.to_owned(),
            is_idiom: kind == ["idiom"],
        })
    }
}

impl Backend for CommandBackend {
    fn takes(&self, _: &Suite, build: &Build) -> bool {
        build.command.is_some()
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { self_timed_calls: Some(CALLS), long_runs: false, ..Capabilities::BASIC }
    }

    /// Runs each executable once, to learn its kernels.
    fn build(&self, context: &Context, columns: &[Column]) -> Result<Executors> {
        let settings = context.settings;
        let repetitions =
            if settings.check_only { 1 } else { settings.reps.unwrap_or(REPETITIONS) };
        let (mut executors, mut printed) = (Executors::default(), Vec::new());
        for Column { build, .. } in columns {
            let folder = build.origin.folder();
            let mut command = build.command.as_ref().context("it has no command")?.words(folder)?;
            command.push(repetitions.to_string());
            let compilation = provenance(&command);
            let work = context.workspace.new_folder()?;
            let mut runner = Runner::new(&work, context.timeout())?.running_in(folder);
            runner.env = build.environment();
            let run = Rc::new(move || KernelLine::parse_all(&runner.ask(&command)?));
            if build.name != CONTROL {
                printed.push(run().with_context(|| format!("cannot run `{}`", build.name))?);
            }
            let mut executor = Executor::new(move |_| {
                let lines = run().map_err(|error| format!("{error:#}"));
                Ok(CommandWorker { lines, bound: String::new() })
            });
            executor.description.compilation = compilation;
            executors.columns.push(executor);
        }

        let mut kernels = IndexMap::<&String, KernelLine>::new();
        for (name, line) in printed.iter().flatten() {
            // Where executables disagree on a tolerance, the stricter one holds.
            let first = kernels.entry(name).or_insert_with(|| line.clone());
            first.tolerance = first.tolerance.min(line.tolerance);
        }
        for ((executor, column), lines) in executors.columns.iter_mut().zip(columns).zip(&printed) {
            for name in kernels.keys().filter(|name| !lines.contains_key(**name)) {
                let cause = "the kernel is missing: no line for it was printed";
                executor.lacks(name, &column.build, cause.to_owned());
            }
        }
        let has_idioms = kernels.values().any(|line| line.is_idiom);
        executors.separate_groups.extend(has_idioms.then(|| IDIOMS.to_owned()));
        executors.discovered = kernels.into_values().map(kernel).collect();
        Ok(executors)
    }
}

fn kernel(KernelLine { name, group, tolerance, is_idiom, .. }: KernelLine) -> Kernel {
    let group = if is_idiom { IDIOMS.to_owned() } else { group };
    let group = Some(group).filter(|group| !group.is_empty());
    Kernel { name, group, tolerance, ..Kernel::default() }
}

fn provenance(command: &[String]) -> Compilation {
    let program = which::which(&command[0]).ok();
    Compilation {
        toolchain: "self-timing executable".to_owned(),
        commands: vec![command.to_vec()],
        artefacts: Vec::from_iter(program.and_then(|program| FileHash::of(&program).ok())),
        ..Compilation::default()
    }
}

impl CommandWorker {
    fn line(&self) -> Result<&KernelLine> {
        let lines = self.lines.as_ref().map_err(|cause| Error::msg(cause.clone()))?;
        lines.get(&self.bound).context("printed no line for this kernel")
    }

    fn timed(&self, calls: u64) -> Result<Sample> {
        let wall_ns = (self.line()?.call_ns * calls as f64).round() as u64;
        let readings = (calls as f64 / self.line()?.calls).ceil() as u64;
        Ok(Sample { wall_ns, readings, waited: true, ..Sample::default() })
    }
}

impl Worker for CommandWorker {
    fn started(&mut self) -> Option<u32> {
        None
    }

    fn bind(&mut self, row: &Row, _: &RowData) -> Result<Bound> {
        self.bound = row.name.clone();
        self.line().map(|_| Bound::ONE_OFFSET)
    }

    fn sample(&mut self, calls: Calls) -> Result<Pending<'_>> {
        Ok(Box::new(move || self.timed(calls.count)))
    }

    fn answer(&mut self, _: usize, _: usize) -> Result<(Vec<Part<'static>>, Sample)> {
        let checksum = Part::scalar("the checksum", Scalar::F64, self.line()?.checksum.to_bits());
        Ok((vec![checksum], self.timed(1)?))
    }

    fn sample_empty(&mut self, _: u64) -> Result<Option<EmptyCall>> {
        Ok(None)
    }

    fn fixed_run(&mut self, _: &FixedRun) -> Result<FixedTimes> {
        bail!("it chooses its own calls, so it cannot make a gate's")
    }

    fn count(&mut self, _: u64, _: bool) -> Result<Counts> {
        bail!("a self-timing executable is not counted")
    }

    fn profile(&mut self, _: u64, _: &[String]) -> Result<AddressSamples> {
        bail!("a self-timing executable is not profiled")
    }

    fn release(&mut self) -> Result<ExcludedTimes> {
        Ok(ExcludedTimes::default())
    }
}
