//! Running the real binary as a user would, in a folder of the test's own.

#![allow(dead_code, reason = "each test binary uses its own part of this")]

pub mod scripted;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const YARDSTICK: &str = env!("CARGO_BIN_EXE_yardstick");

pub struct Sandbox(TempDir);

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A sandbox holding a copy of a folder of the checkout.
    pub fn copy_of(folder: &str) -> Self {
        let sandbox = Self::new();
        let contents = Path::new(ROOT).join(folder).join(".");
        assert!(
            Command::new("cp")
                .arg("-R")
                .arg(contents)
                .arg(sandbox.0.path())
                .status()
                .unwrap()
                .success()
        );
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The binary, with the checkout's suites, and work files in `out`.
    pub fn command(&self) -> Command {
        self.prepared(YARDSTICK)
    }

    /// A shell script with mounts of its own, in which `$0` is the binary.
    pub fn with_mounts(&self, script: &str) -> Command {
        let mut command = self.prepared("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", script, YARDSTICK]);
        command
    }

    /// Any program, where and how the binary would run.
    pub fn prepared(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("YARDSTICK_OUT", self.path("out"));
        command.env("YARDSTICK_DATA", Path::new(ROOT).join("data"));
        command.env_remove("CC").env_remove("RUSTC").env_remove("CLICOLOR_FORCE");
        command
    }

    /// Runs the binary on arguments split as a shell would.
    pub fn run(&self, arguments: &str) -> Outcome {
        Outcome::of(self.command().args(shlex::split(arguments).unwrap()))
    }

    /// The results of the latest run.
    pub fn last(&self) -> Value {
        serde_json::from_str(&self.read("out/last.json")).unwrap()
    }

    /// A row of the latest run's first suite.
    pub fn row(&self, kernel: &str) -> Value {
        let rows = self.last()["suites"][0]["rows"].take();
        rows.as_array().unwrap().iter().find(|row| row["kernel"] == kernel).expect(kernel).clone()
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Requires `text` on standard output, however the lines were wrapped.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(
            unwrapped(&self.stdout).contains(&unwrapped(text)),
            "no {text:?} in\n{}",
            self.stdout
        );
        self
    }

    /// Requires exit code 2, and `text` on standard error.
    #[track_caller]
    pub fn cannot_run(self, text: &str) -> Self {
        assert!(
            unwrapped(&self.stderr).contains(&unwrapped(text)),
            "no {text:?} in\n{}",
            self.stderr
        );
        self.exits(2)
    }
}

fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether a test must be skipped for want of a program. In CI, that is a failure.
pub fn lacks(program: &str) -> bool {
    is_skipped(which::which(program).is_err(), &format!("`{program}`"))
}

/// Whether this system forbids [`Sandbox::with_mounts`]. In CI, that is a failure.
pub fn lacks_mounts() -> bool {
    let tried = Sandbox::new().with_mounts("mount -t tmpfs none .").output();
    is_skipped(!tried.is_ok_and(|tried| tried.status.success()), "mounts in a user namespace")
}

pub fn is_skipped(is_missing: bool, what: &str) -> bool {
    if is_missing {
        assert!(std::env::var_os("CI").is_none(), "CI needs {what}");
        say_skipped(&format!("it needs {what}"));
    }
    is_missing
}

/// Past the test harness's capture, so that it shows in a passing run.
#[allow(clippy::explicit_write, reason = "eprintln is captured")]
pub fn say_skipped(reason: &str) {
    use std::io::Write;
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    writeln!(std::io::stderr(), "skipped {test}: {reason}").unwrap();
}
