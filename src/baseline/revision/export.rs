//! A commit's files, in a work folder that stands for the whole file system.
//!
//! The commit of `/a/repo` is at `WORK/a/repo`. So a relative path means the same there as it does
//! today, even if it leaves the repository or enters it from outside.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use fs_err::os::unix::fs::symlink;
use indexmap::IndexSet;

use super::git::Git;
use crate::workspace::Workspace;

pub(crate) struct Export {
    /// The top of today's working tree.
    pub root: PathBuf,
    /// The submodules that the commit records, and that were never cloned here.
    pub empty_submodules: Vec<PathBuf>,
    /// What stands for `/`.
    top: PathBuf,
    /// Today's folders outside the repository that have a folder of their own here.
    outside: IndexSet<PathBuf>,
    workspace: Workspace,
}

impl Export {
    /// `out` is the run's own place for work files, which is used unless it is in the repository.
    pub fn new(git: &Git, commit: &str, out: &Path) -> Result<Self> {
        // There a killed run would leave the copy, and a build tool would find today's settings.
        let elsewhere = out.starts_with(&git.root).then(|| Workspace::open(None, None).ok());
        let workspace = elsewhere.flatten().map_or_else(|| Workspace::open(Some(out), None), Ok)?;
        let mut export = Self {
            root: git.root.clone(),
            empty_submodules: Vec::new(),
            top: workspace.new_folder()?,
            outside: git.root.ancestors().skip(1).map(Path::to_owned).collect(),
            workspace,
        };
        export.check_out(git, commit, &git.root)?;
        Ok(export)
    }

    /// Where one of today's absolute paths is in the export.
    pub fn place(&self, today: &Path) -> PathBuf {
        self.top.join(today.strip_prefix("/").unwrap_or(today))
    }

    /// An empty folder that lasts as long as the export.
    pub fn new_folder(&self) -> Result<PathBuf> {
        self.workspace.new_folder()
    }

    /// Gives the place of one of today's folders, which is made if the commit lacks it.
    pub fn folder(&mut self, today: &Path) -> Result<PathBuf> {
        let place = self.place(today);
        let existing = place.ancestors().find(|path| path.exists()).unwrap_or(&self.top);
        // Writing through a link would change the user's own files.
        ensure!(
            fs_err::canonicalize(existing)?.starts_with(&self.top),
            "{} is behind a link that leads out of the revision",
            today.display()
        );
        fs_err::create_dir_all(&place)?;
        let outside = today.ancestors().filter(|folder| !folder.starts_with(&self.root));
        self.outside.extend(outside.map(Path::to_owned));
        Ok(place)
    }

    /// Puts one of today's files in its place with `put`, unless there is one. Says whether it did.
    pub fn borrow(
        &mut self,
        today: &Path,
        put: impl FnOnce(&Path, &Path) -> std::io::Result<()>,
    ) -> Result<bool> {
        let place = self.place(today);
        let is_missing = place.symlink_metadata().is_err();
        if is_missing {
            self.folder(today.parent().context("it is no file")?)?;
            put(today, &place)?;
        }
        Ok(is_missing)
    }

    /// Links everything outside the repository to today's. Both sides share it.
    pub fn link_surroundings(&self) -> Result<()> {
        // A folder that cannot be listed matters only if the build needs it, and then that fails.
        let entries = self.outside.iter().flat_map(std::fs::read_dir).flatten().flatten();
        for entry in entries {
            let (today, place) = (entry.path(), self.place(&entry.path()));
            if place.symlink_metadata().is_err() {
                let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
                let target = is_link.then(|| today.canonicalize().ok()).flatten();
                let inside = target.filter(|target| target.starts_with(&self.root));
                symlink(inside.map_or(today, |target| self.place(&target)), place)?;
            }
        }
        Ok(())
    }

    /// `folder` is where this repository or submodule belongs in today's tree.
    fn check_out(&mut self, git: &Git, commit: &str, folder: &Path) -> Result<()> {
        git.check_out(commit, &self.place(folder))?;
        for [name, path, recorded] in git.submodules(commit)? {
            let clones = git.clones_of(&name, &path)?;
            match (clones.iter().find(|clone| clone.commit(&recorded).is_some()), clones.first()) {
                (Some(clone), _) => self.check_out(clone, &recorded, &folder.join(path))?,
                (None, Some(clone)) => {
                    let depth = if clone.is_shallow() { " --depth=1" } else { "" };
                    let fetch =
                        clone.advice(&format!("fetch{depth} {} {recorded}", clone.remote()));
                    bail!(
                        "its submodule {path} lacks the commit that it records; fetch it with {fetch}"
                    )
                }
                (None, None) => self.empty_submodules.push(folder.join(path)),
            }
        }
        Ok(())
    }
}
