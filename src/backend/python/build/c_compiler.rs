//! The C compiler that the Python compilers call. They reach it through a shim that logs its
//! arguments, so that all of them use the same one and the report shows the flags really used.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::interpreter::Interpreter;
use super::{Folders, identity, text};
use crate::suite::manifest::Command;

/// The variable that names the file to which the shim appends each command line.
pub(crate) const LOG_VARIABLE: &str = "YARDSTICK_CC_LOG";

pub(crate) struct CCompiler {
    /// The value that `CC` is set to.
    pub name: String,
    pub version: String,
    /// The folder of shims, which goes at the front of PATH.
    pub shims: PathBuf,
    /// Its part of a cache key, or `None` if it is a script or is behind a launcher.
    pub identity: Option<String>,
}

impl CCompiler {
    /// Uses `CC`, else the compiler that built the interpreter, else `cc`.
    pub fn find(interpreter: &Interpreter, folders: &Folders) -> Result<Self> {
        let own = interpreter.c_compiler.split_whitespace().next().unwrap_or("cc");
        let command = match std::env::var("CC").ok().filter(|named| !named.trim().is_empty()) {
            Some(named) => Command::Line(named).words(&std::env::current_dir()?)?,
            None => vec![if which::which(own).is_ok() { own } else { "cc" }.to_owned()],
        };
        let missing = || {
            format!(
                "there is no C compiler `{}`. Install gcc or clang (Debian: apt install gcc), or set CC",
                command[0]
            )
        };
        let driver = which::which(&command[0]).ok().with_context(missing)?;
        let runner = folders.scrubbed_runner()?;
        let ask = |option: &str| runner.ask(&[command.as_slice(), &[option.to_owned()]].concat());
        let version = ask("--version")?.lines().next().unwrap_or_default().to_owned();

        let stages = ["cc1", "as", "ld"]
            .map(|stage| ask(&format!("-print-prog-name={stage}")).unwrap_or_default());
        let mut programs: Vec<PathBuf> =
            stages.iter().filter_map(|stage| which::which(stage.trim()).ok()).collect();
        programs.push(driver);
        // `by` calls the interpreter's own compiler, and an absolute path bypasses the shim.
        programs.extend(Some(PathBuf::from(own)).filter(|own| own.is_absolute() && own.exists()));
        let is_known = command[1..].iter().all(|word| word.starts_with('-') && !word.contains('/'))
            && programs.iter().all(|program| identity::is_self_contained(program));
        let digest = is_known.then(|| identity::of_programs(&programs, folders)).transpose()?;

        let base_name = |word: &str| word.rsplit('/').next().unwrap_or(word).to_owned();
        let name = base_name(
            command.iter().take_while(|word| !word.starts_with('-')).last().unwrap_or(&command[0]),
        );
        let shims = folders.empty_folder()?.keep();
        for alias in [&name, &base_name(own)] {
            write_shim(&shims.join(alias), &command)?;
        }
        Ok(Self {
            name,
            version,
            shims,
            identity: digest.map(|digest| format!("{digest} {command:?}")),
        })
    }
}

fn write_shim(path: &Path, command: &[String]) -> Result<()> {
    let search = std::env::var_os("PATH").unwrap_or_default();
    let script = format!(
        "#!/bin/sh\nprintf '%s\\t' {options} \"$@\" >> \"${LOG_VARIABLE}\"\necho >> \"${LOG_VARIABLE}\"\nPATH={search} exec {command} \"$@\"\n",
        options = shlex::try_join(command[1..].iter().map(String::as_str))?,
        search = shlex::try_quote(&text(search.as_ref()))?,
        command = shlex::try_join(command.iter().map(String::as_str))?,
    );
    fs_err::write(path, script)?;
    Ok(fs_err::set_permissions(path, Permissions::from_mode(0o755))?)
}

/// The code generation flags of the last logged command that compiled C.
pub(crate) fn flags_in(log: &str) -> Option<Vec<String>> {
    let line = log.lines().rfind(|line| {
        line.split('\t').any(|word| word.ends_with(".c") || word.ends_with(".cpp"))
    })?;
    let shapes_code =
        |word: &&str| ["-O", "-f", "-m", "-DNDEBUG"].iter().any(|prefix| word.starts_with(prefix));
    let mut flags: Vec<String> = Vec::new();
    for flag in line.split('\t').filter(shapes_code) {
        // The last optimisation level overrides earlier ones.
        flags.retain(|earlier| {
            earlier != flag && !(earlier.starts_with("-O") && flag.starts_with("-O"))
        });
        flags.push(flag.to_owned());
    }
    flags.sort_by_key(|flag| !flag.starts_with("-O"));
    Some(flags)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flags_are_those_of_a_compile_and_the_last_level_holds() {
        let log =
            "--version\t\n-fPIC\t-O3\t-Wall\t-I/a -f/b\t-c\tm.c\t-O1\t\n-shared\t-O2\tm.o\t\n";
        assert_eq!(flags_in(log).unwrap(), ["-O1", "-fPIC"]);
        assert_eq!(flags_in("--version\t\n"), None);
    }
}
