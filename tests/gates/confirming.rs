//! Suspecting and confirming a slowdown, on a scripted clock.

use anyhow::ensure;
use yardstick::backend::BaselineMatch;
use yardstick::baseline::SavedBuilds;
use yardstick::report;
use yardstick::results::comparison::{Change, Verdict};
use yardstick::results::{Results, RowStatus};
use yardstick::run::Request;
use yardstick::verdict::Outcome;

use crate::common::Sandbox;
use crate::common::scripted::{self, BASELINE as KEPT, CONTROL, SUBJECT as MINE, Scripted};

/// The rounds of a row that is quiet, counted as the script counts them.
const OWN_ROUNDS: usize = 9;

struct Ran {
    results: Results,
    change: Change,
    fresh_rounds: usize,
    kept_samples: usize,
}

/// `time` gives a build's nanoseconds a call in a round, counted from 1, or 0 for a crash.
fn against(
    likeness: BaselineMatch,
    rounds: usize,
    time: impl Fn(usize, usize) -> f64 + 'static,
) -> Ran {
    against_at(Vec::new(), likeness, rounds, time)
}

/// `layouts` has a factor for the current build and for its baseline at each link offset. It is empty
/// for one offset.
fn against_at(
    layouts: Vec<[f64; 4]>,
    likeness: BaselineMatch,
    rounds: usize,
    time: impl Fn(usize, usize) -> f64 + 'static,
) -> Ran {
    let has_offsets = !layouts.is_empty();
    let script = Scripted::failing(move |call| {
        let build = if call.build == CONTROL { MINE } else { call.build };
        let luck =
            layouts.get(usize::from(build == KEPT)).map_or(1.0, |layout| layout[call.offset]);
        let ns = time(build, call.pass - 1) * luck;
        ensure!(ns > 0.0, "it crashed");
        Ok(ns)
    });
    // One pass to check, and one for each round: nothing is calibrated unless there are offsets.
    let script = script.with(|script| {
        script.baseline_match = likeness;
        script.offsets = if has_offsets { 4 } else { 1 };
        script.capabilities.self_timed_calls = (!has_offsets).then_some(1);
    });
    let mut results = run_against(&script, &scripted::manifest(1), rounds);
    let comparison = &mut results.suites[0].comparisons[0];
    comparison.changes.retain(|change| change.build == "subject");
    let fresh_rounds = comparison.samples.get("k0").map_or(0, |samples| samples.confirmation.len());
    let kept_samples =
        script.log().iter().filter(|call| call.build == KEPT && call.pass > 1).count();
    Ran { change: comparison.changes[0].clone(), fresh_rounds, kept_samples, results }
}

/// Saves the subject alone, and then runs the whole manifest against that.
pub fn run_against(script: &Scripted, manifest: &str, rounds: usize) -> Results {
    let (sandbox, mut saving, mut request) =
        (Sandbox::new(), Request::default(), Request::default());
    saving.settings.check_only = true;
    saving.columns.only = vec!["subject".into()];
    saving.comparing.save_builds = Some(sandbox.path("base"));
    Scripted::new(|_| 1e4).run_in(&sandbox, manifest, saving);
    request.settings.rounds = Some(rounds);
    request.comparing.against = Some(SavedBuilds::open(&sandbox.path("base")).unwrap());
    script.run_in(&sandbox, manifest, request)
}

/// Today's build takes `factor` of the others' time in each round.
fn slower_by(factor: impl Fn(usize) -> f64 + 'static) -> Ran {
    against(BaselineMatch::Different, OWN_ROUNDS, move |build, round| {
        1e4 * if build == MINE { factor(round) } else { 1.0 }
    })
}

/// Evenly spread over -1 to 1.
fn wobble(round: usize) -> f64 {
    (round * 5 % 12) as f64 / 5.5 - 1.0
}

