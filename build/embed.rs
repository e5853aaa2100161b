//! Compiles the codegen suite's stock builds, and embeds them with every built-in suite's sources.

// These are the harness's own modules, of which this script needs only part.
#![allow(dead_code, unused_imports)]

#[path = "../src/digest.rs"]
pub mod digest;
#[path = "../src/elf.rs"]
pub mod elf;
#[path = "../src/inputs/mod.rs"]
pub mod inputs;
#[path = "../src/parallel.rs"]
pub mod parallel;
#[path = "../src/results"]
pub mod results {
    pub mod gate_terms;
    pub mod provenance;
}
#[path = "../src/suite/mod.rs"]
pub mod suite;
#[path = "../src/toolchain/mod.rs"]
pub mod toolchain;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use indexmap::IndexMap;
use toolchain::{Built, Column};
use walkdir::WalkDir;

/// Files to embed, by the path that they are unpacked to.
type Files = Vec<(PathBuf, PathBuf)>;

pub fn main() -> Result<()> {
    let root = PathBuf::from(std::env::var("CARGO_MANIFEST_DIR")?);
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    println!("cargo::rerun-if-env-changed=CC");
    let mut files = suite_sources(&root)?;
    match stock_builds(&root, &out.join("stock")) {
        Ok(stock) => files.extend(stock),
        // A kernel that is being edited must not stop the harness from building. Without embedded
        // builds the harness compiles them when it runs, and shows this error then.
        Err(error) => println!("cargo::warning=the stock builds are not embedded: {error}"),
    }

    let repository = out.join("repository.json");
    fs_err::write(
        &repository,
        serde_json::to_string(&results::provenance::Repository::holding(&root))?,
    )?;
    files.push(("stock/repository.json".into(), repository));

    let entries: String = files
        .iter()
        .map(|(name, path)| format!("({name:?}, include_bytes!({path:?})),\n"))
        .collect();
    Ok(fs_err::write(out.join("embedded.rs"), format!("&[\n{entries}]\n"))?)
}

fn suite_sources(root: &Path) -> Result<Files> {
    let mut files = Files::new();
    for folder in ["c", "kernels", "data"] {
        println!("cargo::rerun-if-changed={folder}");
        let is_source = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            !name.starts_with('.') && !["results", "__pycache__"].contains(&&*name)
        };
        for entry in
            WalkDir::new(root.join(folder)).sort_by_file_name().into_iter().filter_entry(is_source)
        {
            let path = entry?.into_path();
            if path.is_file() {
                files.push((path.strip_prefix(root)?.to_owned(), path));
            }
        }
    }
    Ok(files)
}

fn stock_builds(root: &Path, work: &Path) -> Result<Files> {
    if work.exists() {
        fs_err::remove_dir_all(work)?;
    }
    let data = root.join("data");
    let suite = suite::load(&data.join("codegen.toml"), &data)?;
    let stock = suite.manifest.build.iter().filter(|build| !build.optional);
    let mut columns: Vec<Column> = stock.cloned().map(Column::new).collect();
    let subject =
        columns.iter().find(|column| Some(column.name()) == suite.manifest.subject.as_deref());
    columns.push(subject.context("the codegen suite names no subject")?.control());
    let mut built =
        toolchain::build_all(&suite, &columns, work, toolchain::DEFAULT_TIMEOUT, || {})?;

    let mut files = Files::new();
    for image in built
        .iter_mut()
        .flat_map(|built| &mut built.libraries)
        .flat_map(|library| &mut library.images)
    {
        let name = Path::new("stock").join(image.strip_prefix(work)?);
        files.push((name.clone(), std::mem::replace(image, name)));
    }
    let by_name: IndexMap<&str, Built> = columns.iter().map(Column::name).zip(built).collect();
    fs_err::write(work.join("builds.json"), serde_json::to_string(&by_name)?)?;
    files.push(("stock/builds.json".into(), work.join("builds.json")));
    Ok(files)
}
