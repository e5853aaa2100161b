//! What a run is asked to do, validated and free of the command line's spelling.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use crate::baseline::Comparing;
use crate::infer::files::{self, Target};
use crate::infer::{Hints, Inference};
use crate::results::{CONTROL, Settings};
use crate::selection::{ColumnSelection, RowSelection, SelectedSuite};
use crate::suite::{self, BUILT_IN, Kind, Suite, unknown};
use crate::toolchain::{Column, DEFAULT_TIMEOUT};
use crate::workspace::Workspace;

#[derive(Clone, Debug)]
pub struct Request {
    /// Built-in names and paths. With none, and no `files`, the suite is `codegen`.
    pub suites: Vec<String>,
    /// Source files to compare, which make a suite of their own.
    pub files: Vec<Target>,
    pub hints: Hints,
    pub rows: RowSelection,
    pub columns: ColumnSelection,
    pub settings: Settings,
    pub cpu: Option<usize>,
    pub compile_timeout: Duration,
    pub update_ledger: bool,
    /// For each matrix. None means its first.
    pub boundaries: Vec<String>,
    /// Where the results will be saved, so that a gate can save as it goes.
    pub result_files: Vec<PathBuf>,
    pub comparing: Comparing,
    /// The binary that serves as a native worker.
    pub worker_program: PathBuf,
}

impl Request {
    /// The manifests that were named. `data` is the folder of the built-in ones.
    pub(crate) fn manifests(&self, data: &Path) -> Result<Vec<PathBuf>> {
        let expand = |name| if name == "all" { BUILT_IN.to_vec() } else { vec![name] };
        let named = self.suites.iter().map(String::as_str).flat_map(expand);
        let named =
            named.chain((self.suites.is_empty() && self.files.is_empty()).then_some(BUILT_IN[0]));
        named.map(|name| suite::locate(name, ".".as_ref(), data)).collect()
    }

    /// Reads the suites that were named, and completes them from their sources.
    pub(crate) fn load_suites(&self, workspace: &Workspace) -> Result<Vec<Suite>> {
        let (data, inference) = (workspace.data_folder()?, self.inference(workspace));
        let mut suites: Vec<Suite> = Vec::new();
        if !self.files.is_empty() {
            suites.push(files::suite(&self.files, data)?);
        }
        for manifest in self.manifests(data)? {
            let suite = suite::read(&manifest, data)?;
            match suites.iter().find(|earlier| earlier.name == suite.name) {
                Some(earlier) if earlier.files == suite.files => {}
                Some(_) => bail!("two suites are named `{}`; give one another `name`", suite.name),
                None => suites.push(suite),
            }
        }
        let builds = suites.iter().flat_map(|suite| &suite.manifest.build);
        self.columns.compilers.require_fit(&Vec::from_iter(builds))?;
        let suites = suites
            .into_iter()
            .map(|suite| Ok(inference.complete(suite)?.0))
            .collect::<Result<_>>()?;
        inference.require_hints_used().map(|()| suites)
    }

    pub(crate) fn inference<'a>(&'a self, workspace: &'a Workspace) -> Inference<'a> {
        Inference::new(
            &self.hints,
            (&self.columns.compilers, &self.rows),
            workspace,
            self.compile_timeout,
        )
    }

    /// Fails before anything is compiled if `--changed-code` names a build that no suite has.
    pub(crate) fn require_changed_code_builds(&self, suites: &[SelectedSuite]) -> Result<()> {
        let Some(pair) = &self.settings.inspecting.changed_code else { return Ok(()) };
        let native = suites.iter().filter(|selected| selected.suite.kind() == Kind::Native);
        let columns = native.flat_map(|selected| &selected.lineup.columns);
        let names: Vec<&str> = columns.map(Column::name).filter(|name| *name != CONTROL).collect();
        for name in [&pair.of, &pair.to] {
            ensure!(
                names.contains(&name.as_str()),
                "--changed-code: {}",
                unknown("native build", name, &names)
            );
        }
        Ok(())
    }
}

impl Default for Request {
    fn default() -> Self {
        Self {
            suites: Vec::new(),
            files: Vec::new(),
            hints: Hints::default(),
            rows: RowSelection::default(),
            columns: ColumnSelection::default(),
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
