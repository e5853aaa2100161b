//! The recipes in docs/ci.md, run as they are printed.

use std::path::Path;
use std::process::Command;

use yardstick::results::Results;

use crate::common::{Outcome, ROOT, Sandbox, YARDSTICK, lacks};
use crate::{SUITE, consume};

const PAGE: &str = include_str!("../../docs/ci.md");
const WORKFLOW: &str = include_str!("../../docs/github-workflow.yml");

fn first_listing_under(heading: &str) -> &'static str {
    let section = PAGE.split_once(&format!("## {heading}\n")).unwrap().1;
    section.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0
}

fn step(name: &str) -> String {
    let after = WORKFLOW.split_once(&format!("name: {name}\n")).unwrap().1;
    let lines = after.split_once("run: |\n").unwrap().1.lines();
    lines.map_while(|line| line.strip_prefix("          ")).collect::<Vec<_>>().join("\n")
}

fn shell(sandbox: &Sandbox, script: &str) -> Command {
    let path = std::env::var("PATH").unwrap();
    let mut shell = Command::new("bash");
    shell.args(["-c", script]).current_dir(sandbox.path("")).env_remove("CC");
    shell.env("PATH", format!("{}:{path}", Path::new(YARDSTICK).parent().unwrap().display()));
    shell.env("YARDSTICK_OUT", sandbox.path("out")).env("PARALLEL_HOME", sandbox.path(""));
    shell
}

/// Commits the folder `all` before and after `change`, and clones it as the workflow does.
fn check_out(sandbox: &Sandbox, change: &str) {
    let script = format!(
        "set -e; cd all; git init -q
        commit() {{ git add .; git -c user.name=test -c user.email=test@example.invalid commit -qm x; }}
        commit; {change}; commit; git clone -q --depth 2 \"file://$PWD\" ../head"
    );
    Outcome::of(shell(sandbox, &script).env("GIT_CONFIG_GLOBAL", "/dev/null")).exits(0);
}

/// Whether a real clock finds a row noisy is not for a test to say.
#[track_caller]
fn assert_whole(sandbox: &Sandbox, outcome: Outcome, shards: usize) {
    assert!(matches!(outcome.code, Some(0 | 3)), "{}{}", outcome.stdout, outcome.stderr);
    let merged = Results::load(&sandbox.path("results.json")).unwrap();
    assert_eq!(merged.hosts.len(), shards);
    let suite = &merged.suites[0];
    assert_eq!(suite.rows.iter().filter(|row| row.ratios.len() == 1).count(), 5);
    assert_eq!(suite.geomeans.last().unwrap().rows, 5);
}

#[test]
fn gnu_parallel_runs_the_shards() {
    if lacks("parallel") {
        return;
    }
    let sandbox = Sandbox::copy_of(SUITE);
    let outcome = Outcome::of(&mut shell(&sandbox, first_listing_under("GNU parallel")));
    assert_whole(&sandbox, outcome, 3);
}

/// With one task more than there are rows to deal, so that a shard is empty.
#[test]
fn the_slurm_script_runs_each_tasks_shard() {
    let sandbox = Sandbox::copy_of(SUITE);
    for task in 1..=5 {
        let mut script = shell(&sandbox, first_listing_under("Slurm"));
        Outcome::of(
            script.env("SLURM_ARRAY_TASK_ID", task.to_string()).env("SLURM_ARRAY_TASK_COUNT", "5"),
        );
    }
    assert_whole(&sandbox, Outcome::of(&mut shell(&sandbox, first_listing_under("Shards"))), 5);
}

#[test]
fn the_workflow_passes_actionlint() {
    if !lacks("actionlint") {
        let workflow = format!("{ROOT}/docs/github-workflow.yml");
        assert_eq!(consume(&Sandbox::new(), "actionlint", &[&workflow]), "");
    }
}

