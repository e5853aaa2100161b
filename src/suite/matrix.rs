//! Checks and expands matrix suites and suites of whole processes.

use anyhow::Result;
use indexmap::IndexMap;

pub use super::manifest::matrix::{Boundary, Matrix, Settings};
use super::manifest::{Manifest, Setup};
use super::{Build, Kernel, Kind, unknown};

pub(crate) fn inherit(parent: Matrix, child: Matrix) -> Matrix {
    Matrix {
        adapter: child.adapter.or(parent.adapter),
        settings: parent.settings.into_iter().chain(child.settings).collect(),
        boundary: parent.boundary.into_iter().chain(child.boundary).collect(),
        origin: child.origin,
    }
}

/// Checks the matrix and `process` keys, and turns a matrix into an ordinary Python suite.
pub(crate) fn expand(manifest: &mut Manifest) -> Result<()> {
    let is_process = manifest.kind() == Kind::Process;
    let takes_workloads = is_process || manifest.matrix.is_some();
    for kernel in &manifest.kernel {
        check_kernel(kernel, takes_workloads)?;
    }
    for build in &manifest.build {
        let origin = &build.origin;
        origin.require(
            manifest.matrix.is_some() || (build.settings.is_empty() && build.differs.is_none()),
            "`settings` and `differs` need a [matrix]",
        )?;
        origin
            .at("startup")
            .require(build.process.is_some() || build.startup.is_none(), "this needs `process`")?;
        origin.require(
            build.process.is_some() == is_process,
            "a ratio never crosses boundaries: beside a whole process, every build needs `process`",
        )?;
    }
    let Some(matrix) = manifest.matrix.clone() else { return Ok(()) };
    let origin = &matrix.origin;
    origin.require(!is_process, "a matrix's builds have `settings`, not `process`")?;
    origin.require(!matrix.boundary.is_empty(), "a matrix needs a [matrix.boundary.NAME]")?;
    let adapter = matrix.adapter.as_ref().ok_or_else(|| origin.error("it needs an `adapter`"))?;
    origin
        .at("adapter")
        .require(adapter.is_file(), format!("there is no {}", adapter.display()))?;
    for kernel in &mut manifest.kernel {
        kernel.origin.require(kernel.workload.is_some(), "a matrix's kernel needs a `workload`")?;
        kernel.source = Some(adapter.clone());
        kernel.setup = Some(Setup::Declared(true));
    }
    complete_settings(manifest, &matrix)
}

/// The settings in which two complete configurations differ.
pub(crate) fn differences<'a, T: PartialEq>(
    one: &'a IndexMap<String, T>,
    other: &IndexMap<String, T>,
) -> Vec<&'a str> {
    let differing = one.iter().filter(|(name, value)| other.get(*name) != Some(value));
    differing.map(|(name, _)| name.as_str()).collect()
}

fn check_kernel(kernel: &Kernel, takes_workloads: bool) -> Result<()> {
    let origin = &kernel.origin;
    if !takes_workloads {
        return origin.require(
            kernel.workload.is_none(),
            "`workload` is for a [matrix], or for builds that have `process`",
        );
    }
    origin.at("cores").require(kernel.cores != Some(0), "expected 1 or more")?;
    let has_own_code = kernel.is_python()
        || kernel.hooks().iter().any(Option::is_some)
        || !kernel.args.is_empty()
        || kernel.returns.is_some();
    origin.require(
        !has_own_code,
        "here a kernel is a `workload`, with no `source`, `entry`, `args`, `returns` or hooks",
    )?;
    kernel.workload.iter().try_for_each(|path| {
        origin.at("workload").require(path.is_file(), format!("there is no {}", path.display()))
    })
}

/// Gives each build the reference's value for every setting that it leaves out.
fn complete_settings(manifest: &mut Manifest, matrix: &Matrix) -> Result<()> {
    manifest.build.iter().try_for_each(|build| require_allowed(build, matrix))?;
    let reference =
        manifest.build.iter().find(|build| Some(&build.name) == manifest.reference.as_ref());
    let reference = reference.cloned().ok_or_else(|| {
        let message = "a matrix needs a `reference` that names one of its builds";
        manifest.origin.at("reference").error(message)
    })?;
    for name in matrix.settings.keys() {
        reference.origin.at("settings").require(
            reference.settings.contains_key(name),
            format_args!("the reference must give every setting, and this lacks `{name}`"),
        )?;
    }
    for build in &mut manifest.build {
        build.toolchain.get_or_insert_with(|| "cpython".to_owned());
        build.settings =
            reference.settings.clone().into_iter().chain(build.settings.clone()).collect();
    }
    let others = manifest.build.iter().filter(|build| build.name != reference.name);
    others.into_iter().try_for_each(|build| require_one_difference(build, &reference))
}

fn require_allowed(build: &Build, matrix: &Matrix) -> Result<()> {
    for (name, value) in &build.settings {
        let origin = build.origin.at("settings").at(name);
        let allowed = matrix
            .settings
            .get(name)
            .ok_or_else(|| origin.error(unknown("setting", name, matrix.settings.keys())))?;
        let (value_text, allowed_text) = (serde_json::json!(value), serde_json::json!(allowed));
        origin.require(
            allowed.contains(value),
            format_args!("`{name}` cannot be {value_text}; the values allowed are {allowed_text}"),
        )?;
    }
    Ok(())
}

fn require_one_difference(build: &Build, reference: &Build) -> Result<()> {
    let mut found = differences(&build.settings, &reference.settings);
    // These keys affect the result just as a setting does, so they count as differences.
    let toolchain = |build: &Build| build.toolchain.clone().unwrap_or("cpython".to_owned());
    let beside_settings = [
        ("env", build.env != reference.env),
        ("python", (&build.python, &build.compiler) != (&reference.python, &reference.compiler)),
        ("toolchain", toolchain(build) != toolchain(reference)),
        ("sources", build.sources != reference.sources),
        ("flags", build.flags != reference.flags),
    ];
    found.extend(beside_settings.iter().filter(|(_, differs)| *differs).map(|(key, _)| *key));
    let is_as_declared = build.differs.as_ref().map_or(found.len() == 1, |declared| {
        declared.len() == found.len() && found.iter().all(|name| declared.contains(&(*name).into()))
    });
    let how = match found.len() {
        0 => "no setting".to_owned(),
        _ => format!("`{}`", found.join("` and `")),
    };
    build.origin.at("settings").require(
        is_as_declared,
        format_args!(
            "`{}` differs from `{}` in {how}; a build differs in exactly one setting, unless it \
             declares `differs = {found:?}`",
            build.name, reference.name
        ),
    )
}
