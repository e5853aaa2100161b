//! Checks that shards belong to the same run, although their machines and paths may differ.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use crate::digest;
use crate::paths::relative;
use crate::results::comparison::Basis;
use crate::results::{Build, Compilation, FileHash, Results, Suite};

/// The hash of every source that any shard has read, by suite, build and path. A shard reads only
/// the sources of its own rows, so the hashes are collected from all shards.
#[derive(Default)]
pub(crate) struct SourceHashes(HashMap<(String, String, PathBuf), String>);

impl SourceHashes {
    /// Records a suite's sources, by full path and by path from the manifest. Fails on a mismatch.
    pub fn add(&mut self, suite: &Suite) -> Result<()> {
        for build in &suite.builds {
            for FileHash { path, sha256 } in &build.compilation.sources {
                for name in [path.into(), relative(path, folder(suite))] {
                    let key = (suite.name.clone(), build.name.clone(), name);
                    let earlier = self.0.insert(key, sha256.clone());
                    ensure!(
                        earlier.is_none_or(|earlier| earlier == *sha256),
                        "the source {path} differs"
                    );
                }
            }
        }
        Ok(())
    }
}

pub(crate) fn require(earlier: &Results, later: &Results) -> Result<()> {
    same("the versions of yardstick", [earlier, later], |results| &results.yardstick)?;
    same("the settings", [earlier, later], |results| &results.settings)?;
    same("the suites", [earlier, later], |results| {
        results.suites.iter().map(|suite| &suite.name).collect::<Vec<_>>()
    })?;
    for (one, other) in earlier.suites.iter().zip(&later.suites) {
        require_suite([one, other]).with_context(|| format!("in the suite `{}`", one.name))?;
    }
    Ok(())
}

/// Digests of what a baseline was made from. Each shard may have a baseline of its own, with only
/// its share of the sources, so two belong together if they agree on all that both have.
pub(crate) fn baseline_identity(
    results: &Results,
    suite: &Suite,
    basis: Basis,
) -> IndexMap<String, String> {
    let mut facts = vec![("the manifests".to_owned(), hashes(&suite.manifests).concat())];
    facts.extend(suite.repository.iter().map(|it| ("the commit".to_owned(), it.commit.clone())));
    // Saved builds are timed again, so only for saved numbers does it matter which run gave them.
    if basis != Basis::SavedBuilds && results.settings.shard.is_none() {
        let times = suite.rows.iter().map(|row| &row.time_ns);
        facts.push(("their figures".to_owned(), format!("{:?}", Vec::from_iter(times))));
    }
    for Build { name, compilation, .. } in suite.shown_builds().filter(|build| was_built(build)) {
        facts.push((format!("the compiler of `{name}`"), identity(compilation).concat()));
        facts.push((format!("the flags of `{name}`"), options(compilation).join(" ")));
        for FileHash { path, sha256 } in &compilation.sources {
            facts.push((relative(path, folder(suite)).display().to_string(), sha256.clone()));
        }
    }
    let short = |(what, text): (String, String)| (what, digest::of_bytes(text)[..16].to_owned());
    facts.into_iter().map(short).collect()
}

/// Whether the shard compiled this build, which it does only if one of its rows needs it.
pub(crate) fn was_built(build: &Build) -> bool {
    !build.compilation.toolchain.is_empty()
}

fn require_suite(suites: [&Suite; 2]) -> Result<()> {
    let [one, other] = suites;
    ensure!(hashes(&one.manifests) == hashes(&other.manifests), "the manifests differ");
    ensure!(one.selected == other.selected, "they are shares of different selections of rows");
    same("the builds", suites, |suite| {
        suite.builds.iter().map(|build| &build.name).collect::<Vec<_>>()
    })?;
    same("the boundaries", suites, |suite| &suite.boundary)?;
    same("the gates' rules", suites, |suite| suite.gate.as_ref().map(|gate| &gate.rule))?;
    same("the subjects", suites, |suite| &suite.subject)?;
    same("the references", suites, |suite| &suite.reference)?;
    same("the ratios shown", suites, |suite| &suite.pairs)?;
    same("the comparisons", suites, |suite| {
        suite.comparisons.iter().map(|one| (one.basis, one.threshold)).collect::<Vec<_>>()
    })?;
    for (mine, theirs) in one.comparisons.iter().zip(&other.comparisons) {
        let differs = |(what, digest): &(&String, &String)| {
            mine.identity.get(*what).is_some_and(|it| it != *digest)
        };
        if let Some((what, _)) = theirs.identity.iter().find(differs) {
            bail!("they were compared with different baselines, which differ in {what}");
        }
    }
    for (mine, theirs) in one.builds.iter().zip(&other.builds) {
        require_build([mine, theirs]).with_context(|| format!("in the build `{}`", mine.name))?;
    }
    if let (Some(mine), Some(theirs)) = (&one.repository, &other.repository) {
        same("the commits", [mine, theirs], |repository| &repository.commit)?;
    }
    for (array, hash) in &other.inputs {
        ensure!(
            one.inputs.get(array).is_none_or(|mine| mine == hash),
            "the input `{array}` differs"
        );
    }
    Ok(())
}

fn require_build(builds: [&Build; 2]) -> Result<()> {
    same("the profiles", builds, |build| &build.profile)?;
    if !builds.into_iter().all(was_built) {
        return Ok(());
    }
    let made = builds.map(|build| &build.compilation);
    same("the compilers", made, |made| &made.version)?;
    same("the compilers' hashes", made, identity)?;
    same("the flags", made, options)?;
    if let [Some(mine), Some(theirs)] = builds.map(|build| build.python.as_ref()) {
        let both = [mine, theirs];
        same("the interpreters", both, |python| (&python.version, &python.interpreter.sha256))?;
        same("the packages", both, |python| &python.packages)?;
        if both.iter().all(|python| python.c_compiler.is_some()) {
            same("the C compilers", both, |python| &python.c_compiler)?;
        }
    }
    Ok(())
}

/// The hashes of a build's compiler, or of its artefacts if it is prebuilt and has no compiler.
fn identity(made: &Compilation) -> Vec<&str> {
    let is_ready_made = made.compiler.is_empty() && made.version.is_none();
    hashes(if is_ready_made { &made.artefacts } else { &made.compiler })
}

/// The flags, each cut off at any path, since the files at those paths are compared by hash.
fn options(made: &Compilation) -> Vec<&str> {
    let leading = made.called_as.iter().filter(|word| word.starts_with('-'));
    leading.chain(&made.flags).filter_map(|flag| flag.split(['/', '~']).next()).collect()
}

fn hashes(files: &[FileHash]) -> Vec<&str> {
    files.iter().map(|file| &*file.sha256).collect()
}

fn folder(suite: &Suite) -> &Path {
    let manifest = suite.manifests.first().map_or("", |file| &file.path);
    Path::new(manifest).parent().unwrap_or(Path::new(""))
}

/// Fails unless both values are equal. For structs, the error names the first differing field.
fn same<'a, T, Part: Serialize>(
    what: &str,
    both: [&'a T; 2],
    part: impl Fn(&'a T) -> Part,
) -> Result<()> {
    let (one, other) = (serde_json::to_value(part(both[0]))?, serde_json::to_value(part(both[1]))?);
    if let (Value::Object(mine), Value::Object(theirs)) = (&one, &other)
        && let Some(key) = mine.keys().chain(theirs.keys()).find(|key| one[key] != other[key])
    {
        bail!("{what} differ in `{key}`: {} and {}", one[key], other[key]);
    }
    ensure!(one == other, "{what} differ: {one} and {other}");
    Ok(())
}
