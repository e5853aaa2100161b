//! What `builds.json` says of the builds saved beside it. Files go by their SHA-256.

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::signature;
use crate::results::Results;
use crate::results::redact::{PrivatePaths, rewrite_strings};
use crate::results::secrets::{is_hidden, shown_value};
use crate::suite::Suite;

const FORMAT: u32 = 1;
/// These stand for the home directory and the user's name in a build's entry.
const HOME_MARK: &str = "{home}";
const USER_MARK: &str = "{user}";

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
        let mut description: Self =
            serde_json::from_str(text).context("it is not a whole description of kept builds")?;
        description.results.hide_variables();
        Ok(description)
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

/// Takes secrets and private paths out of a build's entry, since saved builds get shared.
pub(super) fn shareable(mut entry: Value) -> Value {
    let private = PrivatePaths::of_this_user();
    for (name, value) in variables(&mut entry) {
        *value = saved_value(name, value, &private);
    }
    rewrite_strings(&mut entry, &|text| private.replace(text, HOME_MARK, USER_MARK));
    entry
}

/// Undoes [`shareable`]. Only today's manifest can supply a hidden value.
pub(super) fn usable(entry: &Value, suite: &Suite) -> Result<Value> {
    let (mut entry, private) = (entry.clone(), PrivatePaths::of_this_user());
    for (mark, names) in [(HOME_MARK, &private.homes), (USER_MARK, &private.users)] {
        if let Some(name) = names.first() {
            rewrite_strings(&mut entry, &|text| text.replace(mark, name));
        }
    }
    for (name, value) in variables(&mut entry).filter(|(_, value)| is_hidden(value)) {
        let declared = suite.manifest.build.iter().flat_map(|build| {
            [build.env.get(name).cloned(), build.environment().get(name).cloned()]
        });
        *value = (declared.flatten().find(|today| saved_value(name, today, &private) == *value))
            .with_context(|| {
                format!("it ran with another value of {name}, which may be secret and was not kept")
            })?;
    }
    Ok(entry)
}

fn saved_value(name: &str, value: &str, private: &PrivatePaths) -> String {
    shown_value(name, &private.replace(value, HOME_MARK, USER_MARK))
}

/// An entry is `{BACKEND: {..}}`, and a backend that saves variables calls them `env`.
fn variables(entry: &mut Value) -> impl Iterator<Item = (&String, &mut String)> {
    let backends = entry.as_object_mut().into_iter().flat_map(|entry| entry.values_mut());
    let all = backends.filter_map(|saved| saved.get_mut("env")?.as_object_mut()).flatten();
    all.filter_map(|(name, value)| match value {
        Value::String(value) => Some((name, value)),
        _ => None,
    })
}
