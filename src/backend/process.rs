//! Builds with a `process`: any command, timed from its start to its exit.

use std::fs::File;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::answer::{Part, PartValue};
use super::data::RowData;
use super::interface::{Backend, Capabilities, Context, Executor, Executors};
use super::worker::{Bound, Calls, EmptyCall, FixedRun, FixedTimes, Pending, Sample, Worker};
use crate::counters::Counts;
use crate::inspect::AddressSamples;
use crate::results::matrix::ExcludedTimes;
use crate::results::{Compilation, FileHash};
use crate::suite::{AxisValue, Build, Row, Suite, manifest};
use crate::toolchain::{Column, ProcessGroup};

const MAX_OUTPUT: usize = 64 << 20;
const KEPT_ERRORS: usize = 2000;
/// The first may find nothing in the page cache, so it is not recorded.
const STARTUP_CALLS: usize = 2;

pub(crate) struct ProcessBackend;

struct ProcessWorker {
    build: Build,
    /// Stands in for the user's cache directory.
    cache: PathBuf,
    timeout: Duration,
    bound: Option<Ready>,
    is_unchecked: bool,
    excluded: ExcludedTimes,
}

/// A command with its program found, so that the search of PATH is outside the clock.
struct Ready {
    command: Command,
    /// Ends whatever the command leaves running.
    group: ProcessGroup,
    timeout: Duration,
}

impl Backend for ProcessBackend {
    fn takes(&self, _: &Suite, build: &Build) -> bool {
        build.process.is_some()
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            // Every call has a new memory layout, so a kernel's precision is out of reach.
            noise_allowance: 5.0,
            long_runs: false,
            boundary: Some(("process", "the whole process, from its start to its exit")),
            ..Capabilities::BASIC
        }
    }

    fn build(&self, context: &Context, columns: &[Column]) -> Result<Executors> {
        let executor = |column: &Column| {
            let (build, cache) = (column.build.clone(), context.workspace.new_folder()?);
            let mut executor = Executor::new(move |launch| {
                Ok(ProcessWorker {
                    build: build.clone(),
                    cache: cache.clone(),
                    timeout: launch.launcher.timeout,
                    bound: None,
                    is_unchecked: false,
                    excluded: ExcludedTimes::default(),
                })
            });
            executor.description.compilation = provenance(&column.build, &context.suite.rows)?;
            Ok(executor)
        };
        let columns = columns.iter().map(executor).collect::<Result<_>>()?;
        Ok(Executors { columns, ..Executors::default() })
    }
}

/// A program that is missing stops the run here, as a missing compiler would.
fn provenance(build: &Build, rows: &[Row]) -> Result<Compilation> {
    let mut compilation = Compilation {
        toolchain: "whole process".to_owned(),
        env: build.environment(),
        ..Compilation::default()
    };
    for row in rows.iter().filter(|row| !build.skip.contains_key(&row.kernel.name)) {
        for written in build.process.iter().chain(&build.startup) {
            let words = words(written, build, row)?;
            let program = program(&words[0], build)
                .with_context(|| format!("cannot run `{}`", build.name))?;
            let path = program.display().to_string();
            if compilation.artefacts.iter().all(|known| known.path != path) {
                compilation.artefacts.push(FileHash::of(&program)?);
            }
            if !compilation.commands.contains(&words) {
                compilation.commands.push(words);
            }
        }
    }
    Ok(compilation)
}

impl ProcessWorker {
    fn ready(&self, row: &Row, written: &manifest::Command) -> Result<Ready> {
        let words = words(written, &self.build, row)?;
        let mut command = Command::new(program(&words[0], &self.build)?);
        command.args(&words[1..]).current_dir(self.build.origin.folder());
        command.env("XDG_CACHE_HOME", &self.cache).envs(self.build.environment());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(Ready { command, group: ProcessGroup::new()?, timeout: self.timeout })
    }

    fn call(&mut self) -> Result<(Vec<u8>, u64)> {
        self.bound.as_mut().context("it is not bound")?.call()
    }
}

/// A command's arguments for one row. Braces that name nothing stay, as in an awk program.
fn words(written: &manifest::Command, build: &Build, row: &Row) -> Result<Vec<String>> {
    let mut values = vec![("kernel".to_owned(), row.kernel.name.clone())];
    let workload = row.kernel.workload.as_deref();
    values.extend(workload.map(|path| ("workload".to_owned(), path.display().to_string())));
    for (axis, value) in &row.point.0 {
        values.push((axis.clone(), value.label()));
        if let AxisValue::Fields(fields) = value {
            let named = fields.iter().map(|(name, it)| (format!("{axis}.{name}"), it.to_string()));
            values.extend(named);
        }
    }
    let words = written.words(build.origin.folder())?;
    ensure!(
        workload.is_some() || words.iter().all(|word| !word.contains("{workload}")),
        "`{}` takes a {{workload}}, and `{}` has none",
        build.name,
        row.name
    );
    let fill = |word: String| {
        values.iter().fold(word, |word, (name, value)| word.replace(&format!("{{{name}}}"), value))
    };
    Ok(words.into_iter().map(fill).collect())
}

