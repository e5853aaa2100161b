//! What the build script put in the binary: the built-in suites, and codegen's stock builds.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::de::DeserializeOwned;

use crate::results::Repository;

#[cfg(feature = "embed")]
static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));
#[cfg(not(feature = "embed"))]
static FILES: &[(&str, &[u8])] = &[];

pub(crate) fn unpack(root: &Path) -> Result<()> {
    ensure!(!FILES.is_empty(), "this binary has no built-in suites; run it through bench.sh");
    for (name, contents) in FILES {
        let path = root.join(name);
        fs_err::create_dir_all(path.with_file_name(""))?;
        fs_err::write(path, contents)?;
    }
    Ok(())
}

/// The checkout that the harness was built from, as it then stood.
pub(crate) fn repository() -> Option<Repository> {
    record("stock/repository.json")?
}

pub fn record<T: DeserializeOwned>(name: &str) -> Option<T> {
    serde_json::from_slice(FILES.iter().find(|(file, _)| *file == name)?.1).ok()
}
