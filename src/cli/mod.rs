//! The command line: parse, dispatch, and turn the outcome into an exit code.

mod compare;
mod comparing;
mod inspecting;
mod list;
mod merge;
mod options;
mod output;
mod report;
mod run;
mod values;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use self::options::{Places, RunOptions, Selecting};
use crate::verdict::Outcome;
use crate::worker::native::{WORKER_FLAG, child};

/// For the same work, how far is this compiler's code from that one's, how sure is that, and why?
///
/// With no subcommand, builds, checks and times a suite, and prints its table.
#[derive(Parser)]
#[command(name = "yardstick", version, args_conflicts_with_subcommands = true, after_help = EXIT_CODES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: RunOptions,
}

const EXIT_CODES: &str =
    "Exit codes: 0 nothing found, 1 a finding, 2 could not run, 3 inconclusive.";

#[derive(Subcommand)]
enum Command {
    /// Lists a suite's kernels and builds
    List {
        #[command(flatten)]
        selecting: Selecting,
        #[command(flatten)]
        places: Places,
    },
    /// Compares two saved runs, on their numbers alone
    Compare(compare::CompareOptions),
    /// Renders saved results, as a table, a page, a plot or an export
    Report(report::ReportOptions),
    /// Joins the results of shards into those of one run
    Merge(merge::MergeOptions),
}

pub fn main() -> ExitCode {
    // Before parsing, because a worker starts hundreds of times in a run.
    let outcome = match std::env::args_os().nth(1).is_some_and(|first| first == WORKER_FLAG) {
        true => child::serve().map(|()| Outcome::Clean),
        false => dispatch(Cli::parse()),
    };
    let outcome = outcome.unwrap_or_else(|error| {
        output::error(&error);
        Outcome::CouldNotRun
    });
    ExitCode::from(outcome.exit_code())
}

fn dispatch(cli: Cli) -> Result<Outcome> {
    match cli.command {
        None => run::run(cli.run),
        Some(Command::List { selecting, places }) => list::list(selecting, &places),
        Some(Command::Compare(options)) => compare::compare(&options),
        Some(Command::Report(options)) => report::report(&options),
        Some(Command::Merge(options)) => merge::merge(&options),
    }
}
