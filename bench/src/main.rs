//! Measures what the docs claim: `cargo bench`, or `cargo bench -- SECTION...`.

mod accuracy;
mod commands;
mod lab;
mod peers;
mod plain;
mod regression;
mod repeatability;
mod truth;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use lab::Lab;

#[derive(Parser)]
struct Options {
    /// Defaults to all of them
    sections: Vec<Section>,
    /// Fixes how often each section repeats its runs
    #[arg(long)]
    runs: Option<usize>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
    #[command(flatten)]
    truth: truth::Options,
}

#[derive(Clone, Copy, ValueEnum)]
enum Section {
    /// Error and time beside four other harnesses, quiet and under load
    Peers,
    /// How often intervals hold the long-run value, and agreement with longer samples
    Intervals,
    /// The same for kernels that the scheduler was not tuned on
    Untuned,
    /// Identical columns and reordered functions
    Bias,
    /// Known ratios, a planted 1% slowdown, and very short and very long calls
    Known,
    /// The time and memory of each command, on small and large jobs
    Commands,
    /// The same for each built-in suite, cold and warm
    Suites,
    /// How often --against catches a 3% slowdown, and how often it raises a false alarm
    Regression,
    /// The Python suite beside a one-process method and pyperf
    Python,
    /// Ratios on ordinary code with state, garbage and threads, beside a plain loop's
    Truth,
    /// Whether --against catches a 10% cost that is paid once in 10 to 100,000 calls
    Periodic,
    /// The stock ratios that move with the length of a sample, beside a plain loop's
    StockTruth,
    /// How many source files run with no option, and their ratios beside a plain loop's
    Inferred,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let lab = Lab::new()?;
    let all = Section::value_variants();
    for section in if options.sections.is_empty() { all } else { &options.sections } {
        let runs = |usual: usize| options.runs.unwrap_or(usual);
        match section {
            Section::Peers => peers::run(&lab, runs(3))?,
            Section::Intervals => repeatability::run(&lab, &lab::STOCK, runs(20))?,
            Section::Untuned => repeatability::run(&lab, &lab::UNTUNED, runs(20))?,
            Section::Bias => accuracy::bias(&lab, runs(5))?,
            Section::Commands => commands::run(&lab)?,
            Section::Suites => commands::suites(&lab)?,
            Section::Python => {
                let mut script =
                    std::process::Command::new(format!("{}/bench/python/run.py", lab::ROOT));
                script.args(["--yardstick", lab::YARDSTICK, "--runs", &runs(20).to_string()]);
                anyhow::ensure!(script.status()?.success(), "the Python benchmark failed");
            }
            Section::Truth => truth::kernels::run(&lab, &options.truth)?,
            Section::Periodic => truth::periodic::run(&lab, &options.truth)?,
            Section::StockTruth => truth::stock::run(&lab, &options.truth)?,
            Section::Inferred => truth::inferred::run(&lab, &options.truth, runs(4))?,
            Section::Known => accuracy::known(&lab, runs(10))?,
            Section::Regression => regression::run(&lab, runs(100).div_ceil(10).max(5), runs(100))?,
        }
    }
    Ok(())
}
