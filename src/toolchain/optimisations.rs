//! What a build's `lto` and `pgo` mean for its compiler, and the files of a build that is trained.

use std::collections::HashSet;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, ensure};
use walkdir::WalkDir;

use super::compiler::tracked_files;
use super::{Job, Placeholders, Prepared, Runner};
use crate::elf;
use crate::suite::Recipe;
use crate::suite::recipe::PgoTable;

/// The parts of a toolchain entry that fit one column's compiler.
#[derive(Clone, Debug, Default)]
pub(crate) struct Optimisations {
    lto_flags: Vec<String>,
    pub pgo: Option<Pgo>,
}

#[derive(Clone, Debug)]
pub(crate) struct Pgo {
    table: PgoTable,
    /// Holds a folder for each of the column's libraries.
    folder: PathBuf,
    /// The programs that may be able to merge its profiles, best first.
    tools: Vec<PathBuf>,
    /// Until this is set, the column's libraries are built instrumented.
    pub is_trained: bool,
}

/// The profile of one library.
pub(crate) struct TrainingFiles<'a> {
    pgo: &'a Pgo,
    recipe: &'a Recipe,
    /// The one path at which the library is always compiled.
    work: PathBuf,
    /// Where its workers leave their counts.
    training: PathBuf,
}

impl Optimisations {
    /// Fails, before anything is compiled, if the compiler or a tool for its profiles is lacking.
    pub(crate) fn of(job: &Job, folder: &Path, timeout: Duration) -> Result<Self> {
        let build = &job.column.build;
        let recipe = job.suite.recipe(build).context("it has no toolchain")?;
        let prepared = job.prepare(recipe, &folder.join("probe"), timeout, &[])?;
        let Prepared { compiler, runner, placeholders, .. } = &prepared;
        let version = compiler.whole_version(recipe, runner, placeholders)?.unwrap_or_default();
        let fitting = |key: &str, patterns: Vec<&str>| {
            for (position, pattern) in patterns.into_iter().enumerate() {
                if recipe.pattern(key, pattern)?.is_match(&version) {
                    return Ok(position);
                }
            }
            let version = version.lines().next().unwrap_or_default();
            Err(anyhow!("its toolchain entry has no `{key}` table that fits `{version}`"))
        };
        let mut chosen = Self::default();
        if build.lto {
            let position = fitting("lto", recipe.lto.iter().map(|it| &*it.fits).collect())?;
            chosen.lto_flags = recipe.lto[position].flags.clone();
        }
        if build.pgo {
            let position = fitting("pgo", recipe.pgo.iter().map(|it| &*it.fits).collect())?;
            let table = recipe.pgo[position].clone();
            let tools = tools(&table, recipe, &prepared)?;
            chosen.pgo = Some(Pgo { table, folder: folder.to_owned(), tools, is_trained: false });
        }
        Ok(chosen)
    }

    /// The flags as the results record them, without this run's folders.
    pub(super) fn recorded_flags(&self) -> impl Iterator<Item = String> {
        self.lto_flags.iter().chain(self.pgo.iter().flat_map(|pgo| &pgo.table.flags)).cloned()
    }
}

/// The compiler's own copies of the tool, and then those on PATH.
fn tools(table: &PgoTable, recipe: &Recipe, prepared: &Prepared) -> Result<Vec<PathBuf>> {
    let Some(name) = &table.tool else { return Ok(Vec::new()) };
    let mut tools = Vec::new();
    for place in &table.tool_at {
        tools.extend(tracked_files(place, recipe, &prepared.runner, &prepared.placeholders)?);
    }
    let path = std::env::var_os("PATH").unwrap_or_default();
    let entries = std::env::split_paths(&path).flat_map(std::fs::read_dir).flatten().flatten();
    let with_version = |entry: std::fs::DirEntry| match entry.file_name().to_str()? {
        file if file == name => Some((u32::MAX, entry.path())),
        file => Some((file.strip_prefix(name)?.strip_prefix('-')?.parse().ok()?, entry.path())),
    };
    let mut on_path: Vec<(u32, PathBuf)> = entries.filter_map(with_version).collect();
    // The oldest that can read the counts is best, since a compiler cannot read a newer one's output.
    on_path.sort_by_key(|&(version, _)| version);
    tools.extend(on_path.into_iter().map(|(_, tool)| tool));
    ensure!(!tools.is_empty(), "PGO needs `{name}`, and there is none. {}", table.install);
    Ok(tools)
}

