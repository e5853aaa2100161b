//! Compiles other text in place of a source, without writing to the source's folder.
//!
//! The text goes into a mirror of that folder, made of symbolic links, so that the paths in it
//! still lead to the files beside and above it.

use std::path::{Path, PathBuf};

use anyhow::Result;

/// The folder in `{work}` that stands for the root.
pub(crate) const MIRROR: &str = "yardstick-mirror";
/// How many folders, from the source's own upwards, have their contents linked.
const LEVELS: usize = 3;

/// Writes `text` at the place of `source` in the mirror, and gives that path.
pub(super) fn write(work: &Path, source: &Path, text: &str) -> Result<PathBuf> {
    let source = fs_err::canonicalize(source.with_file_name(""))?
        .join(source.file_name().unwrap_or_default());
    // Each source has a mirror of its own, or one could be written through a link made for another.
    let root = work
        .join(MIRROR)
        .join(&crate::digest::of_bytes(source.as_os_str().as_encoded_bytes())[..8]);
    let mirrored = |path: &Path| root.join(path.strip_prefix("/").unwrap_or(path));
    let copy = mirrored(&source);
    if !copy.exists() {
        fs_err::create_dir_all(copy.with_file_name(""))?;
        fs_err::write(&copy, text)?;
        let siblings =
            source.ancestors().skip(1).take(LEVELS).filter_map(|folder| folder.read_dir().ok());
        for path in siblings
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(|it| !source.starts_with(it))
        {
            fs_err::os::unix::fs::symlink(&path, mirrored(&path))?;
        }
    }
    Ok(copy)
}
