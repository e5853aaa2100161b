//! The options that ask why builds differ.

use clap::Args;

use crate::results::{self, Pair};
use crate::selection::RowSelection;

#[derive(Args)]
#[command(next_help_heading = "Why")]
pub(crate) struct InspectingOptions {
    /// Adds the code table and writes listings; with --filter or --kernel, shows the hot loops
    #[arg(long)]
    asm: bool,
    /// Adds the counter table
    #[arg(long)]
    counters: bool,
    /// Adds a table of code size beside speed, with each build's compile CPU time
    #[arg(long)]
    size: bool,
    /// Lists the kernels whose machine code differs between two builds
    #[arg(long, num_args = 2, value_names = ["BUILD", "BUILD"], action = clap::ArgAction::Set)]
    changed_code: Vec<String>,
}

impl InspectingOptions {
    pub fn settings(&self, selection: &RowSelection) -> results::Inspecting {
        results::Inspecting {
            asm: self.asm,
            counters: self.counters,
            size: self.size,
            loops: self.asm && !(selection.filters.is_empty() && selection.kernels.is_empty()),
            changed_code: self.changed_code.first_chunk().map(|[of, to]| Pair::new(of, to)),
        }
    }
}
