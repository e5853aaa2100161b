//! Each known cause of a wrong ratio, planted.

use yardstick::report::{self, terminal::Terminal};
use yardstick::results::{Clock, Method, Results, RowStatus, Settings};
use yardstick::verdict::{Outcome, close_to_empty};

use crate::common::scripted::{OTHER, SUBJECT, Scripted, apart, assert_near, normal};

fn table(results: &Results) -> String {
    Terminal::PLAIN.render(&report::blocks(results))
}

#[test]
fn samples_last_alike_however_far_apart_the_builds_are() {
    let row = Scripted::new(move |call| apart(call, 500.0, 100.0)).one_row();
    assert_near(row.ratios[0].value, 100.0, 1e-6);
    assert_near(row.time_ns["other"], 500.0, 1e-6);
    let samples = &row.rounds[8].samples;
    assert_eq!(samples["other"].wall_ns, samples["subject"].wall_ns);
}

#[test]
fn a_drifting_machine_cancels() {
    let script = Scripted::new(move |call| {
        apart(call, 1000.0, 2.0) * (1.5 + 0.5 * (call.now_ns / 3e6).sin())
    });
    let results = script.run(1, Settings::default(), 1);
    assert_near(results.suites[0].rows[0].ratios[0].value, 2.0, 0.004);
    assert!(table(&results).contains("Times moved between rounds, most on k0"));
}

#[test]
fn an_interruption_every_millisecond_is_voted_down() {
    let script = Scripted::new(move |call| apart(call, 1000.0, 2.0));
    script.0.borrow_mut().preempted =
        Box::new(|call| if call.now_ns % 1e6 < 26e3 { 20e3 } else { 0.0 });
    assert_near(script.one_row().ratios[0].value, 2.0, 1e-6);
}

#[test]
fn long_samples_use_cpu_time() {
    let script = Scripted::new(move |call| apart(call, 3e6, 1.4));
    script.0.borrow_mut().preempted = Box::new(|call| if call.build == OTHER { 0.0 } else { 8e6 });
    let row = script.one_row();
    assert_eq!(row.clock, Clock::Cpu);
    assert_near(row.ratios[0].value, 1.4, 1e-6);
}

#[test]
fn a_short_run_gets_longer_if_its_answer_is_rough() {
    let rounds = |spread: f64| {
        let wobble = move |pass: usize| 1.0 + spread * (pass % 3) as f64;
        Scripted::new(move |call| apart(call, 4e6, wobble(call.pass))).one_row().rounds.len()
    };
    assert_eq!([rounds(0.02), rounds(0.08)], [9, 19]);
}

#[test]
fn a_build_that_settles_slowly_is_warmed_that_long_at_every_offset() {
    let script =
        Scripted::new(
            move |call| if call.build != OTHER && call.warm_ns < 1.5e6 { 1840.0 } else { 990.0 },
        );
    assert_near(script.one_row().ratios[0].value, 1.0, 1e-3);
}

#[test]
fn a_build_that_the_others_unsettle_is_timed_unbroken() {
    let (mut running, mut since_ns) = ((0, 0), 0.0);
    let results = Scripted::new(move |call| {
        if std::mem::replace(&mut running, (call.build, call.offset)) != running {
            since_ns = call.now_ns;
        }
        let has_learnt = call.row == 0 && call.now_ns - since_ns > 400e3;
        if call.build != OTHER && !has_learnt { 3000.0 } else { 1000.0 }
    })
    .run(2, Settings::default(), 1);
    let [learning, steady] = &results.suites[0].rows[..] else { panic!() };
    assert_near(learning.ratios[0].value, 1.0, 1e-6);
    assert_near(steady.ratios[0].value, 3.0, 1e-6);
    assert_eq!(
        [learning.method, steady.method],
        [Method::LongRuns, Method::ShortSamples].map(Some)
    );
}

