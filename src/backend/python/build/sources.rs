//! A program's files, laid out as they are imported.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::installed::InstalledPackage;
use super::text;
use crate::digest;
use crate::results::provenance::FileHash;
use crate::suite::{Kernel, Suite, files_below, is_python_source};

/// The worker checks this variable in each module.
const STAMP_NAME: &str = "_yardstick_stamp";
const MAX_FILES: usize = 5_000;
const MAX_BYTES: u64 = 256 << 20;

#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// File contents by path from the import root. They are read once, so that the bytes that are
    /// hashed are the bytes that are built.
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    /// The paths and hashes of the user's own files.
    pub originals: Vec<FileHash>,
    pub is_transpiled: bool,
    /// The modules inside requirements' packages.
    inner_modules: BTreeSet<String>,
}

impl Sources {
    /// Reads files and folders, and the `__init__` of each package above them.
    pub fn read(listed: &[PathBuf]) -> Result<Self> {
        let mut sources = Self::default();
        for path in listed {
            ensure!(path.exists(), "{} is listed, but is not there", path.display());
            let path = if path.is_dir() { fs_err::canonicalize(path)? } else { path.clone() };
            let (root, packages) = import_root(&path);
            files_below(&path, is_python_source).try_for_each(|file| sources.add(&file?, root))?;
            packages.iter().try_for_each(|init| sources.add(init, root))?;
        }
        Ok(sources)
    }

    /// Adds the source of each requirement.
    pub(crate) fn with(mut self, requirements: &[InstalledPackage]) -> Result<Self> {
        for package in requirements {
            let root = &package.site_packages;
            for file in package.source_files() {
                self.add(&root.join(file), root)?;
                if is_module(file)
                    && import_root(&root.join(file)).1.iter().any(|init| *init != root.join(file))
                {
                    self.inner_modules.insert(module_name(file));
                }
            }
        }
        Ok(self)
    }

    fn add(&mut self, file: &Path, root: &Path) -> Result<()> {
        let held: usize = self.files.values().map(Vec::len).sum();
        ensure!(
            self.files.len() < MAX_FILES
                && held as u64 + fs_err::metadata(file)?.len() <= MAX_BYTES,
            "its sources are over the limit of {MAX_FILES} files or 256 MiB"
        );
        ensure!(
            !(is_module(file)
                && ["py", "by"].iter().all(|extension| file.with_extension(extension).exists())),
            "{} is there as both .py and .by; keep one",
            file.with_extension("").display()
        );
        let (name, contents) = (file.strip_prefix(root)?, fs_err::read(file)?);
        ensure!(
            !is_module(name) || !text(&name.with_extension("")).contains('.'),
            "{} cannot be imported, since Python takes a dot in a name for a package; rename it",
            name.display()
        );
        if let Some(earlier) = self.files.get(name) {
            ensure!(
                *earlier == contents,
                "two different sources would both be imported as {}",
                name.display()
            );
            return Ok(());
        }
        self.originals.push(FileHash { path: text(file), sha256: digest::of_bytes(&contents) });
        self.files.insert(name.to_owned(), contents);
        Ok(())
    }

    /// The files that a compiler is given.
    pub(crate) fn module_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.keys().filter(|file| is_module(file))
    }

    /// The modules' import names.
    pub(crate) fn modules(&self) -> Vec<String> {
        self.module_files().map(|file| module_name(file)).collect()
    }

    /// The modules that a worker imports and proves. A requirement's inner modules may need packages
    /// that are not installed, so they are left to its `__init__`, which finds only this build's.
    pub(crate) fn modules_to_prove(&self) -> Vec<String> {
        let mut modules = self.modules();
        modules.retain(|module| !self.inner_modules.contains(module));
        modules
    }

    /// The top-level modules and packages.
    pub(crate) fn roots(&self) -> BTreeSet<String> {
        self.module_files()
            .filter_map(|file| file.iter().next())
            .map(|root| text(root.as_ref()))
            .collect()
    }

    pub(crate) fn basedpython_files(&self) -> Vec<PathBuf> {
        self.module_files().filter(|file| has_extension(file, "by")).cloned().collect()
    }

    pub(crate) fn digest(&self) -> String {
        let each = self
            .files
            .iter()
            .map(|(name, contents)| format!("{name:?} {}\n", digest::of_bytes(contents)));
        digest::of_bytes(each.collect::<String>())
    }

    /// A copy in which each module ends with a line that records `stamp`.
    pub(crate) fn stamped(&self, stamp: &str) -> Self {
        let mut stamped = self.clone();
        for (_, contents) in stamped.files.iter_mut().filter(|(file, _)| is_module(file)) {
            contents.extend(format!("\n{STAMP_NAME} = \"{stamp}\"\n").bytes());
        }
        stamped
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        fs_err::create_dir_all(folder)?;
        for (name, contents) in &self.files {
            let path = folder.join(name);
            fs_err::create_dir_all(path.with_file_name(""))?;
            fs_err::write(path, contents)?;
        }
        Ok(())
    }
}

