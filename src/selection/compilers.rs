//! `--cc`, `--cxx`, `--rustc` and `--flags`: a build for each compiler with each set of flags.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexSet;

use crate::suite::manifest::Command;
use crate::suite::{Build, unknown};

/// Each language's prefix for `--flags`, the option that names its compilers, and its toolchains.
const LANGUAGES: [(&str, &str, &[&str]); 5] = [
    ("c", "--cc", &["cc"]),
    ("c++", "--cxx", &["c++"]),
    ("rust", "--rustc", &["rustc", "cargo"]),
    ("zig", "", &["zig"]),
    ("go", "", &["go"]),
];
/// What `--cc` and `--cxx` give each compiler when there is no `--flags`.
const LEVELS: [&str; 2] = ["-O2", "-O3"];

/// As typed on the command line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Compilers {
    pub c: Vec<String>,
    pub cxx: Vec<String>,
    pub rust: Vec<String>,
    /// Each may start with a language, as in `c:-O3`.
    pub flag_sets: Vec<String>,
}

impl Compilers {
    /// Fails if an option would change none of `builds`, or if it is unclear which.
    pub(crate) fn require_fit(&self, builds: &[&Build]) -> Result<()> {
        let languages: IndexSet<&str> = builds.iter().filter_map(|build| language(build)).collect();
        for (language, option, toolchains) in LANGUAGES {
            ensure!(
                self.named(language).is_empty() || languages.contains(language),
                "{option} replaces builds whose toolchain is `{}`, and there are none",
                toolchains[0]
            );
        }
        for set in &self.flag_sets {
            match (split_prefix(set), Vec::from_iter(&languages).as_slice()) {
                ((Some(prefix), _), _) if languages.contains(prefix) => {}
                ((Some(prefix), _), _) => {
                    bail!("--flags: {}", unknown("language", prefix, &languages))
                }
                (_, [_]) => {}
                (_, []) => bail!("--flags: no build is compiled from C, C++, Rust, Zig or Go"),
                (_, [first, ..]) => bail!(
                    "--flags: the builds are in several languages, so say which with a prefix, as in `{first}:{set}`"
                ),
            }
        }
        Ok(())
    }

    /// Replaces the builds of each language that the options name. Those that differ only in their
    /// compiler or flags give way to the first.
    pub(crate) fn apply(&self, builds: Vec<Build>) -> Result<Vec<Build>> {
        let mut replaced = Vec::new();
        for (position, build) in builds.iter().enumerate() {
            let peers = || builds.iter().filter(|other| language(other) == language(build));
            let is_same_code = |other: &Build| {
                (&other.sources, &other.symbols) == (&build.sources, &build.symbols)
            };
            let name = if peers().all(is_same_code) { "" } else { &build.name };
            match self.variations(build, name)? {
                None => replaced.push(build.clone()),
                Some(_)
                    if builds[..position]
                        .iter()
                        .any(|it| language(it) == language(build) && is_same_code(it)) => {}
                Some(variations) => replaced.extend(variations),
            }
        }
        Ok(replaced)
    }

    /// What stands in for a build, if the options name its language. Each name starts with `name`.
    pub(crate) fn variations(&self, build: &Build, name: &str) -> Result<Option<Vec<Build>>> {
        let Some(language) = language(build) else { return Ok(None) };
        let (compilers, here) = (self.named(language), std::env::current_dir()?);
        let own_sets = self.flag_sets.iter().map(|set| split_prefix(set));
        let mut sets = Vec::from_iter(
            own_sets
                .filter(|(prefix, _)| prefix.is_none_or(|it| it == language))
                .map(|(_, set)| set),
        );
        if compilers.is_empty() && sets.is_empty() {
            return Ok(None);
        }
        if sets.is_empty() {
            sets.extend(if language == "rust" { &[""][..] } else { &LEVELS });
        }
        let model = Build { name: name.to_owned(), ..build.clone() };
        let mut builds: Vec<Build> =
            compilers.iter().map(|it| with_compiler(&model, it, &here)).collect::<Result<_>>()?;
        if builds.is_empty() {
            builds.push(model.also_named(
                build.toolchain.as_deref().filter(|_| name.is_empty()).unwrap_or_default(),
            ));
        }
        let mut all = Vec::new();
        for (build, set) in builds.iter().flat_map(|build| sets.iter().map(move |set| (build, set)))
        {
            let flags =
                shlex::split(set).with_context(|| format!("--flags: `{set}` has an open quote"))?;
            all.push(build.also_named(set).with_flags(anchored(flags, &here)));
        }
        Ok(Some(all))
    }

    fn named(&self, language: &str) -> &[String] {
        match language {
            "c" => &self.c,
            "c++" => &self.cxx,
            "rust" => &self.rust,
            _ => &[],
        }
    }
}

fn language(build: &Build) -> Option<&'static str> {
    let toolchain = build.toolchain.as_deref()?;
    LANGUAGES
        .iter()
        .find(|(.., toolchains)| toolchains.contains(&toolchain))
        .map(|(name, ..)| *name)
}

fn split_prefix(set: &str) -> (Option<&str>, &str) {
    match set.split_once(':') {
        Some(("cpp" | "cxx", flags)) => (Some("c++"), flags),
        Some(("rs", flags)) => (Some("rust"), flags),
        Some((prefix, flags)) if !prefix.starts_with('-') && !prefix.contains(' ') => {
            (Some(prefix), flags)
        }
        _ => (None, set),
    }
}

fn with_compiler(model: &Build, compiler: &str, here: &Path) -> Result<Build> {
    let mut words = Command::Line(compiler.to_owned()).words(here)?;
    if language(model) == Some("rust") && words.len() == 1 && which::which(&words[0]).is_err() {
        words = vec![rustup_compiler(compiler.trim_start_matches('+'))?];
    }
    let mut build = model.also_named(compiler);
    match model.toolchain.as_deref() {
        Some("cargo") => drop(build.env.insert("RUSTC".to_owned(), words.join(" "))),
        _ => build.compiler = Some(Command::Words(words)),
    }
    Ok(build)
}

/// The path of the compiler in one of rustup's toolchains.
fn rustup_compiler(toolchain: &str) -> Result<String> {
    let mut rustup = std::process::Command::new("rustup");
    let found = rustup
        .args(["which", "--toolchain", toolchain, "rustc"])
        .env("RUSTUP_AUTO_INSTALL", "0")
        .output();
    let found = found.ok().filter(|found| found.status.success()).with_context(|| {
        format!("--rustc: `{toolchain}` is neither a program nor an installed toolchain; try `rustup toolchain install {toolchain}`")
    })?;
    Ok(String::from_utf8(found.stdout)?.trim_end().to_owned())
}

/// Compilers run in a work folder, so a path that was typed relative to `here` must be made absolute.
fn anchored(mut flags: Vec<String>, here: &Path) -> Vec<String> {
    const TAKE_A_PATH: [&str; 8] = [
        "-I",
        "-L",
        "-isystem",
        "-iquote",
        "-include",
        "-fprofile-use=",
        "-fprofile-instr-use=",
        "-Cprofile-use=",
    ];
    let mut is_path = false;
    for flag in &mut flags {
        let option = TAKE_A_PATH.into_iter().find(|option| flag.starts_with(option));
        let (option, path) = flag.split_at(option.map_or(0, str::len));
        let is_due =
            (is_path || !option.is_empty()) && !path.is_empty() && here.join(path).exists();
        is_path = path.is_empty();
        if is_due {
            *flag = format!("{option}{}", here.join(path).display());
        }
    }
    flags
}
