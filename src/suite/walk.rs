//! Lists the files of a source folder in a repeatable order.

use std::path::{Path, PathBuf};

use anyhow::Result;

/// The files at or below `path`, following links. Entries whose names fail `keep` are skipped.
pub(crate) fn files_below(
    path: &Path,
    keep: fn(&str) -> bool,
) -> impl Iterator<Item = Result<PathBuf>> {
    let walk = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    walk.filter_entry(move |entry| entry.depth() == 0 || keep(&entry.file_name().to_string_lossy()))
        .filter(|entry| entry.as_ref().map_or(true, |entry| entry.file_type().is_file()))
        .map(|entry| Ok(entry?.into_path()))
}

pub(crate) fn is_python_source(name: &str) -> bool {
    !name.starts_with('.') && name != "__pycache__"
}