#[test]
fn a_lasting_slowdown_is_confirmed_and_fails_the_run() {
    let ran = slower_by(|_| 1.03);
    assert_eq!((ran.change.verdict, ran.fresh_rounds), (Verdict::Slower, 12));
    assert!((ran.change.factor.unwrap() - 1.03).abs() < 1e-3);
    let stored = Results::parse(&ran.results.to_json().unwrap()).unwrap();
    assert_eq!(Outcome::of(&stored), Outcome::Finding);
    let report = format!("{:?}", report::blocks(&stored));
    assert!(
        report.contains("from 10.0 µs to 10.3 µs")
            && report.contains("confirmed on 12 fresh rounds"),
        "{report}"
    );
    assert!(!report.contains("(kept)"), "{report}");
}

#[test]
fn one_more_unlucky_offset_is_no_regression_but_lost_alignment_is() {
    let (steady, one_unlucky) = ([1.0; 4], [1.0, 1.0, 1.14, 1.0]);
    let two_unlucky = [1.14, 1.14, 1.0, 1.0];
    let ran = |today, kept, wobbles: f64| {
        let time = move |build, round| {
            1e4 * if build == MINE { 1.0 + wobbles * wobble(round) } else { 1.0 }
        };
        against_at(vec![today, kept], BaselineMatch::Different, OWN_ROUNDS, time)
    };
    let lucky = ran(two_unlucky, one_unlucky, 0.0);
    assert_eq!(
        (lucky.change.verdict, Outcome::of(&lucky.results)),
        (Verdict::Level, Outcome::Clean)
    );
    assert!(format!("{:?}", report::blocks(&lucky.results)).contains("only at some link offsets"));
    assert_eq!(ran(one_unlucky, steady, 0.0).change.verdict, Verdict::Slower);
    assert_eq!(
        ran(one_unlucky.map(|time| time * 1.03), one_unlucky, 0.0).change.verdict,
        Verdict::Slower
    );
    // Under noise, luck is told from a slowdown only after more rounds.
    for (factor, verdict) in [(1.01, Verdict::Level), (1.02, Verdict::Slower)] {
        let noisy = ran(two_unlucky.map(|time| time * factor), one_unlucky, 0.04);
        assert_eq!(noisy.change.verdict, verdict);
        assert!(noisy.fresh_rounds > 12);
    }
}

#[test]
fn a_passing_slowdown_is_cleared() {
    let ran = slower_by(|round| if round <= OWN_ROUNDS { 1.5 } else { 1.0 });
    assert_eq!((ran.change.verdict, ran.fresh_rounds), (Verdict::Level, 12));
    assert_eq!(Outcome::of(&ran.results), Outcome::Clean);
}

#[test]
fn only_what_may_have_changed_gets_fresh_rounds() {
    for (factor, verdict, fresh_rounds) in [
        (1.009, Verdict::Level, 0),
        (0.985, Verdict::Level, 0),
        (1.019, Verdict::Level, 12),
        (0.9, Verdict::Faster, 12),
    ] {
        let ran = slower_by(move |_| factor);
        assert_eq!((ran.change.verdict, ran.fresh_rounds), (verdict, fresh_rounds), "{factor}");
    }
}

#[test]
fn noise_takes_more_rounds_and_raises_no_alarm() {
    let ran = slower_by(|round| 1.03 + 0.03 * wobble(round));
    assert_eq!(ran.change.verdict, Verdict::Slower);
    assert!(ran.fresh_rounds > 12);
    assert_eq!(slower_by(|round| 1.0 + 0.08 * wobble(round)).change.verdict, Verdict::Level);
    let ran = slower_by(|round| 1.02 + 0.2 * wobble(round));
    assert_eq!((ran.change.verdict, ran.fresh_rounds), (Verdict::Noisy, 768));
}

#[test]
fn identical_code_is_unchanged_whatever_the_clock_says() {
    let ran = against(
        BaselineMatch::Identical,
        OWN_ROUNDS,
        |build, _| if build == MINE { 9e4 } else { 1e4 },
    );
    assert_eq!((ran.change.verdict, ran.kept_samples), (Verdict::Unchanged, 0));
}

#[test]
fn too_few_rounds_decide_nothing() {
    let ran =
        against(BaselineMatch::Different, 8, |build, _| if build == MINE { 9e4 } else { 1e4 });
    assert_eq!(
        (ran.change.verdict, Outcome::of(&ran.results)),
        (Verdict::Undecided, Outcome::Inconclusive)
    );
}

