//! `compare OLD NEW`: two saved runs, on their numbers alone.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::comparing::RuleOptions;
use super::output;
use crate::report;
use crate::report::format::{BlockFormat, render_blocks};
use crate::results::Results;
use crate::verdict::{Outcome, compare};

#[derive(Args)]
pub(crate) struct CompareOptions {
    /// The earlier run's results
    old: PathBuf,
    /// The later run's results
    new: PathBuf,
    #[command(flatten)]
    rule: RuleOptions,
    /// Noisy rows do not change the exit code
    #[arg(long)]
    allow_noisy: bool,
    /// How to write the comparison
    #[arg(long, value_enum, default_value_t)]
    format: BlockFormat,
}

pub fn compare(options: &CompareOptions) -> Result<Outcome> {
    let (old, mut new) = (Results::load(&options.old)?, Results::load(&options.new)?);
    new.settings.allow_noisy = options.allow_noisy;
    let mut compared = compare::compare_files(
        &old,
        new,
        &options.old.display().to_string(),
        &options.rule.rule(),
    )?;
    compared.remove_private_paths()?;
    output::print(&render_blocks(options.format, &report::comparison::blocks(&compared)))?;
    ensure!(compared.unfinished.is_empty(), "the run of {} did not finish", options.new.display());
    Ok(compare::outcome(&compared))
}
