//! Finds and hashes the source files that a build read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use regex_lite::Regex;
use walkdir::WalkDir;

use crate::results::provenance::FileHash;

/// Hashes the listed sources, the contents of listed folders, and the headers and modules that
/// make-style `.d` files near the top of `work` name. System headers are left out.
pub(crate) fn hashes(listed: &[PathBuf], work: &Path) -> Result<Vec<FileHash>> {
    let mut files = BTreeSet::new();
    for source in listed {
        let is_wanted = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !(name.starts_with('.') || name == "target" || name == "out")
        };
        for entry in WalkDir::new(source).into_iter().filter_entry(is_wanted) {
            files.insert(entry?.into_path());
        }
    }
    for entry in WalkDir::new(work).max_depth(3).into_iter().flatten() {
        if entry.file_type().is_file()
            && entry.path().extension().is_some_and(|extension| extension == "d")
        {
            let rules = fs_err::read_to_string(entry.path())?;
            let is_system = |path: &PathBuf| {
                ["/usr/include", "/usr/lib"].iter().any(|system| path.starts_with(system))
            };
            // A link in the work folder leads to one of the user's files.
            let original = |path: PathBuf| {
                if path.starts_with(work) { path.canonicalize().unwrap_or(path) } else { path }
            };
            files.extend(
                named_in(&rules)
                    .map(original)
                    .filter(|path| !path.starts_with(work) && !is_system(path)),
            );
        }
    }
    files.iter().filter(|file| file.is_file()).map(|file| FileHash::of(file)).collect()
}

/// The absolute paths in make-style rules.
pub fn named_in(rules: &str) -> impl Iterator<Item = PathBuf> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\\[ #]|[^\s\\])+").expect("the pattern is well formed"));
    let unescaped = |word: regex_lite::Match| word.as_str().replace('\\', "").replace("$$", "$");
    WORD.find_iter(rules).map(unescaped).map(PathBuf::from).filter(|path| path.is_absolute())
}
