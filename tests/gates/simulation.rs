//! How often `--against` is wrong, on a scripted clock with normal noise in every round.

use std::collections::HashMap;

use yardstick::results::comparison::Verdict;

use crate::common::scripted::{self, SUBJECT, Scripted, normal};
use crate::confirming::run_against;

/// Each row is an independent trial.
const TRIALS: usize = 200;

/// How many of the trials get each verdict.
fn verdicts(factor: f64, noise: f64) -> HashMap<Verdict, usize> {
    let script = Scripted::new(move |call| match call.build {
        SUBJECT => 2e4 * factor * (noise * normal((call.row, call.pass, noise))).exp(),
        _ => 2e4,
    });
    let script = script.with(|script| {
        script.offsets = 1;
        script.capabilities.self_timed_calls = Some(1);
    });
    let results = run_against(&script, &scripted::manifest(TRIALS), 9);
    let mut counts = HashMap::new();
    for change in results.suites[0].comparisons[0].changes.iter().filter(|it| it.build == "subject")
    {
        *counts.entry(change.verdict).or_default() += 1;
    }
    println!("{factor} at a noise of {noise}: {counts:?}");
    counts
}

#[test]
fn a_slowdown_of_three_percent_passes_at_most_once_in_a_hundred() {
    for noise in [0.01, 0.03, 0.06] {
        let caught = verdicts(1.03, noise)[&Verdict::Slower];
        assert!(TRIALS - caught <= TRIALS / 100, "{caught} at {noise}");
    }
}

#[test]
fn no_change_fails_at_most_once_in_a_hundred() {
    for noise in [0.01, 0.03, 0.06] {
        let counts = verdicts(1.0, noise);
        let passed = counts[&Verdict::Level] + counts.get(&Verdict::Faster).unwrap_or(&0);
        assert!(TRIALS - passed <= TRIALS / 100, "{counts:?} at {noise}");
    }
}