#[test]
fn every_offset_counts_equally_and_their_spread_is_reported() {
    let row = Scripted::new(
        move |call| if call.build != OTHER && call.offset == 2 { 1440.0 } else { 1000.0 },
    )
    .one_row();
    assert_near(row.ratios[0].value, 1.44f64.powf(0.25), 1e-6);
    assert_near(row.builds["subject"].layout.unwrap(), 0.44, 1e-6);
}

#[test]
fn a_very_long_call_is_made_no_more_often_than_an_interval_needs() {
    let script = Scripted::new(move |call| 2e9 * (1.0 + 0.02 * normal((call.pass, call.build))));
    let row = script.one_row();
    assert!(row.ratios[0].interval().is_some());
    let calls =
        script.log().into_iter().filter(|call| call.build == SUBJECT).map(|call| call.calls);
    // Two to check it, one beside the other builds' on trial, nine timed, and one to check again.
    assert_eq!(calls.sum::<u64>(), 2 + 1 + 9 + 1);
    let offsets: Vec<u8> =
        row.rounds.iter().map(|round| round.samples["subject"].offset[0]).collect();
    assert_eq!(offsets, [0, 1, 2, 3, 0, 1, 2, 3, 0]);
}

#[test]
fn a_very_short_call_is_marked() {
    let results = Scripted::new(move |call| if call.row == 0 { 2.0 } else { 200.0 }).run(
        2,
        Settings::default(),
        1,
    );
    assert_eq!(
        results.suites[0].rows.iter().map(close_to_empty).collect::<Vec<_>>(),
        [true, false]
    );
    assert!(table(&results).contains("k0 *"));
}

#[test]
fn a_build_that_fails_late_loses_its_ratio_and_nothing_else_is_lost() {
    let script = Scripted::failing(move |call| {
        anyhow::ensure!((call.row, call.build, call.pass) != (0, SUBJECT, 7), "crashed");
        Ok(apart(call, 1000.0, 3.0))
    });
    let results = script.run(2, Settings::default(), 1);
    let suite = &results.suites[0];
    assert_eq!((suite.rows[0].status, suite.rows[0].ratios.len()), (RowStatus::Refused, 0));
    assert_eq!(suite.rows[0].time_ns.keys().collect::<Vec<_>>(), ["other"]);
    assert_eq!((suite.geomeans[0].rows, suite.geomeans[0].of_rows), (1, 2));
    assert_eq!(Outcome::of(&results).exit_code(), 1);
}

#[test]
fn a_noisy_row_is_inconclusive_and_stays_in_the_geomean() {
    let script = |call: crate::common::scripted::Call| {
        apart(call, 1000.0, 4.0)
            * if call.row == 0 { (0.4 * normal((call.pass, call.build))).exp() } else { 1.0 }
    };
    let mut results =
        Scripted::new(script).run(2, Settings { rounds: Some(9), ..Settings::default() }, 1);
    let suite = &results.suites[0];
    assert_eq!([suite.rows[0].status, suite.rows[1].status], [RowStatus::Noisy, RowStatus::Ok]);
    assert_near(suite.geomeans[0].ratio.value, (suite.rows[0].ratios[0].value * 4.0).sqrt(), 1e-6);
    assert_eq!(Outcome::of(&results).exit_code(), 3);
    results.settings.allow_noisy = true;
    assert_eq!(Outcome::of(&results).exit_code(), 0);
}

#[test]
fn a_control_that_strays_is_noise_and_hides_a_smaller_difference() {
    let row = Scripted::new(move |call| [1000.0, 1020.0, 1051.0][call.build]).one_row();
    assert_near(row.noise.unwrap(), 0.03, 0.02);
    assert!(!row.ratios[0].differs(row.noise));
}

#[test]
fn an_honesty_row_off_parity_is_a_reason_to_distrust_the_run() {
    for (ratio, is_distrusted) in [(1.01, false), (1.1, true)] {
        let mut results =
            Scripted::new(move |call| apart(call, 1000.0, ratio)).run(1, Settings::default(), 1);
        results.suites[0].rows[0].honesty = true;
        assert_eq!(table(&results).contains("Distrust this run"), is_distrusted);
    }
}
