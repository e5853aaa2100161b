//! Builds every column's programs: reads the sources, tries the cache, and compiles the rest.

use std::path::PathBuf;

use anyhow::{Context, Result};
use indexmap::{IndexMap, IndexSet};

use super::compile::{self, Unit};
use super::sources::Sources;
use super::tools::Tools;
use super::{Failure, Folders, InstalledPackage, Program, PythonBuild, base, text};
use crate::results::provenance::FileHash;
use crate::results::python::Runtime;
use crate::suite::{Build, Kernel, Suite};
use crate::toolchain::Column;
use crate::{parallel, progress};

const TRANSPILED: &str = "transpiled";

/// Builds the kernels of the suite's rows. A program that cannot be built fails alone; an error
/// means that a column could not be set up at all.
pub(crate) fn build_all(
    suite: &Suite,
    columns: &[Column],
    folders: &Folders,
    expects_rejection: impl Fn(&Column, &Kernel) -> bool,
) -> Result<Vec<PythonBuild>> {
    let bases = base::of_each(suite, columns, folders)?;
    let all_tools = parallel::map(columns.iter().zip(bases).collect(), |(column, base)| {
        Tools::new(suite, column, base, folders)
            .with_context(|| format!("cannot set up `{}`", column.declared_as))
    })?;
    let kernels: IndexMap<&String, &Kernel> =
        suite.rows.iter().map(|row| (&row.kernel.name, &*row.kernel)).collect();
    let mut reader = SourceReader {
        suite,
        all_tools: &all_tools,
        folders,
        read: IndexMap::new(),
        lowered: IndexMap::new(),
    };

    // Kernels with the same sources and flags share one unit.
    let mut units = IndexMap::new();
    let mut wanted = vec![IndexMap::new(); columns.len()];
    for (position, tools) in all_tools.iter().enumerate() {
        for kernel in
            kernels.values().filter(|kernel| !tools.column.build.skip.contains_key(&kernel.name))
        {
            let unit = reader.sources(tools, kernel)?.map(|sources| {
                let entry = units.entry((position, sources.digest(), &kernel.flags));
                let index = entry.index();
                entry.or_insert(Unit {
                    tools,
                    kernel,
                    sources,
                    expects_rejection: expects_rejection(tools.column, kernel),
                });
                index
            });
            wanted[position].insert(kernel.name.clone(), unit);
        }
    }
    let units: Vec<Unit> = units.into_values().collect();
    let outcomes = build_units(&units, folders)?;

    let column = |(tools, wanted): (&Tools, IndexMap<String, Result<usize, Failure>>)| {
        let own: IndexSet<usize> = wanted.values().flatten().copied().collect();
        let programs = wanted
            .into_iter()
            .map(|(kernel, unit)| (kernel, unit.and_then(|index| outcomes[index].0.clone())));
        let mut built = describe(tools, programs.collect())?;
        for index in own {
            record(&mut built, &units[index], &outcomes[index]);
            if units[index].sources.is_transpiled {
                built.runtime.transpiled = Some(text(&folders.cache_root.join(TRANSPILED)));
            }
        }
        Ok(built)
    };
    all_tools.iter().zip(wanted).map(column).collect()
}

/// A unit's outcome, and whether it came from the cache.
type UnitResult = (Result<Program, Failure>, bool);

fn build_units(units: &[Unit], folders: &Folders) -> Result<Vec<UnitResult>> {
    let cached =
        |unit: &Unit| Ok(unit.cache_entry(folders)?.and_then(|cache_entry| cache_entry.load()));
    let cached: Vec<_> = units.iter().map(cached).collect::<Result<_>>()?;
    let to_compile = units
        .iter()
        .zip(&cached)
        .filter(|(unit, cached)| unit.tools.compiles() && cached.is_none())
        .count();
    let bar = progress::bar("compiling", to_compile);
    if bar.is_hidden() && to_compile > 0 {
        eprintln!("compiling {to_compile} Python builds");
    }
    parallel::map(units.iter().zip(cached).collect(), |(unit, cached)| {
        if let Some(outcome) = cached {
            return Ok((outcome, true));
        }
        bar.set_message(format!("{} under {}", unit.kernel.name, unit.tools.column.name()));
        let outcome = unit.build(folders)?;
        bar.inc(unit.tools.compiles().into());
        Ok((outcome, false))
    })
}

fn describe(
    tools: &Tools,
    programs: IndexMap<String, Result<Program, Failure>>,
) -> Result<PythonBuild> {
    let base = &tools.base;
    let packages = base.environment.installed()?;
    let label = |package: &InstalledPackage| package.label.clone();
    let from_source: Vec<String> = base.from_source.iter().map(label).collect();
    let wheels = packages.iter().filter(|package| package.is_compiled_wheel()).map(label);
    let runtime = Runtime {
        version: base.interpreter.name(),
        free_threaded: base.interpreter.free_threaded,
        interpreter: base.file.clone(),
        packages: packages.iter().map(label).collect(),
        compiled_wheels: wheels.filter(|wheel| !from_source.contains(wheel)).collect(),
        from_source,
        compiled: tools.compiles(),
        never_cached: tools.identity.clone().err().filter(|_| tools.compiles()).map(String::from),
        ..Runtime::default()
    };
    Ok(PythonBuild {
        compilation: tools.compilation.clone(),
        runtime,
        python: base.environment.python(),
        packages,
        c_compiler: tools.c_compiler.as_ref().map(|found| found.command.clone()),
        env: tools.column.build.environment(),
        forwarder: tools.recipe.forwarder.clone(),
        programs,
    })
}

