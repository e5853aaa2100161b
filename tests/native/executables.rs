//! Self-timing executables. Their times are scripted, so ratios can be asserted.

use serde_json::json;

use crate::common::Sandbox;

fn pair(second: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let build = |name| format!("[[build]]\nname = '{name}'\ncommand = ['sh', './{name}.sh']\n");
    let first = r"echo starting; printf 'dot\t1000\t10\t2.5\t0\tloops\nnorm\t500\t10\t1\t1e-4\tloops\tlike\nchain\t7\t1\t3\t0\tmisc\tidiom\n'";
    sandbox
        .write("s.toml", build("c") + &build("mine"))
        .write("c.sh", first)
        .write("mine.sh", second);
    sandbox
}

#[test]
fn rows_groups_marks_and_geomeans_come_from_the_output() {
    let sandbox = pair(
        r#"echo "$1" > reps; printf 'dot\t800\t2\t2.5\t0\tloops\r\nnorm\t50\t1\t1.00001\t1e-4\tloops\nchain\t70\t1\t3\t0\tmisc\tidiom\n'"#,
    );
    sandbox
        .run("--suite s.toml --reps 5")
        .exits(0)
        .prints("dot 100 ns 400 ns 4.00x")
        .prints("geomean (no idioms) 2.00x");
    assert_eq!(
        (sandbox.row("norm")["check"].take(), sandbox.row("chain")["group"].take()),
        (json!("~"), json!("idioms"))
    );
    assert_eq!(
        (sandbox.row("dot")["rounds"].as_array().unwrap().len(), sandbox.read("reps").trim()),
        (9, "5")
    );
    sandbox.run("--suite s.toml --filter nothing").cannot_run("no kernel's name contains");
}

#[test]
fn a_wrong_checksum_or_a_missing_line_is_refused() {
    let sandbox = pair(r"printf 'dot\t800\t2\t2.75\t0.5\tloops\nnorm\t50\t1\t1\t0\tloops\n'");
    sandbox
        .run("--suite s.toml")
        .exits(1)
        .prints("dot, mine: wrong answer: the checksum is 2.75, where c gives 2.5")
        .prints("chain, mine: the kernel is missing");
    assert_eq!(sandbox.row("norm")["status"], "ok");
}

#[test]
fn an_executable_that_fails_or_garbles_cannot_be_run() {
    pair("echo broken >&2; exit 3").run("--suite s.toml").cannot_run("broken");
    pair(r"printf 'dot\tfast\t2\t1\t0\tloops\n'")
        .run("--suite s.toml")
        .cannot_run("its time is no number");
    pair("sleep 100").run("--suite s.toml --timeout 2").cannot_run("timed out");
}
