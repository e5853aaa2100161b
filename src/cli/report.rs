//! `report`: saved results in any format.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::output;
use crate::report::format::{self, Format};
use crate::results::Results;
use crate::verdict::Outcome;

#[derive(Args)]
pub(crate) struct ReportOptions {
    /// Results saved by --json or merge, or a run's last.json
    file: PathBuf,
    /// What to write to standard output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Adds the table of code size, as the run's own --size would have
    #[arg(long)]
    size: bool,
}

/// The run has already given its verdict, so rendering a failed one is no failure.
pub fn report(options: &ReportOptions) -> Result<Outcome> {
    let mut results = Results::load(&options.file)?;
    results.settings.inspecting.size |= options.size;
    output::print(&format::render(options.format, &results)?)?;
    Ok(Outcome::Clean)
}
