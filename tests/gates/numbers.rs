//! `compare` on constructed results.

use yardstick::measure::estimate;
use yardstick::results::comparison::{Change, Verdict};
use yardstick::results::*;
use yardstick::verdict::compare::{self, ComparisonRule};

use crate::common::{Outcome, Sandbox};

/// A run of `mine` against `peer`, with each one's nanoseconds for each kernel.
pub fn run(times: &[(&str, u64, u64)]) -> Results {
    run_with(times, 9, 0.0)
}

/// In a third of the rounds `mine` is slower by `wobble`, and in a third it is faster.
fn run_with(times: &[(&str, u64, u64)], rounds: usize, wobble: f64) -> Results {
    let pairs = vec![Pair::new("mine", "peer")];
    let row = |&(kernel, mine, peer): &(&str, u64, u64)| {
        let round = |number: usize| {
            let mine = (mine as f64 * (1.0 + wobble * ((number % 3) as f64 - 1.0))) as u64;
            let samples =
                |ns| Samples { calls: 1, offset: vec![0], wall_ns: vec![ns], cpu_ns: vec![ns] };
            Round {
                samples: [("mine".into(), samples(mine)), ("peer".into(), samples(peer))].into(),
                ..Round::default()
            }
        };
        let cell = || Cell { answer: Some("42".into()), ..Cell::default() };
        let mut row = Row {
            kernel: kernel.into(),
            builds: [("peer".into(), cell()), ("mine".into(), cell())].into(),
            rounds: (0..rounds).map(round).collect(),
            ..Row::default()
        };
        estimate::row(&mut row, &pairs, "mine", 0.05, 0.1);
        row
    };
    let build = |name: &str| {
        let compiler = vec![FileHash { path: "/usr/bin/cc".into(), sha256: "aa".into() }];
        Build {
            name: name.into(),
            compilation: Compilation { compiler, ..Compilation::default() },
            ..Build::default()
        }
    };
    let rows: Vec<Row> = times.iter().map(row).collect();
    let suite = Suite {
        name: "made".into(),
        subject: "mine".into(),
        builds: vec![build("peer"), build("mine")],
        selected: rows.iter().map(|row| row.kernel.clone()).collect(),
        pairs,
        rows,
        ..Suite::default()
    };
    Results {
        format: FORMAT,
        yardstick: "0.1.0".into(),
        started: String::new(),
        hosts: vec![Host { id: "here".into(), ..Host::default() }],
        settings: Settings::default(),
        suites: vec![suite],
        unfinished: Vec::new(),
    }
}

fn edited(mut results: Results, edit: impl FnOnce(&mut Suite)) -> Results {
    edit(&mut results.suites[0]);
    results
}

fn command(old: &Results, new: &Results, options: &str) -> Outcome {
    let sandbox = Sandbox::new();
    sandbox.write("old.json", old.to_json().unwrap()).write("new.json", new.to_json().unwrap());
    sandbox.run(&format!("compare old.json new.json {options}"))
}

fn changes(old: &Results, new: &Results) -> Vec<Change> {
    let mut compared =
        compare::compare_files(old, new.clone(), "old", &ComparisonRule::default()).unwrap();
    compared.suites.remove(0).comparisons.remove(0).changes
}

fn verdicts(old: &Results, new: &Results) -> Vec<Verdict> {
    changes(old, new).iter().map(|change| change.verdict).collect()
}

#[test]
fn a_change_must_clear_the_threshold() {
    let old = run(&[("a", 1000, 1000), ("b", 1000, 1000), ("c", 1000, 1000), ("d", 1000, 1000)]);
    let new = run(&[("a", 1099, 1000), ("b", 1101, 1000), ("c", 910, 1000), ("d", 908, 1000)]);
    assert_eq!(
        verdicts(&old, &new),
        [Verdict::Level, Verdict::Slower, Verdict::Level, Verdict::Faster]
    );
    command(&old, &new, "")
        .exits(1)
        .prints("slower: b, mine vs peer, by +10.1%, from 1.00x to 1.10x");
    command(&old, &new, "--format markdown").exits(1).prints("| change |");
    command(&old, &new, "--regression-threshold 11").exits(0).prints("The comparison passes.");
    command(&old, &new, "--regression-threshold 5%").exits(1).prints("2 slower");
}

#[test]
fn a_change_of_method_excuses_no_regression() {
    let by = |method, ns| {
        edited(run(&[("a", ns, 1000)]), |suite| {
            (suite.rows[0].method, suite.rows[0].lead_in_ns) = (method, (ns > 1000).then_some(1e6));
        })
    };
    let (short, long) = (Some(Method::ShortSamples), Some(Method::LongRuns));
    for (old, new) in [(short, short), (short, long), (long, short), (None, short)] {
        assert_eq!(verdicts(&by(old, 1000), &by(new, 1200)), [Verdict::Slower]);
    }
    // Only 0.2.0 recorded no method, and its short samples were wrong for such a row.
    let (old, new) = (by(None, 1000), by(long, 1000));
    assert_eq!(verdicts(&old, &new), [Verdict::NotComparable]);
    command(&old, &new, "").exits(3).prints("it needs long runs, which 0.2.0 did not make");
}

