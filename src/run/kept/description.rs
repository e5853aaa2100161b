//! What `builds.json` says of the builds kept beside it. Files go by their SHA-256.

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Likeness, native, python, signature};
use crate::results::Results;
use crate::suite::Suite;

const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// Not `format`, so that neither this nor a results file is taken for the other.
    pub builds_format: u32,
    pub architecture: String,
    pub suites: Vec<KeptSuite>,
    /// The run that kept them, without its samples. It has each kernel's fingerprint and ISA level.
    pub results: Results,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeptSuite {
    pub name: String,
    /// By row, how the kernel is called.
    pub signatures: IndexMap<String, String>,
    pub builds: IndexMap<String, Code>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Code {
    Native(native::Code),
    Python(python::Code),
}

impl Description {
    pub fn new(results: &Results, suites: Vec<KeptSuite>) -> Self {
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

    pub fn suite(&self, name: &str) -> Option<&KeptSuite> {
        self.suites.iter().find(|suite| suite.name == name)
    }

    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.suites.iter().flat_map(|suite| suite.builds.values()).flat_map(|code| match code {
            Code::Native(code) => code.files(),
            Code::Python(code) => code.files(),
        })
    }
}

impl KeptSuite {
    /// With no builds yet.
    pub fn of(suite: &Suite) -> Self {
        let signatures =
            suite.rows.iter().map(|row| (row.name.clone(), signature::of(row, suite))).collect();
        Self { name: suite.name.clone(), signatures, builds: IndexMap::new() }
    }
}

impl Code {
    /// How far the files alone show that two builds do the same for a kernel.
    pub fn likeness(&self, other: &Self, kernel: &str) -> Likeness {
        match (self, other) {
            (Self::Native(one), Self::Native(other)) => one.likeness(other, kernel),
            (Self::Python(one), Self::Python(other)) => one.likeness(other, kernel),
            _ => Likeness::Different,
        }
    }
}
