//! Loads a manifest, merges it with those it extends, and checks the result.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indexmap::IndexMap;

use super::manifest::Manifest;
use super::{Array, Build, Kind, Origin, Recipe, Row, check, gate, matrix, row, unknown};

/// Each built-in suite is `NAME.toml` in the data folder.
pub const BUILT_IN: [&str; 4] = ["codegen", "python", "catnip", "frames2py"];

const DEEPEST_EXTENDS: usize = 16;

#[derive(Clone, Debug)]
pub struct Suite {
    pub name: String,
    /// The suite's own manifest, then those it extends.
    pub files: Vec<PathBuf>,
    /// The manifest, merged with those it extends.
    pub manifest: Manifest,
    pub arrays: Vec<Array>,
    pub rows: Vec<Row>,
    /// The built-in toolchain entries and the manifest's own.
    pub toolchains: IndexMap<String, Recipe>,
}

impl Suite {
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

pub fn load(path: &Path, data_folder: &Path) -> Result<Suite> {
    let mut files = Vec::new();
    let mut manifest = read_with_ancestors(path, data_folder, &mut files)?;
    matrix::expand(&mut manifest)?;
    gate::expand(&mut manifest)?;
    let mut toolchains = toolchains(data_folder)?;
    toolchains.extend(manifest.toolchain.clone());
    check::manifest(&manifest, &toolchains)?;
    let (rows, arrays) = row::sweep(&manifest)?;
    manifest.gate.iter().try_for_each(|gate| gate.check_rows(&rows))?;
    let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Suite {
        name: manifest.name.clone().unwrap_or_else(stem),
        files,
        manifest,
        arrays,
        rows,
        toolchains,
    })
}

/// The built-in toolchain entries.
pub fn toolchains(data_folder: &Path) -> Result<IndexMap<String, Recipe>> {
    let mut entries = read(&data_folder.join("toolchains.toml"))?.toolchain;
    entries.extend(read(&data_folder.join("python-toolchains.toml"))?.toolchain);
    Ok(entries)
}

fn read_with_ancestors(
    path: &Path,
    data_folder: &Path,
    files: &mut Vec<PathBuf>,
) -> Result<Manifest> {
    let manifest = read(path)?;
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

fn read(path: &Path) -> Result<Manifest> {
    let (mut manifest, top): (Manifest, _) = Origin::read(path)?;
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
        kernel.sources.iter_mut().chain(&mut kernel.source).for_each(anchor);
        kernel.workload.iter_mut().for_each(anchor);
    }
    for (position, build) in manifest.build.iter_mut().enumerate() {
        build.origin = top.at("build").at(position);
        build.sources.iter_mut().chain(&mut build.include).for_each(anchor);
        build.library.iter_mut().for_each(anchor);
    }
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
