//! The stopping rule keeps its promise, by arithmetic and by simulation.

use yardstick::inputs::Stream;
use yardstick::measure::looks::LOOKS;
use yardstick::results::Settings;
use yardstick::run::Request;
use yardstick::stats;

use crate::common::Sandbox;
use crate::common::scripted::{
    OTHER, SUBJECT, Scripted, apart, assert_near, manifest, normal, normal_from,
};

#[test]
fn the_looks_together_miss_under_five_percent() {
    let missed: f64 =
        LOOKS.iter().map(|look| stats::interval_rank(look.rounds, look.miss_rate).unwrap().1).sum();
    assert!((0.04..0.05).contains(&missed), "{missed}");
}

/// The worst rule there is: stop as soon as the interval is wrong.
#[test]
fn no_rule_can_make_intervals_miss_more_often() {
    const TRIALS: usize = 20_000;
    let mut stream = Stream::named(1, "trials");
    let mut is_ever_wrong = || {
        // Skewed, with median 0.
        let rounds: Vec<f64> = (0..LOOKS[LOOKS.len() - 1].rounds)
            .map(|_| normal_from(&mut stream).exp() - 1.0)
            .collect();
        let intervals = LOOKS
            .iter()
            .map(|look| stats::median_interval(&rounds[..look.rounds], look.miss_rate).unwrap());
        intervals.into_iter().any(|(low, high)| low > 0.0 || high < 0.0)
    };
    let missed = (0..TRIALS).filter(|_| is_ever_wrong()).count() as f64 / TRIALS as f64;
    assert!((0.035..0.05).contains(&missed), "{missed}");
}

#[test]
fn intervals_from_the_whole_scheduler_hold_the_true_ratio() {
    const ROWS: usize = 600;
    // From rows that stop at once to rows that would like every look.
    let deviation = |row: usize| [0.002, 0.005, 0.01, 0.03][row % 4];
    let mut noise = std::collections::HashMap::new();
    let script = Scripted::new(move |call| {
        let of_round =
            *noise.entry((call.row, call.pass)).or_insert_with(|| normal((call.row, call.pass)));
        if call.build == SUBJECT { 25e3 * (deviation(call.row) * of_round).exp() } else { 25e3 }
    });
    let rows = script
        .run(ROWS, Settings { reps: Some(1), ..Settings::default() }, 1)
        .suites
        .remove(0)
        .rows;
    let held = rows
        .iter()
        .filter_map(|row| row.ratios[0].interval())
        .filter(|(low, high)| (low..=high).contains(&&1.0))
        .count();
    assert!(held as f64 / ROWS as f64 >= 0.95, "{held} of {ROWS}");

    let rounds = |kind: usize| {
        stats::median(
            &rows
                .iter()
                .skip(kind)
                .step_by(4)
                .map(|row| row.rounds.len() as f64)
                .collect::<Vec<_>>(),
        )
    };
    assert!(rounds(0) == 9.0 && rounds(3) >= 19.0, "the rounds go where the doubt is");
    assert!(rows.iter().all(|row| LOOKS.iter().any(|look| look.rounds == row.rounds.len())));
}

#[test]
fn geomean_intervals_hold_with_rows_that_stop_at_different_rounds() {
    const GROUPS: usize = 250;
    const ROWS: usize = 6;
    let kernels = (0..GROUPS * ROWS).map(|row| {
        format!("[[kernel]]\nname = 'k{row}'\ngroup = 'g{}'\nreturns = 'u8'\n", row / ROWS)
    });
    let manifest = String::from_iter(kernels) + &manifest(0);
    // The share of a round's noise that its rows have in common, as when the machine changes state.
    for common in [0.0_f64, 0.5] {
        let mut noise = std::collections::HashMap::new();
        let script = Scripted::new(move |call| {
            let (row, pass) = (call.row, call.pass);
            let of_round = *noise.entry((row, pass)).or_insert_with(|| {
                common.sqrt() * normal((row / ROWS, pass, "all"))
                    + (1.0 - common).sqrt() * normal((row, pass))
            });
            let deviation = [0.004, 0.007, 0.01][row % 3];
            if call.build == SUBJECT { 25e3 * (deviation * of_round).exp() } else { 25e3 }
        });
        let script = script.with(|script| {
            script.offsets = 1;
            script.capabilities.self_timed_calls = Some(1);
        });
        let suite = script.run_in(&Sandbox::new(), &manifest, Request::default()).suites.remove(0);
        let stops: std::collections::HashSet<usize> =
            suite.rows.iter().map(|row| row.rounds.len()).collect();
        assert!(stops.len() > 1);
        let intervals = suite
            .geomeans
            .iter()
            .filter(|mean| mean.group.is_some())
            .map(|mean| mean.ratio.interval().unwrap());
        let held = |share_of_width: f64| {
            let holds = |(low, high): &(f64, f64)| {
                ((low + high) / 2.0 - 1.0).abs() <= share_of_width * (high - low) / 2.0
            };
            intervals.clone().filter(holds).count() as f64 / GROUPS as f64
        };
        println!(
            "with {common} in common, {} held, and {} at half the width",
            held(1.0),
            held(0.5)
        );
        assert!(held(1.0) >= 0.94, "{} with {common} in common", held(1.0));
        assert!(held(0.5) < 0.94, "with {common} in common, half the width would do");
    }
}

#[test]
fn a_kernel_that_is_folded_away_stays_out_of_the_geomean() {
    // The scripted empty call takes 1 ns.
    let script = Scripted::new(|call| match (call.row, call.build) {
        (_, OTHER) => 5e3,
        (0, _) => 1.1,
        _ => 1e4,
    });
    let results = script.run(2, Settings::default(), 1);
    let mean = &results.suites[0].geomeans[0];
    assert_eq!((mean.rows, mean.of_rows), (1, 2));
    assert_near(mean.ratio.value, 2.0, 0.001);
    let report = format!("{:?}", yardstick::report::blocks(&results));
    assert!(report.contains("Under subject, k0 took hardly longer than an empty call"), "{report}");
    assert!(!report.contains("towards 1"), "{report}");
}

#[test]
fn a_ratio_that_the_clock_may_have_moved_is_no_surer_than_that() {
    let noise = |readings_a_call| {
        let script = Scripted::new(|call| apart(call, 100.0, 4.0));
        script.with(|script| script.empty_call = (30, readings_a_call)).one_row().noise.unwrap()
    };
    assert!(noise(0) < 0.01);
    assert_near(noise(1), 30.0 / 100.0 - 30.0 / 400.0, 0.01);
}

#[test]
fn later_looks_keep_to_their_share_of_the_time() {
    let script =
        Scripted::new(|call| 500e3 * (0.2 * normal((call.row, call.pass, call.build))).exp());
    script.run(20, Settings::default(), 1);
    let first_look =
        script.log().iter().find(|call| call.pass > 2 + 9).expect("some rows go on").now_ns;
    assert!(script.log().last().unwrap().now_ns < 2.5 * first_look);
}
