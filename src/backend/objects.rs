//! The files of saved builds, each stored under its SHA-256.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::digest;

const LARGEST_FILE: u64 = 2 << 30;

/// A folder of such files.
#[derive(Clone, Debug)]
pub struct Objects(pub PathBuf);

/// Collects files that are to be saved. With no folder, it only names them.
#[derive(Default)]
pub struct Staging(pub Option<Objects>);

impl Objects {
    pub fn path(&self, sha256: &str) -> Result<PathBuf> {
        ensure!(
            hex::decode(sha256).is_ok_and(|bytes| bytes.len() == 32),
            "`{sha256}` is not a SHA-256"
        );
        Ok(self.0.join(sha256))
    }

    /// Copies a file to `name` below `folder`, so that what was checked is what runs.
    pub fn restore(&self, sha256: &str, folder: &Path, name: &str) -> Result<PathBuf> {
        let is_below =
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        ensure!(is_below, "`{name}` is no name for a kept file");
        let bytes =
            Self::read(&self.path(sha256)?).with_context(|| format!("its {name} is lost"))?;
        ensure!(digest::of_bytes(&bytes) == sha256, "its {name} has changed since it was kept");
        let path = folder.join(name);
        fs_err::create_dir_all(path.with_file_name(""))?;
        fs_err::write(&path, bytes)?;
        Ok(path)
    }

    /// Reads any file of a folder of saved builds.
    pub fn read(path: &Path) -> Result<Vec<u8>> {
        let file = fs_err::metadata(path)?;
        ensure!(file.is_file() && file.len() <= LARGEST_FILE, "it is not a file of at most 2 GiB");
        Ok(fs_err::read(path)?)
    }
}

impl Staging {
    /// Gives the name that the file goes by.
    pub fn add(&mut self, bytes: &[u8]) -> Result<String> {
        let sha256 = digest::of_bytes(bytes);
        if let Some(objects) = &self.0 {
            fs_err::write(objects.path(&sha256)?, bytes)?;
        }
        Ok(sha256)
    }
}
