//! `--baseline`, on executables whose clock is a script.

use crate::common::Sandbox;

const MANIFEST: &str = r#"
name = "scripted"
build = [
  { name = "peer", command = ["sh", "-c", 'cat "$0"', "{dir}/peer.txt"] },
  { name = "mine", command = ["sh", "-c", 'cat "$0"', "{dir}/mine.txt"] },
]
"#;

fn lines(times: &[(&str, u32)]) -> String {
    times.iter().map(|(kernel, ns)| format!("{kernel}\t{ns}\t1\t42\t0\tloops\n")).collect()
}

fn with_baseline() -> Sandbox {
    let sandbox = Sandbox::new();
    let times = lines(&[("a", 100), ("b", 100)]);
    sandbox.write("suite.toml", MANIFEST).write("peer.txt", &times).write("mine.txt", &times);
    sandbox.run("--suite suite.toml --json base.json").exits(0);
    sandbox
}

#[test]
fn one_run_compares_with_the_file_that_it_then_replaces() {
    let sandbox = with_baseline();
    sandbox.write("mine.txt", lines(&[("a", 100), ("b", 125)]));
    let both = "--suite suite.toml --baseline base.json --json base.json --overwrite";
    sandbox.run(both).exits(1).prints("slower: b, mine vs peer, by +25.0%");
    assert!(sandbox.read("base.json").contains(r#""verdict":"slower""#));
    sandbox.run(both).exits(0).prints("The comparison passes.");
}

#[test]
fn what_the_options_leave_out_is_not_missing_but_what_is_gone_is() {
    let sandbox = with_baseline();
    sandbox.run("--suite suite.toml --baseline base.json --kernel a --json part.json").exits(0);
    sandbox.run("compare base.json part.json").exits(1).prints("missing: b");
    sandbox.run("--suite suite.toml --baseline base.json --build mine").exits(0);
    sandbox.write("peer.txt", lines(&[("a", 100)])).write("mine.txt", lines(&[("a", 100)]));
    sandbox.run("--suite suite.toml --baseline base.json").exits(1).prints("missing: b");
    sandbox.run("--suite suite.toml --baseline base.json --accept b").exits(0);
}

#[test]
fn mistakes_are_found_before_anything_is_measured() {
    let sandbox = with_baseline();
    let before = sandbox.read("out/last.json");
    for (options, says) in [
        ("--baseline absent.json", "--baseline: cannot read the results in absent.json"),
        ("--against absent", "cannot be kept; use --json and --baseline"),
        ("--save-builds base", "cannot be kept; use --json and --baseline"),
        ("--accept a", "need something to compare with"),
        ("--by-instructions", "needs --baseline"),
        ("--by-instructions --baseline base.json", "base.json has no exact instruction counts"),
    ] {
        sandbox.run(&format!("--suite suite.toml {options}")).cannot_run(says);
    }
    assert_eq!(sandbox.read("out/last.json"), before);
}

#[test]
fn real_instruction_counts_gate_without_a_clock() {
    if crate::common::lacks("valgrind") {
        return;
    }
    let sandbox = Sandbox::new();
    let manifest = "kernel = [{ name = 'spin', returns = 'i32' }]\nbuild = [{ name = 'c', toolchain = 'cc', sources = ['a.c'] }]";
    let source = |turns| {
        format!("int spin(void) {{ for (volatile int i = 0; i < {turns}; i++); return 1; }}")
    };
    sandbox.write("a.toml", manifest).write("a.c", source(1000));
    sandbox.run("--suite a.toml --check --counters --json base.json").exits(0);
    let gate = "--suite a.toml --check --baseline base.json --by-instructions";
    sandbox.write("a.c", source(1010)).run(gate).exits(0).prints("(+1.0%)");
    sandbox.write("a.c", source(1030)).run(gate).exits(1).prints("+3.0% slower");
}
