//! How a build was made. The build script shares these types, to embed the stock builds' records.

use std::path::Path;
use std::process::Command;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// The name under which the subject's second build is stored.
pub const CONTROL: &str = "control";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Compilation {
    pub toolchain: String,
    /// The first line that the compiler gives for its version.
    pub version: Option<String>,
    /// The compiler's driver, and its code generator if that is a separate file.
    pub compiler: Vec<FileHash>,
    /// The compiler as it was called, with any wrapper and leading arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub called_as: Vec<String>,
    /// The build's flags, without any that a kernel adds.
    pub flags: Vec<String>,
    /// The variables that the manifest and the toolchain entry set.
    pub env: IndexMap<String, String>,
    pub commands: Vec<Vec<String>>,
    /// The first line of each warning that those commands printed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    pub sources: Vec<FileHash>,
    pub artefacts: Vec<FileHash>,
    pub compile_seconds: f64,
    /// The CPU time of the steps that made the timed code, with one link if that generates code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compile_cpu_seconds: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub training: Option<Training>,
}

/// What a build with profile-guided optimisation was trained on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Training {
    pub seed: u64,
    /// The rows that read a file, or whose data the seed does not change.
    pub on_timed_data: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileHash {
    pub path: String,
    pub sha256: String,
}

impl FileHash {
    pub fn of(path: &Path) -> anyhow::Result<Self> {
        Ok(Self { path: path.display().to_string(), sha256: crate::digest::of_file(path)? })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repository {
    pub commit: String,
    pub dirty: bool,
}

impl Repository {
    /// The git checkout that holds `folder`, unless it ignores that folder.
    pub(crate) fn holding(folder: &Path) -> Option<Self> {
        let git = |arguments: &[&str]| {
            let mut git = Command::new("git");
            let output =
                git.arg("--no-optional-locks").args(arguments).current_dir(folder).output().ok()?;
            output
                .status
                .success()
                .then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
        };
        if git(&["check-ignore", "."]).is_some() {
            return None;
        }
        Some(Self {
            commit: git(&["rev-parse", "HEAD"])?,
            dirty: !git(&["status", "--porcelain"])?.is_empty(),
        })
    }
}
