//! Reads and writes results files.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{FORMAT, Results};

const LARGEST_FILE: u64 = 2 << 30;

impl Results {
    pub fn load(path: &Path) -> Result<Self> {
        let read = || {
            ensure!(fs_err::metadata(path)?.len() <= LARGEST_FILE, "it is over the limit of 2 GiB");
            Self::parse(&fs_err::read_to_string(path)?)
        };
        read().with_context(|| format!("cannot read the results in {}", path.display()))
    }

    pub fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct FormatHeader {
            format: u32,
        }
        let text = text.trim_start_matches('\u{feff}');
        let FormatHeader { format } = serde_json::from_str(text).map_err(|error| {
            let cause = if error.is_eof() { "cut short" } else { "not a yardstick results file" };
            anyhow::Error::new(error).context(format!("it is {cause}"))
        })?;
        ensure!(
            format == FORMAT,
            "it is in format {format}, and this version reads format {FORMAT}; upgrade yardstick"
        );
        let results: Self =
            serde_json::from_str(text).context("it is not a whole yardstick results file")?;
        results.validate().context("it is damaged")?;
        Ok(results)
    }

    pub fn to_json(&self) -> Result<String> {
        Ok(serde_json::to_string(self)? + "\n")
    }
}

/// Replaces a file atomically: a crash leaves either the old file or the whole new one.
pub(crate) fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        // Resolve symbolic links, so that the target is replaced and the link stays.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().context("it has no folder")?;
        let mut draft = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        draft.write_all(contents)?;
        draft.as_file().sync_data()?;
        draft.persist(&path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
