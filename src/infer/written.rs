//! Writes out an inferred suite as a manifest, for `init`.

use std::path::Path;

use anyhow::Result;
use toml::{Table, Value};

use super::entries::{AXIS, Entries, entry};
use crate::paths::relative;
use crate::suite::manifest::Command;
use crate::suite::{Build, Suite};

/// The manifest's entries, with paths from `folder`.
pub(crate) fn manifest(
    suite: &Suite,
    builds: &[Build],
    entries: &Entries,
    folder: &Path,
) -> Result<String> {
    let path = |path: &Path| relative(path, folder).display().to_string();
    let mut text = String::new();
    if !entries.lens.is_empty() {
        text += &section("[axes]", Table::from_iter([entry(AXIS, entries.lens.clone())]));
    }
    let mut data = Table::new();
    for (name, keys) in &entries.data {
        let mut keys = keys.clone();
        if let Some(Value::String(file)) = keys.get_mut("file") {
            *file = path(file.as_ref());
        }
        data.extend([entry(name, keys)]);
    }
    text.extend((!data.is_empty()).then(|| section("[data]", data)));
    for (name, keys) in &entries.kernels {
        text += &section(
            "[[kernel]]",
            [entry("name", name.clone())].into_iter().chain(keys.clone()).collect(),
        );
    }
    for (name, reason) in &suite.not_run {
        text += &format!("\n# `{name}` is left out: {}\n", reason.replace('\n', " "));
    }
    for build in builds {
        let mut keys = Table::from_iter([entry("name", build.name.clone())]);
        keys.extend(build.toolchain.clone().map(|it| entry("toolchain", it)));
        keys.extend(
            build.compiler.as_ref().and_then(Command::split).map(|it| entry("compiler", it)),
        );
        keys.extend([entry("sources", Vec::from_iter(build.sources.iter().map(|it| path(it))))]);
        keys.extend((!build.flags.is_empty()).then(|| entry("flags", build.flags.clone())));
        let symbols = build.symbols.iter().filter(|(kernel, own)| kernel != own);
        let symbols = Table::from_iter(symbols.map(|(kernel, own)| entry(kernel, own.clone())));
        keys.extend((!symbols.is_empty()).then(|| entry("symbols", symbols)));
        keys.extend((!build.exports.is_empty()).then(|| entry("wrap", true)));
        text += &section("[[build]]", keys);
    }
    Ok(text)
}

/// Each key on one line, as a person would write them.
fn section(heading: &str, keys: Table) -> String {
    let is_bare = |key: &str| key.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    let line = |(key, value): (String, Value)| match is_bare(&key) {
        true => format!("{key} = {value}\n"),
        false => format!("{} = {value}\n", Value::from(key)),
    };
    format!("\n{heading}\n{}", String::from_iter(keys.into_iter().map(line)))
}
