//! Builds one library of one column: runs the toolchain's steps, then links.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::{
    Built, Column, Compiler, Library, Placeholders, Runner, TrainingFiles, flags, link, mirror,
    sources, warnings,
};
use crate::elf;
use crate::results::provenance::{CONTROL, Compilation, FileHash};
use crate::suite::recipe::Output;
use crate::suite::{Kernel, Recipe, Suite};

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub suite: &'a Suite,
    pub column: &'a Column,
    /// The kernel that gets a library of its own, or `None` for the build's shared one.
    pub kernel: Option<&'a Kernel>,
}

/// A work folder in which a toolchain's steps can run.
pub(crate) struct Prepared {
    pub compiler: Compiler,
    pub runner: Runner,
    pub placeholders: Placeholders,
    pub flags: Vec<String>,
    /// What the steps compile: each source, or its rewritten copy.
    sources: Vec<PathBuf>,
}

impl Job<'_> {
    pub fn run(&self, work: &Path, timeout: Duration) -> Result<Built> {
        let (mut compilation, mut library) = match self.suite.recipe(&self.column.build) {
            Some(recipe) => {
                self.compile_and_link(recipe, &self.enter(work)?, timeout).map_err(|error| {
                    self.training_files().iter().fold(error, |error, it| it.explained(error))
                })?
            }
            None => self.copy_finished(work)?,
        };
        for file in library.images.iter_mut().chain(&mut library.described_in) {
            *file = self.lasting_path(file)?;
        }
        let images = &library.images;
        compilation.artefacts =
            images.iter().map(|image| FileHash::of(image)).collect::<Result<_>>()?;
        let origin = self.column.build.library.as_ref().unwrap_or(&images[0]);
        let origin = fs_err::canonicalize(origin)?.with_file_name("").display().to_string();
        library.search_path = (elf::run_path(&fs_err::read(&images[0])?)?.iter())
            .map(|folder| folder.replace("${ORIGIN}", &origin).replace("$ORIGIN", &origin).into())
            .collect();
        library.kernel = self.kernel.map(|kernel| kernel.name.clone());
        let optimisations = self.column.optimisations.clone();
        Ok(Built { compilation, libraries: vec![library], optimisations })
    }

    pub fn sources(&self) -> &[PathBuf] {
        let own = self.kernel.map(|kernel| &kernel.sources).filter(|sources| !sources.is_empty());
        own.unwrap_or(&self.column.build.sources)
    }

    /// Finds the compiler and writes the entry's templates. `extra` flags come last.
    pub fn prepare(
        &self,
        recipe: &Recipe,
        work: &Path,
        timeout: Duration,
        extra: &[String],
    ) -> Result<Prepared> {
        let build = &self.column.build;
        let compiler = Compiler::find(build, recipe)?;
        let flags = [flags::of(self, recipe, &compiler)?, extra.to_vec()].concat();
        // `{dir}` is the defining manifest's folder, or the build's for a built-in entry.
        let is_own = self.suite.files.iter().any(|file| file == recipe.origin.path());
        let dir = if is_own { recipe.origin.folder() } else { build.origin.folder() };
        let compiled = |source: &PathBuf| match build.rewritten.get(source) {
            Some(text) => mirror::write(work, source, text),
            None => Ok(source.clone()),
        };
        let sources: Vec<PathBuf> = self.sources().iter().map(compiled).collect::<Result<_>>()?;
        let source_dir = sources.first().and_then(|source| source.parent()).unwrap_or(dir);
        let names = Vec::from_iter(sources.iter().map(|source| source.display().to_string()));
        let placeholders = Placeholders::default()
            .with("source_dir", source_dir.display())
            .with("quoted_flags", shlex::try_join(flags.iter().map(String::as_str))?)
            .with_list("compiler", compiler.command.clone())
            .with_list("flags", flags.clone())
            .with("first_source", names.first().map_or("", String::as_str))
            .with_list("sources", names)
            .with("dir", dir.display())
            .with("work", work.display())
            .with("output", output_path(work, "output", recipe.output).display())
            .with("profile", self.column.profile.name())
            .with("variant", self.column.variant.name())
            .with_list("keys", recipe.key_arguments(build));
        let mut runner = Runner::new(work, timeout)?;
        if recipe.run_beside_source {
            runner = runner.running_in(source_dir);
        }
        runner.env.extend(
            recipe.env.iter().map(|(name, value)| (name.clone(), placeholders.text(value))),
        );
        runner.env.extend(build.environment());
        for (name, template) in &recipe.files {
            let path = work.join(name);
            fs_err::create_dir_all(path.with_file_name(""))?;
            fs_err::write(&path, placeholders.text(template))?;
            if template.starts_with("#!") {
                fs_err::set_permissions(&path, std::fs::Permissions::from_mode(0o755))?;
            }
        }
        Ok(Prepared { compiler, runner, placeholders, flags, sources })
    }

    /// Runs the entry's steps, and returns the files that they left at `{output}`.
    pub fn compile(&self, recipe: &Recipe, prepared: &mut Prepared) -> Result<Vec<PathBuf>> {
        self.run_steps(&recipe.compile, ("output", recipe.output), prepared)
    }

    /// Runs the entry's `describe` steps, which are no part of the build's record.
    pub fn describe(&self, recipe: &Recipe, prepared: &mut Prepared) -> Result<Vec<PathBuf>> {
        let (commands, printed) = (prepared.runner.commands.len(), prepared.runner.printed.len());
        let outputs = self.run_steps(&recipe.describe, ("described", Output::Object), prepared);
        prepared.runner.commands.truncate(commands);
        prepared.runner.printed.truncate(printed);
        outputs
    }

    /// `{output}` is a file with this `name`, and of this `kind`.
    fn run_steps(
        &self,
        steps: &[Vec<String>],
        (name, kind): (&str, Output),
        Prepared { runner, placeholders, sources, .. }: &mut Prepared,
    ) -> Result<Vec<PathBuf>> {
        let work = runner.folder().to_owned();
        let whole = output_path(&work, name, kind);
        let mut outputs = vec![whole.clone()];
        for step in steps {
            let uses = |placeholder| step.iter().any(|word| word.contains(placeholder));
            let mut written = Vec::new();
            if uses("{source}") || uses("{stem}") {
                for (source, stem) in sources.iter().zip(distinct_stems(sources)) {
                    let output = output_path(&work, &format!("{stem}.{name}"), kind);
                    let each =
                        placeholders.clone().with("source", source.display()).with("stem", stem);
                    runner.run(&each.with("output", output.display()).step(step))?;
                    written.push(output);
                }
            } else {
                runner.run(&placeholders.clone().with("output", whole.display()).step(step))?;
                written.push(whole.clone());
            }
            if uses("{output}") {
                outputs = written;
            }
        }
        for output in &outputs {
            ensure!(
                output.is_file(),
                "its toolchain's steps left nothing at {{output}} ({})",
                output.display()
            );
        }
        Ok(outputs)
    }

    /// Links `outputs` once for each offset. A finished library is returned as it is.
    pub fn link(
        &self,
        recipe: &Recipe,
        prepared: &mut Prepared,
        outputs: Vec<PathBuf>,
        offsets: &[usize],
    ) -> Result<Vec<PathBuf>> {
        if recipe.output == Output::Library {
            ensure!(
                outputs.len() == 1,
                "its toolchain made {} libraries; one step must take all {{sources}}",
                outputs.len()
            );
            return Ok(outputs);
        }
        link::at_offsets(self, recipe, prepared, &outputs, offsets)
    }

    fn compile_and_link(
        &self,
        recipe: &Recipe,
        work: &Path,
        timeout: Duration,
    ) -> Result<(Compilation, Library)> {
        let training = self.training_files();
        let is_instrumented = training.as_ref().is_some_and(TrainingFiles::is_instrumented);
        let symbols = self.selected_symbols();
        let mut added = self.optimisation_flags();
        let trained = training.as_ref().filter(|_| !is_instrumented);
        let names = trained.map(|files| files.names_of(&symbols)).transpose()?.unwrap_or_default();
        let open_work = trained.map(|_| fs_err::File::open(work)).transpose()?;
        if let Some((files, work)) = trained.zip(open_work.as_ref()) {
            added.extend(files.proof_flags(&names.concat(), work));
        }
        let mut prepared = self.prepare(recipe, work, timeout, &added)?;
        let mut version =
            prepared.compiler.version(recipe, &prepared.runner, &prepared.placeholders)?;
        let started = Instant::now();
        let outputs = self.compile(recipe, &mut prepared)?;
        let compile_seconds = started.elapsed().as_secs_f64();
        let steps_cpu = prepared.runner.cpu_time;
        let offsets = if is_instrumented { &link::OFFSETS[..1] } else { &link::OFFSETS };
        let images = self.link(recipe, &mut prepared, outputs.clone(), offsets)?;
        let one_link = (prepared.runner.cpu_time - steps_cpu) / offsets.len() as u32;
        let link_cpu = link::compiles(recipe, &prepared)?.then_some(one_link);
        let mut without_profile = Vec::new();
        if let Some(files) = trained {
            let applied = files.applied(&prepared.runner.printed)?;
            let lacking = symbols.iter().zip(&names);
            let lacking = lacking.filter(|(_, names)| !names.iter().any(|it| applied.contains(it)));
            without_profile.extend(lacking.map(|(&symbol, _)| symbol.to_owned()));
        } else if let Some(files) = &training {
            files.keep_symbols(&images[0])?;
        }
        let warnings = warnings::in_output(&prepared.runner.printed, work);
        let fatal_warning = warnings::first_fatal(recipe, &prepared.runner.printed, work)?;
        let mut flags = flags::of(&Job { kernel: None, ..*self }, recipe, &prepared.compiler)?;
        if let Some(chosen) = &recipe.chosen {
            let read = |name| fs_err::read_to_string(work.join(name));
            version = read(&chosen.version)?.lines().next().map(str::to_owned);
            flags = read(&chosen.flags)?.lines().map(str::to_owned).collect();
            flags.retain(|flag| !added.contains(flag));
        }
        flags.extend(self.column.optimisations.recorded_flags());
        let sources = sources::hashes(self.sources(), work)?;
        // A control has its subject's signatures. Some code compiles only with optimisation, and so
        // cannot be described.
        let described =
            (!recipe.describe.is_empty() && self.column.name() != CONTROL && !is_instrumented)
                .then(|| self.describe(recipe, &mut prepared).ok());
        let Prepared { compiler, runner, placeholders, .. } = prepared;
        // The work folder's name is new in every run, and would pass for a changed setting.
        let portable =
            |(name, value): (_, String)| (name, value.replace(&*work.to_string_lossy(), "{work}"));
        let compilation = Compilation {
            toolchain: self.column.build.toolchain.clone().unwrap_or_default(),
            version,
            compiler: compiler.hashes(recipe, &runner, &placeholders)?,
            called_as: compiler.command,
            flags,
            sources,
            env: runner.env.into_iter().map(portable).collect(),
            commands: runner.commands,
            warnings,
            artefacts: Vec::new(),
            compile_seconds,
            compile_cpu_seconds: Some((steps_cpu + link_cpu.unwrap_or_default()).as_secs_f64()),
            training: None,
        };
        let described_in = described.flatten().unwrap_or(outputs);
        let library =
            Library { images, described_in, fatal_warning, without_profile, ..Library::default() };
        Ok((compilation, library))
    }

    /// The symbols of the selected kernels that this library may hold.
    fn selected_symbols(&self) -> Vec<&str> {
        let selected = self.suite.rows.iter().map(|row| &*row.kernel);
        let kernels = self.kernel.map_or_else(|| selected.collect(), |kernel| vec![kernel]);
        let mut symbols = Vec::from_iter(kernels.iter().map(|it| self.column.build.symbol(it)));
        symbols.dedup();
        symbols
    }

    /// Copies a prebuilt library, so that the file that is hashed is the file that runs.
    fn copy_finished(&self, work: &Path) -> Result<(Compilation, Library)> {
        let library = self.column.build.library.as_ref().context("it has no toolchain")?;
        let copy = work.join("library.so");
        fs_err::create_dir_all(work)?;
        fs_err::copy(library, &copy)?;
        elf::parse(&fs_err::read(&copy)?)
            .with_context(|| format!("{} is not a shared library", library.display()))?;
        let compilation = Compilation {
            toolchain: "library".into(),
            sources: vec![FileHash::of(library)?],
            env: self.column.build.environment(),
            ..Compilation::default()
        };
        let (images, described_in) = (vec![copy.clone()], vec![copy]);
        Ok((compilation, Library { images, described_in, ..Library::default() }))
    }
}

fn output_path(work: &Path, stem: &str, output: Output) -> PathBuf {
    let extension = match output {
        Output::Object => "o",
        Output::Archive => "a",
        Output::Assembly => "s",
        Output::Library => "so",
        Output::Extension | Output::Source => "python",
    };
    work.join(format!("{stem}.{extension}"))
}

/// File names without their extensions, numbered where two would be the same.
fn distinct_stems(sources: &[PathBuf]) -> Vec<String> {
    let stems =
        sources.iter().map(|source| source.file_stem().unwrap_or_default().to_string_lossy());
    let is_shared = |stem: &str| stems.clone().filter(|other| other == stem).count() > 1;
    let distinct = |(number, stem): (usize, std::borrow::Cow<str>)| match is_shared(&stem) {
        true => format!("{stem}.{number}"),
        false => stem.into_owned(),
    };
    stems.clone().enumerate().map(distinct).collect()
}
