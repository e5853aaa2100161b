//! What a run is asked to do, validated and free of the command line's spelling.

use std::path::PathBuf;
use std::time::Duration;

use crate::results::Settings;
use crate::suite::BUILT_IN;
use crate::toolchain::{DEFAULT_TIMEOUT, Profile, Variant};

#[derive(Clone, Debug)]
pub struct Request {
    /// Built-in names and paths. None means `codegen`.
    pub suites: Vec<String>,
    pub selection: Selection,
    pub columns: Columns,
    pub settings: Settings,
    pub cpu: Option<usize>,
    pub compile_timeout: Duration,
    pub update_ledger: bool,
    /// For each matrix. None means its first.
    pub boundaries: Vec<String>,
    /// Where the results will be saved, so that a gate can save as it goes.
    pub result_files: Vec<PathBuf>,
    pub comparing: super::kept::Comparing,
    /// The binary that serves as a native worker.
    pub worker_program: PathBuf,
}

/// Which rows. With nothing given, all.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub filters: Vec<String>,
    pub kernels: Vec<String>,
    /// Axes and their values.
    pub wheres: Vec<(String, String)>,
}

/// How the manifest's builds become this run's columns.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    pub with: Vec<String>,
    pub only: Vec<String>,
    pub c_compilers: Vec<String>,
    pub variants: Vec<Variant>,
    pub profile: Profile,
    pub subject: Option<String>,
    pub reference: Option<String>,
}

impl Request {
    pub fn suite_names(&self) -> Vec<&str> {
        let expand = |name| if name == "all" { BUILT_IN.to_vec() } else { vec![name] };
        let names: Vec<&str> = self.suites.iter().map(String::as_str).flat_map(expand).collect();
        if names.is_empty() { vec![BUILT_IN[0]] } else { names }
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.settings.timeout_seconds)
    }
}

impl Default for Request {
    fn default() -> Self {
        Self {
            suites: Vec::new(),
            selection: Selection::default(),
            columns: Columns::default(),
            settings: Settings::default(),
            cpu: None,
            compile_timeout: DEFAULT_TIMEOUT,
            update_ledger: false,
            boundaries: Vec::new(),
            result_files: Vec::new(),
            comparing: Default::default(),
            // This name outlasts a rebuild that replaces the file.
            worker_program: format!("/proc/{}/exe", std::process::id()).into(),
        }
    }
}
