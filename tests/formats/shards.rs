use serde_json::{Value, json};
use yardstick::measure::estimate;
use yardstick::results::gate::GateVerdict;
use yardstick::results::{Results, Shard};
use yardstick::verdict::compare::{ComparisonRule, compare_files};

use crate::SUITE;
use crate::common::{Outcome, Sandbox};
use crate::scripted::{self, plain};

fn load(sandbox: &Sandbox, file: &str) -> Results {
    Results::load(&sandbox.path(file)).unwrap()
}

/// Deals the rows out as `--shard` does, each share to a host of its own.
fn split(whole: &Results, count: usize) -> Vec<Results> {
    let share = |index: usize| {
        let mut part = whole.clone();
        part.settings.shard = Some(Shard { index, count });
        part.hosts[0].id = format!("host{index}");
        for suite in &mut part.suites {
            suite.rows = suite.rows.drain(..).skip(index - 1).step_by(count).collect();
            suite.geomeans = estimate::geomeans(suite);
        }
        part
    };
    (1..=count).map(share).collect()
}

/// Merges 1.json, 2.json and so on into all.json, last first.
fn merge(sandbox: &Sandbox, parts: &[Results]) -> Outcome {
    let mut command = "merge --json all.json".to_owned();
    for (position, part) in parts.iter().enumerate().rev() {
        sandbox.write(&format!("{}.json", position + 1), part.to_json().unwrap());
        command += &format!(" {}.json", position + 1);
    }
    sandbox.run(&command)
}

#[test]
fn merged_shards_are_the_whole_run_with_each_rows_host() {
    let (sandbox, whole) = (Sandbox::new(), plain());
    merge(&sandbox, &split(&whole, 3)).exits(1).prints("wrong, new: its answer differs");
    let mut merged = load(&sandbox, "all.json");
    let hosts = merged.suites[0].rows.iter().map(|row| &merged.hosts[row.host].id);
    assert_eq!(hosts.collect::<Vec<_>>(), ["host1", "host2", "host3", "host1"]);
    merged.suites[0].rows.iter_mut().for_each(|row| row.host = 0);
    assert_eq!((merged.suites, merged.settings), (whole.suites, whole.settings));
}

#[test]
fn a_regression_in_one_shard_fails_the_merged_run() {
    let run = |kernels: &[&str], slow: u64| {
        let rows = kernels.iter().map(|kernel| scripted::row(kernel, None)).collect();
        let time = |row, build, _| if (row, build) == (1, 1) { slow } else { 100 };
        scripted::results(vec![scripted::suite("s", &["a", "b"], rows, 9, time)])
    };
    let (old, new) =
        (run(&["one", "two", "three", "gone"], 100), run(&["one", "two", "three"], 150));
    let compared = |new| compare_files(&old, new, "old.json", &ComparisonRule::default()).unwrap();
    let parts: Vec<Results> = split(&new, 2).into_iter().map(compared).collect();
    let sandbox = Sandbox::new();
    merge(&sandbox, &parts).exits(1).prints("slower: two, b vs a, by +50.0%");
    let (merged, whole) = (load(&sandbox, "all.json"), compared(new));
    let (merged, whole) = (&merged.suites[0].comparisons[0], &whole.suites[0].comparisons[0]);
    assert_eq!((&merged.changes, &merged.left_out), (&whole.changes, &whole.left_out));
}

