//! Virtual environments, made once for each interpreter and list of packages.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::installed::InstalledPackage;
use super::interpreter::Interpreter;
use super::{Folders, key_of, pruning, text};
use crate::digest;
use crate::toolchain::Runner;

/// This file is written last, so that an interrupted install is redone.
const READY: &str = "ready";
/// This file lets a compiler's environment import the suite's requirements.
pub(crate) const LINK_TO_BASE: &str = "yardstick.pth";

#[derive(Clone, Debug)]
pub(crate) struct Environment {
    pub folder: PathBuf,
    pub site_packages: PathBuf,
}

impl Environment {
    /// Creates an environment with `packages` that also sees those of `base`. An existing one is
    /// reused without touching the network.
    pub fn ensure(
        interpreter: &Interpreter,
        packages: &[Package],
        base: Option<&Self>,
        folders: &Folders,
    ) -> Result<Self> {
        let parent = fs_err::canonicalize(folders.cache_root.join(pruning::ENVIRONMENTS.name))?;
        // The key includes the folder, because an environment's scripts hold absolute paths.
        let key = key_of(&(&parent, interpreter, packages, base.map(|base| &base.folder)))?;
        let folder = parent.join(format!("{}-{}", interpreter.name(), &key[..12]));
        let library = format!(
            "python{}{}",
            interpreter.series(),
            if interpreter.free_threaded { "t" } else { "" }
        );
        let environment =
            Self { site_packages: folder.join("lib").join(library).join("site-packages"), folder };

        let lock = std::fs::File::create(parent.join(format!(".{key}.lock")))?;
        lock.lock()?;
        if !(environment.folder.join(READY).exists() && environment.python().exists()) {
            let names: Vec<&str> =
                packages.iter().map(|package| package.written.as_str()).collect();
            environment.install(interpreter, packages, folders).with_context(|| {
                format!(
                    "cannot make a Python {} environment with [{}]",
                    interpreter.name(),
                    names.join(", ")
                )
            })?;
            if let Some(base) = base {
                let line = format!(
                    "import site; site.addsitedir({})\n",
                    serde_json::to_string(&base.site_packages)?
                );
                fs_err::write(
                    environment.site_packages.join(LINK_TO_BASE),
                    format!("{}\n{line}", text(&base.site_packages)),
                )?;
            }
            fs_err::write(environment.folder.join(READY), "")?;
        }
        pruning::mark_used(&environment.folder);
        Ok(environment)
    }

    pub fn python(&self) -> PathBuf {
        self.folder.join("bin/python")
    }

    pub fn installed(&self) -> Result<Vec<InstalledPackage>> {
        InstalledPackage::all_in(&self.site_packages)
    }

    /// Whether any package is an editable install, whose code is outside the environment.
    pub(crate) fn has_editable_install(&self) -> Result<bool> {
        Ok(self.installed()?.iter().any(|package| package.checkout.is_some()))
    }

    fn install(
        &self,
        interpreter: &Interpreter,
        packages: &[Package],
        folders: &Folders,
    ) -> Result<()> {
        if self.folder.exists() {
            fs_err::remove_dir_all(&self.folder)?;
        }
        // The installers need the caller's proxies, indexes and certificates.
        let mut runner = Runner::new(&folders.work, folders.timeout)?;
        runner.inherit_only(|name| {
            !name.starts_with("PYTHON") && !REDIRECTING_VARIABLES.contains(&name)
        });
        let (base, folder, python) =
            (text(&interpreter.executable), text(&self.folder), text(&self.python()));
        let uv = which::which("uv").ok().map(|uv| text(&uv));
        let (installer, create, install) = match &uv {
            _ if packages.is_empty() => {
                ("", vec![&*base, "-m", "venv", "--without-pip", &folder], vec![])
            }
            Some(uv) => (
                "uv",
                vec![uv, "venv", "--no-project", "--python", &base, &folder],
                vec![uv, "pip", "install", "--compile-bytecode", "--python", &python],
            ),
            None => (
                "pip",
                vec![&*base, "-m", "venv", &folder],
                vec![&*python, "-m", "pip", "install", "--no-input"],
            ),
        };
        if let Some(first) = packages.first() {
            let others = if packages.len() > 1 {
                format!(" and {} more", packages.len() - 1)
            } else {
                String::new()
            };
            eprintln!(
                "installing {}{others} for Python {} with {installer}",
                first.written,
                interpreter.name()
            );
        }
        runner.ask(&create.into_iter().map(String::from).collect::<Vec<_>>())?;
        if !packages.is_empty() {
            let arguments = packages.iter().flat_map(|package| package.arguments.clone());
            runner
                .ask(&install.into_iter().map(String::from).chain(arguments).collect::<Vec<_>>())?;
        }
        Ok(())
    }
}

/// Variables that would redirect an install out of the environment.
const REDIRECTING_VARIABLES: [&str; 6] =
    ["VIRTUAL_ENV", "PIP_TARGET", "PIP_PREFIX", "PIP_USER", "PIP_PYTHON", "UV_SYSTEM_PYTHON"];

/// A requirement, a wheel, or a project's folder.
#[derive(Clone, Debug, serde::Serialize)]
pub(crate) struct Package {
    written: String,
    arguments: Vec<String>,
    /// A wheel's hash, since a wheel may be rebuilt under the same name.
    sha256: Option<String>,
}

impl Package {
    pub fn new(written: &str, relative_to: &Path) -> Result<Self> {
        let is_path = written.starts_with(['.', '/'])
            || (written.ends_with(".whl") && !written.contains(':'));
        let mut package =
            Self { written: written.to_owned(), arguments: vec![written.to_owned()], sha256: None };
        if is_path {
            let path = fs_err::canonicalize(relative_to.join(written))?;
            package.arguments = vec![text(&path)];
            if path.is_dir() {
                // Install a folder as editable, since a copy would go stale at its next edit.
                package.arguments.insert(0, "--editable".into());
            } else {
                package.sha256 = Some(digest::of_file(&path)?);
            }
        }
        Ok(package)
    }
}
