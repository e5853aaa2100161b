//! Installs and identifies a column's compiler, before anything is compiled.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::base::{Base, recipe_of};
use super::c_compiler::CCompiler;
use super::environment::{Environment, Package};
use super::{Folders, INHERITED, identity, key_of, text};
use crate::results::provenance::{Compilation, FileHash};
use crate::suite::recipe::Output;
use crate::suite::{Kernel, Recipe, Suite};
use crate::toolchain::{Column, Compiler, Job, Placeholders, Prepared};

pub(crate) struct Tools<'a> {
    suite: &'a Suite,
    pub column: &'a Column,
    pub base: Arc<Base>,
    environment: Environment,
    /// Set if the toolchain makes extensions.
    pub c_compiler: Option<CCompiler>,
    /// The toolchain entry, with this column's interpreter and PATH filled in.
    pub recipe: Recipe,
    /// The provenance, except for the parts that depend on the programs.
    pub compilation: Compilation,
    /// The column's part of a cache key, or the reason why its builds are never cached.
    pub identity: Result<String, &'static str>,
}

impl<'a> Tools<'a> {
    pub fn new(
        suite: &'a Suite,
        column: &'a Column,
        base: Arc<Base>,
        folders: &Folders,
    ) -> Result<Self> {
        let build = &column.build;
        let mut recipe = recipe_of(suite, column)?.clone();
        if build.package.is_some() {
            recipe.compiler_env = None;
        }
        if base.interpreter.free_threaded {
            recipe.flags.splice(..0, recipe.free_threaded.clone());
        }
        let is_users =
            build.compiler.is_some() || Compiler::named_by_environment(&recipe).is_some();
        let packages = if is_users { Vec::new() } else { packages(column, &recipe)? };
        let environment = match packages.is_empty() {
            true => base.environment.clone(),
            false => {
                Environment::ensure(&base.interpreter, &packages, Some(&base.environment), folders)?
            }
        };
        let compilation = Compilation {
            toolchain: build.toolchain.clone().unwrap_or_default(),
            env: recipe.env.clone().into_iter().chain(build.environment()).collect(),
            ..Compilation::default()
        };
        let recipe = specialised(recipe, &environment)?;
        let mut tools = Self {
            suite,
            column,
            base,
            environment,
            c_compiler: None,
            recipe,
            compilation,
            identity: Err("nothing is compiled"),
        };
        if tools.recipe.compile.is_empty() {
            build.origin.at("flags").require(
                build.flags.is_empty(),
                "an interpreter takes no `flags`; give options through `env`",
            )?;
            tools.compilation.version = Some(format!("CPython {}", tools.base.interpreter.name()));
            tools.compilation.compiler = vec![tools.base.file.clone()];
        } else {
            tools.identify(!packages.is_empty(), folders)?;
        }
        Ok(tools)
    }

    pub(crate) fn compiles(&self) -> bool {
        self.recipe.output == Output::Extension
    }

    /// Prepares the entry's steps to run in `place`/source, isolated from the caller's variables.
    pub fn prepare(
        &self,
        kernel: Option<&Kernel>,
        place: &Path,
        folders: &Folders,
    ) -> Result<Prepared> {
        let job = Job { suite: self.suite, column: self.column, kernel };
        let mut prepared =
            job.prepare(&self.recipe, &place.join("source"), folders.timeout, &[])?;
        prepared.runner.inherit_only(|name| INHERITED.contains(&name));
        for name in ["HOME", "TMPDIR"] {
            prepared.runner.env.entry(name.to_owned()).or_insert(text(place));
        }
        if let Some(c_compiler) = &self.c_compiler {
            c_compiler.intercept(&mut prepared.runner, place);
        }
        Ok(prepared)
    }

