//! Runs a tool with a controlled environment and a time limit, and records the command.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;
use rustix::fs::{MemfdFlags, memfd_create};

use super::ProcessGroup;

/// The prefixes of variables that would add flags which the manifest does not declare.
const HIDDEN_FLAGS: [&str; 20] = [
    "CFLAGS",
    "CXXFLAGS",
    "CPPFLAGS",
    "LDFLAGS",
    "CCC_OVERRIDE_OPTIONS",
    "RUSTFLAGS",
    "RUSTC_WRAPPER",
    "RUSTC_WORKSPACE_WRAPPER",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_BUILD_",
    "CARGO_PROFILE_",
    "CARGO_TARGET_",
    "CARGO_INCREMENTAL",
    "CARGO_MAKEFLAGS",
    "MAKEFLAGS",
    "GOFLAGS",
    "GOAMD64",
    "GOEXPERIMENT",
    "CGO_",
    "CLIPPY_",
];
const MAX_OUTPUT_KEPT: u64 = 16 << 20;
const MAX_OUTPUT: u64 = 256 << 20;
const CHECK_EVERY: Duration = Duration::from_millis(250);
const MAX_LINES_SHOWN: usize = 80;

pub(crate) struct Runner {
    folder: PathBuf,
    current_dir: PathBuf,
    timeout: Duration,
    group: ProcessGroup,
    /// The variables that the tool inherits from the harness.
    inherited: Vec<(std::ffi::OsString, std::ffi::OsString)>,
    pub env: IndexMap<String, String>,
    /// Every command that `run` was given.
    pub commands: Vec<Vec<String>>,
    /// The combined output of those commands.
    pub printed: String,
    /// The CPU time of those commands, and of the processes that they waited for.
    pub cpu_time: Duration,
}

impl Runner {
    /// Runs commands in `folder`, which is made if need be.
    pub fn new(folder: &Path, timeout: Duration) -> Result<Self> {
        fs_err::create_dir_all(folder)?;
        let mut runner = Self {
            folder: folder.to_owned(),
            current_dir: folder.to_owned(),
            timeout,
            group: ProcessGroup::new()?,
            inherited: std::env::vars_os().collect(),
            env: IndexMap::new(),
            commands: Vec::new(),
            printed: String::new(),
            cpu_time: Duration::ZERO,
        };
        runner.inherit_only(|name| !HIDDEN_FLAGS.iter().any(|prefix| name.starts_with(prefix)));
        Ok(runner)
    }

    /// Changes the directory that commands run in, which is the work folder by default.
    pub(crate) fn running_in(self, current_dir: &Path) -> Self {
        Self { current_dir: current_dir.to_owned(), ..self }
    }

    pub(crate) fn inherit_only(&mut self, keep: impl Fn(&str) -> bool) {
        self.inherited.retain(|(name, _)| keep(&name.to_string_lossy()));
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Runs a step and records it. A failure's message holds the command and what it printed.
    pub fn run(&mut self, arguments: &[String]) -> Result<String> {
        self.commands.push(arguments.to_vec());
        let (printed, cpu_time) = self.execute(arguments)?;
        self.printed += &printed;
        self.cpu_time += cpu_time;
        Ok(printed)
    }

    /// [`Self::run`] in the work folder, wherever other commands run.
    pub(crate) fn run_in_folder(&mut self, arguments: &[String]) -> Result<String> {
        let usual = std::mem::replace(&mut self.current_dir, self.folder.clone());
        let printed = self.run(arguments);
        self.current_dir = usual;
        printed
    }

    /// Runs a command without recording it, and returns its standard output and error together.
    pub fn ask(&self, arguments: &[String]) -> Result<String> {
        self.execute(arguments).map(|(printed, _)| printed)
    }

    fn execute(&self, arguments: &[String]) -> Result<(String, Duration)> {
        let shown = shlex::try_join(arguments.iter().map(String::as_str))?;
        let (program, rest) = arguments.split_first().context("a command is empty")?;
        // The log is in memory. A pipe would stay open as long as any daemon that the tool started,
        // and a file on a full disk would lose the tool's error message.
        let mut log = File::from(memfd_create("yardstick-log", MemfdFlags::CLOEXEC)?);
        let mut command = Command::new(program);
        command
            .args(rest)
            .current_dir(&self.current_dir)
            .env_clear()
            .envs(self.inherited.clone())
            .envs(&self.env);
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        let child =
            self.group.spawn(&mut command).with_context(|| format!("cannot run {shown}"))?;
        let (Ended { status, cpu_time }, overrun) = self.wait(child, &log)?;

        let mut printed = Vec::new();
        log.rewind()?;
        log.take(MAX_OUTPUT_KEPT).read_to_end(&mut printed)?;
        let printed = String::from_utf8_lossy(&printed).into_owned();
        if status.success() {
            return Ok((printed, cpu_time));
        }
        let outcome = overrun.unwrap_or_else(|| format!("failed ({status})"));
        bail!("this command {outcome}:\n  {shown}\n{}", abridged(&printed))
    }

    /// Waits for the child. If it was killed for exceeding a limit, also says which limit.
    fn wait(&self, child: Child, log: &File) -> Result<(Ended, Option<String>)> {
        let (started, (finished, waiting)) = (Instant::now(), mpsc::channel());
        std::thread::scope(|scope| {
            scope.spawn(move || finished.send(reap(child)));
            let overrun = loop {
                if let Ok(status) = waiting.recv_timeout(CHECK_EVERY.min(self.timeout)) {
                    return Ok((status?, None));
                } else if started.elapsed() >= self.timeout {
                    break format!("timed out after {} s", self.timeout.as_secs_f64());
                } else if log.metadata().is_ok_and(|log| log.len() > MAX_OUTPUT) {
                    break "printed over the limit of 256 MiB".to_owned();
                }
            };
            self.group.kill();
            Ok((waiting.recv()??, Some(overrun)))
        })
    }
}

struct Ended {
    status: ExitStatus,
    cpu_time: Duration,
}

/// The standard library's `wait` does not give the CPU time, and `getrusage` would mix it with that
/// of the compilers which other threads run.
fn reap(child: Child) -> std::io::Result<Ended> {
    // SAFETY: `rusage` holds only integers, for which zero is a value.
    let (mut status, mut usage) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
    // SAFETY: both pointers are to live values of the right types, and nothing else reaps this child.
    while unsafe { libc::wait4(child.id() as i32, &mut status, 0, &mut usage) } < 0 {
        let error = std::io::Error::last_os_error();
        if error.kind() != std::io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    let cpu_time = time(usage.ru_utime) + time(usage.ru_stime);
    Ok(Ended { status: ExitStatus::from_raw(status), cpu_time })
}

/// Drops the middle of long output: compilers print the cause first, and scripts print it last.
fn abridged(printed: &str) -> String {
    let mut lines: Vec<&str> = printed.trim_end().lines().collect();
    if lines.len() > MAX_LINES_SHOWN {
        lines.splice(MAX_LINES_SHOWN / 2..lines.len() - MAX_LINES_SHOWN / 2, ["..."]);
    }
    lines.join("\n")
}
