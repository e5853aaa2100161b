//! Paths as text, and relative ones.

use std::path::{Component, Path, PathBuf};

pub(crate) fn text(path: &Path) -> String {
    path.display().to_string()
}

/// The way from `folder` to `path`, by their names alone.
pub(crate) fn relative(path: impl AsRef<Path>, folder: &Path) -> PathBuf {
    let path = path.as_ref();
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}
