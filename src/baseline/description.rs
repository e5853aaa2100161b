//! What `builds.json` says of the builds saved beside it. Files go by their SHA-256.

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::signature;
use crate::results::Results;
use crate::suite::Suite;

const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// Not `format`, so that neither this nor a results file is taken for the other.
    pub builds_format: u32,
    pub architecture: String,
    pub suites: Vec<SavedSuite>,
    /// The run that saved them, without its samples. It has each kernel's fingerprint and ISA level.
    pub results: Results,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedSuite {
    pub name: String,
    /// By row, how the kernel is called.
    pub signatures: IndexMap<String, String>,
    /// By build, the entry that its backend wrote.
    pub builds: IndexMap<String, Value>,
    /// By build, the SHA-256 of each library that it loaded from outside its own files.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub loaded: IndexMap<String, Vec<String>>,
}

impl Description {
    pub fn new(results: &Results, suites: Vec<SavedSuite>) -> Self {
        let mut results = results.clone();
        for suite in &mut results.suites {
            suite.comparisons.clear();
            suite.rows.iter_mut().for_each(|row| row.rounds.clear());
        }
        Self {
            builds_format: FORMAT,
            architecture: std::env::consts::ARCH.to_owned(),
            suites,
            results,
        }
    }

    pub fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            builds_format: u32,
        }
        let Header { builds_format } = serde_json::from_str(text).map_err(|error| {
            let cause =
                if error.is_eof() { "cut short" } else { "not a description of kept builds" };
            anyhow::Error::new(error).context(format!("it is {cause}"))
        })?;
        ensure!(
            builds_format == FORMAT,
            "it is in format {builds_format}, and this version reads format {FORMAT}; upgrade yardstick"
        );
        serde_json::from_str(text).context("it is not a whole description of kept builds")
    }

    pub fn suite(&self, name: &str) -> Option<&SavedSuite> {
        self.suites.iter().find(|suite| suite.name == name)
    }

    /// Every string of the builds' entries, among which are the names of all their files.
    pub(crate) fn strings(&self) -> Vec<&str> {
        let mut due = Vec::from_iter(self.suites.iter().flat_map(|suite| suite.builds.values()));
        let mut strings = Vec::new();
        while let Some(value) = due.pop() {
            match value {
                Value::String(text) => strings.push(text.as_str()),
                Value::Array(items) => due.extend(items),
                Value::Object(fields) => due.extend(fields.values()),
                _ => {}
            }
        }
        strings
    }
}

impl SavedSuite {
    /// With no builds yet.
    pub fn of(suite: &Suite) -> Self {
        let signatures =
            suite.rows.iter().map(|row| (row.name.clone(), signature::of(row, suite))).collect();
        Self {
            name: suite.name.clone(),
            signatures,
            builds: IndexMap::new(),
            loaded: IndexMap::new(),
        }
    }
}
