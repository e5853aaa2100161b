//! Kept builds on disk: `builds.json`, and each file under its SHA-256 in `objects/`.
//!
//! Files are only ever added before the description is replaced, so the folder holds the old builds
//! or the new ones, whenever the process dies. Nothing is removed that a description did not list.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Description;
use crate::digest;
use crate::results::write_atomically;
use crate::run::Workspace;

const DESCRIPTION: &str = "builds.json";
const OBJECTS: &str = "objects";
const LARGEST_FILE: u64 = 2 << 30;

/// A folder of kept builds.
#[derive(Clone, Debug)]
pub struct Kept {
    /// As the user gave it.
    pub name: String,
    folder: PathBuf,
    pub description: Description,
}

/// Files on their way to being kept. Until it is opened, it only names them.
#[derive(Default)]
pub struct Staging(Option<PathBuf>);

impl Kept {
    pub fn open(folder: &Path) -> Result<Self> {
        let name = folder.display().to_string();
        let path = folder.join(DESCRIPTION);
        ensure!(
            path.is_file(),
            "{name} holds no kept builds; --save-builds DIR makes such a folder"
        );
        let description = (read(&path)
            .and_then(|bytes| Description::parse(std::str::from_utf8(&bytes)?)))
        .with_context(|| format!("cannot read the kept builds in {}", path.display()))?;
        Ok(Self { name, folder: folder.to_owned(), description })
    }

    pub fn require_this_machine(&self) -> Result<()> {
        let architecture = &self.description.architecture;
        ensure!(architecture == std::env::consts::ARCH, "it was built for {architecture}");
        Ok(())
    }

    /// Copies a kept file to `name` below `folder`, so that what was checked is what runs.
    pub fn restore(&self, sha256: &str, folder: &Path, name: &str) -> Result<PathBuf> {
        let is_below =
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        ensure!(is_below, "`{name}` is no name for a kept file");
        let bytes =
            read(&object(&self.folder, sha256)?).with_context(|| format!("its {name} is lost"))?;
        ensure!(digest::of_bytes(&bytes) == sha256, "its {name} has changed since it was kept");
        let path = folder.join(name);
        fs_err::create_dir_all(path.with_file_name(""))?;
        fs_err::write(&path, bytes)?;
        Ok(path)
    }
}

impl Staging {
    pub fn open(&mut self, workspace: &Workspace) -> Result<()> {
        if self.0.is_none() {
            self.0 = Some(workspace.new_folder()?);
        }
        Ok(())
    }

    /// Gives the name that the file goes by.
    pub fn add(&mut self, bytes: &[u8]) -> Result<String> {
        let sha256 = digest::of_bytes(bytes);
        if let Some(folder) = &self.0 {
            fs_err::write(folder.join(&sha256), bytes)?;
        }
        Ok(sha256)
    }

    pub fn save(self, folder: &Path, description: &Description) -> Result<()> {
        let save = || -> Result<()> {
            let staged = self.0.context("nothing was built")?;
            fs_err::create_dir_all(folder.join(OBJECTS))?;
            // Or another run's tidying could take a file that this one counts on.
            let turn = std::fs::File::open(folder)?;
            turn.lock()?;
            let replaced = Kept::open(folder).ok();
            let files: HashSet<&String> = description.files().collect();
            for sha256 in &files {
                write_atomically(&object(folder, sha256)?, &fs_err::read(staged.join(sha256))?)?;
            }
            write_atomically(
                &folder.join(DESCRIPTION),
                (serde_json::to_string_pretty(description)? + "\n").as_bytes(),
            )?;
            let unused = replaced
                .iter()
                .flat_map(|kept| kept.description.files())
                .filter(|old| !files.contains(old));
            for path in unused.filter_map(|sha256| object(folder, sha256).ok()) {
                // The builds are safe by now, and a file that stays does no harm.
                let _ = std::fs::remove_file(path);
            }
            Ok(())
        };
        save().with_context(|| format!("cannot keep the builds in {}", folder.display()))
    }
}

/// Fails now, not after the run, if builds could not be kept in `folder`.
pub fn require_room(folder: &Path, overwrite: bool) -> Result<()> {
    let shown = folder.display();
    if folder.join(DESCRIPTION).symlink_metadata().is_ok() {
        Kept::open(folder).with_context(|| {
            format!("--save-builds will not replace the {DESCRIPTION} in {shown}")
        })?;
        ensure!(overwrite, "{shown} already holds kept builds; give --overwrite to replace them");
    }
    let objects = std::path::absolute(folder.join(OBJECTS))?;
    let nearest = objects.ancestors().find(|path| path.exists()).unwrap_or(&objects);
    tempfile::tempfile_in(nearest).with_context(|| format!("cannot keep builds in {shown}"))?;
    Ok(())
}

fn object(folder: &Path, sha256: &str) -> Result<PathBuf> {
    ensure!(
        hex::decode(sha256).is_ok_and(|bytes| bytes.len() == 32),
        "`{sha256}` is not a SHA-256"
    );
    Ok(folder.join(OBJECTS).join(sha256))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let file = fs_err::metadata(path)?;
    ensure!(file.is_file() && file.len() <= LARGEST_FILE, "it is not a file of at most 2 GiB");
    Ok(fs_err::read(path)?)
}
