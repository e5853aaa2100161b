//! Gives each run a work folder, and removes those of runs that were killed.
//!
//! A folder is locked while its run lives. On NFS only the same node sees that lock, so a folder's
//! name also says which boot of which machine made it.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use regex_lite::Regex;
use tempfile::TempDir;

use crate::{digest, topology};

/// Version 0.2.0 wrote `run` in place of the boot.
const OWN_NAMES: &str = r"^yardstick-(run|[0-9a-f]{12})-[[:alnum:]]{6}$";
/// Another machine's folder is taken for abandoned once it has been untouched for this long.
const ABANDONED_AFTER: Duration = Duration::from_secs(30 * 24 * 3600);

/// Makes a folder in `all`, and gives it with its lock.
pub(super) fn create(all: &Path) -> Result<(TempDir, File)> {
    fs_err::create_dir_all(all)?;
    let all = fs_err::canonicalize(all)?;
    let turn = File::open(&all)?;
    turn.lock()?;
    let (prefix, own_names) = (format!("yardstick-{}-", this_boot()), Regex::new(OWN_NAMES)?);
    for entry in fs_err::read_dir(&all)?.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if own_names.is_match(&name)
            && (name.starts_with(&prefix) || age() > Some(ABANDONED_AFTER))
            && File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok())
        {
            // Another user's leftovers are no reason to stop.
            let _ = std::fs::remove_dir_all(entry.path());
        }
    }
    let work = tempfile::Builder::new().prefix(&prefix).tempdir_in(&all)?;
    let lock = File::open(work.path())?;
    lock.lock()?;
    Ok((work, lock))
}

/// Containers on one machine share it, as they share locks.
fn this_boot() -> String {
    let boot = topology::read("/proc/sys/kernel/random/boot_id")
        .unwrap_or_else(|| rustix::system::uname().nodename().to_string_lossy().into_owned());
    digest::of_bytes(boot)[..12].to_owned()
}
