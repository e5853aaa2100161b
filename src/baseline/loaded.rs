//! Whether the libraries that a build loads from elsewhere are those that it was saved with.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::digest;
use crate::experiment::Record;

/// Hashes each such library once.
pub(crate) struct Loaded<'a> {
    /// Files in the work folder are the builds' own, which their backends save and compare.
    work: &'a Path,
    hashes: HashMap<PathBuf, Option<String>>,
}

impl<'a> Loaded<'a> {
    pub fn new(work: &'a Path) -> Self {
        Self { work, hashes: HashMap::new() }
    }

    /// The SHA-256 of each library that a column loaded on any row.
    pub fn hashes(&mut self, records: &[Record], column: usize) -> Vec<String> {
        let all = records.iter().flat_map(|record| self.of(record, column));
        Vec::from_iter(all.filter_map(|(_, sha256)| sha256).collect::<BTreeSet<_>>())
    }

    /// The name of a library that a column loaded, and whose hash is not among those `known`.
    pub fn first_unknown(
        &mut self,
        record: &Record,
        column: usize,
        known: &[String],
    ) -> Option<String> {
        let mut all = self.of(record, column).into_iter();
        let (path, _) =
            all.find(|(_, sha256)| sha256.as_ref().is_none_or(|it| !known.contains(it)))?;
        Some(path.file_name()?.display().to_string())
    }

    fn of(&mut self, record: &Record, column: usize) -> Vec<(PathBuf, Option<String>)> {
        let paths = record.loaded.get(&column).into_iter().flatten();
        let hashed = |path: &PathBuf| {
            let sha256 =
                self.hashes.entry(path.clone()).or_insert_with(|| digest::of_file(path).ok());
            (path.clone(), sha256.clone())
        };
        paths.filter(|path| !path.starts_with(self.work)).map(hashed).collect()
    }
}
