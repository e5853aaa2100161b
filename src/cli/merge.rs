//! `merge`: one results file from those of the shards.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use super::output;
use crate::report;
use crate::results::{Results, write_atomically};
use crate::verdict::Outcome;
use crate::verdict::merge::{self, ShardResults};

#[derive(Args)]
pub(crate) struct MergeOptions {
    /// The results of every shard, in any order
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Saves the joined results
    #[arg(long, value_name = "FILE")]
    json: PathBuf,
    /// Allows an existing file to be replaced
    #[arg(long)]
    overwrite: bool,
}

/// Ends as the whole run would have on one machine.
pub fn merge(options: &MergeOptions) -> Result<Outcome> {
    output::require_writable(&options.json, options.overwrite)?;
    let load = |file: &PathBuf| {
        Ok(ShardResults { name: file.display().to_string(), results: Results::load(file)? })
    };
    let parts = options.files.iter().map(load).collect::<Result<_>>()?;
    let results = merge::merge(parts).context("cannot merge")?;
    write_atomically(&options.json, results.to_json()?.as_bytes())?;
    output::show(&report::blocks(&results))?;
    Ok(Outcome::of(&results))
}
