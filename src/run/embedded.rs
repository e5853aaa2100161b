//! What the build script put in the binary: the built-in suites, and codegen's stock builds.

use std::path::Path;

use anyhow::Result;
use indexmap::IndexMap;
use serde::de::DeserializeOwned;

use crate::results::Repository;
use crate::suite::Suite;
use crate::toolchain::{Built, Column, Compiler, Profile, Variant};

static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

pub fn unpack(root: &Path) -> Result<()> {
    for (name, contents) in FILES {
        let path = root.join(name);
        fs_err::create_dir_all(path.with_file_name(""))?;
        fs_err::write(path, contents)?;
    }
    Ok(())
}

/// The checkout that the harness was built from, as it then stood.
pub fn repository() -> Option<Repository> {
    record("stock/repository.json")?
}

/// The stock builds, if they are all that the run wants and nothing asks for them to differ.
pub fn stock_builds(
    suite: &Suite,
    columns: &[Column],
    subject: &str,
    root: &Path,
) -> Option<Vec<Built>> {
    let stock: IndexMap<String, Built> = record("stock/builds.json")?;
    if suite.files != [root.join("data/codegen.toml")]
        || suite.manifest.subject.as_deref() != Some(subject)
    {
        return None;
    }
    let built = |column: &Column| {
        let is_stock = (column.profile, column.variant) == (Profile::Release, Variant::Plain)
            && column.build.compiler.is_none()
            && Compiler::named_by_environment(suite.recipe(&column.build)?).is_none();
        let mut built = stock.get(column.name()).filter(|_| is_stock)?.clone();
        built
            .libraries
            .iter_mut()
            .flat_map(|library| &mut library.images)
            .for_each(|image| *image = root.join(&*image));
        Some(built)
    };
    columns.iter().map(built).collect()
}

fn record<T: DeserializeOwned>(name: &str) -> Option<T> {
    serde_json::from_slice(FILES.iter().find(|(file, _)| *file == name)?.1).ok()
}