impl Job<'_> {
    pub(crate) fn training_files(&self) -> Option<TrainingFiles<'_>> {
        let pgo = self.column.optimisations.pgo.as_ref()?;
        let name = self.kernel.map_or("", |kernel| &kernel.name);
        let own = pgo.folder.join(&crate::digest::of_bytes(name)[..16]);
        let recipe = self.suite.recipe(&self.column.build)?;
        Some(TrainingFiles { pgo, recipe, work: own.join("work"), training: own.join("training") })
    }

    /// The flags that `lto` and `pgo` add to this compile.
    pub(crate) fn optimisation_flags(&self) -> Vec<String> {
        let pgo = self.training_files().map(|files| files.flags());
        [self.column.optimisations.lto_flags.clone(), pgo.unwrap_or_default()].concat()
    }

    /// The path by which the compiler is to know the folder `work`. A profile names the paths of
    /// sources and objects, so every compile of a trained library goes through the same link.
    pub(crate) fn enter(&self, work: &Path) -> Result<PathBuf> {
        let Some(files) = self.training_files() else { return Ok(work.to_owned()) };
        fs_err::create_dir_all(work)?;
        fs_err::create_dir_all(&files.training)?;
        if files.work.is_symlink() {
            fs_err::remove_file(&files.work)?;
        }
        fs_err::os::unix::fs::symlink(work, &files.work)?;
        Ok(files.work)
    }

    /// A path to a file of this compile's that still holds when the next one has moved that link.
    pub(crate) fn lasting_path(&self, file: &Path) -> Result<PathBuf> {
        match self.column.optimisations.pgo {
            Some(_) => Ok(fs_err::canonicalize(file)?),
            None => Ok(file.to_owned()),
        }
    }
}

