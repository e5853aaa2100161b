//! Saving a Python build, and restoring it as a baseline. Its modules are saved; its interpreter and
//! the packages that it imports are too large for that, and must still be found.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context as _, Result, ensure};
use indexmap::IndexMap;
use object::{Object, ObjectSection, SectionFlags};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::build::{self, Environment, Program, PythonBuild, identity};
use super::launch::PythonColumn;
use super::worker;
use crate::backend::interface::{Context, Restored, Saver};
use crate::backend::objects::{Objects, Staging};
use crate::backend::saving::BaselineMatch;
use crate::results::FileHash;
use crate::{digest, elf};

pub(crate) struct PythonSaver(pub Rc<PythonColumn>);

/// A build's entry in `builds.json`. Files go by their SHA-256.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedPython {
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
    programs: IndexMap<String, SavedProgram>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedProgram {
    files: Vec<FileHash>,
    modules: Vec<String>,
    stamp: String,
    /// A digest of what is loaded from its files.
    fingerprint: String,
}

impl SavedPython {
    fn compare(&self, other: &Self, kernel: &str) -> BaselineMatch {
        let [one, another] =
            [self, other].map(|saved| Some(&saved.programs.get(kernel)?.fingerprint));
        match self.runs_on_the_same_as(other) && self.env == other.env && one == another {
            true => BaselineMatch::Identical,
            false => BaselineMatch::Different,
        }
    }

    fn runs_on_the_same_as(&self, other: &Self) -> bool {
        self.packages.is_some()
            && (&self.interpreter.sha256, &self.packages)
                == (&other.interpreter.sha256, &other.packages)
    }

    fn of(built: &PythonBuild, folders: &build::Folders, staging: &mut Staging) -> Result<Self> {
        let mut programs = IndexMap::new();
        for (kernel, program) in &built.programs {
            let Ok(Program { folder, files, modules, stamp, .. }) = program.clone() else {
                continue;
            };
            let (mut saved, mut loaded) = (Vec::new(), Vec::new());
            for FileHash { path, .. } in files {
                let bytes = fs_err::read(folder.join(&path))?;
                loaded.push(format!("{path} {}", fingerprint(&bytes)));
                saved.push(FileHash { path, sha256: staging.add(&bytes)? });
            }
            let fingerprint = digest::of_bytes(loaded.join("\n"));
            programs
                .insert(kernel.clone(), SavedProgram { files: saved, modules, stamp, fingerprint });
        }
        Ok(Self {
            python: below_home(&built.python),
            version: built.runtime.version.clone(),
            interpreter: FileHash {
                path: below_home(built.runtime.interpreter.path.as_ref()).display().to_string(),
                sha256: built.runtime.interpreter.sha256.clone(),
            },
            packages: packages(&built.python, folders)?,
            compiled: built.runtime.compiled,
            env: built.env.clone(),
            programs,
        })
    }
}

impl Saver for PythonSaver {
    fn save(&self, context: &Context, staging: &mut Staging) -> Result<Value> {
        let folders = build::Folders::open(context.workspace, context.compile_timeout)?;
        Ok(json!({ "python": SavedPython::of(&self.0.built, &folders, staging)? }))
    }

    fn restore(&self, context: &Context, objects: &Objects, entry: &Value) -> Result<Restored> {
        let saved =
            SavedPython::deserialize(entry.get("python").context("it is not a Python build")?)?;
        let folders = build::Folders::open(context.workspace, context.compile_timeout)?;
        let mut baseline = PythonColumn::clone(&self.0);
        let built = &mut baseline.built;
        built.python = match saved.packages {
            Some(_) => interpreter_for(&saved, built, &folders)?,
            None => with_editable_installs(&saved, context.old_checkout)?,
        };
        (built.env, built.runtime.compiled) = (saved.env.clone(), saved.compiled);
        built.programs.retain(|kernel, _| saved.programs.contains_key(kernel));
        for (kernel, program) in &mut built.programs {
            let SavedProgram { files, modules, stamp, .. } = saved.programs[kernel].clone();
            let folder = context.workspace.new_folder()?;
            for file in &files {
                objects.restore(&file.sha256, &folder, &file.path)?;
            }
            *program = Ok(Program { folder, files, modules, stamp, ..Program::default() });
        }
        let current = SavedPython::of(&self.0.built, &folders, &mut Staging::default())?;
        let rows = context.suite.rows.iter();
        Ok(Restored {
            executor: worker::executor(Rc::new(baseline)),
            matches: rows.map(|row| current.compare(&saved, &row.kernel.name)).collect(),
        })
    }
}

/// The current environment if it holds the same, and else the one that the build was saved from.
fn interpreter_for(
    saved: &SavedPython,
    current: &PythonBuild,
    folders: &build::Folders,
) -> Result<PathBuf> {
    let has_its_packages =
        |python: &Path| packages(python, folders).is_ok_and(|found| found == saved.packages);
    if current.runtime.interpreter.sha256 == saved.interpreter.sha256
        && has_its_packages(&current.python)
    {
        return Ok(current.python.clone());
    }
    let found = identity::of_programs(&[home().join(&saved.interpreter.path)], folders).ok();
    ensure!(
        found.as_ref() == Some(&saved.interpreter.sha256),
        "its interpreter, Python {} at {}, has changed or gone",
        saved.version,
        saved.interpreter.path
    );
    let python = home().join(&saved.python);
    ensure!(
        python.exists() && has_its_packages(&python),
        "it imported other packages than today's, and its environment has changed or gone"
    );
    python.ancestors().nth(2).into_iter().for_each(build::mark_used);
    Ok(python)
}

/// The environment that the build was saved from, if its editable installs are a revision's own.
fn with_editable_installs(saved: &SavedPython, old_checkout: Option<&Path>) -> Result<PathBuf> {
    const LOST: &str = "it imported an editable install, whose code was not kept";
    let (python, old_checkout) = (home().join(&saved.python), old_checkout.context(LOST)?);
    let mut checkouts =
        environment_of(&python)?.installed()?.into_iter().flat_map(|it| it.checkout);
    ensure!(checkouts.all(|checkout| checkout.starts_with(old_checkout)), LOST);
    Ok(python)
}

fn home() -> PathBuf {
    dirs::home_dir().unwrap_or_default()
}

fn below_home(path: &Path) -> PathBuf {
    path.strip_prefix(home()).unwrap_or(path).to_owned()
}

fn environment_of(python: &Path) -> Result<Environment> {
    let folder = python.ancestors().nth(2).context("it is in no environment")?.to_owned();
    let versions = fs_err::read_dir(folder.join("lib"))?.flatten();
    let site_packages =
        versions.map(|version| version.path().join("site-packages")).find(|path| path.is_dir());
    Ok(Environment { folder, site_packages: site_packages.context("it has no site-packages")? })
}

fn packages(python: &Path, folders: &build::Folders) -> Result<Option<String>> {
    let environment = environment_of(python)?;
    if environment.has_editable_install()? {
        return Ok(None);
    }
    identity::of_folder(&environment.site_packages, folders).map(Some)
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
