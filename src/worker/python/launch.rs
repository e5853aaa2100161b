//! Starting an interpreter on the worker script, in surroundings that are the same for every build.

use std::path::Path;

use anyhow::Result;

use crate::python::Built;
use crate::worker::{Launcher, Process};

const PACKAGE: &str = "yardstick_worker";
const SCRIPT: [(&str, &str); 6] = [
    ("__init__.py", include_str!("yardstick_worker/__init__.py")),
    ("answers.py", include_str!("yardstick_worker/answers.py")),
    ("clock.py", include_str!("yardstick_worker/clock.py")),
    ("loading.py", include_str!("yardstick_worker/loading.py")),
    ("program.py", include_str!("yardstick_worker/program.py")),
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

/// glibc raises these as large blocks are freed, so one row would set them for the next. They are
/// fixed at the highest that it goes.
const MALLOC_LIMITS: [(&str, &str); 2] =
    [("MALLOC_MMAP_THRESHOLD_", "33554432"), ("MALLOC_TRIM_THRESHOLD_", "67108864")];

pub fn write_script(folder: &Path) -> Result<()> {
    fs_err::create_dir(folder.join(PACKAGE))?;
    for (name, text) in SCRIPT {
        fs_err::write(folder.join(PACKAGE).join(name), text)?;
    }
    Ok(())
}

/// `folder` holds the script.
pub fn spawn(launcher: &Launcher, built: &Built, folder: &Path, hash_seed: u32) -> Result<Process> {
    let mut command = launcher.command(&built.python);
    command.args(["-c", &format!("from {PACKAGE}.serve import main; main()")]).current_dir(folder);
    command
        .env_clear()
        .envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    command
        .envs(THREAD_COUNTS.map(|name| (name, "1")))
        .env("PYTHONHASHSEED", hash_seed.to_string());
    command.envs(MALLOC_LIMITS).env("PYTHONUTF8", "1").envs(&built.env);
    launcher.spawn(&mut command)
}
