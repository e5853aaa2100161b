//! Saved builds on disk: `builds.json`, and each file under its SHA-256 in `objects/`.
//!
//! Files are only ever added before the description is replaced, so the folder holds the old builds
//! or the new ones, whenever the process dies. Nothing is removed that a description did not list.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};

use super::description::{Description, SavedSuite, shareable};
use super::loaded::Loaded;
use crate::backend::{Context, Objects, Staging};
use crate::experiment::{Experiment, Record};
use crate::results::comparison::Revision;
use crate::results::{Results, write_atomically};
use crate::workspace::lock_file;

const DESCRIPTION: &str = "builds.json";
const OBJECTS: &str = "objects";
const LOCK: &str = ".builds.lock";

/// A folder that `--save-builds` wrote.
#[derive(Clone, Debug)]
pub struct SavedBuilds {
    /// As the user gave it.
    pub name: String,
    pub objects: Objects,
    pub description: Description,
    /// What they were built from, if this run built them.
    pub revision: Option<Revision>,
    /// The folder in which that revision stays checked out.
    pub checkout: Option<PathBuf>,
}

/// The builds that `--save-builds` will save once the run has ended.
#[derive(Default)]
pub(crate) struct BuildsToSave(RefCell<(Vec<SavedSuite>, Staging)>);

impl SavedBuilds {
    /// Whether `folder` claims to hold saved builds, whole or not.
    pub(crate) fn are_in(folder: &Path) -> bool {
        folder.join(DESCRIPTION).symlink_metadata().is_ok()
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let name = folder.display().to_string();
        let path = folder.join(DESCRIPTION);
        let description = (Objects::read(&path)
            .and_then(|bytes| Description::parse(std::str::from_utf8(&bytes)?)))
        .with_context(|| format!("cannot read the kept builds in {}", path.display()))?;
        Ok(Self {
            name,
            objects: Objects(folder.join(OBJECTS)),
            description,
            revision: None,
            checkout: None,
        })
    }

    pub(crate) fn require_this_machine(&self) -> Result<()> {
        let architecture = &self.description.architecture;
        ensure!(architecture == std::env::consts::ARCH, "it was built for {architecture}");
        Ok(())
    }
}

impl BuildsToSave {
    /// Stages the files of a suite's shown columns.
    pub fn add(
        &self,
        experiment: &Experiment,
        context: &Context,
        records: &[Record],
    ) -> Result<()> {
        let (suites, staging) = &mut *self.0.borrow_mut();
        if staging.0.is_none() {
            staging.0 = Some(Objects(context.workspace.new_folder()?));
        }
        let mut suite = SavedSuite::of(experiment.suite);
        let mut loaded = Loaded::new(context.workspace.work_folder());
        for (position, column) in experiment.shown().map(|at| (at, &experiment.columns[at])) {
            suite.loaded.insert(column.name.clone(), loaded.hashes(records, position));
            if let Some(saver) = &column.executor.saver {
                suite.builds.insert(column.name.clone(), shareable(saver.save(context, staging)?));
            }
        }
        suites.push(suite);
        Ok(())
    }

    pub fn save(&self, folder: &Path, results: &Results) -> Result<()> {
        let (suites, Staging(staged)) = self.0.take();
        let (description, objects) =
            (Description::new(results, suites), Objects(folder.join(OBJECTS)));
        let save = || -> Result<()> {
            let staged = staged.context("nothing was built")?;
            fs_err::create_dir_all(&objects.0)?;
            // Or another run's tidying could take a file that this one counts on.
            let turn = lock_file(&folder.join(LOCK))?;
            turn.lock()?;
            let replaced = SavedBuilds::open(folder).ok();
            for file in fs_err::read_dir(&staged.0)? {
                let file = file?;
                write_atomically(&objects.0.join(file.file_name()), &fs_err::read(file.path())?)?;
            }
            let json = serde_json::to_string_pretty(&description)? + "\n";
            write_atomically(&folder.join(DESCRIPTION), json.as_bytes())?;
            for name in replaced.iter().flat_map(|old| old.description.strings()) {
                if staged.path(name).is_ok_and(|path| !path.exists()) {
                    // The builds are safe by now, and a file that stays does no harm.
                    let _ = std::fs::remove_file(objects.path(name)?);
                }
            }
            Ok(())
        };
        save().with_context(|| format!("cannot keep the builds in {}", folder.display()))
    }
}

/// Fails now, not after the run, if builds could not be saved in `folder`.
pub(crate) fn require_room(folder: &Path, overwrite: bool) -> Result<()> {
    let shown = folder.display();
    if SavedBuilds::are_in(folder) {
        SavedBuilds::open(folder).with_context(|| {
            format!("--save-builds will not replace the {DESCRIPTION} in {shown}")
        })?;
        ensure!(overwrite, "{shown} already holds kept builds; give --overwrite to replace them");
    }
    let objects = std::path::absolute(folder.join(OBJECTS))?;
    let nearest = objects.ancestors().find(|path| path.exists()).unwrap_or(&objects);
    tempfile::tempfile_in(nearest).with_context(|| format!("cannot keep builds in {shown}"))?;
    Ok(())
}
