//! The shared libraries that a build loads. They are saved with it, since they may be what changed.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use object::{Object, ObjectSection};

use crate::backend::loader_log::is_c_runtime;
use crate::elf;

pub(crate) const PRELOAD: &str = "LD_PRELOAD";

/// By file name, where the dynamic linker finds each library; `None` for the C runtime's own.
pub(crate) fn loaded_with(
    image: &Path,
    environment: &HashMap<String, OsString>,
) -> Result<IndexMap<String, Option<PathBuf>>> {
    let needed = elf::needed(&fs_err::read(image)?)?;
    if needed.iter().all(|name| is_c_runtime(name)) && preloaded(environment).is_empty() {
        return Ok(needed.into_iter().map(|name| (name, None)).collect());
    }
    let listing =
        Command::new("ldd").arg(image).envs(environment).output().context("cannot run ldd")?;
    // A line is `name => path (address)`, or `path (address)` for a library that is named by its path.
    let library = |line: &str| {
        let line = line.trim().rsplit_once(" (")?.0;
        let (name, path) = line.split_once(" => ").unwrap_or((line, line));
        let name = file_name(name);
        path.contains('/').then(|| (name.to_owned(), (!is_c_runtime(name)).then(|| path.into())))
    };
    Ok(String::from_utf8_lossy(&listing.stdout).lines().filter_map(library).collect())
}

/// The file names of the libraries that a worker with this environment preloads.
pub(crate) fn preloaded(environment: &HashMap<String, OsString>) -> Vec<String> {
    let list = environment.get(PRELOAD).cloned().or_else(|| std::env::var_os(PRELOAD));
    let list = list.unwrap_or_default().to_string_lossy().into_owned();
    list.split([' ', ':'])
        .filter(|path| !path.is_empty())
        .map(|path| file_name(path).to_owned())
        .collect()
}

/// A library's bytes, with each library that it names by path named by file name alone. Otherwise
/// the saved copy would load whatever is at that path today.
pub(crate) fn portable(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = fs_err::read(path)?;
    let strings =
        elf::parse(&bytes)?.section_by_name(".dynstr").and_then(|section| section.file_range());
    let Some((start, size)) = strings else { return Ok(bytes) };
    for needed in elf::needed(&bytes)?.iter().filter(|needed| needed.contains('/')) {
        let (old, new) = (format!("{needed}\0"), format!("{}\0", file_name(needed)));
        let strings = bytes
            .get_mut(start as usize..(start + size) as usize)
            .context("its strings are cut short")?;
        if let Some(at) = strings.windows(old.len()).position(|window| window == old.as_bytes()) {
            strings[at..at + new.len()].copy_from_slice(new.as_bytes());
        }
    }
    Ok(bytes)
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
