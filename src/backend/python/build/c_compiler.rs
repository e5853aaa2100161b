//! The C and C++ compilers that the Python compilers call. Each is reached through a shim, which
//! adds the build's own flags and logs the arguments that were really used.
//!
//! The Python compilers cannot be left to read `CFLAGS` and the like. setuptools puts them in place
//! of the interpreter's flags, mypyc overrides their `-O`, and `by` ignores them.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::interpreter::Interpreter;
use super::{Folders, identity, text};
use crate::suite::manifest::Command;
use crate::toolchain::Runner;

/// The variable that names the file to which a shim appends each command line.
const LOG_VARIABLE: &str = "YARDSTICK_CC_LOG";
const LOG_FILE: &str = "cc.log";

struct Language {
    /// The variables that name its compiler and its flags.
    compiler: &'static str,
    flags: &'static str,
    /// The compiler to use if the interpreter's own is not installed.
    fallback: &'static str,
    /// The program that gcc runs to generate code.
    generator: &'static str,
}

const C: Language = Language { compiler: "CC", flags: "CFLAGS", fallback: "cc", generator: "cc1" };
const CXX: Language =
    Language { compiler: "CXX", flags: "CXXFLAGS", fallback: "c++", generator: "cc1plus" };
const PREPROCESSOR_FLAGS: &str = "CPPFLAGS";
const LINKER_FLAGS: &str = "LDFLAGS";
const FLAG_VARIABLES: [&str; 4] = [C.flags, CXX.flags, PREPROCESSOR_FLAGS, LINKER_FLAGS];

/// One column's shims.
pub(crate) struct CCompiler {
    /// The C compiler behind the shim.
    pub command: Vec<String>,
    /// The folder of shims, which goes at the front of PATH.
    shims: PathBuf,
    /// The values of `CC` and `CXX` that lead to the shims.
    names: IndexMap<String, String>,
    /// The build's variables that have no effect unless a shim is called.
    applied: Vec<&'static str>,
    /// Its part of a cache key, or `None` if a compiler is a script or is behind a launcher.
    pub identity: Option<String>,
}

/// The last command that compiled C or C++.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CCompile {
    pub version: String,
    /// The flags that affect code generation.
    pub flags: Vec<String>,
}

impl CCompiler {
    /// Uses the build's `CC`, else the caller's, else the compiler that built the interpreter, else
    /// `cc`. `runner` has the build's variables.
    pub fn find(interpreter: &Interpreter, runner: &Runner, folders: &Folders) -> Result<Self> {
        let variables = [C.compiler, CXX.compiler].into_iter().chain(FLAG_VARIABLES);
        let mut found = Self {
            command: Vec::new(),
            shims: folders.empty_folder()?.keep(),
            names: IndexMap::new(),
            applied: variables.filter(|name| given(runner, name).is_some()).collect(),
            identity: Some(String::new()),
        };
        found.add(&C, &interpreter.c_compiler, runner, folders)?;
        found.add(&CXX, &interpreter.cxx_compiler, runner, folders)?;
        Ok(found)
    }

    /// Makes `runner`'s commands call the shims, which keep their log in `place`.
    pub(crate) fn intercept(&self, runner: &mut Runner, place: &Path) {
        let search = format!("{}:{}", text(&self.shims), search_path(runner));
        runner.env.retain(|name, _| !FLAG_VARIABLES.contains(&name.as_str()));
        runner.env.extend(self.names.clone());
        runner.env.insert("PATH".into(), search);
        runner.env.insert(LOG_VARIABLE.into(), text(&place.join(LOG_FILE)));
    }

    /// Reads the log in `place`. It is an error if the build's variables reached no compiler.
    pub(crate) fn last_compile(&self, place: &Path) -> Result<Option<CCompile>> {
        let log = std::fs::read_to_string(place.join(LOG_FILE)).unwrap_or_default();
        match (last_compile_in(&log), self.applied.first()) {
            (None, Some(name)) => {
                bail!("its `{name}` had no effect: its toolchain compiled no C through `$CC`")
            }
            (compile, _) => Ok(compile),
        }
    }

