//! Finds a build's compiler, and records its version and hashes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail, ensure};

use super::{Placeholders, Runner};
use crate::results::provenance::FileHash;
use crate::suite::manifest::Command;
use crate::suite::recipe::Tracked;
use crate::suite::{Build, Recipe};

pub(crate) struct Compiler {
    /// The program with any wrapper and leading arguments.
    pub command: Vec<String>,
    /// The files that `command` names, wrapper first.
    files: Vec<PathBuf>,
}

impl Compiler {
    /// Uses the build's `compiler`, else the entry's variable, its default, or its first program.
    pub fn find(build: &Build, recipe: &Recipe) -> Result<Self> {
        let here = std::env::current_dir()?;
        let first_program = recipe.compile.first().map(|step| Command::Words(step[..1].to_vec()));
        let own = build.compiler.clone().map(|command| (command, build.origin.folder()));
        let (command, folder) = own
            .or_else(|| Some((Command::Line(Self::named_by_environment(recipe)?), here.as_path())))
            .or_else(|| Some((recipe.compiler.clone().or(first_program)?, recipe.origin.folder())))
            .context("its toolchain has no steps")?;
        let command = command.words(folder)?;
        ensure!(
            command[0] != "{compiler}",
            "its toolchain has no default compiler, so it needs a `compiler`"
        );

        let declared = build.env.get("PATH").or(recipe.env.get("PATH"));
        let path = declared.map(Into::into).or(std::env::var_os("PATH"));
        let locate = |word: &String| which::which_in(word, path.as_ref(), &here).ok();
        if locate(&command[0]).is_none() {
            let remedy =
                recipe.install.as_ref().map_or(String::new(), |install| format!(". {install}"));
            bail!("there is no program `{}`{remedy}", command[0]);
        }
        let script = |word: &String| {
            Some(PathBuf::from(word)).filter(|path| path.is_absolute() && path.is_file())
        };
        let files = command
            .iter()
            .filter_map(|word| locate(word).or_else(|| script(word))?.canonicalize().ok());
        Ok(Self { files: files.collect(), command })
    }

    /// The compiler that a variable such as `CC` asks for.
    pub(crate) fn named_by_environment(recipe: &Recipe) -> Option<String> {
        std::env::var(recipe.compiler_env.as_ref()?).ok().filter(|value| !value.trim().is_empty())
    }

    /// Returns the first line of the compiler's version, after checking it against `fits`.
    pub fn version(
        &self,
        recipe: &Recipe,
        runner: &Runner,
        placeholders: &Placeholders,
    ) -> Result<Option<String>> {
        let printed = self.whole_version(recipe, runner, placeholders)?;
        Ok(printed.map(|printed| printed.lines().next().unwrap_or_default().to_owned()))
    }

    /// All that the compiler prints for its version, which may name its maker on a later line.
    pub(super) fn whole_version(
        &self,
        recipe: &Recipe,
        runner: &Runner,
        placeholders: &Placeholders,
    ) -> Result<Option<String>> {
        if recipe.version.is_empty() {
            return Ok(None);
        }
        let remedy = recipe.install.as_deref().unwrap_or_default();
        let printed = (runner.ask(&placeholders.step(&recipe.version))).with_context(|| {
            format!("`{}` does not give its version. {remedy}", self.command.join(" "))
        })?;
        let version = printed.trim().lines().next().unwrap_or_default();
        if let Some(fits) = &recipe.fits {
            let fits = recipe.pattern("fits", fits)?;
            ensure!(
                fits.is_match(&printed),
                "its toolchain entry does not fit version `{version}` (it needs {fits}). {remedy}"
            );
        }
        Ok(Some(printed.trim().to_owned()))
    }

    /// Hashes of the program and of the entry's tracked files.
    pub(crate) fn hashes(
        &self,
        recipe: &Recipe,
        runner: &Runner,
        placeholders: &Placeholders,
    ) -> Result<Vec<FileHash>> {
        let executable =
            self.files.last().map(|file| file.display().to_string()).unwrap_or_default();
        let placeholders = placeholders.clone().with("executable", executable);
        let mut files = self.files.clone();
        for tracked in &recipe.tracked {
            files.extend(tracked_files(tracked, recipe, runner, &placeholders)?);
        }
        let files: indexmap::IndexSet<PathBuf> = files.into_iter().collect();
        files.iter().map(|file| hash_once(file)).collect()
    }
}

pub(super) fn tracked_files(
    tracked: &Tracked,
    recipe: &Recipe,
    runner: &Runner,
    placeholders: &Placeholders,
) -> Result<Vec<PathBuf>> {
    let (ask, matching, below) = match tracked {
        Tracked::Path(path) => {
            return Ok(vec![recipe.origin.folder().join(placeholders.text(path))]);
        }
        Tracked::Asked { ask, matching, below } => (ask, matching, below),
    };
    let invalid = |error: &dyn std::fmt::Display| recipe.origin.at("tracked").error(error);
    let matching = recipe.pattern("tracked", matching.as_deref().unwrap_or("(?m)^/.*$"))?;
    // One entry serves several compilers, and some of them do not support this query.
    let printed = runner.ask(&placeholders.step(ask)).unwrap_or_default();
    let mut files = Vec::new();
    for path in matching.find_iter(&printed) {
        let pattern = glob::Pattern::escape(path.as_str())
            + &below.as_ref().map_or(String::new(), |below| format!("/{below}"));
        let found = glob::glob(&pattern).map_err(|error| invalid(&error))?.flatten();
        files.extend(
            found.filter(|file| file.is_file()).filter_map(|file| file.canonicalize().ok()),
        );
    }
    Ok(files)
}

/// Caches hashes, since a code generator can be hundreds of megabytes and columns share it.
fn hash_once(file: &Path) -> Result<FileHash> {
    static HASHES: Mutex<BTreeMap<PathBuf, Arc<Mutex<Option<FileHash>>>>> =
        Mutex::new(BTreeMap::new());
    let slot = HASHES.lock().expect("no holder panics").entry(file.to_owned()).or_default().clone();
    let mut slot = slot.lock().expect("no holder panics");
    match &*slot {
        Some(hash) => Ok(hash.clone()),
        None => Ok(slot.insert(FileHash::of(file)?).clone()),
    }
}