/// The change gives another answer, so that the verdict does not rest on a clock.
#[test]
fn the_workflows_steps_fail_a_pull_request_that_breaks_a_kernel() {
    if lacks("git") {
        return;
    }
    let sandbox = Sandbox::new();
    let run = |script: &str, shard: &str| {
        let mut shell = shell(&sandbox, &format!("set -e\n{script}"));
        shell.envs([("SUITE", "bench/suite.toml"), ("SHARD", shard), ("SHARDS", "2")]);
        Outcome::of(shell.env("GITHUB_STEP_SUMMARY", "summary.md"))
    };
    let mut copy = shell(&sandbox, r#"cp "$HARNESS" . && mkdir all && cp -R "$FIXTURE" all/bench"#);
    Outcome::of(copy.env("HARNESS", YARDSTICK).env("FIXTURE", Path::new(ROOT).join(SUITE)))
        .exits(0);
    check_out(&sandbox, "sed -i 's/most = FLOOR/most = UINT32_MAX/' bench/largest.c");

    run(&step("Time the pull request beside its base"), "1").exits(0);
    run(&step("Merge and judge"), "").cannot_run("shard 2/2 is missing");
    run(&step("Time the pull request beside its base"), "2").exits(0);
    run(&step("Merge and judge"), "").exits(1);
    let summary = sandbox.read("summary.md");
    assert!(summary.contains("different answer: largest"), "{summary}");
    assert!(summary.contains("unchanged: 4 rows"), "{summary}");
    assert!(sandbox.read("report.html").contains("The comparison fails"));
}

/// A row that was not timed is undecided, whatever the clock says.
#[test]
fn the_workflow_measures_an_inconclusive_shard_once_more_and_then_fails_with_the_reason() {
    if lacks("git") {
        return;
    }
    let sandbox = Sandbox::new();
    let manifest = "kernel = [{ name = 'k', returns = 'i32' }]\n\
        build = [{ name = 'c', toolchain = 'cc', sources = ['k.c'] }]";
    sandbox.write("all/s.toml", manifest).write("all/k.c", "int k(void) { return 1; }");
    check_out(&sandbox, "sed -i 's/return 1/volatile int one = 1; return one/' k.c");
    let wrapper = r#"#!/bin/sh
        [ "$1" != --suite ] || { echo measured >>log; set -- "$@" --check; }
        exec yardstick "$@""#;
    sandbox.write("wrapper", wrapper);
    let run = |script: &str| {
        let mut shell = shell(&sandbox, &format!("set -e\n{script}"));
        shell.envs([("SUITE", "s.toml"), ("SHARD", "1"), ("SHARDS", "1")]);
        Outcome::of(shell.env("GITHUB_STEP_SUMMARY", "summary.md"))
    };
    run("install wrapper yardstick").exits(0);
    run(&step("Time the pull request beside its base")).exits(0);
    assert_eq!(sandbox.read("log"), "measured\nmeasured\n");
    let printed = run(&step("Merge and judge")).exits(3).stdout;
    let (_, reason) = printed.split_once("\n::error title=Inconclusive::").expect(&printed);
    assert!(reason.contains("nothing was timed"), "{printed}");
}

#[test]
fn the_workflow_uses_nothing_that_a_fork_is_denied() {
    assert!(!["vars.", "secrets.", ": write"].iter().any(|denied| WORKFLOW.contains(denied)));
}

/// With no such target, cargo stops just after it has chosen the package.
#[test]
fn cargo_finds_the_one_package_to_install_from_git() {
    if lacks("git") {
        return;
    }
    let sandbox = Sandbox::new();
    let script = r#"set -e; git init -q repository; export GIT_DIR=$PWD/repository/.git
        git -C "$ROOT" --work-tree=. add -- '*Cargo.toml' '*.rs'
        git -c user.name=test -c user.email=test@example.invalid commit -qm copy; unset GIT_DIR
        CARGO_HOME=$PWD/cargo "$CARGO" install --target none --git "file://$PWD/repository""#;
    let mut install = shell(&sandbox, script);
    install.env("ROOT", ROOT).env("CARGO", env!("CARGO")).env("GIT_CONFIG_GLOBAL", "/dev/null");
    install.env("TMPDIR", sandbox.path("")).env("CARGO_TERM_COLOR", "never");
    let said = Outcome::of(&mut install).stderr;
    assert!(said.contains("Installing yardstick v"), "{said}");
}
