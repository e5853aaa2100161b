//! The suite that source files on the command line stand for: a build for each, and inferred kernels.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use indexmap::IndexSet;
use toml::Table;

use super::entries::entry;
use crate::suite::{self, Suite};

/// Each toolchain, the extensions of its files, and the flags that it gets.
const TOOLCHAINS: [(&str, &str, &[&str]); 4] = [
    ("cc", "c", &[]),
    // Older standards have no `std::span`.
    ("c++", "cc cpp cxx c++ C", &["-std=gnu++20"]),
    ("rustc", "rs", &[]),
    ("zig", "zig", &[]),
];

/// `FILE` or `FILE:FUNCTION`.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub path: PathBuf,
    pub function: Option<String>,
    /// The file as it was typed, which names its column wherever the file is.
    pub shown: String,
}

impl std::str::FromStr for Target {
    type Err = std::convert::Infallible;

    /// A file's own name may hold a colon, and so may a function's.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let ends = || text.match_indices(':').map(|(at, _)| at).chain([text.len()]);
        let end = ends().rfind(|&end| Path::new(&text[..end]).is_file()).or(ends().next());
        let (path, function) = text.split_at(end.unwrap_or(text.len()));
        let function = function.get(1..).filter(|name| !name.is_empty()).map(str::to_owned);
        Ok(Self { path: path.into(), function, shown: path.to_owned() })
    }
}

/// The suite, before it is completed. `data` is the folder of the built-in toolchain entries.
pub(crate) fn suite(targets: &[Target], data: &Path) -> Result<Suite> {
    let function = targets.iter().find_map(|target| target.function.as_ref());
    let mut builds = Vec::new();
    for (target, name) in targets.iter().zip(column_names(targets)?) {
        let (toolchain, flags) = toolchain(target)?;
        let source = fs_err::canonicalize(&target.path)?.display().to_string();
        let mut build = Table::from_iter([
            entry("name", name),
            entry("toolchain", toolchain),
            entry("sources", vec![source]),
            entry("flags", flags.to_vec()),
        ]);
        let own = function.zip(target.function.clone());
        build.extend(
            own.map(|(kernel, own)| entry("symbols", Table::from_iter([entry(kernel, own)]))),
        );
        builds.push(build);
    }
    let named = function.map_or(entry("match", "*"), |name| entry("name", name.clone()));
    let stems = targets.iter().filter_map(|it| Some(it.path.file_stem()?.to_string_lossy()));
    let manifest = Table::from_iter([
        entry("name", Vec::from_iter(IndexSet::<_>::from_iter(stems)).join(", ")),
        entry("kernel", vec![Table::from_iter([named, entry("infer", true)])]),
        entry("build", builds),
    ]);
    suite::generated(
        manifest.to_string(),
        &fs_err::canonicalize(&targets[0].path)?.with_file_name(""),
        data,
    )
}

fn toolchain(
    Target { path, shown, .. }: &Target,
) -> Result<(&'static str, &'static [&'static str])> {
    let extension = path.extension().unwrap_or_default();
    match TOOLCHAINS.iter().find(|(_, known, _)| known.split(' ').any(|known| known == extension)) {
        _ if path.is_dir() || (extension == "toml" && path.is_file()) => {
            bail!("{shown} is no source file; to run a manifest, write `--suite {shown}`")
        }
        _ if !path.exists() && extension.is_empty() => {
            bail!("`{shown}` is neither a file nor a subcommand; `yardstick --help` lists those")
        }
        _ if !path.exists() => bail!("there is no file {shown}"),
        Some(&(toolchain, _, flags)) => Ok((toolchain, flags)),
        None => bail!(
            "{shown} is not C, C++, Rust or Zig; other languages need a manifest, which `yardstick init DIR --lang LANGUAGE` starts"
        ),
    }
}

/// The shortest kind of name that tells all of the columns apart.
fn column_names(targets: &[Target]) -> Result<Vec<String>> {
    let with_function = |file: &str, it: &Target| {
        it.function.as_ref().map_or(file.to_owned(), |name| format!("{file}:{name}"))
    };
    let file_name =
        |it: &Target| Path::new(&it.shown).file_name().unwrap_or_default().display().to_string();
    let is_one_file = targets.iter().all(|it| it.path == targets[0].path);
    let kinds: [&dyn Fn(&Target) -> String; 3] = [
        &|it| {
            it.function
                .clone()
                .filter(|name| is_one_file && name != crate::results::CONTROL)
                .unwrap_or_else(|| with_function(&file_name(it), it))
        },
        &|it| with_function(&file_name(it), it),
        &|it| with_function(&it.shown, it),
    ];
    let mut all = kinds.iter().map(|name| IndexSet::<_>::from_iter(targets.iter().map(name)));
    let names = all.find(|names| names.len() == targets.len());
    ensure!(
        names.is_some(),
        "a file is named twice; every run already times its last build against a second copy"
    );
    Ok(names.into_iter().flatten().collect())
}
