//! Where a run keeps its files.

pub(crate) mod embedded;
mod work_folder;

use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

pub struct Workspace {
    /// Holds what outlasts a run: environments, listings, the last results.
    out: PathBuf,
    /// This run's alone, and removed when it ends.
    work: TempDir,
    _lock: File,
    /// A checkout's data folder, which stands in for the embedded one.
    checkout_data: Option<PathBuf>,
    unpacked_data: OnceCell<PathBuf>,
    held: RefCell<Vec<Box<dyn Any>>>,
}

impl Workspace {
    /// `out` defaults to the user's cache directory.
    pub fn open(out: Option<&Path>, checkout_data: Option<&Path>) -> Result<Self> {
        let cache = || Some(dirs::cache_dir()?.join("yardstick"));
        let out = out
            .map(Path::to_owned)
            .or_else(cache)
            .context("there is no cache directory; give --out DIR")?;
        let (work, lock) = work_folder::create(&out.join("work")).with_context(|| {
            format!("cannot keep work files in {}; give --out DIR", out.display())
        })?;
        Ok(Self {
            out: fs_err::canonicalize(out)?,
            work,
            _lock: lock,
            checkout_data: checkout_data.map(Path::to_owned),
            unpacked_data: OnceCell::new(),
            held: RefCell::default(),
        })
    }

    pub(crate) fn out(&self) -> &Path {
        &self.out
    }

    /// Where the latest run's results are saved.
    pub(crate) fn last_results(&self) -> PathBuf {
        self.out.join("last.json")
    }

    /// Holds every folder that [`Self::new_folder`] makes.
    pub(crate) fn work_folder(&self) -> &Path {
        self.work.path()
    }

    /// A new, empty folder that goes when the run ends.
    pub(crate) fn new_folder(&self) -> Result<PathBuf> {
        Ok(tempfile::Builder::new().prefix("").tempdir_in(self.work.path())?.keep())
    }

    /// Takes a lock of type `T`, unless this run has one, and holds it until the run ends.
    pub(crate) fn hold<T: Any>(&self, lock: impl FnOnce() -> Result<T>) -> Result<()> {
        let mut held = self.held.borrow_mut();
        if !held.iter().any(|held| held.is::<T>()) {
            held.push(Box::new(lock()?));
        }
        Ok(())
    }

    /// The folder with the built-in manifests and toolchain entries.
    pub(crate) fn data_folder(&self) -> Result<&Path> {
        if let Some(data) = self.checkout_data.as_ref().or(self.unpacked_data.get()) {
            return Ok(data);
        }
        embedded::unpack(&self.embedded_root())?;
        Ok(self.unpacked_data.get_or_init(|| self.embedded_root().join("data")))
    }

    /// Where the embedded files are, once a suite has needed them.
    pub(crate) fn embedded_root(&self) -> PathBuf {
        self.work.path().join("built-in")
    }
}

/// Opens a file to lock. A lock on a folder would not be seen by the other nodes of an NFS mount.
pub(crate) fn lock_file(path: &Path) -> Result<File> {
    let mut options = fs_err::OpenOptions::new();
    let writable = options.read(true).write(true).create(true).truncate(false).open(path);
    // Another user's file can still be locked on a local disk.
    Ok(writable.or_else(|error| fs_err::File::open(path).map_err(|_| error))?.into_file())
}
