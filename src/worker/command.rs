//! The whole-process boundary: any command, timed from its start to its exit.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::{Answer, Cores, Crew, Pacing, Part, Placement, Sample, Value};
use crate::results::matrix::ExcludedTimes;
use crate::suite::{AxisValue, Build, Row, manifest};
use crate::toolchain::ProcessGroup;

const MOST_OUTPUT: usize = 64 << 20;
const KEPT_ERRORS: usize = 2000;
/// The first may find nothing in the page cache, so it is not kept.
const STARTUP_CALLS: usize = 2;
/// Every call has a new memory layout, so a kernel's precision is out of reach.
const PACING: Pacing = Pacing { noise_allowance: 5.0, ..Pacing::NATIVE };

pub struct CommandCrew<'a> {
    rows: &'a [Row],
    builds: Vec<&'a Build>,
    /// Holds a cache folder for each build.
    work: PathBuf,
    timeout: Duration,
    cores: Cores<'a>,
    placed: usize,
    bound: HashMap<usize, Ready>,
    /// By row and build.
    pub apart: HashMap<(usize, usize), ExcludedTimes>,
}

/// A command with its program found, so that the search of PATH is outside the clock.
struct Ready {
    command: Command,
    /// Ends whatever the command leaves running.
    group: ProcessGroup,
    timeout: Duration,
}

impl<'a> CommandCrew<'a> {
    pub fn new(
        rows: &'a [Row],
        builds: Vec<&'a Build>,
        work: PathBuf,
        timeout: Duration,
        cores: Cores<'a>,
    ) -> Self {
        let (bound, apart) = Default::default();
        Self { rows, builds, work, timeout, cores, placed: 0, bound, apart }
    }

    fn ready(&self, build: usize, written: &manifest::Command) -> Result<Ready> {
        let entry = self.builds[build];
        let words = words(written, entry, &self.rows[self.placed])?;
        let cache = self.work.join(build.to_string());
        fs_err::create_dir_all(&cache)?;
        let mut command = Command::new(program(&words[0], entry)?);
        command.args(&words[1..]).current_dir(entry.origin.folder());
        command.env("XDG_CACHE_HOME", cache).envs(entry.environment());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(Ready { command, group: ProcessGroup::new()?, timeout: self.timeout })
    }

    fn call(&mut self, build: usize) -> Result<(Vec<u8>, u64)> {
        let outcome = self.bound.get_mut(&build).context("it is not bound")?.call();
        outcome.inspect_err(|_| drop(self.bound.remove(&build)))
    }
}

/// A command's arguments for one row. Braces that name nothing stay, as in an awk program.
pub fn words(written: &manifest::Command, build: &Build, row: &Row) -> Result<Vec<String>> {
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
pub fn program(name: &str, build: &Build) -> Result<PathBuf> {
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
            ensure!(output.len() <= MOST_OUTPUT, "it printed over the limit of 64 MiB");
            errors.drain(..errors.len().saturating_sub(KEPT_ERRORS));
        }
    }
}

impl Crew for CommandCrew<'_> {
    fn start(&mut self, _builds: &[usize]) -> Result<()> {
        Ok(())
    }

    fn place(&mut self, placement: Placement) -> Result<()> {
        self.placed = placement.row;
        self.cores.take(self.rows[placement.row].kernel.cores).map(|_| ())
    }

    fn bind(&mut self, build: usize) -> Result<usize> {
        let entry = self.builds[build];
        if let Some(startup) = &entry.startup {
            let mut ready = self.ready(build, startup)?;
            let mut wall_ns = 0;
            for _ in 0..STARTUP_CALLS {
                wall_ns = ready.call().context("its `startup` command")?.1;
            }
            self.apart.entry((self.placed, build)).or_default().startup_ns.push(wall_ns as f64);
        }
        let ready = self.ready(build, entry.process.as_ref().context("it has no `process`")?)?;
        self.bound.insert(build, ready);
        Ok(1)
    }

    fn sample(&mut self, build: usize, _offset: usize, calls: u64) -> Result<Sample> {
        let wall_ns = (0..calls).map(|_| Ok(self.call(build)?.1)).sum::<Result<u64>>()?;
        Ok(timed(wall_ns, calls))
    }

    fn answer(
        &mut self,
        build: usize,
        _offset: usize,
        _poison: u8,
    ) -> Result<(Answer<'_>, Sample)> {
        let (output, wall_ns) = self.call(build)?;
        ensure!(
            !output.is_empty() || self.rows[self.placed].kernel.unchecked,
            "it printed nothing, so there is nothing to check; declare `unchecked = true` to time it"
        );
        let text = Value::Text(output.escape_ascii().to_string());
        let part = Part { name: "its output".to_owned(), shape: "text".to_owned(), value: text };
        Ok((Answer { parts: vec![part] }, timed(wall_ns, 1)))
    }

    fn pacing(&self) -> Pacing {
        PACING
    }

    fn release(&mut self, build: usize) -> Result<()> {
        self.bound.remove(&build);
        Ok(())
    }
}

/// A process waits by nature, so only the wall clock is read.
fn timed(wall_ns: u64, readings: u64) -> Sample {
    Sample { wall_ns, readings, waited: true, ..Sample::default() }
}
