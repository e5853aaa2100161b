//! Finds a suitable interpreter: on PATH, then in pyenv, then in uv.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use super::versions::Versions;
use super::{Folders, text};
use crate::toolchain::Runner;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Interpreter {
    pub executable: PathBuf,
    implementation: String,
    pub release: [u32; 3],
    /// All of `sys.version`, which has the date of the build.
    version: String,
    pub free_threaded: bool,
    has_pip: bool,
    pub headers: PathBuf,
    pub c_compiler: String,
    pub cxx_compiler: String,
    c_flags: Vec<Option<String>>,
}

/// A suite's requirements for an interpreter.
pub(crate) struct Needs<'a> {
    pub versions: &'a Versions,
    pub headers: bool,
    pub packages: bool,
}

impl Interpreter {
    /// Finds the interpreter with the path or name `named`, or else the first suitable one.
    pub fn find(named: Option<&str>, needs: &Needs, folders: &Folders) -> Result<Self> {
        // pyenv's shims read the caller's variables, so those are passed on.
        let runner = Runner::new(&folders.work, folders.timeout)?;
        let mut passed_over = indexmap::IndexSet::new();
        for candidate in candidates(named, &runner) {
            let suitable = Self::describe(&candidate, &runner).and_then(|found| {
                ensure!(
                    named.is_some() || !found.free_threaded,
                    "it is free-threaded, and was not named"
                );
                found.check(needs).map(|()| found)
            });
            match suitable {
                Ok(found) => return Ok(found),
                Err(error) => passed_over.insert(format!("\n  {}: {error}", candidate.display())),
            };
        }
        let passed_over: String = passed_over.into_iter().collect();
        let wanted = &needs.versions.written;
        match named {
            Some(name) if passed_over.is_empty() => {
                bail!("there is no interpreter `{name}` on PATH, in pyenv or in uv")
            }
            Some(name) => bail!("the interpreter `{name}` does not suit:{passed_over}"),
            None => bail!(
                "this suite needs CPython {wanted}, and none on PATH, in pyenv or in uv suits. \
                 Install one (`uv python install`, or on Debian `apt install python3-dev python3-venv`), \
                 or set PYTHON.{passed_over}"
            ),
        }
    }

    /// Such as "3.13".
    pub fn series(&self) -> String {
        format!("{}.{}", self.release[0], self.release[1])
    }

    /// Such as "3.13.0", or "3.14.2t" if it is free-threaded.
    pub fn name(&self) -> String {
        format!(
            "{}.{}{}",
            self.series(),
            self.release[2],
            if self.free_threaded { "t" } else { "" }
        )
    }

    fn describe(program: &Path, runner: &Runner) -> Result<Self> {
        let command = [text(program), "-I".into(), "-c".into(), include_str!("describe.py").into()];
        let printed = runner.ask(&command).ok().context("it does not run, or is not Python 3")?;
        printed.lines().find_map(|line| serde_json::from_str(line).ok()).context("it is not Python")
    }

    fn check(&self, needs: &Needs) -> Result<()> {
        ensure!(self.implementation == "cpython", "it is {}, not CPython", self.implementation);
        ensure!(
            needs.versions.allow(self.release),
            "it is {}, and the suite needs {}",
            self.name(),
            needs.versions.written
        );
        ensure!(
            !needs.headers || self.headers.join("Python.h").is_file(),
            "it has no C headers (Debian: python3-dev)"
        );
        ensure!(
            !needs.packages || self.has_pip || which::which("uv").is_ok(),
            "it has no ensurepip (Debian: python3-venv), and there is no uv"
        );
        Ok(())
    }
}

/// Lists candidates lazily, since asking pyenv and uv is slow and PATH usually has a match.
fn candidates<'a>(
    named: Option<&'a str>,
    runner: &'a Runner,
) -> Box<dyn Iterator<Item = PathBuf> + 'a> {
    if let Some(path) = named.filter(|name| name.contains('/')) {
        return Box::new(std::iter::once(path.into()));
    }
    let on_path: Vec<PathBuf> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let managers =
        [(["pyenv", "root"].as_slice(), "versions"), (["uv", "python", "dir"].as_slice(), "")];
    let managed = managers.into_iter().flat_map(move |(command, below)| {
        let printed = runner.ask(&command.iter().map(|word| word.to_string()).collect::<Vec<_>>());
        let root = printed.ok().and_then(|printed| printed.lines().last().map(PathBuf::from));
        let installs = root.map(|root| newest_first(&root.join(below))).unwrap_or_default();
        installs.into_iter().map(|install| install.join("bin"))
    });
    let versioned = Regex::new(r"^python3\.\d\d$").expect("the pattern is well formed");
    Box::new(on_path.into_iter().chain(managed).flat_map(move |folder| {
        let mut programs = vec![folder.join(named.unwrap_or("python3"))];
        if named.is_none() {
            programs.extend(
                newest_first(&folder)
                    .into_iter()
                    .filter(|path| versioned.is_match(&name_of(path).to_string_lossy())),
            );
        }
        programs
            .into_iter()
            .filter(|program| program.is_file())
            .filter_map(|program| std::path::absolute(program).ok())
    }))
}

fn name_of(path: &Path) -> OsString {
    path.file_name().unwrap_or_default().to_owned()
}

/// A folder's entries, sorted by the version numbers in their names.
fn newest_first(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    paths.sort_by_cached_key(|path| {
        let name = name_of(path).to_string_lossy().into_owned();
        let numbers: Vec<u32> = name
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|part| part.parse().ok())
            .collect();
        (Reverse(numbers), name)
    });
    paths
}
