//! Limits the number of cached environments and builds, by removing the least recently used.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use regex_lite::Regex;

/// A cache folder, and the number of entries that it keeps besides those of the last run.
pub(crate) struct CacheFolder {
    pub name: &'static str,
    most: usize,
}

pub(crate) const ENVIRONMENTS: CacheFolder = CacheFolder { name: "environments", most: 32 };
pub const BUILDS: CacheFolder = CacheFolder { name: "cache", most: 2000 };
pub(crate) const DIGESTS: CacheFolder = CacheFolder { name: "digests", most: 2000 };

/// Matches builds, digests, environments, locks and drafts. Any other file is the user's.
const OWN_NAMES: &str =
    r"^([0-9a-f]{32}|[0-9.]+t?-[0-9a-f]{12}|\.[0-9a-f]{32}\.lock|\.tmp[[:alnum:]]{6})$";

/// File times come from a coarser clock than the program's.
const CLOCK_SLACK: Duration = Duration::from_secs(1);

/// While this lock is held, no run removes an entry. The last run to finish prunes the caches.
pub(crate) struct CacheLock {
    opened: SystemTime,
    locked: Vec<(PathBuf, usize, File)>,
}

impl CacheLock {
    pub fn open(cache_root: &Path) -> Result<Self> {
        let mut locked = Vec::new();
        for CacheFolder { name, most } in [ENVIRONMENTS, BUILDS, DIGESTS] {
            let folder = cache_root.join(name);
            fs_err::create_dir_all(&folder)?;
            let lock = crate::workspace::lock_file(&cache_root.join(format!(".{name}.lock")))?;
            lock.lock_shared()?;
            locked.push((folder, most, lock));
        }
        Ok(Self { opened: SystemTime::now() - CLOCK_SLACK, locked })
    }
}

impl Drop for CacheLock {
    fn drop(&mut self) {
        for (folder, most, lock) in &self.locked {
            if lock.try_lock().is_ok() {
                // A failure only leaves extra entries, and the next run tries again.
                let _ = prune(folder, *most, self.opened);
            }
        }
    }
}

/// Marks an entry as recently used. This fails on another user's entry, which may be pruned early.
pub(crate) fn mark_used(entry: &Path) {
    let _ = File::open(entry).and_then(|entry| entry.set_modified(SystemTime::now()));
}

fn prune(folder: &Path, most: usize, run_began: SystemTime) -> Result<()> {
    let own_names = Regex::new(OWN_NAMES)?;
    let (mut entries, mut times) = (Vec::new(), Vec::new());
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if own_names.is_match(&name) {
            let used = entry.metadata()?.modified()?;
            times.extend((!name.starts_with('.')).then_some(used));
            entries.push((used, entry.path()));
        }
    }
    times.sort_unstable_by(|a, b| b.cmp(a));
    let Some(&newest_spare) = times.get(most) else { return Ok(()) };
    // Entries are moved before removal, so that a half-removed one is never taken for a whole one.
    let bin = tempfile::tempdir_in(folder)?;
    entries.retain(|&(used, _)| used <= newest_spare && used < run_began);
    for (number, (_, path)) in entries.iter().enumerate() {
        std::fs::rename(path, bin.path().join(number.to_string()))?;
    }
    Ok(())
}