#[test]
fn a_change_must_clear_both_runs_noise() {
    let old = run_with(&[("a", 1000, 1000), ("b", 1000, 1000)], 9, 0.08);
    let new = run_with(&[("a", 1150, 1000), ("b", 1170, 1000)], 9, 0.08);
    assert_eq!(verdicts(&old, &new), [Verdict::Noisy, Verdict::Slower]);
}

#[test]
fn a_row_passes_only_if_its_noise_could_not_hide_the_threshold() {
    let with = |mine| run_with(&[("a", mine, 1000)], 9, 0.02);
    command(&with(1000), &with(1050), "").exits(0);
    command(&with(1000), &with(1080), "")
        .exits(3)
        .prints("interval +5.0% to +11.0%, which does not rule out +10.0%");
    command(&with(1000), &with(1080), "--allow-noisy").exits(0);
}

#[test]
fn ratios_do_not_cross_cpu_models() {
    let on = |cpu: &str, mine| {
        let mut results = run(&[("a", mine, 1000)]);
        results.hosts[0].cpu = Some(cpu.into());
        results
    };
    for mine in [1000, 2000] {
        command(&on("one", 1000), &on("another", mine), "").exits(3).prints("different CPU models");
    }
}

#[test]
fn ratios_hold_on_a_slower_machine_and_times_do_not_cross_hosts() {
    let (old, mut new) = (run(&[("a", 1000, 2000)]), run(&[("a", 3000, 6000)]));
    let by_time = |results: &Results| edited(results.clone(), |suite| suite.compare_times = true);
    command(&by_time(&old), &by_time(&new), "").exits(1).prints("from 1.00 µs to 3.00 µs");
    new.hosts[0].id = "there".into();
    command(&old, &new, "").exits(0).prints("host was here; now there");
    command(&by_time(&old), &by_time(&new), "")
        .exits(3)
        .prints("the times are from different hosts");
}

#[test]
fn a_slower_subject_fails_when_it_is_also_the_reference() {
    let as_reference = |results| {
        edited(results, |suite| {
            (suite.reference, suite.pairs) = (Some("mine".into()), vec![Pair::new("peer", "mine")])
        })
    };
    let (old, new) =
        (as_reference(run(&[("a", 1000, 1000)])), as_reference(run(&[("a", 2000, 1000)])));
    assert_eq!(verdicts(&old, &new), [Verdict::Slower]);
    assert_eq!(verdicts(&new, &old), [Verdict::Faster]);
}

#[test]
fn missing_refused_and_different_rows_fail_until_accepted() {
    let old = run(&[("a", 1000, 1000), ("b[n=1]", 1000, 1000)]);
    let missing = run(&[("a", 1000, 1000)]);
    let refused = edited(old.clone(), |suite| suite.rows[1].refuse("mine", "it crashed".into()));
    let different = edited(old.clone(), |suite| {
        suite.rows[1].builds.values_mut().for_each(|cell| cell.answer = Some("43".into()));
    });
    let slower = run(&[("a", 1000, 1000), ("b[n=1]", 2000, 1000)]);
    for (new, says) in [
        (missing, "missing: b[n=1]"),
        (refused, "refused: b[n=1]; mine: it crashed"),
        (different, "different answer: b[n=1]"),
        (slower, "slower: b[n=1]"),
    ] {
        command(&old, &new, "").exits(1).prints(says);
        command(&old, &new, "--accept a").exits(1);
        command(&old, &new, "--accept b").exits(0).prints("1 accepted");
        command(&old, &new, "--accept b[n=1]").exits(0);
    }
    command(&old, &old, "--accept c").cannot_run("--accept: unknown kernel `c`");
}

#[test]
fn a_missing_suite_or_build_fails() {
    let old = run(&[("a", 1000, 1000)]);
    command(&old, &edited(old.clone(), |suite| suite.name = "other".into()), "")
        .exits(1)
        .prints("missing: a");
    let alone = edited(old.clone(), |suite| {
        suite.builds.remove(0);
        suite.pairs.clear();
        suite.rows[0].builds.shift_remove("peer");
    });
    command(&old, &alone, "").exits(1).prints("missing: a (peer)");
}

#[test]
fn answers_are_the_same_if_one_build_vouches_and_are_not_compared_across_seeds() {
    let old = run(&[("a", 1000, 1000)]);
    let mut new =
        edited(old.clone(), |suite| suite.rows[0].builds["mine"].answer = Some("42.0001".into()));
    assert_eq!(verdicts(&old, &new), [Verdict::Level]);
    new.suites[0].rows[0].builds["peer"].answer = Some("7".into());
    assert_eq!(verdicts(&old, &new), [Verdict::OtherAnswer]);
    new.settings.seed = 2;
    command(&old, &new, "").exits(0).prints("answers are not compared) was 1; now 2");
}

