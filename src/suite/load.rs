//! Loads a manifest, merges it with those it extends, and checks the result.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indexmap::IndexMap;

use super::manifest::Manifest;
use super::{
    Array, Build, Kind, Origin, Recipe, Row, check, gate, matrix, row, shorthand, unknown,
};

/// Each built-in suite is `NAME.toml` in the data folder.
pub const BUILT_IN: [&str; 4] = ["codegen", "python", "catnip", "frames2py"];

const DEEPEST_EXTENDS: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct Suite {
    pub name: String,
    /// The suite's own manifest, then those it extends. Source files on the command line have none.
    pub files: Vec<PathBuf>,
    /// The manifest, merged with those it extends.
    pub manifest: Manifest,
    pub arrays: Vec<Array>,
    pub rows: Vec<Row>,
    /// The built-in toolchain entries and the manifest's own.
    pub toolchains: IndexMap<String, Recipe>,
    /// By kernel, what was inferred for it, in one line.
    pub inferred: IndexMap<String, String>,
    /// The functions that a pattern named but that cannot be run, each with the reason.
    pub not_run: IndexMap<String, String>,
}

impl Suite {
    /// Checks the manifest, and sweeps its kernels into rows.
    pub(crate) fn checked(self) -> Result<Self> {
        check::manifest(&self.manifest, &self.toolchains)?;
        let (rows, arrays) = row::sweep(&self.manifest)?;
        self.manifest.gate.iter().try_for_each(|gate| gate.check_rows(&rows))?;
        Ok(Self { rows, arrays, ..self })
    }

    /// The part of those checks that must come before anything is compiled.
    pub(crate) fn check_builds(&self) -> Result<()> {
        self.manifest
            .build
            .iter()
            .try_for_each(|build| check::build(build, &self.manifest, &self.toolchains))
    }

    pub fn kind(&self) -> Kind {
        self.manifest.kind()
    }

    pub fn folder(&self) -> &Path {
        self.manifest.origin.folder()
    }

    /// The toolchain entry of a build that has one.
    pub fn recipe(&self, build: &Build) -> Option<&Recipe> {
        self.toolchains.get(build.toolchain.as_ref()?)
    }
}

/// Finds the manifest for a built-in name, a path, or a folder with a `yardstick.toml`.
pub(crate) fn locate(name: &str, relative_to: &Path, data_folder: &Path) -> Result<PathBuf> {
    let path = relative_to.join(name);
    if BUILT_IN.contains(&name) {
        Ok(data_folder.join(format!("{name}.toml")))
    } else if path.is_dir() {
        Ok(path.join("yardstick.toml"))
    } else if path.exists() || name.contains(['/', '.']) {
        Ok(path)
    } else {
        bail!(unknown("suite", name, BUILT_IN))
    }
}

/// A suite that leaves nothing to be inferred from its sources.
pub fn load(path: &Path, data_folder: &Path) -> Result<Suite> {
    read(path, data_folder)?.checked()
}

/// A suite that has no rows until it is [checked](Suite::checked).
pub(crate) fn read(path: &Path, data_folder: &Path) -> Result<Suite> {
    let mut files = Vec::new();
    let manifest = read_with_ancestors(path, data_folder, &mut files)?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    unchecked(manifest, (stem, files), data_folder)
}

/// As [`read`], for a manifest that is in no file.
pub(crate) fn generated(text: String, folder: &Path, data_folder: &Path) -> Result<Suite> {
    unchecked(anchored(Origin::generated(text, folder)?)?, Default::default(), data_folder)
}

fn unchecked(
    mut manifest: Manifest,
    (stem, files): (String, Vec<PathBuf>),
    data_folder: &Path,
) -> Result<Suite> {
    matrix::expand(&mut manifest)?;
    gate::expand(&mut manifest)?;
    let mut toolchains = toolchains(data_folder)?;
    toolchains.extend(manifest.toolchain.clone());
    Ok(Suite {
        name: manifest.name.clone().unwrap_or(stem),
        files,
        manifest,
        toolchains,
        ..Suite::default()
    })
}

/// A manifest's file, then those that it extends.
pub(crate) fn files_of(path: &Path, data_folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    read_with_ancestors(path, data_folder, &mut files).map(|_| files)
}

/// The built-in toolchain entries.
pub fn toolchains(data_folder: &Path) -> Result<IndexMap<String, Recipe>> {
    let mut entries = read_one(&data_folder.join("toolchains.toml"))?.toolchain;
    entries.extend(read_one(&data_folder.join("python-toolchains.toml"))?.toolchain);
    Ok(entries)
}