#[test]
fn a_crash_is_charged_to_the_build_that_crashed_whenever_it_comes() {
    for crash_round in [0, 4, OWN_ROUNDS + 2] {
        let crashing = |culprit| {
            against(BaselineMatch::Different, OWN_ROUNDS, move |build, round| match build {
                _ if build == culprit && round >= crash_round => 0.0,
                MINE => 2e4,
                _ => 1e4,
            })
        };
        let ran = crashing(KEPT);
        let row = &ran.results.suites[0].rows[0];
        assert_eq!((row.status, &row.reason, row.builds.len()), (RowStatus::Ok, &None, 2));
        assert_eq!(ran.change.reason.as_deref(), Some("the kept build failed: it crashed"));
        assert_eq!(Outcome::of(&ran.results), Outcome::Inconclusive);
        let ran = crashing(MINE);
        assert_eq!(
            (ran.change.verdict, Outcome::of(&ran.results)),
            (Verdict::Refused, Outcome::Finding)
        );
    }
}

#[test]
fn an_interval_only_just_above_zero_is_no_regression() {
    let limits = yardstick::verdict::compare::paired::Threshold(0.02);
    let verdict = |low| {
        let (of, to) = Default::default();
        let ratio =
            yardstick::results::Ratio { of, to, value: 1.025, low: Some(low), high: Some(1.045) };
        limits.judge(Default::default(), &ratio).verdict
    };
    assert_eq!([verdict(1.003), verdict(1.012)], [Verdict::Noisy, Verdict::Slower]);
}

#[test]
fn a_gate_is_compared_with_its_saved_builds_in_runs_of_its_own_kind() {
    let manifest = format!(
        "gate.threshold = 1\n{}",
        scripted::manifest(1).replace("returns", "items = 1\nreturns")
    );
    for (factor, verdict) in [(1.0, Verdict::Level), (1.05, Verdict::Slower)] {
        let script = Scripted::new(move |call| if call.build == MINE { 1e4 * factor } else { 1e4 });
        let suite = run_against(&script, &manifest, OWN_ROUNDS).suites.remove(0);
        let change = suite.comparisons[0].changes.iter().find(|change| change.build == "subject");
        assert_eq!(change.unwrap().verdict, verdict);
        assert_eq!(suite.rows[0].series("subject").unwrap().runs.len(), 5, "its rule is kept");
    }
}

#[test]
fn a_periodic_cost_of_a_tenth_is_caught_at_any_period_inside_the_horizon() {
    for period in [10, 100, 1000, 10_000, 100_000] {
        let script = Scripted::new(move |call| {
            let is_current = call.build == MINE || call.build == CONTROL;
            let flushes = if is_current { scripted::multiples(call, period) } else { 0.0 };
            800.0 * (1.0 + 0.1 * period as f64 * flushes / call.calls as f64)
        });
        let script = script.with(|script| script.is_stateless = false);
        let results = run_against(&script, &scripted::manifest(1), OWN_ROUNDS);
        let changes = &results.suites[0].comparisons[0].changes;
        let change = changes.iter().find(|change| change.build == "subject").unwrap();
        assert_eq!(change.verdict, Verdict::Slower, "period {period}");
        scripted::assert_near(change.factor.unwrap(), 1.1, 0.02);
    }
}

#[test]
fn a_build_that_no_longer_settles_does_not_pass() {
    let script =
        Scripted::new(|call| 1e4 + if call.build == KEPT { 0.0 } else { call.made as f64 / 10.0 });
    let script = script.with(|script| script.is_stateless = false);
    let results = run_against(&script, &scripted::manifest(1), OWN_ROUNDS);
    let changes = &results.suites[0].comparisons[0].changes;
    let change = changes.iter().find(|change| change.build == "subject").unwrap();
    assert_eq!(change.verdict, Verdict::Noisy);
    assert!(change.reason.as_ref().unwrap().contains("never settles"));
}