fn record(built: &mut PythonBuild, unit: &Unit, (outcome, was_cached): &UnitResult) {
    let PythonBuild { compilation, runtime, .. } = built;
    for source in &unit.sources.originals {
        if !compilation.sources.contains(source) {
            compilation.sources.push(source.clone());
        }
    }
    let Ok(program) = outcome else { return };
    let in_place =
        |file: &FileHash| FileHash { path: text(&program.folder.join(&file.path)), ..file.clone() };
    compilation.artefacts.extend(program.files.iter().map(in_place));
    compilation.commands.extend(program.commands.iter().cloned());
    compilation.compile_seconds += program.compile_seconds;
    runtime.from_cache += usize::from(*was_cached);
    if let (None, Some(compile)) = (&runtime.c_compiler, &program.c_compile) {
        runtime.c_compiler = Some(compile.version.clone());
        runtime.c_flags = compile.flags.clone();
    }
}

/// Reads each set of sources once, and transpiles it once.
struct SourceReader<'a> {
    suite: &'a Suite,
    all_tools: &'a [Tools<'a>],
    folders: &'a Folders,
    /// By the listed paths, and the folder that requirements come from.
    read: IndexMap<(Vec<PathBuf>, PathBuf), Result<Sources, Failure>>,
    lowered: IndexMap<String, Result<Sources, Failure>>,
}

impl SourceReader<'_> {
    fn sources(&mut self, tools: &Tools, kernel: &Kernel) -> Result<Result<Sources, Failure>> {
        let of_kernel = kernel.source.iter().chain(&kernel.sources);
        let listed = of_kernel.chain(&tools.column.build.sources).cloned().collect();
        let read = |(listed, _): &(Vec<PathBuf>, _)| {
            Sources::read(listed)
                .and_then(|own| own.with(&tools.base.from_source))
                .map_err(|error| Failure::Refused(format!("{error:#}")))
        };
        let key = (listed, tools.base.environment.site_packages.clone());
        let sources = match self.read.entry(key).or_insert_with_key(read) {
            Ok(sources) => sources.clone(),
            Err(failure) => return Ok(Err(failure.clone())),
        };
        let (module, _) = super::entry_point(kernel);
        if tools.compiles() && !sources.modules().contains(&module) {
            return Ok(Err(Failure::Refused(format!(
                "`{module}` is really interpreted: it is not among the build's sources"
            ))));
        }
        if sources.basedpython_files().is_empty() || !tools.recipe.transpile.is_empty() {
            return Ok(Ok(sources));
        }
        let key = sources.digest();
        if !self.lowered.contains_key(&key) {
            let lowered = self.lower(&sources)?;
            self.lowered.insert(key.clone(), lowered);
        }
        Ok(self.lowered[&key].clone())
    }

    fn lower(&self, sources: &Sources) -> Result<Result<Sources, Failure>> {
        let bases = self.all_tools.iter().map(|tools| &tools.base);
        let oldest = bases.min_by_key(|base| base.interpreter.release);
        let oldest = oldest.context("there is no build")?;
        // Search from the end, where the control is, to prefer the subject's compiler.
        let (spare_column, spare_tools);
        let transpiler =
            match self.all_tools.iter().rfind(|tools| !tools.recipe.transpile.is_empty()) {
                Some(tools) => tools,
                None => {
                    spare_column = Column::new(spare_transpiler(self.suite));
                    spare_tools =
                        Tools::new(self.suite, &spare_column, oldest.clone(), self.folders)?;
                    &spare_tools
                }
            };
        let lowered = match compile::transpile(
            transpiler,
            sources,
            &oldest.interpreter.series(),
            self.folders,
        ) {
            Ok(lowered) => lowered,
            Err(error) => {
                return Ok(Err(Failure::Refused(format!("it did not transpile; {error:#}"))));
            }
        };
        lowered.write(&self.folders.cache_root.join(TRANSPILED))?;
        Ok(Ok(lowered))
    }
}

/// The transpiler for a run in which no column takes `.by`: the manifest's, or else the stock one.
fn spare_transpiler(suite: &Suite) -> Build {
    let transpiles =
        |build: &&Build| suite.recipe(build).is_some_and(|recipe| !recipe.transpile.is_empty());
    let stock = || Build { name: "by".into(), toolchain: Some("by".into()), ..Build::default() };
    suite.manifest.build.iter().rfind(transpiles).cloned().unwrap_or_else(stock)
}