pub(crate) fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|found| found == extension)
}

/// Whether a file is an importable module. `__main__` is not, since importing it would run it.
pub(crate) fn is_module(file: &Path) -> bool {
    (has_extension(file, "py") || has_extension(file, "by"))
        && file.file_stem().is_some_and(|stem| stem != "__main__")
}

pub(crate) fn module_name(file: &Path) -> String {
    let name = text(&file.with_extension("")).replace('/', ".");
    name.strip_suffix(".__init__").unwrap_or(&name).to_owned()
}

/// A kernel's module and function: its `entry`, or else its `source` and `bench`.
pub(crate) fn entry_point(kernel: &Kernel) -> (String, String) {
    if let Some((module, function)) = kernel.entry.as_ref().and_then(|entry| entry.split_once(':'))
    {
        return (module.to_owned(), function.to_owned());
    }
    let source = kernel.source.clone().unwrap_or_default();
    (
        module_name(source.strip_prefix(import_root(&source).0).unwrap_or(&source)),
        "bench".to_owned(),
    )
}

/// The folder from which a file or folder is imported, and the `__init__` of each package between.
fn import_root(path: &Path) -> (&Path, Vec<PathBuf>) {
    let mut root = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    let mut packages = Vec::new();
    while let Some((init, above)) = package_file(root).zip(root.parent()) {
        packages.push(init);
        root = above;
    }
    (root, packages)
}

fn package_file(folder: &Path) -> Option<PathBuf> {
    ["__init__.py", "__init__.by"]
        .map(|name| folder.join(name))
        .into_iter()
        .find(|file| file.is_file())
}

/// The programs in the suite's `programs` folder that no entry lists.
pub(crate) fn unlisted_programs(suite: &Suite) -> Result<Vec<PathBuf>> {
    let manifest = &suite.manifest;
    let Some(folder) = &manifest.programs else { return Ok(Vec::new()) };
    let of_kernels =
        manifest.kernel.iter().flat_map(|kernel| kernel.source.iter().chain(&kernel.sources));
    let listed = of_kernels.chain(manifest.build.iter().flat_map(|build| &build.sources));
    // Extensions are ignored: a program that is both `.py` and `.by` is refused in its own row.
    let stem = |file: &Path| Some(file.parent()?.canonicalize().ok()?.join(file.file_stem()?));
    let listed: BTreeSet<PathBuf> = listed.filter_map(|file| stem(file)).collect();
    let entries =
        fs_err::read_dir(folder).map_err(|error| manifest.origin.at("programs").error(error))?;
    let mut unlisted: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    unlisted.retain(|file| {
        is_module(file) && module_name(file.file_name().unwrap_or_default().as_ref()) != "__init__"
    });
    unlisted.retain(|file| stem(file).is_none_or(|stem| !listed.contains(&stem)));
    unlisted.sort();
    Ok(unlisted)
}

/// Copies the files that `files` names from one folder to another.
pub(crate) fn copy_folder(from: &Path, files: &[FileHash], to: &Path) -> Result<()> {
    for file in files {
        let copy = to.join(&file.path);
        fs_err::create_dir_all(copy.with_file_name(""))?;
        fs_err::write(copy, fs_err::read(from.join(&file.path))?)?;
    }
    Ok(())
}
