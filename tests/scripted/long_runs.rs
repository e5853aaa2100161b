//! Each kind of ordinary code that short samples misread, planted. The true ratio is known.

use yardstick::report::{self, terminal::Terminal};
use yardstick::results::{Clock, Method, Results, Row, RowStatus, Settings};
use yardstick::run::Request;
use yardstick::verdict::Outcome;

use crate::common::Sandbox;
use crate::common::scripted::{
    Call, OTHER, SUBJECT, Scripted, apart, assert_near, manifest, multiples, normal,
};

fn stateful(time: impl FnMut(Call) -> f64 + 'static) -> Scripted {
    Scripted::new(time).with(|script| script.is_stateless = false)
}

fn run(script: &Scripted, manifest: &str) -> Results {
    script.run_in(&Sandbox::new(), manifest, Request::default())
}

fn table(results: &Results) -> String {
    let table = Terminal::PLAIN.render(&report::blocks(results));
    table.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn ratio(row: &Row) -> f64 {
    row.ratios[0].value
}

/// A call takes `call_ns`. Once in `period` calls the subject pays for twice that many more.
fn flushing(call_ns: f64, period: u64) -> Scripted {
    stateful(move |call| {
        let flushed = 2.0 * period as f64 * multiples(call, period) / call.calls as f64;
        apart(call, call_ns, 1.0 + flushed)
    })
}

#[test]
fn a_cost_paid_once_in_many_calls_is_counted() {
    for period in [10, 2048, 33_333, 77_000, 100_000] {
        let row = flushing(330.0, period).one_row();
        assert_eq!((row.method, row.status), (Some(Method::LongRuns), RowStatus::Ok));
        assert_near(ratio(&row), 3.0, 0.03);
        assert_near(row.time_ns["subject"], 990.0, 0.03);
    }
}

#[test]
fn a_longer_horizon_counts_a_rarer_cost() {
    let settings = Settings { horizon_ns: Some(2_000_000_000), ..Settings::default() };
    let results = flushing(600.0, 1_000_000).run(1, settings, 1);
    assert_near(ratio(&results.suites[0].rows[0]), 3.0, 0.03);
    assert!(table(&results).contains("long runs with a horizon of 2s"));
}

#[test]
fn a_collector_on_another_thread_is_counted_and_gets_no_cores() {
    let script = stateful(|_| 1000.0).with(|script| {
        script.adjust = Box::new(|call, sample| {
            if call.build != OTHER && !call.alone.is_some_and(|it| it.without_housekeeping) {
                sample.other_threads_ns = (multiples(call, 5000) * 2.5e6) as u64;
                sample.wall_ns += sample.other_threads_ns;
                sample.waited = sample.other_threads_ns > 0;
            }
        })
    });
    let row = script.one_row();
    assert_eq!((row.cores, row.clock), (None, Clock::Cpu));
    assert_near(ratio(&row), 1.5, 0.02);
}

#[test]
fn a_few_costly_inputs_count_like_the_rest() {
    let with_sets = format!(
        "data.x = {{ type = 'u8', len = 8, fill = 'bits', sets = 64 }}\n{}",
        manifest(1).replace("returns", "args = [{ in = 'x' }]\nreturns")
    );
    // One set in 16 is 49 times dearer, which makes the mean 4.
    let time = |call_ns| {
        move |call: Call| {
            let costly = multiples(Call { made: call.first_set as u64 + 5, ..call }, 16);
            apart(call, call_ns, 1.0 + 48.0 * costly / call.calls as f64)
        }
    };
    for script in [
        Scripted::new(time(2e3)),
        Scripted::new(time(2e5)),
        stateful(time(2e3)),
        stateful(time(5e6)),
    ] {
        let row = run(&script, &with_sets).suites.remove(0).rows.remove(0);
        assert_eq!((row.method, row.status), (Some(Method::LongRuns), RowStatus::Ok));
        assert_near(ratio(&row), 4.0, 1e-3);
    }
}

#[test]
fn no_row_meets_what_another_left_behind() {
    let script =
        stateful(|call| apart(call, 100.0, if call.earlier_rows > 0 { 1.0 } else { 200.0 }));
    for row in &script.run(3, Settings::default(), 1).suites[0].rows {
        assert_near(ratio(row), 200.0, 1e-3);
    }
}

#[test]
fn a_process_holds_one_copy_of_the_globals_and_every_offset_counts_equally() {
    let row = stateful(|call| {
        let luck = if call.offset == 0 { 1.4 } else { 1.0 };
        apart(call, 1000.0, luck * call.offsets_used as f64)
    })
    .one_row();
    assert_near(ratio(&row), 1.1, 1e-3);
    assert!(row.noise.unwrap() < 1e-3, "the offsets' differences are no noise");
}

#[test]
fn state_that_settles_late_is_waited_for() {
    for (calls, factor) in [(10_000, 200.0), (1_000_000, 5.0), (1_150_000, 0.5)] {
        let row = stateful(move |call| {
            let late = (call.made + call.calls).saturating_sub(calls).min(call.calls) as f64;
            apart(call, 300.0, 1.0 + (factor - 1.0) * late / call.calls as f64)
        })
        .one_row();
        assert_eq!(row.status, RowStatus::Ok);
        assert_near(ratio(&row), factor, 1e-3);
    }
}

#[test]
fn a_heap_that_is_still_growing_is_waited_for_although_its_cost_is_small() {
    let is_growing = |call: Call| call.build != OTHER && call.made < 250_000;
    let script = stateful(move |call| if is_growing(call) { 1040.0 } else { 1000.0 });
    let script = script.with(|script| {
        script.adjust = Box::new(move |call, sample| {
            sample.page_faults = if is_growing(call) { call.calls / 25 } else { 0 };
        })
    });
    assert_near(ratio(&script.one_row()), 1.0, 1e-3);
}

#[test]
fn a_row_that_never_settles_is_inconclusive_and_says_so() {
    // A list that every call appends to and scans: in one build, and in both.
    for other_grows in [0.0, 1.0] {
        let script = stateful(move |call| {
            100.0 + call.made as f64 * if call.build == OTHER { other_grows } else { 1.0 }
        });
        let results = script.run(1, Settings::default(), 1);
        assert_eq!(Outcome::of(&results), Outcome::Inconclusive);
        assert!(table(&results).contains("never settles"), "{}", table(&results));
    }
}

#[test]
fn a_drifting_machine_is_not_taken_for_a_kernel_that_never_settles() {
    let row = stateful(|call| apart(call, 1000.0, 2.0) * (1.5 + 0.5 * (call.now_ns / 4e8).sin()))
        .one_row();
    assert_eq!(row.status, RowStatus::Ok);
    assert_near(ratio(&row), 2.0, 0.01);
}

#[test]
fn long_runs_are_linked_as_an_executable_would_be() {
    let row = stateful(|call| {
        apart(call, 1000.0, if call.alone.is_some_and(|it| it.as_executable) { 0.66 } else { 1.48 })
    });
    assert_near(ratio(&row.one_row()), 0.66, 1e-3);
}

#[test]
fn a_kernel_on_several_threads_gets_every_core_unless_it_names_a_number() {
    let script = stateful(|call| apart(call, 1e5, 0.2)).with(|script| {
        script.adjust = Box::new(|call, sample| {
            sample.other_threads_ns = if call.build == OTHER { 0 } else { 5 * sample.cpu_ns };
        })
    });
    let results = run(&script, &manifest(2).replacen("returns", "cores = 2\nreturns", 1));
    let rows = &results.suites[0].rows;
    assert_eq!([rows[0].cores, rows[1].cores], [Some(2), Some(6)]);
    assert_eq!(rows[1].clock, Clock::Wall);
    assert_near(ratio(&rows[1]), 0.2, 1e-3);
    assert!(table(&results).contains("k0 ran on 2 cores. k1 ran on 6 cores."));
}

#[test]
fn time_asleep_is_counted() {
    let script = stateful(|_| 1000.0).with(|script| {
        script.adjust = Box::new(|call, sample| {
            let asleep_ns = if call.build == OTHER { 0.0 } else { multiples(call, 10_000) * 5e6 };
            (sample.wall_ns, sample.waited) = (sample.wall_ns + asleep_ns as u64, asleep_ns > 0.0);
        })
    });
    assert_near(ratio(&script.one_row()), 1.5, 0.02);
}

#[test]
fn time_lost_to_another_process_is_not() {
    let script = stateful(|call| apart(call, 1000.0, 2.0)).with(|script| {
        script.preempted = Box::new(|call| if call.build == OTHER { 0.0 } else { 3e6 });
    });
    assert_near(ratio(&script.one_row()), 2.0, 1e-3);
}

#[test]
fn slices_are_lengthened_for_a_kernel_that_starts_each_one_cold() {
    let mut last = OTHER;
    let row = stateful(move |call| {
        let is_cold = std::mem::replace(&mut last, call.build) != call.build && call.build != OTHER;
        1000.0 + if is_cold { 400e3 / call.calls as f64 } else { 0.0 }
    })
    .one_row();
    assert_near(ratio(&row), 1.0, 0.02);
}

#[test]
fn long_calls_share_the_core_unless_that_slows_them() {
    for (crowding, is_shared) in [(1.02, true), (1.5, false)] {
        let script =
            Scripted::new(move |call| 50e6 * if call.in_flight > 1 { crowding } else { 1.0 });
        let row = script.one_row();
        assert_eq!(row.method, Some(Method::LongRuns));
        assert_near(row.time_ns["subject"], 50e6 * if is_shared { crowding } else { 1.0 }, 1e-6);
    }
}

#[test]
fn the_rows_of_a_pair_run_side_by_side() {
    let script = stateful(|call| [1e3, 1e5][call.row] * (1.5 + 0.5 * (call.now_ns / 2e8).sin()));
    let results = run(&script, &manifest(2).replace("'k1'", "'k1'\nagainst = 'k0'"));
    assert_near(results.suites[0].rows[1].quotients["subject"].value, 100.0, 0.01);
}

#[test]
fn intervals_of_long_runs_hold_the_true_ratio() {
    const ROWS: usize = 200;
    let mut luck = std::collections::HashMap::new();
    let script = stateful(move |call| {
        let key = (call.row, call.pass);
        let luck = *luck.entry(key).or_insert_with(|| normal(key));
        let offset_cost = [0.9, 1.0, 1.0, 1.1][call.offset];
        if call.build == SUBJECT { 1e7 * offset_cost * (1.0 + 0.03 * luck) } else { 1e7 }
    });
    let rows = script.run(ROWS, Settings::default(), 1).suites.remove(0).rows;
    let intervals = rows.iter().filter_map(|row| row.ratios[0].interval());
    let held = intervals.filter(|(low, high)| (low..=high).contains(&&1.0)).count();
    assert!((0.93..1.0).contains(&(held as f64 / ROWS as f64)), "{held} of {ROWS}");
}
