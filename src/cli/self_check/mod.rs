//! `--self-check`, and its report.

mod matrix;
mod python;
mod trials;

use anyhow::Result;

use self::trials::Trial;
use super::output;
use crate::report::units::{self, counted};
use crate::report::{self, Block, Grid, Line, Tone};
use crate::results::{Pair, Suite};
use crate::run::Request;
use crate::verdict::Outcome;
use crate::workspace::Workspace;

/// How far the known ratios may be off before the machine is called unfit to measure on.
const MAX_ERROR: f64 = 0.02;
/// The same for the rows that take long runs, which stop at more noise.
const MAX_UNEVEN_ERROR: f64 = 0.05;

pub fn run(request: &Request, workspace: &Workspace) -> Result<Outcome> {
    let mut outcome = show_trials("native builds", &trials::native_trials(request, workspace)?)?;
    let trials = matrix::process_trials(request, workspace)?;
    outcome = outcome.max(show_trials("whole processes", &trials)?);
    if which::which("python3").is_ok() {
        let trials = matrix::matrix_and_gate_trials(request, workspace)?;
        outcome = outcome.max(show_trials("matrices and gates", &trials)?);
    } else {
        eprintln!("matrices and gates are not tried, since there is no python3");
    }
    outcome = outcome.max(python_trials(request, workspace)?);
    if !request.settings.check_only {
        let results = trials::known_ratios(request, workspace)?;
        let (verdict, words) = resolution(&results.suites[0]);
        output::show(&[report::blocks(&results), vec![Block::Notes(vec![words])]].concat())?;
        outcome = outcome.max(verdict).max(Outcome::of(&results));
    }
    Ok(outcome)
}

/// They need an interpreter and PyPI, which a user of native suites may do without.
fn python_trials(request: &Request, workspace: &Workspace) -> Result<Outcome> {
    match python::trials(request, workspace) {
        Ok(trials) => show_trials("Python builds", &trials),
        Err(error) => {
            let note = format!("Python builds were not checked: {error:#}");
            output::show(&[Block::Notes(vec![Tone::Warning.cell(note)])])?;
            Ok(Outcome::Clean)
        }
    }
}

fn show_trials(of: &str, trials: &[Trial]) -> Result<Outcome> {
    let line = |trial: &Trial| {
        let result = match (trial.passed(), &trial.refusal) {
            (true, Some(_)) => Tone::Good.cell("refused"),
            (true, None) => Tone::Good.cell("harmless"),
            (false, _) => Tone::Bad.cell("FAILED"),
        };
        let mut said = trial.refusal.clone().unwrap_or_default();
        said.extend(
            trial
                .expected
                .as_ref()
                .filter(|_| !trial.passed())
                .map(|words| format!(" (expected: {words})")),
        );
        Line::Cells(vec![(&trial.fault).into(), result, said.into()])
    };
    let failed = trials.iter().filter(|trial| !trial.passed()).count();
    let headings = ["fault", "result", "reason"].map(str::to_owned).to_vec();
    output::show(&[
        Block::Heading(format!(
            "self-check of {of}: {}, {failed} failed",
            counted(trials.len(), "trial")
        )),
        Block::Grid(Grid { headings, prose: vec![1, 2], lines: trials.iter().map(line).collect() }),
    ])?;
    output::print("\n")?;
    Ok(if failed == 0 { Outcome::Clean } else { Outcome::Finding })
}

/// The smallest difference that would have counted on every steady row.
fn resolution(suite: &Suite) -> (Outcome, report::GridCell) {
    let error = |build: &str, truth: f64, has_long_runs: bool| {
        let rows = suite.rows.iter().filter(|row| row.has_long_runs() == has_long_runs);
        let ratios = rows.filter_map(|row| row.ratio(&Pair::new(build, "1x")));
        ratios.map(|ratio| (ratio.value / truth - 1.0).abs()).fold(0.0, f64::max)
    };
    let (identical, doubled) = (error("1x again", 1.0, false), error("2x", 2.0, false));
    // A periodic cost or a costly input that was missed would read 1 here.
    let uneven = error("1x again", 1.0, true).max(error("2x", 2.0, true));
    let read = format!(
        "Identical builds read within {} of 1, and twice the work within {} of 2. With a periodic \
         cost or a costly input, they read within {}.",
        units::percent(identical),
        units::percent(doubled),
        units::percent(uneven)
    );
    match suite
        .rows
        .iter()
        .filter(|row| !row.has_long_runs())
        .filter_map(|row| row.noise)
        .reduce(f64::max)
    {
        _ if identical.max(doubled) > MAX_ERROR || uneven > MAX_UNEVEN_ERROR => (
            Outcome::Inconclusive,
            Tone::Bad.cell(format!("{read} That is too far: see `yardstick doctor`.")),
        ),
        None => (
            Outcome::Inconclusive,
            Tone::Warning.cell(format!("{read} There were too few rounds to say more.")),
        ),
        Some(noise) => {
            // A true difference of twice the noise clears the noise nearly every time.
            let visible = units::percent((2.0 * noise).max(identical).max(doubled).max(0.001));
            (
                Outcome::Clean,
                Tone::Good.cell(format!(
                    "{read} On steady kernels this machine can see a difference of {visible}."
                )),
            )
        }
    }
}
