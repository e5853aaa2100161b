//! A matrix's configuration: what its adapter is given, and must be seen to have applied.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::protocol::Keywords;
use crate::suite::matrix::{Boundary, Settings};
use crate::suite::{Build, Row, Suite};

#[derive(Clone)]
pub(crate) struct Configuration {
    settings: Settings,
    pub boundary: Boundary,
}

impl Configuration {
    /// `None` unless the suite is a matrix.
    pub fn of(suite: &Suite, build: &Build) -> Option<Self> {
        let (_, boundary) = suite.manifest.matrix.as_ref()?.boundary.first()?;
        Some(Self { settings: build.settings.clone(), boundary: boundary.clone() })
    }

    /// Empties `cache`, and gives the arguments of the adapter's `setup`.
    pub fn prepare(&self, row: &Row, cache: &Path) -> Result<Keywords> {
        if cache.exists() {
            fs_err::remove_dir_all(cache)?;
        }
        fs_err::create_dir(cache)?;
        let workload = json!(row.kernel.workload);
        let named =
            [("workload", workload), ("settings", json!(self.settings)), ("cache", json!(cache))];
        Ok(named.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    /// `live` is what the adapter read back from its instance.
    pub(crate) fn require_applied(&self, live: &IndexMap<String, Value>) -> Result<()> {
        for (name, asked) in &self.settings {
            let (found, asked) = (live.get(name), json!(asked));
            let found =
                found.with_context(|| format!("the adapter does not read back `{name}`"))?;
            ensure!(
                *found == asked
                    || found.as_f64().is_some_and(|found| Some(found) == asked.as_f64()),
                "the configuration was not applied: `{name}` is {found} on the live instance, not {asked}"
            );
        }
        Ok(())
    }
}