/// The file that a build's command runs.
fn program(name: &str, build: &Build) -> Result<PathBuf> {
    let path = build.environment().get("PATH").map(Into::into).or(std::env::var_os("PATH"));
    which::which_in(Path::new(name), path, build.origin.folder())
        .with_context(|| format!("there is no program `{name}`"))
}

impl Ready {
    /// Its standard output, and how long it took.
    fn call(&mut self) -> Result<(Vec<u8>, u64)> {
        let started = Instant::now();
        let mut child = self.group.spawn(&mut self.command).context("it cannot be started")?;
        let printed = self.watch(&mut child, started).inspect_err(|_| {
            // It may have left the group.
            let _ = child.kill();
            self.group.kill();
        });
        let status = child.wait()?;
        let wall_ns = started.elapsed().as_nanos() as u64;
        let [output, errors] = printed?;
        let errors = String::from_utf8_lossy(&errors);
        let last_words = errors.split_whitespace().collect::<Vec<_>>().join(" ");
        ensure!(status.success(), "{}", format!("failed ({status}) {last_words}").trim_end());
        Ok((output, wall_ns))
    }

    /// Reads both pipes until the child has exited and they are empty. Their ends are no sign,
    /// since a daemon that it started may hold them open.
    fn watch(&self, child: &mut Child, started: Instant) -> Result<[Vec<u8>; 2]> {
        let exit = pidfd_open(Pid::from_child(child), PidfdFlags::empty())?;
        let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(Into::into)];
        let mut pipes = pipes.map(|pipe| pipe.map(File::from));
        let mut printed = [Vec::new(), Vec::new()];
        let mut chunk = [0; 1 << 16];
        loop {
            let Some(left) = self.timeout.checked_sub(started.elapsed()) else {
                bail!("hung: no exit in {} s (--timeout)", self.timeout.as_secs_f64());
            };
            let mut waiting = vec![PollFd::new(&exit, PollFlags::IN)];
            waiting.extend(pipes.iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN)));
            match poll(&mut waiting, Some(&Timespec::try_from(left)?)) {
                Ok(_) | Err(rustix::io::Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            let ready: Vec<bool> = waiting.iter().map(|fd| !fd.revents().is_empty()).collect();
            if ready[0] && !ready[1..].contains(&true) {
                return Ok(printed);
            }
            let open = pipes.iter_mut().zip(&mut printed).filter(|(pipe, _)| pipe.is_some());
            for ((pipe, text), _) in open.zip(&ready[1..]).filter(|(_, is_ready)| **is_ready) {
                match pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(&mut chunk))? {
                    0 => *pipe = None,
                    length => text.extend_from_slice(&chunk[..length]),
                }
            }
            let [output, errors] = &mut printed;
            ensure!(output.len() <= MAX_OUTPUT, "it printed over the limit of 64 MiB");
            errors.drain(..errors.len().saturating_sub(KEPT_ERRORS));
        }
    }
}

impl Worker for ProcessWorker {
    fn started(&mut self) -> Option<u32> {
        None
    }

    fn bind(&mut self, row: &Row, _: &RowData) -> Result<Bound> {
        if let Some(startup) = &self.build.startup {
            let mut ready = self.ready(row, startup)?;
            let mut wall_ns = 0;
            for _ in 0..STARTUP_CALLS {
                wall_ns = ready.call().context("its `startup` command")?.1;
            }
            self.excluded.startup_ns.push(wall_ns as f64);
        }
        let command = self.build.process.as_ref().context("it has no `process`")?;
        (self.bound, self.is_unchecked) = (Some(self.ready(row, command)?), row.kernel.unchecked);
        Ok(Bound::ONE_OFFSET)
    }

    fn sample(&mut self, Calls { count, .. }: Calls) -> Result<Pending<'_>> {
        Ok(Box::new(move || {
            let wall_ns = (0..count).map(|_| Ok(self.call()?.1)).sum::<Result<u64>>()?;
            Ok(timed(wall_ns, count))
        }))
    }

    fn answer(&mut self, _: usize, _: usize) -> Result<(Vec<Part<'static>>, Sample)> {
        let (output, wall_ns) = self.call()?;
        ensure!(
            !output.is_empty() || self.is_unchecked,
            "it printed nothing, so there is nothing to check; declare `unchecked = true` to time it"
        );
        let text = PartValue::Text(output.escape_ascii().to_string());
        let part = Part { name: "its output".to_owned(), shape: "text".to_owned(), value: text };
        Ok((vec![part], timed(wall_ns, 1)))
    }

    fn sample_empty(&mut self, _: u64) -> Result<Option<EmptyCall>> {
        Ok(None)
    }

    fn fixed_run(&mut self, run: &FixedRun) -> Result<FixedTimes> {
        run.by_samples(self)
    }

    fn count(&mut self, _: u64, _: bool) -> Result<Counts> {
        bail!("a whole process is not counted")
    }

    fn profile(&mut self, _: u64, _: &[String]) -> Result<AddressSamples> {
        bail!("a whole process is not profiled")
    }

    fn release(&mut self) -> Result<ExcludedTimes> {
        self.bound = None;
        Ok(std::mem::take(&mut self.excluded))
    }
}

/// A process waits by nature, so only the wall clock is read.
fn timed(wall_ns: u64, readings: u64) -> Sample {
    Sample { wall_ns, readings, waited: true, ..Sample::default() }
}
