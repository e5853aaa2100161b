//! Reads and writes results files.

use std::io::Read;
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
        let mut results: Self =
            serde_json::from_str(text).context("it is not a whole yardstick results file")?;
        results.validate().context("it is damaged")?;
        results.hide_variables();
        Ok(results)
    }

    /// Whether a file begins as every version of [`Self::to_json`] begins one.
    pub(crate) fn were_written_to(path: &Path) -> bool {
        let mut start = [0; 32];
        path.is_file()
            && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && (String::from_utf8_lossy(&start).split_once(',')).is_some_and(|(first, next)| {
                first.starts_with("{\"format\":") && next.starts_with("\"yardstick\":")
            })
    }

    pub fn to_json(&self) -> Result<String> {
        Ok(serde_json::to_string(self)? + "\n")
    }
}
