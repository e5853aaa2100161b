//! Builds a Python suite's sources into folders that a worker can import. Also finds the
//! interpreter, and manages the environments and the build cache.

mod base;
mod c_compiler;
mod cache;
mod compile;
pub mod declines;
mod environment;
pub(crate) mod identity;
mod installed;
mod interpreter;
mod plan;
mod pruning;
mod sources;
mod tools;
mod versions;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use rustix::fs::{StatVfsMountFlags, statvfs};
use serde::{Deserialize, Serialize};

pub(crate) use environment::Environment;
pub(crate) use installed::InstalledPackage;
pub(crate) use interpreter::{Interpreter, Needs};
pub(crate) use plan::build_all;
pub(crate) use pruning::{CacheLock, mark_used};
pub(crate) use sources::{copy_folder, entry_point, unlisted_programs};
pub(crate) use versions::Versions;

use crate::paths::text;
use crate::results::provenance::{Compilation, FileHash};
use crate::results::python::Runtime;
use crate::toolchain::Runner;
use crate::workspace::Workspace;

/// The only variables that a compiler inherits from the harness.
const INHERITED: [&str; 2] = ["PATH", "LD_LIBRARY_PATH"];

pub(crate) struct Folders {
    /// The folder of the caches, which outlast a run.
    pub cache_root: PathBuf,
    /// This run's own files.
    pub work: PathBuf,
    /// The time limit for one command.
    pub timeout: Duration,
}

/// A built Python column, ready to load.
#[derive(Clone, Debug)]
pub(crate) struct PythonBuild {
    pub compilation: Compilation,
    pub runtime: Runtime,
    /// The interpreter, in the environment that holds the suite's requirements.
    pub python: PathBuf,
    /// The packages in that environment.
    pub packages: Vec<InstalledPackage>,
    /// The command of its C compiler, if it makes extensions.
    pub c_compiler: Option<Vec<String>>,
    /// Variables for its workers.
    pub env: IndexMap<String, String>,
    /// The file name of the interpreted stubs through which its native functions are called.
    pub forwarder: Option<String>,
    /// The programs by kernel name. Kernels that the build skips have no entry.
    pub programs: IndexMap<String, Result<Program, Failure>>,
}

/// One kernel's sources as built by one column.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Program {
    /// The folder that a worker imports from.
    pub folder: PathBuf,
    /// The files in it, by relative path.
    pub files: Vec<FileHash>,
    pub modules: Vec<String>,
    /// A value appended to each module, which proves that the module came from this build.
    pub stamp: String,
    /// Each definition that the compiler left interpreted, with its reason.
    pub declined: IndexMap<String, String>,
    pub commands: Vec<Vec<String>>,
    /// How the C compiler was called, if a shim saw it.
    pub c_compile: Option<c_compiler::CCompile>,
    pub compile_seconds: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Failure {
    /// The compiler ran and rejected the program, which a ledger may expect.
    Rejected(String),
    Refused(String),
}

impl Failure {
    pub fn reason(&self) -> &str {
        let (Self::Rejected(reason) | Self::Refused(reason)) = self;
        reason
    }
}

impl Folders {
    /// `timeout` is for one command.
    pub fn open(workspace: &Workspace, timeout: Duration) -> Result<Self> {
        let cache_root = workspace.out().join("python");
        workspace.hold(|| CacheLock::open(&cache_root))?;
        Ok(Self { cache_root, work: workspace.new_folder()?, timeout })
    }

    /// Makes a shared library of the C in `source`.
    pub(crate) fn compile_library(&self, c_compiler: &[String], source: &str) -> Result<PathBuf> {
        fs_err::write(self.work.join("library.c"), source)?;
        let options = ["-shared", "-fPIC", "-pthread", "library.c", "-o", "library.so"];
        let mut runner = self.scrubbed_runner()?;
        runner.env.insert("TMPDIR".into(), text(&self.work));
        runner.ask(&[c_compiler, &options.map(String::from)].concat())?;
        Ok(self.work.join("library.so"))
    }

    /// A runner for commands whose results must not depend on the caller's variables.
    fn scrubbed_runner(&self) -> Result<Runner> {
        let mut runner = Runner::new(&self.work, self.timeout)?;
        runner.inherit_only(|name| INHERITED.contains(&name));
        Ok(runner)
    }

    fn require_executable(&self) -> Result<()> {
        ensure!(
            !statvfs(&self.work)?.f_flag.contains(StatVfsMountFlags::NOEXEC),
            "{} is on a noexec mount, where Python's compilers and extensions cannot run; give --out DIR",
            self.cache_root.display()
        );
        Ok(())
    }

    fn empty_folder(&self) -> Result<tempfile::TempDir> {
        fs_err::create_dir_all(&self.work)?;
        Ok(tempfile::Builder::new().prefix("python-").tempdir_in(&self.work)?)
    }
}

/// Hashes any serialisable value into a cache key.
fn key_of(parts: &impl Serialize) -> Result<String> {
    Ok(crate::digest::of_bytes(serde_json::to_vec(parts)?)[..32].to_owned())
}