    fn identify(&mut self, is_installed: bool, folders: &Folders) -> Result<()> {
        let place = folders.empty_folder()?;
        let Prepared { compiler, runner, placeholders, flags, .. } =
            self.prepare(None, place.path(), folders)?;
        if self.compiles() {
            self.c_compiler = Some(CCompiler::find(&self.base.interpreter, &runner, folders)?);
        }
        let files = compiler.hashes(&self.recipe, &runner, &placeholders)?;
        let site_packages = &self.environment.site_packages;
        let installed = FileHash {
            path: text(site_packages),
            sha256: identity::of_folder(site_packages, folders)?,
        };
        self.compilation.flags = flags;
        if is_installed {
            let mut packages = self.environment.installed()?.into_iter();
            let compiler = packages.find(|found| found.is_named(&self.recipe.packages[0]));
            self.compilation.version = compiler.map(|package| package.label);
            // Installed scripts are not recorded: they only start the package, and hold its path.
            let binaries =
                files.iter().filter(|file| identity::is_self_contained(file.path.as_ref()));
            self.compilation.compiler = binaries.chain([&installed]).cloned().collect();
        } else {
            self.compilation.version = compiler.version(&self.recipe, &runner, &placeholders)?;
            self.compilation.compiler = files.clone();
        }

        let program = PathBuf::from(&files.first().context("its compiler has no file")?.path);
        let is_ours = program.starts_with(self.environment.folder.canonicalize()?);
        let is_known =
            compiler.command.len() == 1 && (is_ours || identity::is_self_contained(&program));
        self.identity = match self.why_not_cached(is_known)? {
            Some(reason) => Err(reason),
            None => {
                let Base { interpreter, file, environment, .. } = &*self.base;
                let entry = self.suite.recipe(&self.column.build);
                let entry = entry.map(|entry| {
                    (
                        &entry.compile,
                        &entry.files,
                        &entry.declines,
                        entry.output == Output::Extension,
                    )
                });
                Ok(key_of(&(
                    (env!("CARGO_PKG_VERSION"), entry, &self.compilation),
                    (&files, &installed.sha256, identity::of_programs(&[program], folders)?),
                    (interpreter, file, identity::of_folder(&interpreter.headers, folders).ok()),
                    identity::of_folder(&environment.site_packages, folders)?,
                    self.c_compiler.as_ref().map(|c_compiler| &c_compiler.identity),
                ))?)
            }
        };
        Ok(())
    }

    fn why_not_cached(&self, compiler_is_known: bool) -> Result<Option<&'static str>> {
        let mut options = self.compilation.flags.iter().chain(self.compilation.env.values());
        let reasons = [
            (!self.recipe.cacheable, "its toolchain entry does not say `cacheable`"),
            (!compiler_is_known, "its compiler is a script, or is behind a wrapper"),
            (
                self.environment.has_editable_install()?
                    || self.base.environment.has_editable_install()?,
                "it has an editable install",
            ),
            (
                self.c_compiler.as_ref().is_some_and(|found| found.identity.is_none()),
                "the C compiler is a script, or is behind a wrapper",
            ),
            (options.any(|option| names_a_path(option)), "its flags or variables name a path"),
        ];
        Ok(reasons.into_iter().find_map(|(holds, reason)| holds.then_some(reason)))
    }
}

/// Whether an option may name a file, whose contents the cache key would not cover.
pub(crate) fn names_a_path(option: &str) -> bool {
    option.contains('/') || option.contains("{dir}")
}

/// The packages to install. A build's `package` replaces the entry's first, and drops the pins.
fn packages(column: &Column, recipe: &Recipe) -> Result<Vec<Package>> {
    let build = &column.build;
    let of_entry = |written: &String| Package::new(written, recipe.origin.folder());
    let Some(package) = &build.package else {
        return recipe.packages.iter().chain(&recipe.pins).map(of_entry).collect();
    };
    ensure!(
        !recipe.packages.is_empty(),
        build.origin.at("package").error("its toolchain has no package to replace")
    );
    let own = Package::new(package, build.origin.folder())
        .map_err(|error| build.origin.at("package").error(error));
    [own].into_iter().chain(recipe.packages[1..].iter().map(of_entry)).collect()
}

fn specialised(mut recipe: Recipe, environment: &Environment) -> Result<Recipe> {
    let python = text(&environment.python());
    let known = Placeholders::default().with("python", &python);
    let words =
        recipe.compile.iter_mut().flatten().chain(&mut recipe.version).chain(&mut recipe.transpile);
    for word in words.chain(recipe.files.values_mut()).chain(recipe.env.values_mut()) {
        *word = known.text(word);
    }
    let callers = std::env::var_os("PATH").unwrap_or_default();
    let search = std::env::join_paths(
        [environment.folder.join("bin")].into_iter().chain(std::env::split_paths(&callers)),
    )?;
    let defaults = [
        ("PATH", text(search.as_ref())),
        ("PYTHON", python),
        ("VIRTUAL_ENV", text(&environment.folder)),
        // A fixed hash seed makes a compiler written in Python generate the same code each time.
        ("PYTHONHASHSEED", "0".into()),
        // A control that came from ccache would not be an independent build.
        ("CCACHE_DISABLE", "1".into()),
    ];
    for (name, value) in defaults {
        recipe.env.entry(name.to_owned()).or_insert(value);
    }
    Ok(recipe)
}
