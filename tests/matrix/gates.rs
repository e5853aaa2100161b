//! Gates on real workers. Thresholds are so far out that no clock can change a verdict.

use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::common::Sandbox;
use crate::{csv_lines, sandbox};

const EASY: &str = "threshold = 1e-3\nruns = 2\ncalls = 3";

fn native(gate: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "sum.c",
        "long sum(const int *x, unsigned long n) { long s = 0; while (n--) s += x[n]; return s; }",
    );
    let manifest = r#"
        axes = { size = [1000, 2000] }
        data.x = { type = "i32", len = "{size}", fill = "bits" }
        build = [{ name = "cc", toolchain = "cc", sources = ["sum.c"] }]
        [[kernel]]
        name = "sum"
        args = [{ in = "x" }, { len = "x" }]
        returns = "i64"
        axes = ["size"]
        items = "{size}"
        [gate]
    "#;
    sandbox.write("yardstick.toml", format!("{manifest}{gate}\n"));
    sandbox
}

fn python(source: &str, build: &str, gate: &str) -> Sandbox {
    let sandbox = sandbox();
    let kernel = "kernel = [{ name = 'p', source = 'p.py', items = 1 }]";
    let build = format!("[[build]]\nname = 'py'\ntoolchain = 'cpython'\n{build}");
    sandbox
        .write("p.py", source)
        .write("yardstick.toml", format!("{kernel}\n{build}\n[gate]\n{gate}"));
    sandbox
}

#[test]
fn a_native_gate_gives_each_verdict() {
    let sandbox = native(EASY);
    sandbox.run("--suite .").exits(0).prints("cc: MET (of 2 cells, 2 PASS)");
    let suite = sandbox.last()["suites"][0].take();
    assert_eq!(suite["gate"]["verdicts"]["cc"], "MET");
    assert_eq!(suite["builds"].as_array().unwrap().len(), 1, "a gate has no control");
    let outcome = sandbox.run("--suite . --where size=1000").exits(3);
    outcome.prints("INCONCLUSIVE (of 2 cells, 1 PASS, 1 not selected)");

    native("threshold = 1e18").run("--suite .").exits(1).prints("NOT MET (of 2 cells, 2 NOT MET)");

    let sandbox = native(&format!("{EASY}\nmachine = {{ cpu = 'Analytical Engine' }}"));
    sandbox.run("--suite .").exits(3).prints("NOT ON THE REFERENCE MACHINE (of 2 cells, 2 PASS)");
    assert!(csv_lines(&sandbox)[0]["per_second"].parse::<f64>().unwrap() > 0.0);
}

#[test]
fn a_gate_shows_its_code_and_compares_by_time() {
    let sandbox = native("threshold = 1e-3\ncalls = 3");
    sandbox.run("--suite . --asm --noise-limit 1e9 --json old.json").exits(0);
    assert!(sandbox.row("sum[size=1000]")["code"]["cc"]["bytes"].as_u64().unwrap() > 0);
    // Three real calls have any noise, and the verdict depends on it.
    for (noise, code) in [(0.2, 3), (0.01, 0)] {
        let mut old: serde_json::Value = serde_json::from_str(&sandbox.read("old.json")).unwrap();
        for row in old["suites"][0]["rows"].as_array_mut().unwrap() {
            row["noise"] = noise.into();
        }
        sandbox.write("old.json", old.to_string());
        sandbox.run("compare old.json old.json").exits(code);
    }
    sandbox
        .write("yardstick.toml", sandbox.read("yardstick.toml").replace("calls = 3", "calls = 4"));
    sandbox.run("--suite . --baseline old.json").exits(3).prints("with the same workloads");
    sandbox.run("--suite . --check --save-builds kept").exits(0);
    sandbox.run("--suite . --check --against kept").exits(0).prints("identical code");
}

