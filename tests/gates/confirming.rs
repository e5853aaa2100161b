//! Suspecting and confirming a slowdown, on a scripted clock.

use std::time::Duration;

use anyhow::{Result, ensure};
use yardstick::inputs::Scalar;
use yardstick::results::comparison::{Change, Verdict};
use yardstick::results::{Results, RowStatus};
use yardstick::run::Request;
use yardstick::run::kept::{Description, Kept, Likeness, Twin, Twins};
use yardstick::verdict::Outcome;
use yardstick::worker::{Answer, Crew, Part, Placement, Sample};
use yardstick::{report, suite};

use crate::common::Sandbox;
use crate::numbers;

const MINE: usize = 1;
const KEPT: usize = 2;
/// The rounds of a row that is quiet, counted as the script counts them.
const OWN_ROUNDS: usize = 9;

/// `time` gives a build's nanoseconds a call in a round, counted from 1, or 0 for a crash.
struct Scripted<F> {
    time: F,
    /// A factor for today's build and for the kept one at each link offset. Empty for one offset.
    layouts: Vec<[f64; 4]>,
    starts: usize,
    kept_samples: usize,
}

impl<F: Fn(usize, usize) -> f64> Crew for Scripted<F> {
    fn start(&mut self, builds: &[usize]) -> Result<()> {
        self.starts += usize::from(!builds.is_empty());
        Ok(())
    }

    fn place(&mut self, _: Placement) -> Result<()> {
        Ok(())
    }

    fn bind(&mut self, _: usize) -> Result<usize> {
        Ok(if self.layouts.is_empty() { 1 } else { 4 })
    }

    fn sample(&mut self, build: usize, offset: usize, calls: u64) -> Result<Sample> {
        self.kept_samples += usize::from(build == KEPT);
        let luck =
            self.layouts.get(usize::from(build == KEPT)).map_or(1.0, |layout| layout[offset]);
        self.timed(build, calls as f64 * luck)
    }

    fn answer(&mut self, build: usize, _: usize, _: u8) -> Result<(Answer<'_>, Sample)> {
        Ok((Answer { parts: vec![Part::scalar("it", Scalar::U8, 1)] }, self.timed(build, 1.0)?))
    }

    fn release(&mut self, _: usize) -> Result<()> {
        Ok(())
    }

    // One start to check, and one for each round: nothing is calibrated unless there are offsets.
    fn self_timed_calls(&self) -> Option<u64> {
        self.layouts.is_empty().then_some(1)
    }
}

impl<F: Fn(usize, usize) -> f64> Scripted<F> {
    fn timed(&self, build: usize, calls: f64) -> Result<Sample> {
        let ns = ((self.time)(build, self.starts.saturating_sub(1)) * calls) as u64;
        ensure!(ns > 0, "it crashed");
        Ok(Sample { wall_ns: ns, cpu_ns: ns, readings: 1, ..Sample::default() })
    }
}

struct Ran {
    results: Results,
    change: Change,
    fresh_rounds: usize,
    kept_samples: usize,
}

fn against(likeness: Likeness, rounds: usize, time: impl Fn(usize, usize) -> f64) -> Ran {
    against_at(Vec::new(), likeness, rounds, time)
}

fn against_at(
    layouts: Vec<[f64; 4]>,
    likeness: Likeness,
    rounds: usize,
    time: impl Fn(usize, usize) -> f64,
) -> Ran {
    let mut results = numbers::run(&[("a", 1, 1)]);
    let sandbox = Sandbox::new();
    let description = Description::new(&results, Vec::new());
    sandbox.write("base/builds.json", serde_json::to_string(&description).unwrap());
    let mut request = Request::default();
    request.settings.rounds = Some(rounds);
    request.comparing.against = Some(Kept::open(&sandbox.path("base")).unwrap());
    request.columns.only = vec!["mine".into()];

    let mut twins = Twins::new(&request);
    twins.pause = Duration::ZERO;
    twins.all.push(Twin {
        build: "mine".into(),
        today: MINE,
        kept: Some(KEPT),
        rows: vec![likeness],
    });
    let mut crew = Scripted { time, layouts, starts: 0, kept_samples: 0 };
    let document = &mut results.suites[0];
    document.rows[0].rounds.clear();
    twins
        .verify_and_measure(
            &mut crew,
            &[suite::Row { name: "a".into(), ..Default::default() }],
            document,
        )
        .unwrap();

    let comparison = &mut document.comparisons[0];
    comparison.changes.retain(|change| change.build == "mine");
    let fresh_rounds = comparison.samples.get("a").map_or(0, |samples| samples.confirmation.len());
    Ran {
        change: comparison.changes[0].clone(),
        fresh_rounds,
        kept_samples: crew.kept_samples,
        results,
    }
}

/// Today's build takes `factor` of the others' time in each round.
fn slower_by(factor: impl Fn(usize) -> f64) -> Ran {
    against(Likeness::Different, OWN_ROUNDS, |build, round| {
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
        let time =
            |build, round| 1e4 * if build == MINE { 1.0 + wobbles * wobble(round) } else { 1.0 };
        against_at(vec![today, kept], Likeness::Different, OWN_ROUNDS, time)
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
    let unclear = ran(two_unlucky.map(|time| time * 1.01), one_unlucky, 0.04);
    assert_eq!((unclear.change.verdict, unclear.fresh_rounds), (Verdict::Noisy, 96));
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
        let ran = slower_by(|_| factor);
        assert_eq!((ran.change.verdict, ran.fresh_rounds), (verdict, fresh_rounds), "{factor}");
    }
}

#[test]
fn noise_takes_more_rounds_and_raises_no_alarm() {
    let ran = slower_by(|round| 1.03 + 0.03 * wobble(round));
    assert_eq!(ran.change.verdict, Verdict::Slower);
    assert!(ran.fresh_rounds > 12);
    assert_eq!(slower_by(|round| 1.0 + 0.08 * wobble(round)).change.verdict, Verdict::Level);
    let ran = slower_by(|round| 1.03 + 0.2 * wobble(round));
    assert_eq!((ran.change.verdict, ran.fresh_rounds), (Verdict::Noisy, 96));
}

#[test]
fn identical_code_is_unchanged_whatever_the_clock_says() {
    let ran =
        against(Likeness::Identical, OWN_ROUNDS, |build, _| if build == MINE { 9e4 } else { 1e4 });
    assert_eq!((ran.change.verdict, ran.kept_samples), (Verdict::Unchanged, 0));
}

#[test]
fn too_few_rounds_decide_nothing() {
    let ran = against(Likeness::Different, 8, |build, _| if build == MINE { 9e4 } else { 1e4 });
    assert_eq!(
        (ran.change.verdict, Outcome::of(&ran.results)),
        (Verdict::Undecided, Outcome::Inconclusive)
    );
}

#[test]
fn a_crash_is_charged_to_the_build_that_crashed_whenever_it_comes() {
    for crash_round in [0, 4, OWN_ROUNDS + 2] {
        let crashing = |culprit| {
            against(Likeness::Different, OWN_ROUNDS, |build, round| match build {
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
    let limits = yardstick::verdict::compare::paired::Limits { threshold: 0.02, noise_limit: 0.1 };
    let verdict = |low| {
        let (of, to) = Default::default();
        let ratio =
            yardstick::results::Ratio { of, to, value: 1.025, low: Some(low), high: Some(1.045) };
        limits.judge(Default::default(), &ratio).verdict
    };
    assert_eq!([verdict(1.003), verdict(1.012)], [Verdict::Noisy, Verdict::Slower]);
}
