//! The command line: parse, dispatch, and turn the outcome into an exit code.

mod compare;
mod comparing;
mod doctor;
mod init;
mod inspecting;
mod list;
mod matrix;
mod merge;
mod options;
mod output;
mod report;
mod run;
mod self_check;
mod sources;
mod values;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use self::options::{Places, RunOptions, Selecting};
use crate::backend::native::{WORKER_FLAG, child};
use crate::verdict::Outcome;

/// For the same work, how far is this compiler's code from that one's, how sure is that, and why?
///
/// With no subcommand, builds, checks and times source files or a suite, and prints the table.
#[derive(Parser)]
#[command(name = "yardstick", version, args_conflicts_with_subcommands = true, after_help = EXIT_CODES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Option<Action>,
    #[command(flatten)]
    run: RunOptions,
}

const EXIT_CODES: &str =
    "Exit codes: 0 nothing found, 1 a finding, 2 could not run, 3 inconclusive.";

#[derive(Subcommand)]
enum Action {
    /// Lists a suite's kernels and builds
    List {
        #[command(flatten)]
        selecting: Selecting,
        #[command(flatten)]
        places: Places,
    },
    /// Writes the manifest that source files stand for, a small working suite, or the start of a port
    Init(init::InitOptions),
    /// Lists the toolchains, interpreters and counters found, and what makes this machine noisy
    Doctor(Places),
    /// Compares two saved runs, on their numbers alone
    Compare(compare::CompareOptions),
    /// Renders saved results, as a table, a page, a plot or an export
    Report(report::ReportOptions),
    /// Joins the results of shards into those of one run
    Merge(merge::MergeOptions),
    /// Prints completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Prints the JSON Schema of a manifest, for editors
    Schema,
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
        Some(Action::List { selecting, places }) => list::list(selecting, &places),
        Some(Action::Compare(options)) => compare::compare(&options),
        Some(Action::Report(options)) => report::report(&options),
        Some(Action::Merge(options)) => merge::merge(&options),
        Some(Action::Init(options)) => init::init(&options),
        Some(Action::Doctor(places)) => doctor::doctor(&places),
        Some(Action::Schema) => output::print(&init::schema()).map(|()| Outcome::Clean),
        Some(Action::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "yardstick", &mut script);
            output::print(&String::from_utf8(script)?).map(|()| Outcome::Clean)
        }
    }
}
