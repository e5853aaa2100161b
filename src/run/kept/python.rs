//! Keeping a Python build, and bringing it back. Its modules are kept; its interpreter and the
//! packages that it imports are too large for that, and must still be found.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use object::{Object, ObjectSection, SectionFlags};
use serde::{Deserialize, Serialize};

use super::folder::Staging;
use super::{Keepable, Kept, Likeness, description};
use crate::python::{self, Built, Environment, Program, identity};
use crate::results::FileHash;
use crate::run::Run;
use crate::run::python::workspace;
use crate::suite::Suite;
use crate::{digest, elf};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Code {
    /// The interpreter in its environment, where it stood then. This path and the next are taken
    /// from the home directory, which they must not name.
    python: PathBuf,
    version: String,
    /// The interpreter's own file, with a digest that covers the libraries that it loads.
    interpreter: FileHash,
    /// A digest of the packages that it can import. `None` if the code of one lives elsewhere.
    packages: Option<String>,
    compiled: bool,
    env: IndexMap<String, String>,
    /// By kernel.
    programs: IndexMap<String, KeptProgram>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct KeptProgram {
    files: Vec<FileHash>,
    modules: Vec<String>,
    stamp: String,
    /// A digest of what is loaded from its files.
    fingerprint: String,
}

impl Code {
    pub fn files(&self) -> Vec<&String> {
        self.programs.values().flat_map(|program| &program.files).map(|file| &file.sha256).collect()
    }

    pub fn likeness(&self, other: &Self, kernel: &str) -> Likeness {
        let [one, another] =
            [self, other].map(|code| Some(&code.programs.get(kernel)?.fingerprint));
        match self.runs_on_the_same_as(other) && self.env == other.env && one == another {
            true => Likeness::Identical,
            false => Likeness::Different,
        }
    }

    fn runs_on_the_same_as(&self, other: &Self) -> bool {
        (&self.interpreter.sha256, &self.packages) == (&other.interpreter.sha256, &other.packages)
    }
}

impl Keepable for Built {
    fn describe(&self, run: &Run, _: &Suite, staging: &mut Staging) -> Result<description::Code> {
        let mut programs = IndexMap::new();
        for (kernel, program) in &self.programs {
            let Ok(Program { folder, files, modules, stamp, .. }) = program.clone() else {
                continue;
            };
            let (mut kept, mut loaded) = (Vec::new(), Vec::new());
            for FileHash { path, .. } in files {
                let bytes = fs_err::read(folder.join(&path))?;
                loaded.push(format!("{path} {}", fingerprint(&bytes)));
                kept.push(FileHash { path, sha256: staging.add(&bytes)? });
            }
            let fingerprint = digest::of_bytes(loaded.join("\n"));
            programs
                .insert(kernel.clone(), KeptProgram { files: kept, modules, stamp, fingerprint });
        }
        Ok(description::Code::Python(Code {
            python: below_home(&self.python),
            version: self.runtime.version.clone(),
            interpreter: FileHash {
                path: below_home(self.runtime.interpreter.path.as_ref()).display().to_string(),
                sha256: self.runtime.interpreter.sha256.clone(),
            },
            packages: packages(&self.python, &workspace(run)?)?,
            compiled: self.runtime.compiled,
            env: self.env.clone(),
            programs,
        }))
    }

    fn revive(&self, run: &Run, kept: &Kept, code: &description::Code) -> Result<Self> {
        let description::Code::Python(code) = code else { bail!("it is not a Python build") };
        let mut twin = Self {
            python: interpreter_for(code, self, run)?,
            env: code.env.clone(),
            ..self.clone()
        };
        twin.runtime.compiled = code.compiled;
        twin.programs.clear();
        for (kernel, program) in
            code.programs.iter().filter(|(kernel, _)| self.programs.contains_key(*kernel))
        {
            let KeptProgram { files, modules, stamp, .. } = program.clone();
            let folder = run.workspace.new_folder()?;
            for file in &files {
                kept.restore(&file.sha256, &folder, &file.path)?;
            }
            twin.programs.insert(
                kernel.clone(),
                Ok(Program { folder, files, modules, stamp, ..Program::default() }),
            );
        }
        Ok(twin)
    }
}

/// Today's environment if it holds the same, and else the one that the build was kept from.
fn interpreter_for(code: &Code, today: &Built, run: &Run) -> Result<PathBuf> {
    ensure!(code.packages.is_some(), "it imported an editable install, whose code was not kept");
    let workspace = workspace(run)?;
    let has_its_packages =
        |python: &Path| packages(python, &workspace).is_ok_and(|found| found == code.packages);
    if today.runtime.interpreter.sha256 == code.interpreter.sha256
        && has_its_packages(&today.python)
    {
        return Ok(today.python.clone());
    }
    let found = identity::of_programs(&[home().join(&code.interpreter.path)], &workspace).ok();
    ensure!(
        found.as_ref() == Some(&code.interpreter.sha256),
        "its interpreter, Python {} at {}, has changed or gone",
        code.version,
        code.interpreter.path
    );
    let python = home().join(&code.python);
    ensure!(
        python.exists() && has_its_packages(&python),
        "it imported other packages than today's, and its environment has changed or gone"
    );
    python.ancestors().nth(2).into_iter().for_each(python::mark_used);
    Ok(python)
}

fn home() -> PathBuf {
    dirs::home_dir().unwrap_or_default()
}

fn below_home(path: &Path) -> PathBuf {
    path.strip_prefix(home()).unwrap_or(path).to_owned()
}

fn packages(python: &Path, workspace: &python::Workspace) -> Result<Option<String>> {
    let folder = python.ancestors().nth(2).context("it is in no environment")?.to_owned();
    let versions = fs_err::read_dir(folder.join("lib"))?.flatten();
    let site_packages =
        versions.map(|version| version.path().join("site-packages")).find(|path| path.is_dir());
    let environment =
        Environment { folder, site_packages: site_packages.context("it has no site-packages")? };
    if environment.has_editable_install()? {
        return Ok(None);
    }
    identity::of_folder(&environment.site_packages, workspace).map(Some)
}

/// An extension's debug information and build ID tell of the folder that it was compiled in.
fn fingerprint(bytes: &[u8]) -> String {
    let Ok(extension) = elf::parse(bytes) else { return digest::of_bytes(bytes) };
    let loaded = extension.sections().filter(|section| {
        let is_mapped = matches!(section.flags(), SectionFlags::Elf { sh_flags, .. } if sh_flags.contains(object::elf::SHF_ALLOC));
        is_mapped && section.name() != Ok(".note.gnu.build-id")
    });
    let contents: Vec<&[u8]> = loaded.map(|section| section.data().unwrap_or(bytes)).collect();
    digest::of_bytes(if contents.is_empty() { bytes.to_vec() } else { contents.concat() })
}