fn read_with_ancestors(
    path: &Path,
    data_folder: &Path,
    files: &mut Vec<PathBuf>,
) -> Result<Manifest> {
    let manifest = read_one(path)?;
    files.push(manifest.origin.path().to_owned());
    let Some(parent) = &manifest.extends else { return Ok(manifest) };
    let extends = manifest.origin.at("extends");
    let parent = locate(parent, manifest.origin.folder(), data_folder)
        .and_then(|parent| Ok(fs_err::canonicalize(parent)?))
        .map_err(|error| extends.error(error))?;
    extends.require(!files.contains(&parent), "these manifests extend each other in a circle")?;
    extends.require(
        files.len() < DEEPEST_EXTENDS,
        format_args!("`extends` is nested past the limit of {DEEPEST_EXTENDS} manifests"),
    )?;
    Ok(inherit(read_with_ancestors(&parent, data_folder, files)?, manifest))
}

fn read_one(path: &Path) -> Result<Manifest> {
    anchored(Origin::read(path)?)
}

/// Gives each entry its origin and absolute paths, and expands the file's shorthands.
fn anchored((mut manifest, top): (Manifest, Origin)) -> Result<Manifest> {
    shorthand::apply_defaults(&mut manifest, &top)?;
    let anchor = |path: &mut PathBuf| *path = top.folder().join(&*path).components().collect();
    manifest.programs.iter_mut().chain(&mut manifest.ledger).for_each(anchor);
    if let Some(matrix) = &mut manifest.matrix {
        matrix.origin = top.at("matrix");
        matrix.adapter.iter_mut().for_each(anchor);
    }
    manifest.gate.iter_mut().for_each(|gate| gate.origin = top.at("gate"));
    for (name, data) in &mut manifest.data {
        data.origin = top.at("data").at(name);
    }
    for (name, recipe) in &mut manifest.toolchain {
        recipe.origin = top.at("toolchain").at(name);
    }
    for (position, kernel) in manifest.kernel.iter_mut().enumerate() {
        kernel.origin = top.at("kernel").at(position);
        kernel.origin.require(
            kernel.name.is_empty() == kernel.pattern.is_some(),
            "a kernel needs a `name` or a `match`, and not both",
        )?;
        kernel.name.extend(kernel.pattern.as_ref().map(ToString::to_string));
        kernel.sources.iter_mut().chain(&mut kernel.source).for_each(anchor);
        kernel.workload.iter_mut().for_each(anchor);
    }
    for (position, build) in manifest.build.iter_mut().enumerate() {
        build.origin = top.at("build").at(position);
        build.sources.iter_mut().chain(&mut build.include).for_each(anchor);
        build.library.iter_mut().for_each(anchor);
    }
    manifest.build = manifest.build.iter().map(Build::swept).collect::<Result<Vec<_>>>()?.concat();
    check::names("suite", manifest.name.iter().map(|name| (name, &top)))?;
    check::names("kernel", manifest.kernel.iter().map(|kernel| (&kernel.name, &kernel.origin)))?;
    check::names("build", manifest.build.iter().map(|build| (&build.name, &build.origin)))?;
    manifest.origin = top;
    Ok(manifest)
}

/// Merges two manifests. A child's entry replaces the parent's entry of the same name.
fn inherit(parent: Manifest, child: Manifest) -> Manifest {
    fn merged<T>(parent: Vec<T>, child: Vec<T>, name: fn(&T) -> &String) -> Vec<T> {
        let entries = parent.into_iter().chain(child).map(|entry| (name(&entry).clone(), entry));
        entries.collect::<IndexMap<_, _>>().into_values().collect()
    }
    let added = child.build.iter().rfind(|build| !build.optional).map(|build| build.name.clone());
    Manifest {
        subject: child.subject.or(added).or(parent.subject),
        reference: child.reference.or(parent.reference),
        compare: child.compare.or(parent.compare),
        display: child.display.or(parent.display),
        python: child.python.or(parent.python),
        matrix: parent.matrix.into_iter().chain(child.matrix).reduce(matrix::inherit),
        gate: parent.gate.into_iter().chain(child.gate).reduce(gate::inherit),
        ledger: child.ledger.or(parent.ledger),
        separate_groups: [parent.separate_groups, child.separate_groups].concat(),
        requirements: [parent.requirements, child.requirements].concat(),
        from_source: parent.from_source.into_iter().chain(child.from_source).collect(),
        axes: parent.axes.into_iter().chain(child.axes).collect(),
        data: parent.data.into_iter().chain(child.data).collect(),
        toolchain: parent.toolchain.into_iter().chain(child.toolchain).collect(),
        kernel: merged(parent.kernel, child.kernel, |kernel| &kernel.name),
        build: merged(parent.build, child.build, |build| &build.name),
        ..child
    }
}