#[test]
fn gaps_and_overlaps_are_refused_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    let (thirds, halves) = (split(&plain(), 3), split(&plain(), 2));
    let edited = |edit: &dyn Fn(&mut Results)| {
        let mut parts = halves.clone();
        edit(&mut parts[1]);
        parts
    };
    let set = |place: &'static str, value: Value| {
        edited(&|part| {
            let mut document = json!(part);
            *document.pointer_mut(place).unwrap() = value.clone();
            *part = serde_json::from_value(document).unwrap();
        })
    };
    let taken = halves[0].suites[0].rows[0].clone();
    for (parts, cause) in [
        (vec![thirds[0].clone(), thirds[2].clone()], "shard 2/3 is missing"),
        (thirds[..2].to_vec(), "shard 3/3 is missing"),
        ([&halves[..], &halves[..1]].concat(), "are both shard 1/2"),
        (
            vec![halves[0].clone(), thirds[1].clone()],
            "1.json is one of 2 shards, and 2.json one of 3",
        ),
        (vec![plain()], "1.json is not a shard"),
        (set("/suites/0/rows", json!([])), "no shard has the row `fourfold`"),
        (
            edited(&|part| part.suites[0].rows.push(taken.clone())),
            "the row `half` is in two shards",
        ),
        (set("/suites/0/selected", json!(["half"])), "different selections"),
        (set("/suites/0/name", json!("other")), "the suites differ"),
        (set("/yardstick", json!("9.0.0")), "the versions of yardstick differ"),
        (set("/settings/seed", json!(7)), "the settings differ in `seed`: 1 and 7"),
    ] {
        merge(&sandbox, &parts).cannot_run(cause);
        assert!(!sandbox.path("all.json").exists());
    }
}

#[test]
fn merge_replaces_a_file_only_when_told_to() {
    let sandbox = Sandbox::new();
    sandbox.write("all.json", "kept");
    merge(&sandbox, &split(&plain(), 2)).cannot_run("give --overwrite");
    assert_eq!(sandbox.read("all.json"), "kept");
    sandbox.run("merge 1.json 2.json --json all.json --overwrite").exits(1);
    assert_eq!(load(&sandbox, "all.json").hosts.len(), 2);
}

#[test]
fn shards_from_checkouts_in_other_places_join_unless_something_differs() {
    let here = Sandbox::copy_of(SUITE);
    here.run("--suite suite.toml --check --shard 1/2 --json 1.json").exits(0);
    let merged_with = |prepare: &dyn Fn(&Sandbox, &mut std::process::Command)| {
        let there = Sandbox::copy_of(SUITE);
        let mut command = there.command();
        prepare(&there, command.args("--suite suite.toml --check --shard 2/2".split(' ')));
        Outcome::of(&mut command).exits(0);
        here.write("2.json", there.read("out/last.json"));
        here.run("merge 1.json 2.json --json all.json --overwrite")
    };
    merged_with(&|_, _| {}).exits(0).prints("5 kernels checked");
    let rows = load(&here, "all.json").suites.remove(0).rows;
    // The declared pair stays together, and every row has every build.
    assert_eq!(rows.iter().map(|row| row.host).collect::<Vec<_>>(), [0, 0, 1, 0, 1]);
    assert!(rows.iter().all(|row| row.builds.len() == 2));

    let append = |there: &Sandbox, file: &str| _ = there.write(file, there.read(file) + "\n");
    merged_with(&|there, _| append(there, "kernels.c")).cannot_run("kernels.c differs");
    merged_with(&|there, _| append(there, "suite.toml")).cannot_run("the manifests differ");
    merged_with(&|_, command| _ = command.env("CC", "cc -fno-inline"))
        .cannot_run("the flags differ");
    merged_with(&|there, command| {
        there.write("wrapper", "exec cc \"$@\"\n");
        command.env("CC", format!("sh {}", there.path("wrapper").display()));
    })
    .cannot_run("the compilers' hashes differ");
}

#[test]
fn a_gate_is_met_by_its_shards_together_and_by_none_alone() {
    let sandbox = Sandbox::copy_of(SUITE);
    sandbox.run("--suite gate.toml --shard 1/2 --json 1.json");
    sandbox.run("--suite gate.toml --shard 2/2 --json 2.json");
    sandbox.run("merge 1.json 2.json --json all.json").exits(0);
    let verdict = |file| load(&sandbox, file).suites[0].gate.as_ref().unwrap().verdicts["O2"];
    assert_eq!(
        [verdict("2.json"), verdict("all.json")],
        [GateVerdict::Inconclusive, GateVerdict::Met]
    );
}
