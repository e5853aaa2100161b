//! Finds each column's interpreter, and sets up the environment that its workers run in.

use std::sync::Arc;

use anyhow::{Context, Result};
use indexmap::IndexMap;

use super::environment::{Environment, Package};
use super::installed::InstalledPackage;
use super::interpreter::{Interpreter, Needs};
use super::sources::is_module;
use super::versions::Versions;
use super::{Folders, identity, text};
use crate::results::provenance::FileHash;
use crate::suite::manifest::Command;
use crate::suite::recipe::Output;
use crate::suite::{Recipe, Suite};
use crate::toolchain::Column;

/// The setup that all columns with the same interpreter share.
pub(crate) struct Base {
    pub interpreter: Interpreter,
    pub file: FileHash,
    /// The environment with the suite's requirements, in which every worker runs.
    pub environment: Environment,
    /// The requirements that are built with each program's own sources.
    pub from_source: Vec<InstalledPackage>,
}

/// Each column's base. Columns that name the same interpreter, or none, share one.
pub(crate) fn of_each(
    suite: &Suite,
    columns: &[Column],
    folders: &Folders,
) -> Result<Vec<Arc<Base>>> {
    let manifest = &suite.manifest;
    let versions = Versions::parse(manifest.python.as_deref())
        .map_err(|error| manifest.origin.at("python").error(error))?;
    let requirement = |written: &String| {
        Package::new(written, suite.folder())
            .map_err(|error| manifest.origin.at("requirements").error(error))
    };
    let requirements: Vec<Package> =
        manifest.requirements.iter().map(requirement).collect::<Result<_>>()?;
    let recipes: Vec<&Recipe> =
        columns.iter().map(|column| recipe_of(suite, column)).collect::<Result<_>>()?;
    let names: Vec<Option<String>> = columns
        .iter()
        .zip(&recipes)
        .map(|(column, recipe)| interpreter_named(column, recipe))
        .collect::<Result<_>>()?;

    let mut bases = IndexMap::new();
    for name in indexmap::IndexSet::<_>::from_iter(&names) {
        let served = || {
            recipes.iter().zip(&names).filter(|(_, other)| *other == name).map(|(recipe, _)| recipe)
        };
        let compiles = served().any(|recipe| recipe.output == Output::Extension);
        let installs =
            !requirements.is_empty() || served().any(|recipe| !recipe.packages.is_empty());
        if compiles || installs {
            folders.require_executable()?;
        }
        let needs = Needs { versions: &versions, headers: compiles, packages: installs };
        let interpreter = Interpreter::find(name.as_deref(), &needs, folders)?;
        let sha256 = identity::of_programs(std::slice::from_ref(&interpreter.executable), folders)?;
        let environment = Environment::ensure(&interpreter, &requirements, None, folders)?;
        let base = Base {
            file: FileHash { path: text(&interpreter.executable), sha256 },
            from_source: from_source(suite, &environment.installed()?)?,
            environment,
            interpreter,
        };
        bases.insert(name, Arc::new(base));
    }
    Ok(names.iter().map(|name| bases[name].clone()).collect())
}

fn from_source(suite: &Suite, installed: &[InstalledPackage]) -> Result<Vec<InstalledPackage>> {
    let origin = suite.manifest.origin.at("from_source");
    let mut packages = Vec::new();
    for (name, &is_wanted) in &suite.manifest.from_source {
        let package = installed.iter().find(|package| package.is_named(name)).ok_or_else(|| {
            origin.error(format!("`{name}` is not among the packages that `requirements` installs"))
        })?;
        if is_wanted {
            origin.require(
                package.checkout.is_none(),
                format_args!("`{name}` is a checkout; list its package's folder in `sources`"),
            )?;
            origin.require(
                package.source_files().any(|file| is_module(file)),
                format_args!("`{name}` installs no Python source"),
            )?;
            packages.push(package.clone());
        }
    }
    Ok(packages)
}

pub(crate) fn recipe_of<'a>(suite: &'a Suite, column: &Column) -> Result<&'a Recipe> {
    suite.recipe(&column.build).context("a Python build needs a `toolchain`")
}

/// The build's `python`, else its `compiler` if it compiles nothing, else `PYTHON`.
fn interpreter_named(column: &Column, recipe: &Recipe) -> Result<Option<String>> {
    let build = &column.build;
    let as_compiler = build.compiler.clone().filter(|_| recipe.compile.is_empty());
    let own = build.python.clone().map(|name| Command::Words(vec![name])).or(as_compiler);
    let by_variable = || std::env::var("PYTHON").ok().filter(|name| !name.trim().is_empty());
    let words = match (own, by_variable()) {
        (Some(command), _) => command.words(build.origin.folder())?,
        (None, Some(name)) => Command::Words(vec![name]).words(&std::env::current_dir()?)?,
        (None, None) => return Ok(None),
    };
    build.origin.at("compiler").require(
        words.len() == 1,
        "an interpreter is one name or path; give options through `env`",
    )?;
    Ok(words.into_iter().next())
}
