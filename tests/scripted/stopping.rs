//! The stopping rule keeps its promise, by arithmetic and by simulation.

use yardstick::inputs::Stream;
use yardstick::measure::looks::LOOKS;
use yardstick::results::Settings;
use yardstick::stats;

use crate::common::scripted::{SUBJECT, Scripted, normal, normal_from};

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
fn later_looks_keep_to_their_share_of_the_time() {
    let script =
        Scripted::new(|call| 500e3 * (0.2 * normal((call.row, call.pass, call.build))).exp());
    script.run(20, Settings::default(), 1);
    let first_look =
        script.log().iter().find(|call| call.pass > 2 + 9).expect("some rows go on").now_ns;
    assert!(script.log().last().unwrap().now_ns < 2.5 * first_look);
}