#[test]
fn noise_and_too_few_rounds_are_inconclusive() {
    let old = run(&[("a", 1000, 1000)]);
    let noisy = run_with(&[("a", 5000, 1000)], 9, 0.2);
    command(&old, &noisy, "").exits(3).prints("noisy: a; in the new run");
    command(&noisy, &old, "").exits(3).prints("noisy: a; in the old run");
    command(&old, &noisy, "--allow-noisy").exits(0);
    command(&old, &run_with(&[("a", 5000, 1000)], 8, 0.0), "--allow-noisy")
        .exits(3)
        .prints("under 9 rounds");
    command(&old, &run_with(&[("a", 1000, 1000)], 0, 0.0), "")
        .exits(3)
        .prints("the new run did not measure it");
}

#[test]
fn a_new_row_is_listed_and_stays_out_of_the_geomean() {
    let old = run(&[("a", 1000, 1000), ("b", 1000, 1000)]);
    let new = run(&[("a", 1000, 1000), ("b", 1040, 1000), ("c", 9000, 1000)]);
    command(&old, &new, "").exits(0).prints("new: c").prints("2 rows: (+2.0%)");
    command(&run(&[]), &new, "").exits(3).prints("nothing in common");
}

#[test]
fn a_geomean_can_show_what_no_row_does() {
    let all = |mine| run_with(&["a", "b", "c", "d"].map(|kernel| (kernel, mine, 1000)), 9, 0.08);
    assert_eq!(verdicts(&all(1000), &all(1140)), [Verdict::Noisy; 4]);
    command(&all(1000), &all(1140), "").exits(1).prints("slower: the geomean of made");
}

#[test]
fn differences_come_before_the_table() {
    let old = run(&[("a", 1000, 1000)]);
    let mut new = edited(old.clone(), |suite| {
        let mine = &mut suite.builds[1];
        mine.compilation.flags = vec!["-O3".into()];
        mine.compilation.compiler[0].sha256 = "bb".into();
        mine.python = Some(python::Runtime { version: "3.13.0".into(), ..Default::default() });
        suite.builds[0].compilation.compiler[0].path = "/moved/cc".into();
    });
    (new.settings.rounds, new.settings.sample_ns) = (Some(9), Some(3_000_000));
    let mut outcome = command(&old, &new, "").exits(0);
    outcome.stdout.truncate(outcome.stdout.find("mine vs peer").unwrap());
    outcome
        .prints("same compiler hash peer")
        .prints("other compiler hash mine")
        .prints("mine: flags was none; now -O3")
        .prints("mine: interpreter was none; now Python 3.13.0")
        .prints("rounds was automatic; now 9")
        .prints("sample time was automatic; now 3ms");
}

#[test]
fn shards_share_out_the_rows_and_the_first_reports_the_lost() {
    let old = run(&[("a", 1000, 1000), ("b", 1000, 1000), ("lost", 1000, 1000)]);
    let shard = |index, kernel| {
        let mut new = edited(run(&[(kernel, 1000, 1000)]), |suite| {
            suite.selected = vec!["a".into(), "b".into()]
        });
        new.settings.shard = Some(Shard { index, count: 2 });
        new
    };
    assert_eq!(verdicts(&old, &shard(1, "a")), [Verdict::Level, Verdict::Missing]);
    assert_eq!(verdicts(&old, &shard(2, "b")), [Verdict::Level]);
}

#[test]
fn nothing_that_a_file_names_is_run() {
    let sandbox = Sandbox::new();
    let mark = sandbox.path("ran").display().to_string();
    let results = edited(run(&[("a", 1000, 1000)]), |suite| {
        suite.builds[0].compilation.commands = vec![vec!["touch".into(), mark]];
    });
    sandbox.write("run.json", results.to_json().unwrap()).run("compare run.json run.json").exits(0);
    assert!(!sandbox.path("ran").exists());
    sandbox.run("compare absent.json run.json").cannot_run("absent.json");
}

#[test]
fn exact_instruction_counts_can_stand_in_for_the_clock() {
    let counted = |results, count: f64, exact| {
        edited(results, |suite| {
            let counters = |count| Counters {
                per_call: [(Event::Instructions, count)].into(),
                exact,
                ..Counters::default()
            };
            suite.rows[0].counters =
                [("peer".into(), counters(1000.0)), ("mine".into(), counters(count))].into();
        })
    };
    let old = counted(run(&[("a", 1000, 1000)]), 1000.0, true);
    let wild = || run_with(&[("a", 5000, 1000)], 9, 0.2);
    command(&old, &counted(wild(), 1019.0, true), "--by-instructions").exits(0);
    command(&old, &counted(wild(), 1021.0, true), "--by-instructions")
        .exits(1)
        .prints("from 1000 to 1021");
    command(&old, &counted(wild(), 1021.0, false), "--by-instructions")
        .cannot_run("the new run has no exact");
}
