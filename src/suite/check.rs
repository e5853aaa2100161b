//! Checks a manifest beyond its syntax: names, references and files.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexMap;

use super::manifest::Manifest;
use super::recipe::Optimisation;
use super::{Build, Kernel, Kind, Origin, Recipe, unknown};

const MAX_BUILDS: usize = 64;
const LONGEST_NAME: usize = 200;

pub fn names<'a>(
    what: &str,
    entries: impl Iterator<Item = (&'a String, &'a Origin)>,
) -> Result<()> {
    let mut seen = HashSet::new();
    for (name, origin) in entries {
        let origin = origin.at("name");
        let is_plain = !name.trim().is_empty() && !name.contains(char::is_control);
        origin.require(is_plain, "a name cannot be empty or hold control characters")?;
        origin.require(
            name.chars().count() <= LONGEST_NAME,
            format_args!("this name is over the limit of {LONGEST_NAME} characters"),
        )?;
        origin.require(seen.insert(name), format_args!("a second {what} is named `{name}`"))?;
    }
    Ok(())
}

pub fn manifest(manifest: &Manifest, toolchains: &IndexMap<String, Recipe>) -> Result<()> {
    let top = &manifest.origin;
    let kind = manifest.kind();
    top.require(
        manifest.build.iter().any(|build| !build.optional),
        "a suite needs a [[build]] that is not optional",
    )?;
    top.require(
        manifest.build.len() <= MAX_BUILDS,
        format_args!("a suite may have at most {MAX_BUILDS} builds"),
    )?;
    top.require(
        !manifest.kernel.is_empty() || kind == Kind::Executable,
        "a suite needs a [[kernel]]",
    )?;

    let builds: Vec<&str> = manifest.build.iter().map(|build| &*build.name).collect();
    let kernels: Vec<&str> = manifest.kernel.iter().map(|kernel| &*kernel.name).collect();
    known(&top.at("subject"), "build", &manifest.subject, &builds)?;
    known(&top.at("reference"), "build", &manifest.reference, &builds)?;
    for entry in &manifest.kernel {
        kernel(entry, kind)?;
        known(&entry.origin.at("against"), "kernel", &entry.against, &kernels)?;
        known(&entry.origin.at("vectorise"), "build", entry.vectorise.keys(), &builds)?;
    }
    let hooks = manifest.kernel.iter().flat_map(Kernel::hooks).flatten();
    let generators = manifest.data.values().filter_map(|data| data.generate.as_deref());
    let functions: Vec<&str> = kernels.iter().copied().chain(hooks).chain(generators).collect();
    for entry in &manifest.build {
        build(entry, manifest, toolchains)?;
        known(&entry.origin.at("symbols"), "kernel or hook", entry.symbols.keys(), &functions)?;
        if kind != Kind::Executable {
            known(&entry.origin.at("skip"), "kernel", entry.skip.keys(), &kernels)?;
        }
    }
    manifest.toolchain.values().try_for_each(recipe)
}

fn known<'a>(
    origin: &Origin,
    what: &str,
    names: impl IntoIterator<Item = &'a String>,
    known: &[&str],
) -> Result<()> {
    match names.into_iter().find(|name| !known.contains(&name.as_str())) {
        Some(name) => Err(origin.error(unknown(what, name, known))),
        None => Ok(()),
    }
}

fn kernel(kernel: &Kernel, kind: Kind) -> Result<()> {
    let origin = &kernel.origin;
    origin.require(
        kind != Kind::Executable,
        "self-timing executables name their own kernels, so their suite declares none",
    )?;
    origin.require(
        kernel.is_python() == (kind == Kind::Python),
        "a suite cannot mix native and Python kernels; this one has no `source` or `entry`",
    )?;
    for (key, tolerance) in [
        ("tolerance", kernel.tolerance),
        ("abs_tolerance", kernel.abs_tolerance),
        ("scaled_tolerance", kernel.scaled_tolerance),
    ] {
        origin.at(key).require(
            tolerance.is_finite() && tolerance >= 0.0,
            "a tolerance is a finite number, 0 or more",
        )?;
    }
    origin.require(
        !kernel.is_python() || !(kernel.infer || kernel.strict || kernel.checksum.is_some()),
        "`infer`, `strict` and `checksum` are for native kernels",
    )?;
    origin.at("bytes").require(
        kernel.items.is_none() || kernel.bytes.is_none(),
        "give `items` or `bytes`, not both",
    )?;
    origin.at("entry").require(
        kernel.entry.as_ref().is_none_or(|entry| entry.contains(':')),
        "expected \"package.module:function\"",
    )?;
    origin.require(
        !kernel.is_python() || (kernel.args.is_empty() && kernel.returns.is_none()),
        "`args` and `returns` are for native kernels; a Python kernel's inputs come from `setup`",
    )?;
    origin.at("axes").require(
        !kernel.is_python() || kernel.axes.is_empty() || kernel.setup().is_some(),
        "a Python kernel gets its axes' values through `setup`, and this one declares none",
    )?;
    files_exist(&origin.at("sources"), &kernel.sources)
}