    /// Writes a language's shims. `built_with` is the interpreter's own command for that language.
    fn add(
        &mut self,
        language: &Language,
        built_with: &str,
        runner: &Runner,
        folders: &Folders,
    ) -> Result<()> {
        let search = search_path(runner);
        let locate = |program: &str| which::which_in(program, Some(search), runner.folder()).ok();
        let own = built_with.split_whitespace().next().unwrap_or(language.fallback);
        let is_c = language.compiler == C.compiler;
        let callers = || std::env::var(C.compiler).ok().filter(|it| is_c && !it.trim().is_empty());
        let named = given(runner, language.compiler).cloned().or_else(callers);
        let command = match &named {
            Some(named) => Command::Line(named.clone()).words(&std::env::current_dir()?)?,
            None => vec![if locate(own).is_some() { own } else { language.fallback }.to_owned()],
        };
        let Some(driver) = locate(&command[0]) else {
            // Few builds are of C++, so its compiler may be missing.
            if !is_c && named.is_none() {
                return Ok(());
            }
            bail!(
                "there is no C compiler `{}`. Install gcc or clang (Debian: apt install gcc), or set {}",
                command[0],
                language.compiler
            );
        };
        let ask = |option: &str| runner.ask(&[command.as_slice(), &[option.to_owned()]].concat());
        let version = ask("--version")?.lines().next().unwrap_or_default().to_owned();

        let stages = [language.generator, "as", "ld"]
            .map(|stage| ask(&format!("-print-prog-name={stage}")).unwrap_or_default());
        let mut programs: Vec<PathBuf> =
            stages.iter().filter_map(|stage| locate(stage.trim())).collect();
        programs.push(driver);
        // `by` calls the interpreter's own compiler, and an absolute path bypasses the shim.
        programs.extend(Some(PathBuf::from(own)).filter(|own| own.is_absolute() && own.exists()));
        let is_known = command[1..].iter().all(|word| word.starts_with('-') && !word.contains('/'))
            && programs.iter().all(|program| identity::is_self_contained(program));
        let digest = is_known.then(|| identity::of_programs(&programs, folders)).transpose()?;
        let known = self.identity.take().zip(digest);
        self.identity = known.map(|(earlier, digest)| format!("{earlier} {digest} {command:?}"));

        let base_name = |word: &str| word.rsplit('/').next().unwrap_or(word).to_owned();
        let name = base_name(
            command.iter().take_while(|word| !word.starts_with('-')).last().unwrap_or(&command[0]),
        );
        let script = shim(language, &command, &version, runner)?;
        for alias in [&name, &base_name(own)] {
            let path = self.shims.join(alias);
            // `CXX` may name the C compiler's own driver, whose shim then serves both.
            if !path.exists() {
                fs_err::write(&path, &script)?;
                fs_err::set_permissions(&path, Permissions::from_mode(0o755))?;
            }
        }
        self.names.insert(language.compiler.to_owned(), name);
        if is_c {
            self.command = command;
        }
        Ok(())
    }
}

fn given<'a>(runner: &'a Runner, variable: &str) -> Option<&'a String> {
    runner.env.get(variable).filter(|value| !value.trim().is_empty())
}

fn search_path(runner: &Runner) -> &str {
    runner.env.get("PATH").map_or("", String::as_str)
}

/// The build's flags come last, so that they override the others and drop none.
fn shim(language: &Language, command: &[String], version: &str, runner: &Runner) -> Result<String> {
    let quoted = |words: &[String]| shlex::try_join(words.iter().map(String::as_str));
    let flags = |variable: &str| -> Result<String> {
        let words = shlex::split(given(runner, variable).map_or("", String::as_str));
        Ok(quoted(&words.with_context(|| format!("its `{variable}` has an open quote"))?)?)
    };
    Ok(format!(
        r#"#!/bin/sh
set -- "$@" {preprocessing} {compiling}
case " $* " in *" -shared "*) set -- "$@" {linking} ;; esac
printf '%s\n' "$(printf '%s\t' {version} {options} "$@")" >> "${LOG_VARIABLE}"
PATH={search} exec {command} "$@"
"#,
        preprocessing = flags(PREPROCESSOR_FLAGS)?,
        compiling = flags(language.flags)?,
        linking = flags(LINKER_FLAGS)?,
        version = shlex::try_quote(version)?,
        options = quoted(&command[1..])?,
        search = shlex::try_quote(search_path(runner))?,
        command = quoted(command)?,
    ))
}

/// Each line of the log has the compiler's version and then its arguments, between tabs.
fn last_compile_in(log: &str) -> Option<CCompile> {
    let line = log.lines().rfind(|line| {
        line.split('\t').any(|word| word.ends_with(".c") || word.ends_with(".cpp"))
    })?;
    let (version, arguments) = line.split_once('\t')?;
    let shapes_code = |word: &&str| {
        ["-O", "-f", "-m", "-DNDEBUG", "-UNDEBUG"].iter().any(|prefix| word.starts_with(prefix))
            && !word.contains("-prefix-map=")
    };
    let mut flags: Vec<String> = Vec::new();
    for flag in arguments.split('\t').filter(shapes_code) {
        // The last optimisation level overrides earlier ones.
        flags.retain(|earlier| {
            earlier != flag && !(earlier.starts_with("-O") && flag.starts_with("-O"))
        });
        flags.push(flag.to_owned());
    }
    flags.sort_by_key(|flag| !flag.starts_with("-O"));
    Some(CCompile { version: version.to_owned(), flags })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flags_are_those_of_a_compile_and_the_last_level_holds() {
        let log = "cc 1\t--version\t\ncc 1\t-fPIC\t-O3\t-Wall\t-I/a -f/b\t-c\tm.c\t-O1\t\n\
                   cc 1\t-shared\t-O2\tm.o\t\n";
        let expected =
            CCompile { version: "cc 1".into(), flags: vec!["-O1".into(), "-fPIC".into()] };
        assert_eq!(last_compile_in(log), Some(expected));
        assert_eq!(last_compile_in("cc 1\t--version\t\n"), None);
    }
}
