//! Starting an interpreter on the worker script, in surroundings that are the same for every build.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::build::PythonBuild;
use super::matrix::Configuration;
use crate::backend::child::{Channel, Launcher};

const PACKAGE: &str = "yardstick_worker";
const SCRIPT: [(&str, &str); 8] = [
    ("__init__.py", include_str!("yardstick_worker/__init__.py")),
    ("answers.py", include_str!("yardstick_worker/answers.py")),
    ("clock.py", include_str!("yardstick_worker/clock.py")),
    ("gil.py", include_str!("yardstick_worker/gil.py")),
    ("loading.py", include_str!("yardstick_worker/loading.py")),
    ("program.py", include_str!("yardstick_worker/program.py")),
    ("sampling.py", include_str!("yardstick_worker/sampling.py")),
    ("serve.py", include_str!("yardstick_worker/serve.py")),
];

/// The only variables of the harness's own that reach a worker.
const INHERITED: [&str; 7] = ["PATH", "LD_LIBRARY_PATH", "HOME", "TMPDIR", "LANG", "LC_ALL", "TZ"];
/// A worker has one core, on which a library's threads would only take turns.
const THREAD_COUNTS: [&str; 5] = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
];

/// glibc raises these as large blocks are freed, so one row would set them for the next. A worker
/// that serves several rows has them fixed at the highest that they go.
const MALLOC_LIMITS: [(&str, &str); 2] =
    [("MALLOC_MMAP_THRESHOLD_", "33554432"), ("MALLOC_TRIM_THRESHOLD_", "67108864")];

pub fn write_script(folder: &Path) -> Result<()> {
    fs_err::create_dir(folder.join(PACKAGE))?;
    for (name, text) in SCRIPT {
        fs_err::write(folder.join(PACKAGE).join(name), text)?;
    }
    Ok(())
}

/// All that a column's workers are started from.
#[derive(Clone)]
pub(crate) struct PythonColumn {
    pub built: PythonBuild,
    /// Holds the script, and each bound program's copy.
    pub folder: PathBuf,
    /// All builds hash strings alike, or their dictionaries would collide differently.
    pub hash_seed: u32,
    pub collects_garbage: bool,
    /// Set in a matrix.
    pub configuration: Option<Configuration>,
}

impl PythonColumn {
    /// `cache` replaces the user's cache directory.
    pub fn spawn(
        &self,
        launcher: &Launcher,
        cache: Option<&Path>,
        is_alone: bool,
    ) -> Result<Channel> {
        let mut command = launcher.command(&self.built.python);
        command.args(["-c", &format!("from {PACKAGE}.serve import main; main()")]);
        command.current_dir(&self.folder).env_clear();
        command.envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command
            .envs(THREAD_COUNTS.map(|name| (name, "1")))
            .envs(MALLOC_LIMITS.into_iter().filter(|_| !is_alone));
        command.env("PYTHONHASHSEED", self.hash_seed.to_string()).env("PYTHONUTF8", "1");
        command.envs(&self.built.env).envs(cache.map(|cache| ("XDG_CACHE_HOME", cache)));
        launcher.spawn(&mut command)
    }
}