pub(super) fn build(
    build: &Build,
    manifest: &Manifest,
    toolchains: &IndexMap<String, Recipe>,
) -> Result<()> {
    let origin = &build.origin;
    origin.at("name").require(
        build.name != crate::results::provenance::CONTROL,
        "`control` names the subject's second build; choose another name",
    )?;
    let ways = [
        build.toolchain.is_some(),
        build.library.is_some(),
        build.command.is_some(),
        build.process.is_some(),
    ];
    origin.require(
        ways.iter().filter(|&&given| given).count() == 1,
        "a build needs exactly one of `toolchain`, `library`, `command` and `process`",
    )?;
    if build.toolchain.is_none() {
        let compiles =
            build.compiler.is_some() || !build.sources.is_empty() || !build.flags.is_empty();
        origin.require(!compiles, "`compiler`, `sources` and `flags` need a `toolchain`")?;
    }
    let is_python = manifest.kind() == Kind::Python;
    let fitting = toolchains.iter().filter(|(_, recipe)| recipe.output.is_python() == is_python);
    let names: Vec<&str> = fitting.map(|(name, _)| name.as_str()).collect();
    let what = if is_python { "Python toolchain" } else { "toolchain" };
    known(&origin.at("toolchain"), what, &build.toolchain, &names)?;
    origin.require(
        is_python || build.python.is_none(),
        "`python` is for the builds of a Python suite",
    )?;
    toolchain_keys(build, build.toolchain.as_ref().map(|name| &toolchains[name]), is_python)?;
    match manifest.kind() {
        Kind::Executable => origin.require(
            build.command.is_some(),
            "self-timing executables run only beside others of their kind; this build has no `command`",
        )?,
        Kind::Process => {}
        Kind::Python => origin.require(build.toolchain.is_some(), "a Python build needs a `toolchain`")?,
        Kind::Native => {
            let has_sources = !build.sources.is_empty() || manifest.kernel.iter().all(|kernel| !kernel.sources.is_empty());
            let needs_sources = build.toolchain.as_ref().is_some_and(|name| toolchains[name].takes_sources());
            origin.require(has_sources || !needs_sources, "this build has no `sources`")?;
        }
    }
    if build.optional {
        return Ok(());
    }
    files_exist(&origin.at("sources"), &build.sources)?;
    files_exist(&origin.at("include"), &build.include)?;
    files_exist(&origin.at("library"), build.library.as_slice())
}

/// A key that the build's toolchain would ignore is an error.
fn toolchain_keys(build: &Build, recipe: Option<&Recipe>, is_python: bool) -> Result<()> {
    let mut given = Vec::from_iter(build.tool_keys().into_keys());
    given.extend(build.package.as_ref().map(|_| "package"));
    given.extend(Optimisation::ALL.iter().filter(|it| it.is_in(build)).map(|it| it.name()));
    given.into_iter().try_for_each(|key| {
        let is_taken = (is_python && key == "package") || recipe.is_some_and(|it| it.takes(key));
        build
            .origin
            .at(key)
            .require(is_taken, format_args!("this build's toolchain has no `{key}`"))
    })
}

fn recipe(recipe: &Recipe) -> Result<()> {
    let origin = &recipe.origin;
    for (key, steps) in [("compile", &recipe.compile), ("describe", &recipe.describe)] {
        origin
            .at(key)
            .require(steps.iter().all(|step| !step.is_empty()), "a step cannot be empty")?;
    }
    known(
        &origin.at("profiles"),
        "profile",
        recipe.profiles.keys(),
        &["release", "size", "debug"],
    )?;
    for name in recipe.files.keys() {
        let stays_inside = PathBuf::from(name)
            .components()
            .all(|part| matches!(part, std::path::Component::Normal(_)));
        origin
            .at("files")
            .require(stays_inside, format_args!("`{name}` is outside the work folder"))?;
    }
    Ok(())
}

fn files_exist(origin: &Origin, paths: &[PathBuf]) -> Result<()> {
    paths.iter().try_for_each(|path| {
        origin.require(path.exists(), format_args!("there is no {}", path.display()))
    })
}
