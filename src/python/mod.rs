//! From a Python suite's sources to folders that a worker can import: the interpreter, the
//! environments, and the cached builds.

mod base;
mod c_compiler;
mod cache;
mod compile;
pub mod declines;
mod environment;
pub mod identity;
mod interpreter;
mod plan;
mod pruning;
mod sources;
mod tools;
mod versions;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use rustix::fs::{StatVfsMountFlags, statvfs};
use serde::{Deserialize, Serialize};

pub use environment::Environment;
pub use interpreter::{Interpreter, Needs};
pub use plan::build_all;
pub use pruning::{CacheLock, mark_used};
pub use sources::{copy_folder, entry_point, unlisted_programs};
pub use versions::Versions;

use crate::results::provenance::{Compilation, FileHash};
use crate::results::python::Runtime;
use crate::toolchain::Runner;

/// The only variables of the harness's own that reach a compiler.
const INHERITED: [&str; 2] = ["PATH", "LD_LIBRARY_PATH"];

pub struct Workspace {
    /// The folder of the caches, which outlast a run.
    pub kept: PathBuf,
    /// This run's own files.
    pub work: PathBuf,
    /// For one command.
    pub timeout: Duration,
}

/// A column, ready to load.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Built {
    pub compilation: Compilation,
    pub runtime: Runtime,
    /// The interpreter, in the environment that holds the suite's requirements.
    pub python: PathBuf,
    /// Variables for its workers.
    pub env: IndexMap<String, String>,
    /// The file name of the interpreted stubs through which its native functions are called.
    pub forwarder: Option<String>,
    /// By kernel. One that the build skips is not here.
    pub programs: IndexMap<String, Result<Program, Failure>>,
}

/// What one build made of one kernel's sources.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Program {
    /// What a worker imports from.
    pub folder: PathBuf,
    /// The files in it, by relative path.
    pub files: Vec<FileHash>,
    pub modules: Vec<String>,
    /// What each module holds if it was made from this build's sources.
    pub stamp: String,
    /// Each definition that the compiler left interpreted, with its reason.
    pub declined: IndexMap<String, String>,
    pub commands: Vec<Vec<String>>,
    /// What reached the C compiler, where it could be seen.
    pub c_flags: Option<Vec<String>>,
    pub compile_seconds: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Failure {
    /// The compiler ran and said no, which a ledger may expect.
    Rejected(String),
    Refused(String),
}

impl Failure {
    pub fn reason(&self) -> &str {
        let (Self::Rejected(reason) | Self::Refused(reason)) = self;
        reason
    }
}

impl Workspace {
    /// For a command whose result must not depend on the caller's variables.
    fn scrubbed_runner(&self) -> Result<Runner> {
        let mut runner = Runner::new(&self.work, self.timeout)?;
        runner.inherit_only(|name| INHERITED.contains(&name));
        Ok(runner)
    }

    fn require_executable(&self) -> Result<()> {
        ensure!(
            !statvfs(&self.work)?.f_flag.contains(StatVfsMountFlags::NOEXEC),
            "{} is on a noexec mount, where Python's compilers and extensions cannot run; give --out DIR",
            self.kept.display()
        );
        Ok(())
    }

    fn empty_folder(&self) -> Result<tempfile::TempDir> {
        fs_err::create_dir_all(&self.work)?;
        Ok(tempfile::Builder::new().prefix("python-").tempdir_in(&self.work)?)
    }
}

fn text(path: &Path) -> String {
    path.display().to_string()
}

/// A digest of anything that serialises, as a key.
fn key_of(parts: &impl Serialize) -> Result<String> {
    Ok(crate::digest::of_bytes(serde_json::to_vec(parts)?)[..32].to_owned())
}
