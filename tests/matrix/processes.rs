//! The whole-process boundary.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use yardstick::experiment::Core;

use crate::common::{Sandbox, YARDSTICK, say_skipped};

fn suite(kernel: &str, builds: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    let build = |(name, keys): &(&str, &str)| format!("[[build]]\nname = '{name}'\n{keys}\n");
    let builds: String = builds.iter().map(build).collect();
    sandbox.write("my words.txt", "b\na\n");
    sandbox.write("yardstick.toml", format!("[[kernel]]\nname = 'k'\n{kernel}\n{builds}"));
    sandbox
}

#[test]
fn commands_are_paired_and_their_start_up_is_shown_apart() {
    let sandbox = suite(
        "workload = 'my words.txt'",
        &[
            ("sort", "process = 'sort {workload}'\nstartup = 'sort /dev/null'"),
            ("tac", "process = ['tac', '{workload}']"),
        ],
    );
    sandbox
        .run("--suite . --rounds 2 --boundary process")
        .exits(0)
        .prints("boundary process: the whole process")
        .prints("start-up, included above")
        .prints("tac has no `startup` command");
    let row = sandbox.row("k");
    assert_eq!(
        [&row["ratios"][0]["of"], &row["ratios"][0]["to"], &row["clock"]],
        ["tac", "sort", "wall"]
    );
    assert!(row["builds"]["sort"]["apart"]["startup_ns"].as_array().unwrap().len() >= 2);
    assert!(sandbox.last()["suites"][0]["inputs"]["k"].is_string());
}

#[test]
fn a_command_that_goes_wrong_loses_only_its_own_cell() {
    let sandbox = suite(
        "",
        &[
            ("right", "process = 'echo k'"),
            ("wrong", "process = 'echo j'"),
            ("fails", "process = ['sh', '-c', 'echo k; echo no room >&2; exit 4']"),
            ("silent", "process = 'true'"),
            ("floods", "process = 'yes'"),
            ("no start", "process = 'echo k'\nstartup = 'false'"),
            ("leaves a child", "process = ['sh', '-c', 'sleep 600 & echo {kernel}']"),
        ],
    );
    sandbox
        .run("--suite . --check")
        .exits(1)
        .prints("! k, wrong:")
        .prints("fails: failed (exit status: 4) no room")
        .prints("silent: it printed nothing")
        .prints("floods: it printed over the limit of 64 MiB")
        .prints("no start: its `startup` command: failed");
    assert_eq!(sandbox.row("k")["builds"]["leaves a child"]["check"], "=");

    let sandbox = suite("", &[("hangs", "process = 'sleep 600'")]);
    sandbox.run("--suite . --check --timeout 0.2").exits(1).prints("hung: no exit in 0.2 s");
}

#[test]
fn axes_fill_a_command_and_other_braces_stay() {
    let sandbox = suite(
        "axes = ['n']\n[axes]\nn = [{ label = 'few', count = 3 }]",
        &[
            ("echo", "process = 'echo {n} {other} 3'"),
            ("printf", r"process = ['printf', '%s {other} %s\n', 'few', '{n.count}']"),
        ],
    );
    sandbox.run("--suite . --check").exits(0);
    assert_eq!(sandbox.row("k[n=few]")["check"], "=");
}

#[test]
fn mistakes_stop_the_run() {
    let echo = ("echo", "process = 'echo 1'");
    for (other, error) in [
        ("process = 'no-such-program'", "there is no program `no-such-program`"),
        ("process = 'cat {workload}'", "takes a {workload}, and `k` has none"),
        ("toolchain = 'cc'", "a ratio never crosses boundaries"),
    ] {
        suite("", &[echo, ("other", other)]).run("--suite . --check").cannot_run(error);
    }
}

#[test]
fn a_row_on_two_cores_waits_for_the_one_that_another_run_holds() {
    let [held, free, ..] = Core::candidates(None).unwrap()[..] else {
        return say_skipped("it needs two cores");
    };
    let sandbox = suite("cores = 2", &[("sh", "process = ['sh', '-c', 'nproc | tee cores']")]);
    let mut command = sandbox.prepared("taskset");
    command.args(["-c", &format!("{held},{free}"), YARDSTICK, "--cpu", &free.to_string()]);
    command.args(["--suite", ".", "--rounds", "1"]).env_remove("OMP_NUM_THREADS");

    let another_run = Core::claim(Some(held)).unwrap();
    let mut run = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(said.any(|line| line.ends_with(&format!("to leave CPU {held}"))));
    assert!(!sandbox.path("cores").exists());
    drop(another_run);
    assert!(run.wait().unwrap().success());
    assert_eq!(sandbox.read("cores"), "2\n");
}