impl TrainingFiles<'_> {
    pub(super) fn is_instrumented(&self) -> bool {
        !self.pgo.is_trained
    }

    /// A library whose kernels all failed in training has no profile to use. None of them will run.
    fn flags(&self) -> Vec<String> {
        match self.is_instrumented() {
            true => self.placeholders().step(&self.pgo.table.generate),
            false if self.has_counts() => self.placeholders().step(&self.pgo.table.flags),
            false => Vec::new(),
        }
    }

    /// Further arguments for the link.
    pub(super) fn link(&self) -> &[String] {
        if self.is_instrumented() { &self.pgo.table.link } else { &[] }
    }

    /// Keeps the instrumented library's symbols, for `names_of`.
    pub(super) fn keep_symbols(&self, library: &Path) -> Result<()> {
        fs_err::copy(library, self.instrumented_library())?;
        Ok(())
    }

    /// Every name of each symbol's code. A compiler knows an alias only by what it stands for.
    pub(super) fn names_of(&self, symbols: &[&str]) -> Result<Vec<Vec<String>>> {
        let all = elf::symbols(&fs_err::read(self.instrumented_library())?)?;
        let names = |&symbol: &&str| {
            let others =
                all.iter().filter(|(name, at)| *name != symbol && all.get(symbol) == Some(at));
            let mut names = Vec::from_iter(others.map(|(name, _)| name.clone()));
            names.push(symbol.to_owned());
            names.sort();
            names
        };
        Ok(symbols.iter().map(names).collect())
    }

    fn instrumented_library(&self) -> PathBuf {
        self.training.with_file_name("instrumented.so")
    }

    /// The flags that make the compiler say which of `symbols` it had a profile for. They name the
    /// work folder by an open descriptor, because rustc splits LLVM's arguments at any space.
    pub(super) fn proof_flags(&self, symbols: &[String], work: &impl AsRawFd) -> Vec<String> {
        let work = format!("/proc/{}/fd/{}", std::process::id(), work.as_raw_fd());
        let placeholders = self.placeholders().with("symbols", symbols.join(","));
        placeholders.with("work", work).step(&self.pgo.table.proof.flags)
    }

    /// The functions that the compile had a profile for, by its own account.
    pub(super) fn applied(&self, printed: &str) -> Result<HashSet<String>> {
        let proof = &self.pgo.table.proof;
        let pattern = self.recipe.pattern("pgo", &proof.matching)?;
        let mut symbols = HashSet::new();
        let mut read = |text: &str| {
            let found = pattern.captures_iter(text).filter_map(|found| found.get(1));
            symbols.extend(found.map(|symbol| symbol.as_str().to_owned()));
        };
        read(printed);
        for file in proof.files.iter().flat_map(|extension| files_of(&self.work, extension)) {
            read(&String::from_utf8_lossy(&fs_err::read(file)?));
        }
        Ok(symbols)
    }

    /// Adds the remedy to a compile's error, if that is for want of the profile runtime.
    pub(super) fn explained(&self, error: Error) -> Error {
        let PgoTable { no_runtime, install, .. } = &self.pgo.table;
        match no_runtime.as_ref().filter(|sign| format!("{error:#}").contains(*sign)) {
            Some(sign) => anyhow!("PGO needs the compiler's profile runtime, {sign}. {install}"),
            None => error,
        }
    }

    /// The variables for a worker that trains.
    pub(crate) fn environment(&self) -> impl Iterator<Item = (String, String)> {
        let variables = self.pgo.table.env.iter();
        variables.map(|(name, value)| (name.clone(), self.placeholders().text(value)))
    }

    pub(crate) fn has_counts(&self) -> bool {
        !self.counts().is_empty()
    }

    /// Gives the highest count that workers have left, and forgets them all.
    pub(crate) fn take_peak(&self, timeout: Duration) -> Result<u64> {
        if !self.has_counts() {
            return Ok(0);
        }
        let peak = &self.pgo.table.peak;
        let printed = self.run(&peak.ask, timeout)?;
        let pattern = self.recipe.pattern("pgo", &peak.matching)?;
        let counts =
            pattern.captures_iter(&printed).filter_map(|it| it.get(1)?.as_str().parse().ok());
        let highest =
            counts.max().context("its profile is not in the form that the entry expects")?;
        self.counts().into_iter().try_for_each(fs_err::remove_file)?;
        Ok(highest)
    }

    /// Turns the counts into what the compiler reads, if the two differ.
    pub(crate) fn merge(&self, timeout: Duration) -> Result<()> {
        if !self.pgo.table.merge.is_empty() && self.has_counts() {
            self.run(&self.pgo.table.merge, timeout)?;
        }
        Ok(())
    }

    /// Runs a command on the counts, with the first tool that can read them.
    fn run(&self, command: &[String], timeout: Duration) -> Result<String> {
        let runner = Runner::new(&self.training, timeout)?;
        let counts = Vec::from_iter(self.counts().iter().map(|file| file.display().to_string()));
        let placeholders = self.placeholders().with_list("counts", counts);
        let Some(name) = &self.pgo.table.tool else {
            return runner.ask(&placeholders.step(command));
        };
        let mut outcome = Err(anyhow!("there is none"));
        for tool in &self.pgo.tools {
            let command = placeholders.clone().with("tool", tool.display()).step(command);
            outcome = outcome.or_else(|_| runner.ask(&command));
        }
        outcome.map_err(|error| {
            let install = &self.pgo.table.install;
            anyhow!("no `{name}` here can read its profile. {install} With the last one, {error:#}")
        })
    }

    fn counts(&self) -> Vec<PathBuf> {
        files_of(&self.training, &self.pgo.table.counts)
    }

    fn placeholders(&self) -> Placeholders {
        Placeholders::default().with("training", self.training.display())
    }
}

fn files_of(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
    files.filter(|file| file.extension().is_some_and(|it| it == extension)).collect()
}
