//! The cache of Python builds. Each entry is a folder named by a hash of the build's inputs.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Failure, Folders, Program, copy_folder, pruning};
use crate::digest;

const RECORD: &str = "record.json";
const FILES: &str = "files";

pub(crate) struct CacheEntry(PathBuf);

impl CacheEntry {
    pub fn new(key: &str, folders: &Folders) -> Self {
        Self(folders.cache_root.join(pruning::BUILDS.name).join(key))
    }

    /// Loads the entry, unless it is missing or one of its files has changed.
    pub fn load(&self) -> Option<Result<Program, Failure>> {
        let mut outcome: Result<Program, Failure> =
            serde_json::from_slice(&std::fs::read(self.0.join(RECORD)).ok()?).ok()?;
        if let Ok(program) = &mut outcome {
            program.folder = self.0.join(FILES);
            for file in &program.files {
                digest::of_file(&program.folder.join(&file.path))
                    .ok()
                    .filter(|found| *found == file.sha256)?;
            }
        }
        pruning::mark_used(&self.0);
        Some(outcome)
    }

    /// Stores the entry atomically, and returns the outcome as a later run would load it.
    pub fn store(&self, outcome: Result<Program, Failure>) -> Result<Result<Program, Failure>> {
        let parent = self.0.parent().unwrap_or(Path::new("/"));
        let draft = tempfile::tempdir_in(parent)?;
        if let Ok(program) = &outcome {
            copy_folder(&program.folder, &program.files, &draft.path().join(FILES))?;
        }
        fs_err::write(draft.path().join(RECORD), serde_json::to_vec(&outcome)?)?;
        if self.0.exists() && self.load().is_none() {
            fs_err::remove_dir_all(&self.0)?;
        }
        // The rename fails if another run stored this entry first. That run's build is then used.
        let _ = std::fs::rename(draft.path(), &self.0);
        Ok(self.load().unwrap_or(outcome))
    }
}
