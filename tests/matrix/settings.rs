//! The matrix's own rules, on an adapter that needs no package.

use serde_json::json;

use crate::common::{Sandbox, say_skipped};
use crate::{csv_lines, sandbox};

const MATRIX: &str = r#"
reference = "plain"
compare = "time"
[matrix]
adapter = "adapter.py"
settings = { fast = [false, true], level = [1, 2] }
boundary.warm = { covers = "a warm call", function = "run", split = "split" }
boundary.cold = { covers = "a first call", function = "run_once", reset = "renew" }
[[build]]
name = "plain"
settings = { fast = false, level = 1 }
[[build]]
name = "fast"
settings = { fast = true }
"#;

/// A kernel for each of the adapter's modes, then `rest`.
fn matrix(modes: &[&str], rest: &str) -> Sandbox {
    let sandbox = sandbox();
    let mut manifest = MATRIX.to_owned();
    for mode in modes {
        sandbox.write(mode, mode);
        manifest += &format!("[[kernel]]\nname = '{mode}'\nworkload = '{mode}'\n");
    }
    sandbox.write("adapter.py", include_str!("fixtures/adapter.py"));
    sandbox.write("yardstick.toml", manifest + rest);
    sandbox
}

#[test]
fn a_build_is_one_allowed_setting_from_the_reference() {
    for (keys, error) in [
        ("settings = { fast = true, level = 2 }", "in `fast` and `level`; a build differs"),
        ("settings = { level = 1 }", "differs from `plain` in no setting"),
        ("settings = { level = 9 }", "`level` cannot be 9; the values allowed are [1,2]"),
        ("settings = { level = '2' }", "`level` cannot be \"2\""),
        ("settings = { levle = 2 }", "did you mean `level`"),
        ("settings = { level = 2 }\nenv = { A = 'b' }", "in `level` and `env`"),
        ("settings = { level = 2 }\ndiffers = ['fast']", "differs from `plain` in `level`"),
    ] {
        let sandbox = matrix(&["honest"], &format!("[[build]]\nname = 'other'\n{keys}"));
        sandbox.run("list --suite .").cannot_run(error);
    }
    let sandbox = matrix(&["honest"], "");
    let whole = sandbox.read("yardstick.toml");
    for (from, to, error) in [
        ("fast = false, level = 1", "fast = false", "this lacks `level`"),
        ("reference = \"plain\"", "", "needs a `reference`"),
        ("workload = 'honest'", "workload = 'lost'", "there is no"),
        ("workload = 'honest'", "", "needs a `workload`"),
    ] {
        sandbox.write("yardstick.toml", whole.replace(from, to));
        sandbox.run("list --suite .").cannot_run(error);
    }
}

#[test]
fn two_differences_may_be_declared_and_are_then_noted() {
    let both = "[[build]]\nname = 'both'\nsettings = { fast = true, level = 2 }\ndiffers = ['level', 'fast']";
    let sandbox = matrix(&["honest"], both);
    let outcome = sandbox.run("--suite . --check").exits(0);
    outcome.prints("both differs from plain in fast and level, so no one setting explains");
}

#[test]
fn a_configuration_that_does_not_hold_is_refused() {
    let deep = "[[build]]\nname = 'deep'\nsettings = { level = 2 }";
    let sandbox = matrix(&["honest", "ignores", "drifts", "forgets", "disagrees"], deep);
    sandbox
        .run("--suite . --check")
        .exits(1)
        .prints("ignores, fast: the configuration was not applied: `fast` is false on the live instance, not true")
        .prints("drifts, fast: after running: the configuration was not applied")
        .prints("forgets, plain: the adapter does not read back `level`")
        .prints("! disagrees, deep:");
    assert_eq!(sandbox.row("honest")["status"], "ok");
    assert_eq!(sandbox.row("ignores")["builds"]["deep"]["status"], "ok");
    assert_eq!(sandbox.row("disagrees")["builds"]["fast"]["status"], "ok");
}

