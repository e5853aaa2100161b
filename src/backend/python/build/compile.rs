//! Compiles one program with one toolchain, in an empty folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::cache::CacheEntry;
use super::sources::{Sources, has_extension, is_module};
use super::tools::{Tools, names_a_path};
use super::{Failure, Folders, Program, declines, key_of, text};
use crate::digest;
use crate::results::provenance::FileHash;
use crate::suite::Kernel;
use crate::toolchain::Prepared;

pub(crate) struct Unit<'a> {
    pub tools: &'a Tools<'a>,
    /// The first kernel with these sources and flags.
    pub kernel: &'a Kernel,
    pub sources: Sources,
    pub expects_rejection: bool,
}

impl Unit<'_> {
    /// The unit's cache entry, or `None` if some input to the build cannot be hashed.
    pub(crate) fn cache_entry(&self, folders: &Folders) -> Result<Option<CacheEntry>> {
        let flags = &self.kernel.flags;
        let Ok(identity) = &self.tools.identity else { return Ok(None) };
        let key = key_of(&(identity, self.stamp()?, flags))?;
        Ok((!flags.iter().any(|flag| names_a_path(flag))).then(|| CacheEntry::new(&key, folders)))
    }

    pub fn build(&self, folders: &Folders) -> Result<Result<Program, Failure>> {
        let outcome = self.compile(folders)?;
        // An unexpected failure is not cached, since its cause may be temporary.
        let is_cacheable = match &outcome {
            Ok(_) => true,
            Err(failure) => self.expects_rejection && matches!(failure, Failure::Rejected(_)),
        };
        match self.cache_entry(folders)? {
            Some(cache_entry) if is_cacheable => cache_entry.store(outcome),
            _ => Ok(outcome),
        }
    }

    /// The stamp includes the column's name, so that the control never reuses the subject's build.
    fn stamp(&self) -> Result<String> {
        key_of(&(
            self.tools.column.name(),
            &self.tools.compilation.toolchain,
            self.sources.digest(),
        ))
    }

    fn compile(&self, folders: &Folders) -> Result<Result<Program, Failure>> {
        let recipe = &self.tools.recipe;
        let mut program = Program {
            stamp: self.stamp()?,
            modules: self.sources.modules_to_prove(),
            ..Program::default()
        };
        let mut files = self.sources.stamped(&program.stamp);
        if !recipe.compile.is_empty() {
            let place = folders.empty_folder()?;
            let (source, output) = (place.path().join("source"), place.path().join("output"));
            let mut prepared = self.tools.prepare(Some(self.kernel), place.path(), folders)?;
            files.write(&source)?;
            fs_err::create_dir(&output)?;
            let started = Instant::now();
            if let Err(error) = self.run_steps(&mut prepared, &output) {
                let reason = format!("it did not compile; {error:#}");
                // A full disk is not the program's fault, and must not be recorded in a ledger.
                ensure!(!reason.contains("No space left on device"), error);
                let was_rejected =
                    reason.lines().next().is_some_and(|line| line.contains("exit status"));
                return Ok(Err(if was_rejected {
                    Failure::Rejected(reason)
                } else {
                    Failure::Refused(reason)
                }));
            }
            program.compile_seconds = started.elapsed().as_secs_f64();
            program.commands = prepared.runner.commands;
            match self.tools.c_compiler.as_ref().map(|shims| shims.last_compile(place.path())) {
                Some(Err(error)) => return Ok(Err(Failure::Refused(format!("{error:#}")))),
                logged => program.c_compile = logged.transpose()?.flatten(),
            }
            let made_in = if recipe.uses("{output}") { output } else { source };
            let declined = recipe
                .declines
                .as_ref()
                .map(|format| declines::read(format, &self.sources, &made_in));
            match self.collect(&made_in, &mut files).and(declined.transpose()) {
                Ok(declined) => program.declined = declined.unwrap_or_default(),
                Err(error) => return Ok(Err(Failure::Refused(format!("{error:#}")))),
            }
        }
        program.folder = folders.empty_folder()?.keep();
        files.write(&program.folder)?;
        let hash = |(name, contents): (&PathBuf, _)| FileHash {
            path: text(name),
            sha256: digest::of_bytes(contents),
        };
        program.files = files.files.iter().map(hash).collect();
        Ok(Ok(program))
    }

    fn run_steps(&self, prepared: &mut Prepared, output: &Path) -> Result<()> {
        let modules: Vec<String> = self.sources.module_files().map(|file| text(file)).collect();
        let placeholders = prepared
            .placeholders
            .clone()
            .with_list("sources", modules.clone())
            .with("output", output.display());
        for step in &self.tools.recipe.compile {
            let uses = |placeholder| step.iter().any(|word| word.contains(placeholder));
            let each: Vec<String> = match () {
                () if uses("{root}") => self.sources.roots().into_iter().collect(),
                () if uses("{source}") || uses("{stem}") => modules.clone(),
                () => vec![String::new()],
            };
            for path in each {
                let stem = text(&Path::new(&path).with_extension(""));
                prepared.runner.run(
                    &placeholders
                        .clone()
                        .with("root", &path)
                        .with("source", &path)
                        .with("stem", stem)
                        .step(step),
                )?;
            }
        }
        Ok(())
    }

    /// Collects the steps' outputs. A compiled build's sources are dropped, so that an import
    /// cannot fall back on them.
    fn collect(&self, made_in: &Path, files: &mut Sources) -> Result<()> {
        files.files.retain(|file, _| !is_module(file));
        let packages: BTreeSet<&Path> =
            self.sources.module_files().flat_map(|file| file.ancestors().skip(1)).collect();
        for package in packages {
            for entry in std::fs::read_dir(made_in.join(package)).into_iter().flatten() {
                let file = package.join(entry?.file_name());
                if has_extension(&file, "so")
                    || (has_extension(&file, "py") && !self.tools.compiles())
                {
                    files.files.insert(file.clone(), fs_err::read(made_in.join(file))?);
                }
            }
        }
        Ok(())
    }
}

/// Transpiles each `.by` module to Python, for interpreters from version `series` on.
pub(crate) fn transpile(
    tools: &Tools,
    sources: &Sources,
    series: &str,
    folders: &Folders,
) -> Result<Sources> {
    let place = folders.empty_folder()?;
    let Prepared { runner, placeholders, .. } = tools.prepare(None, place.path(), folders)?;
    sources.write(runner.folder())?;
    runner.ask(&placeholders.with("python_version", series).step(&tools.recipe.transpile))?;
    let mut lowered = sources.clone();
    lowered.is_transpiled = true;
    for file in sources.basedpython_files() {
        let python = file.with_extension("py");
        let contents = std::fs::read(runner.folder().join(&python))
            .with_context(|| format!("it left no {}", python.display()))?;
        ensure!(
            !contents.is_empty() || sources.files[&file].is_empty(),
            "it left an empty {}",
            python.display()
        );
        lowered.files.remove(&file);
        lowered.files.insert(python, contents);
    }
    Ok(lowered)
}
