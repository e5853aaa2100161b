//! The built-in suite.

use std::collections::BTreeSet;

use crate::common::{ROOT, Sandbox, lacks};
use crate::{build, sharing_environments};

const ONE_FROM_EACH_GROUP: [&str; 12] = [
    "mandel",
    "bigint",
    "accessors",
    "dataclass",
    "prefix",
    "pairs",
    "dicthist",
    "strops",
    "generic",
    "match_",
    "coro",
    "payloads",
];

fn groups(sandbox: &Sandbox) -> BTreeSet<String> {
    let rows = sandbox.last()["suites"][0]["rows"].take();
    rows.as_array().unwrap().iter().map(|row| row["group"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_program_from_each_group_agrees_under_every_stock_compiler() {
    if lacks("python3") {
        return;
    }
    let sandbox = sharing_environments(Sandbox::new());
    let kernels = ONE_FROM_EACH_GROUP.map(|kernel| format!("--kernel {kernel}")).join(" ");
    let outcome = sandbox.run(&format!("--suite python --check {kernels}")).exits(0);
    outcome.prints("dataclass: by leaves `Point` interpreted").prints("mypyc lacks payloads");

    let manifest: toml::Table =
        std::fs::read_to_string(format!("{ROOT}/data/python.toml")).unwrap().parse().unwrap();
    let all = manifest["kernel"]
        .as_array()
        .unwrap()
        .iter()
        .map(|kernel| kernel["group"].as_str().unwrap().to_owned());
    assert_eq!(groups(&sandbox), all.collect());

    for (name, version, level) in
        [("mypyc", "mypy 2.5.0", "-O3"), ("by", "basedpython 0.0.1b1", "-O2")]
    {
        let build = build(&sandbox, name);
        assert_eq!(
            (&build["version"], &build["python"]["c_flags"][0]),
            (&version.into(), &level.into())
        );
    }
    let calls = |kernel, build: &str| {
        sandbox.row(kernel)["builds"][build]["python"]["interpreted_calls"].as_u64().unwrap()
    };
    for compiler in ["mypyc", "cython", "by"] {
        assert_eq!(calls("mandel", compiler), 0);
        assert_eq!(
            calls("dataclass", compiler),
            14_000,
            "its generated __init__ stays interpreted"
        );
    }
    // bench, run, and a constructor for each object.
    assert_eq!(calls("dataclass", "cpython"), 14_002);

    let lowered = sandbox.read("out/python/transpiled/accessors.py");
    assert!(lowered.contains("@level.setter") && !lowered.contains("isinstance"), "{lowered}");
    assert_ne!(build(&sandbox, "by")["artefacts"], build(&sandbox, "control")["artefacts"]);
}

#[test]
fn every_program_passes_under_cpython_and_the_two_of_a_pair_do_the_same_work() {
    if lacks("python3") {
        return;
    }
    let sandbox = sharing_environments(Sandbox::new());
    sandbox
        .run("--suite python --build cpython --check")
        .exits(0)
        .prints("46 kernels checked, 0 refused");
    let answer = |kernel: &str| {
        sandbox.row(kernel)["builds"]["cpython"]["answer"].as_str().unwrap().to_owned()
    };
    let rows = sandbox.last()["suites"][0]["rows"].take();
    let pairs = rows
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|row| row["kernel"].as_str().zip(row["against"].as_str()));
    assert_eq!(
        pairs.inspect(|(one, other)| assert_eq!(answer(one), answer(other), "{one}")).count(),
        11
    );
}

#[test]
fn nuitka_is_added_on_request() {
    if lacks("python3") {
        return;
    }
    let sandbox = sharing_environments(Sandbox::new());
    sandbox
        .run(
            "--suite python --kernel calls --build cpython --with nuitka --subject cpython --check",
        )
        .exits(0);
    assert_eq!(sandbox.row("calls")["builds"]["nuitka"]["python"]["interpreted_calls"], 0);
}

#[test]
fn a_timed_run_shows_speedups_pairs_and_one_summary_with_the_native_suite() {
    if lacks("python3") {
        return;
    }
    let sandbox = sharing_environments(Sandbox::new());
    let rows = "--filter mandel --kernel u64_fnv1a --build cpython --build by --build 'cc -O2' --build 'cc -O3'";
    let outcome = sandbox
        .run(&format!("--suite python --suite codegen {rows} --rounds 9 --reps 1 --allow-noisy"))
        .exits(0);
    let outcome = outcome
        .prints("speedups: higher is faster")
        .prints("95% interval")
        .prints("mandel / mandel_inline");
    let (_, summary) = outcome.stdout.split_once("\nsummary\n").unwrap();
    assert!(
        ["float", "by is", "array loops", "cc -O3 is"].iter().all(|words| summary.contains(words)),
        "{summary}"
    );

    let row = sandbox.row("mandel");
    let ratio = &row["ratios"][0];
    assert_eq!((&ratio["of"], &ratio["to"]), (&"by".into(), &"cpython".into()));
    assert!(ratio["low"].as_f64().unwrap() <= ratio["high"].as_f64().unwrap());
    assert_eq!(row["rounds"].as_array().unwrap().len(), 9);
    assert!(row["control"]["value"].is_f64());
}
