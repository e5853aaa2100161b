//! Expands what a manifest may write once for many entries: kernels' defaults, and builds' sweeps.

use anyhow::Result;

use super::manifest::{Command, Manifest};
use super::{Build, Origin};

/// Gives each of the file's kernels the keys of `[defaults]` that it lacks.
pub(super) fn apply_defaults(manifest: &mut Manifest, top: &Origin) -> Result<()> {
    let Some(defaults) = &manifest.defaults else { return Ok(()) };
    top.at("defaults").require(
        defaults.name.is_empty() && defaults.pattern.is_none(),
        "`name` and `match` cannot have defaults",
    )?;
    // Only the text shows which keys were written.
    let written = top.table()?;
    let entries = written.get("kernel").and_then(toml::Value::as_array).into_iter().flatten();
    for (kernel, entry) in manifest.kernel.iter_mut().zip(entries) {
        let tables = [&written["defaults"], entry].into_iter().filter_map(toml::Value::as_table);
        *kernel = toml::Table::from_iter(
            tables.flatten().map(|(key, value)| (key.clone(), value.clone())),
        )
        .try_into()?;
    }
    Ok(())
}

impl Build {
    /// A build for each of its `compilers` with each of its `flag_sets`, named after them.
    pub(super) fn swept(&self) -> Result<Vec<Self>> {
        self.origin.at("compilers").require(
            self.compilers.is_empty() || self.compiler.is_none(),
            "give `compiler` or `compilers`, not both",
        )?;
        let mut builds =
            vec![Self { compilers: Vec::new(), flag_sets: Vec::new(), ..self.clone() }];
        if !self.compilers.is_empty() {
            let with = |compiler: &Command| Self {
                compiler: Some(compiler.clone()),
                ..builds[0].also_named(compiler)
            };
            builds = self.compilers.iter().map(with).collect();
        }
        if !self.flag_sets.is_empty() {
            let with = |(build, set): (&Self, &Command)| {
                let flags = set
                    .split()
                    .ok_or_else(|| self.origin.at("flag_sets").error("a quote is left open"))?;
                Ok(build.also_named(set).with_flags(flags))
            };
            let all =
                builds.iter().flat_map(|build| self.flag_sets.iter().map(move |set| (build, set)));
            builds = all.map(with).collect::<Result<_>>()?;
        }
        Ok(builds)
    }

    /// A copy with `suffix` added to its name.
    pub(crate) fn also_named(&self, suffix: impl std::fmt::Display) -> Self {
        Self { name: format!("{} {suffix}", self.name).trim().to_owned(), ..self.clone() }
    }

    /// Adds flags, among which an optimisation level replaces its own.
    pub(crate) fn with_flags(mut self, flags: Vec<String>) -> Self {
        let is_level = |flag: &String| flag.starts_with("-O");
        if flags.iter().any(is_level) {
            self.flags.retain(|flag| !is_level(flag));
        }
        self.flags.extend(flags);
        self
    }
}