#[test]
fn each_boundary_has_its_own_table_and_results() {
    let sandbox = matrix(&["honest"], "");
    sandbox
        .run("--suite . --boundary cold --boundary warm --rounds 2")
        .exits(0)
        .prints("boundary warm: a warm call")
        .prints("boundary cold: a first call")
        .prints("first call, with empty caches");
    let suites = sandbox.last()["suites"].take();
    assert_eq!([&suites[0]["name"], &suites[1]["name"]], ["yardstick", "yardstick (cold)"]);
    assert_eq!(suites[0]["builds"][1]["settings"], json!({ "fast": true, "level": 1 }));

    let apart = |suite: usize, build: &str| &suites[suite]["rows"][0]["builds"][build]["apart"];
    // The adapter's split is its count of calls, which only the timed instance has made.
    let calls = apart(0, "plain")["split_ns"]["calls"].as_array().unwrap();
    assert!(calls.iter().all(|calls| calls.as_f64().unwrap() >= 3.0), "{calls:?}");
    assert_eq!(apart(0, "plain")["first_call_ns"].as_array().unwrap().len(), calls.len());
    assert!(apart(0, "fast")["split_ns"].is_null());
    assert_eq!(*apart(1, "plain"), json!({ "split_ns": null }));

    let boundaries: Vec<_> = csv_lines(&sandbox).iter().map(|it| it["boundary"].clone()).collect();
    assert_eq!(boundaries, ["warm", "warm", "cold", "cold"]);
    sandbox.run("--suite . --boundary col").cannot_run("did you mean `cold`");
    sandbox.run("--suite codegen --boundary cold").cannot_run("unknown boundary");
}

#[test]
fn saved_runs_are_never_set_against_another_boundary() {
    let sandbox = matrix(&["honest", "plain"], "");
    sandbox.run("--suite . --rounds 1 --shard 1/2 --json warm.json").exits(0);
    sandbox.run("--suite . --rounds 1 --shard 1/2 --json cold.json --boundary cold").exits(0);
    sandbox.run("--suite . --rounds 1 --shard 2/2 --json cold2.json --boundary cold").exits(0);
    let outcome = sandbox.run("compare warm.json cold.json");
    assert_ne!(outcome.code, Some(0));
    outcome.prints("the boundary was `warm`, and is now `cold`");
    sandbox.run("merge warm.json cold2.json --json all.json").cannot_run("the boundaries differ");
    sandbox.run("report cold.json --format github").prints("yardstick/cold/honest/fast");
}

#[test]
fn kept_configurations_are_timed_again_with_their_settings() {
    let sandbox = matrix(&["honest"], "");
    sandbox.run("--suite . --rounds 1 --save-builds kept").exits(0);
    sandbox.write("adapter.py", sandbox.read("adapter.py") + "EDITED = True\n");
    sandbox.run("--suite . --rounds 1 --against kept");
    let changes = sandbox.last()["suites"][0]["comparisons"][0]["changes"].take();
    let timed = changes.as_array().unwrap().iter().filter(|change| change["factor"].is_number());
    assert_eq!(timed.count(), 2, "{changes}");
}

#[test]
fn a_row_gets_the_cores_that_it_asks_for() {
    let sandbox = matrix(&["cores1", "cores2"], "cores = 2\n");
    sandbox.write(
        "more.toml",
        "extends = '.'\nkernel = [{ name = 'many', workload = 'cores2', cores = 100000 }]",
    );
    let outcome = sandbox.run("--suite more.toml --rounds 2 --kernel many").exits(0);
    outcome.prints("it needs 100000 cores");
    if std::thread::available_parallelism().unwrap().get() < 2 {
        return say_skipped("there is one core");
    }
    // Workers are pinned only when they are timed, and the adapter fails on any other count.
    sandbox.run("--suite . --rounds 3").exits(0).prints("cores2 ran on 2 cores");
}
