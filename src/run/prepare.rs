//! Runs the `prepare` commands of manifests, which make whatever else their builds need.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use indexmap::IndexSet;

use super::request::Request;
use super::revision::{self, Today};
use crate::baseline::revision::is_repository_variable;
use crate::suite::manifest::{Command, Manifest};
use crate::suite::{self, Origin};
use crate::toolchain::Runner;
use crate::workspace::Workspace;

/// Does what must come before the driver: prepares today's tree, and builds any revision.
pub(crate) fn prepare(request: &mut Request, workspace: &Workspace) -> Result<()> {
    let preparations = &Preparation::all(request, workspace.data_folder()?)?;
    preparations.iter().try_for_each(Preparation::run)?;
    if let Some(name) = &request.comparing.revision {
        let saved = revision::build(name, &Today { request, workspace, preparations })?;
        request.comparing.against = Some(saved);
    }
    Ok(())
}

/// One manifest's `prepare`.
pub(super) struct Preparation {
    pub manifest: PathBuf,
    command: Command,
}

impl Preparation {
    /// Those of a request's manifests, each after those of the manifests that it extends.
    /// The suites are not loaded, since the files that they name may not have been made yet.
    pub fn all(request: &Request, data: &Path) -> Result<Vec<Self>> {
        let mut files = IndexSet::new();
        for manifest in request.manifests(data)? {
            files.extend(suite::files_of(&manifest, data)?.into_iter().rev());
        }
        let mut all = Vec::new();
        for manifest in files {
            let (Manifest { prepare, .. }, _) = Origin::read(&manifest)?;
            all.extend(prepare.map(|command| Self { manifest, command }));
        }
        Ok(all)
    }

    /// The same command, as if `manifest` had it.
    pub fn moved_to(&self, manifest: PathBuf) -> Self {
        Self { manifest, command: self.command.clone() }
    }

    pub fn run(&self) -> Result<()> {
        let folder = self.manifest.parent().context("a manifest is in no folder")?;
        let words = match &self.command {
            Command::Line(line) => {
                let line = line.replace("{dir}", &shlex::try_quote(&folder.to_string_lossy())?);
                vec!["/bin/sh".to_owned(), "-ec".to_owned(), line]
            }
            words => words.words(folder)?,
        };
        let name = self.manifest.file_name().unwrap_or_default().display();
        eprintln!("running the `prepare` of {name}");
        // A compiler can take hours to build, so there is no time limit.
        let mut runner = Runner::new(folder, Duration::MAX)?;
        // A makefile's `$(PWD)` would otherwise send a revision's build into today's tree.
        runner.env.insert("PWD".to_owned(), folder.display().to_string());
        runner.inherit_only(|name| !is_repository_variable(name));
        runner
            .ask(&words)
            .with_context(|| format!("the `prepare` of {}", self.manifest.display()))?;
        Ok(())
    }
}