#[test]
fn shards_merge_into_one_verdict() {
    let sandbox = native(EASY);
    sandbox.run("--suite . --shard 1/2 --json 1.json").exits(3);
    sandbox.run("--suite . --shard 2/2 --json 2.json").exits(3);
    sandbox.run("merge 1.json 2.json --json all.json").exits(0).prints("cc: MET");
    assert!(sandbox.read("all.json").contains(r#""verdicts":{"cc":"MET"}"#));
}

#[test]
fn the_hash_follows_the_rule_and_the_workloads_and_nothing_else() {
    let hash = |from: &str, to: &str, options: &str| {
        let sandbox = native(EASY);
        sandbox.write("yardstick.toml", sandbox.read("yardstick.toml").replace(from, to));
        sandbox.run(&format!("--suite . --check {options}")).exits(0);
        sandbox.last()["suites"][0]["gate"]["hash"].take()
    };
    let usual = hash("", "", "");
    assert_eq!(usual, hash("sources", "flags = ['-O1'], sources", "--where size=1000"));
    assert_ne!(usual, hash("1e-3", "2e-3", ""));
    assert_ne!(usual, hash("calls = 3", "calls = 4", ""));
    assert_ne!(usual, hash("\"bits\"", "\"ramp\"", ""));

    let of_source = |source| {
        let sandbox = python(source, "", EASY);
        sandbox.run("--suite . --check").exits(0);
        sandbox.last()["suites"][0]["gate"]["hash"].take()
    };
    assert_ne!(of_source("def bench(): return 1"), of_source("def bench(): return 2"));
}

#[test]
fn a_dirty_tree_is_invalid_even_through_a_manifest_that_extends_it() {
    let sandbox = native(EASY);
    sandbox.write(".gitignore", "out\n");
    let script =
        "git init -q && git add . && git -c user.name=t -c user.email=t@t.invalid commit -qm t";
    assert!(
        Command::new("sh")
            .args(["-c", script])
            .current_dir(sandbox.path(""))
            .status()
            .unwrap()
            .success()
    );
    // The results file appears in the checkout while the gate runs, and must not spoil it.
    sandbox.run("--suite . --json saved.json").exits(0);
    sandbox.run("--suite .").exits(3).prints("uncommitted changes").prints("2 INVALID");
    sandbox.run("--suite . --check").exits(0);
    let outside = Sandbox::new();
    outside.write("yardstick.toml", format!("extends = {:?}", sandbox.path("yardstick.toml")));
    outside.run("--suite .").exits(3).prints("uncommitted changes");
}

#[test]
fn a_wrong_runtime_is_invalid() {
    let source = "def bench(): return 1";
    python(source, "runtime = { python = '3', free_threaded = false }", EASY)
        .run("--suite .")
        .exits(0);
    let sandbox = python(source, "runtime = { free_threaded = true }", EASY);
    let outcome = sandbox.run("--suite .").exits(3).prints("1 INVALID");
    outcome.prints("the runtime is wrong: `free_threaded` is false, not true");
    sandbox.run("--suite . --check").exits(3);
    let outcome = python(source, "runtime = { python = '3.1' }", EASY).run("--suite . --check");
    outcome.exits(3).prints("not \"3.1\"");
}

#[test]
fn runs_are_fresh_processes_that_collect_garbage_and_memory_is_traced_apart() {
    let source = "
import gc, os, tracemalloc
def bench():
    with open(os.environ['LOG'], 'a') as log:
        print(os.getpid(), gc.isenabled(), tracemalloc.is_tracing(), file=log)
    bytearray(3_000_000)
def check():
    return {'inputs': 'none'}";
    let gate = format!("{EASY}\nwarmup_calls = 0\ncheck = 'check'");
    let sandbox = python(source, "env = { LOG = '{dir}/log' }", &gate);
    sandbox.run("--suite .").exits(0);
    let log = sandbox.read("log");
    let calls: Vec<&str> = log.lines().collect();
    let processes: Vec<_> = calls.chunk_by(|one, next| one == next).collect();
    let states = processes.iter().map(|calls| (calls.len(), calls[0].split_once(' ').unwrap().1));
    assert_eq!(Vec::from_iter(states), [(3, "True True"), (3, "True False"), (3, "True False")]);
    let peak: u64 = csv_lines(&sandbox)[0]["peak_bytes"].parse().unwrap();
    assert!((3_000_000..3_100_000).contains(&peak), "{peak}");
}

#[test]
fn turning_the_garbage_collector_off_makes_another_rule() {
    let hash = |collects: bool| {
        let source = "import gc, os\ndef bench(): return 1 / (str(gc.isenabled()).lower() == os.environ['ON'])";
        let gate = format!("{EASY}\ncollect_garbage = {collects}");
        let sandbox = python(source, &format!("env = {{ ON = '{collects}' }}"), &gate);
        sandbox.run("--suite . --check").exits(0);
        sandbox.last()["suites"][0]["gate"]["hash"].take()
    };
    assert_ne!(hash(true), hash(false));
}

#[test]
fn an_answer_that_goes_wrong_during_a_run_is_invalid_and_has_no_figure() {
    let source = "calls = 0\ndef bench():\n    global calls\n    calls += 1\n    return calls > 4";
    let sandbox = python(source, "", EASY);
    sandbox.run("--suite .").exits(1).prints("its answer changes").prints("1 INVALID");
    assert_eq!(csv_lines(&sandbox)[0]["per_second"], "");
}

#[test]
fn an_interrupted_gate_keeps_its_finished_runs() {
    // The fourth process, which is the third run, says that it has begun and then stalls.
    let source = "
import os, time
with open(os.environ['LOG'], 'a+') as log:
    log.write('x')
    if log.tell() == 4:
        log.flush()
        time.sleep(600)
def bench(): pass
def check(): return {'inputs': 'none'}";
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let gate = "threshold = 1e-3\ncheck = 'check'";
        let sandbox = python(source, "env = { LOG = '{dir}/log' }", gate);
        sandbox.write("log", "");
        let mut command = sandbox.command();
        command.args(["--suite", ".", "--json", "saved.json"]).stdout(Stdio::null());
        let mut child = command.spawn().unwrap();
        while sandbox.read("log") != "xxxx" {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::sleep(Duration::from_millis(20));
        }
        kill_process(Pid::from_child(&child), signal).unwrap();
        // A shell starts its background jobs with SIGINT ignored.
        std::thread::sleep(Duration::from_millis(100));
        child.kill().unwrap();
        assert!(!child.wait().unwrap().success());

        sandbox.run("report saved.json").prints("INCONCLUSIVE (of 1 cell, 1 INCOMPLETE)");
        let line = csv_lines(&sandbox).remove(0);
        assert_eq!([&line["stage1_runs"], &line["cell_result"]], ["2", "INCOMPLETE"]);
    }
}

#[test]
fn a_rule_that_makes_no_sense_is_an_error() {
    for (gate, error) in [
        ("runs = 5", "needs a `threshold` above 0"),
        ("threshold = nan", "needs a `threshold` above 0"),
        ("threshold = 5\nband = [6, 7]", "the band must hold the threshold"),
        ("threshold = 5\nruns = 0", "expected 1 to 1000 runs"),
        ("threshold = 5\nsecond_passes = 21", "more than `second_runs`"),
        ("threshold = 5\ncalls = -1", "needs 1 to 100000 calls"),
        ("threshold = 5\ncheck = 'f'", "names a Python function"),
        ("threshold = 5\n[[kernel]]\nname = 'k'\nreturns = 'i8'", "all kernels give `items`"),
    ] {
        native(gate).run("list --suite .").cannot_run(error);
    }
}
