//! Running a tool: an argument list, a known environment, a time limit, and a record.

use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;

use super::ProcessGroup;

/// Variables that would add flags to a measured build behind the manifest's back, by prefix.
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
const MOST_OUTPUT: u64 = 16 << 20;
const MOST_LINES_SHOWN: usize = 80;

pub struct Runner {
    folder: PathBuf,
    current_dir: PathBuf,
    timeout: Duration,
    group: ProcessGroup,
    /// The harness's own variables that reach the tool.
    inherited: Vec<(std::ffi::OsString, std::ffi::OsString)>,
    pub env: IndexMap<String, String>,
    /// Every command that `run` was given.
    pub commands: Vec<Vec<String>>,
    /// All that those commands printed.
    pub printed: String,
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
        };
        runner.inherit_only(|name| !HIDDEN_FLAGS.iter().any(|prefix| name.starts_with(prefix)));
        Ok(runner)
    }

    /// Runs commands elsewhere than in the work folder.
    pub fn running_in(self, current_dir: &Path) -> Self {
        Self { current_dir: current_dir.to_owned(), ..self }
    }

    pub fn inherit_only(&mut self, keep: impl Fn(&str) -> bool) {
        self.inherited.retain(|(name, _)| keep(&name.to_string_lossy()));
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Runs a step and records it. A failure's message holds the command and what it printed.
    pub fn run(&mut self, arguments: &[String]) -> Result<String> {
        self.commands.push(arguments.to_vec());
        self.ask(arguments).inspect(|printed| self.printed += printed)
    }

    /// Runs a command off the record, and gives its standard output and error together.
    pub fn ask(&self, arguments: &[String]) -> Result<String> {
        let shown = shlex::try_join(arguments.iter().map(String::as_str))?;
        let (program, rest) = arguments.split_first().context("a command is empty")?;
        // A file, because a pipe stays open while any daemon that the tool started lives.
        let mut log = tempfile::tempfile_in(&self.folder).context("cannot make a work file")?;
        let mut command = Command::new(program);
        command
            .args(rest)
            .current_dir(&self.current_dir)
            .env_clear()
            .envs(self.inherited.clone())
            .envs(&self.env);
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        let mut child =
            self.group.spawn(&mut command).with_context(|| format!("cannot run {shown}"))?;

        let (finished, waiting) = mpsc::channel();
        let (status, timed_out) = std::thread::scope(|scope| {
            scope.spawn(move || finished.send(child.wait()));
            waiting.recv_timeout(self.timeout).map(|status| (status, false)).or_else(|_| {
                self.group.kill();
                waiting.recv().map(|status| (status, true))
            })
        })?;

        let mut printed = Vec::new();
        log.rewind()?;
        log.take(MOST_OUTPUT).read_to_end(&mut printed)?;
        let printed = String::from_utf8_lossy(&printed).into_owned();
        let status = status?;
        if status.success() {
            return Ok(printed);
        }
        let outcome = match timed_out {
            true => format!("timed out after {} s", self.timeout.as_secs_f64()),
            false => format!("failed ({status})"),
        };
        bail!("this command {outcome}:\n  {shown}\n{}", abridged(&printed))
    }
}

/// Compilers put the cause first and scripts put it last, so the middle goes.
fn abridged(printed: &str) -> String {
    let mut lines: Vec<&str> = printed.trim_end().lines().collect();
    if lines.len() > MOST_LINES_SHOWN {
        lines.splice(MOST_LINES_SHOWN / 2..lines.len() - MOST_LINES_SHOWN / 2, ["..."]);
    }
    lines.join("\n")
}
