//! The stock suite and its ports.

use std::process::Command;

use serde_json::json;

use crate::TIMED;
use crate::common::{Outcome, ROOT, Sandbox, YARDSTICK, lacks};

#[test]
fn every_kernel_agrees_in_c_and_rust() {
    let sandbox = Sandbox::new();
    sandbox.run("--check").exits(0).prints("36 kernels checked, 0 refused");
    assert_eq!(sandbox.row("f32_saxpy")["builds"]["rust"]["offsets"].as_array().unwrap().len(), 4);
}

#[test]
fn one_wrong_element_is_named_and_costs_only_its_cell() {
    let sandbox = Sandbox::new();
    let copied = Command::new("cp")
        .arg("-R")
        .args(["c", "data", "kernels"])
        .arg(sandbox.path("."))
        .current_dir(ROOT)
        .status();
    assert!(copied.unwrap().success());
    let wrapped = sandbox.read("kernels/rust/array_loops.rs").replacen(
        "pub fn f32_saxpy(",
        "fn right(",
        1,
    ) + "pub fn f32_saxpy(a: f32, x: &[f32], y: &[f32], out: &mut [f32]) { right(a, x, y, out); out[1234] = -1.0; }";
    sandbox.write("kernels/rust/array_loops.rs", wrapped);
    sandbox
        .run(&format!("--suite data/codegen.toml --filter f32_s {TIMED}"))
        .exits(1)
        .prints("! f32_saxpy, rust: wrong answer: f32_out[1234] is -1.0, where cc -O2 gives")
        .prints("1 of 2:");
    let (wrong, sound) = (sandbox.row("f32_saxpy"), sandbox.row("f32_stencil"));
    assert_eq!(
        (&wrong["status"], &wrong["check"], &wrong["ratios"]),
        (&json!("refused"), &json!("!"), &json!([]))
    );
    assert_eq!(wrong["time_ns"].as_object().unwrap().len(), 2);
    assert_eq!(sound["ratios"].as_array().unwrap().len(), 2);
}

#[test]
fn the_table_fits_100_columns_and_the_results_hold_the_contract() {
    let sandbox = Sandbox::new();
    let outcome = sandbox
        .run(&format!("--filter saxpy --filter fnv {TIMED}"))
        .exits(0)
        .prints("geomean (no idioms)");
    let table = outcome.stdout.lines().take_while(|line| !line.contains("lower is faster"));
    assert!(table.map(|line| line.chars().count()).max().unwrap() <= 100);
    assert!(!outcome.stdout.contains('\x1b'));

    let suite = &sandbox.last()["suites"][0];
    let row = &suite["rows"][0];
    assert_eq!(
        row["time_ns"].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["cc -O2", "cc -O3", "rust"]
    );
    let ratio = &row["ratios"][0];
    assert_eq!((&ratio["of"], &ratio["to"]), (&json!("rust"), &json!("cc -O2")));
    assert!(
        ratio["low"].as_f64() <= ratio["value"].as_f64()
            && ratio["value"].as_f64() <= ratio["high"].as_f64()
    );
    assert_eq!(
        row["rounds"][8]["samples"]["control"]["wall_ns"].as_array().unwrap().len(),
        crate::samples_a_round(row, 1)
    );
    let overall =
        suite["geomeans"].as_array().unwrap().iter().find(|mean| mean["group"].is_null()).unwrap();
    assert_eq!(overall["rows"], 2, "the idiom row stays out");

    let paths = |list: &serde_json::Value| {
        list.as_array().unwrap().iter().map(|file| file["path"].to_string()).collect::<String>()
    };
    assert!(paths(&suite["builds"][0]["compiler"]).contains("cc1"));
    assert!(paths(&suite["builds"][0]["sources"]).contains("kernels.h"));
    assert!(paths(&suite["builds"][2]["compiler"]).contains("librustc_driver"));
    assert!(paths(&suite["builds"][2]["sources"]).contains("idioms.rs"));
    assert_eq!(suite["inputs"]["f32_x"].as_str().unwrap().len(), 64);
}

#[test]
fn a_copy_of_the_binary_needs_no_checkout_and_no_compiler() {
    let sandbox = Sandbox::new();
    assert!(
        Command::new("cp")
            .arg(YARDSTICK)
            .arg(sandbox.path("yardstick"))
            .status()
            .unwrap()
            .success()
    );
    std::fs::create_dir(sandbox.path("here")).unwrap();
    let mut command = Command::new(sandbox.path("yardstick"));
    command
        .env_clear()
        .env("PATH", "/nowhere")
        .env("XDG_CACHE_HOME", sandbox.path("cache"))
        .current_dir(sandbox.path("here"));
    Outcome::of(command.args(["--kernel", "tree_sum"]).args(TIMED.split(' ')))
        .exits(0)
        .prints("compiled at install")
        .prints("vs cc -O3");
    assert!(sandbox.path("cache/yardstick/last.json").is_file());
    assert_eq!(std::fs::read_dir(sandbox.path("here")).unwrap().count(), 0);
    Outcome::of(command.arg("--native")).cannot_run("there is no program");
}

#[test]
fn variants_are_labelled_and_compared_with_each_other() {
    let sandbox = Sandbox::new();
    sandbox
        .run("--check --native --fast-math --profile size")
        .exits(0)
        .prints("not like for like")
        .prints("-Copt-level=s");
    let pairs = sandbox.last()["suites"][0]["pairs"].take();
    for pair in
        [json!({"of": "rust native", "to": "cc native"}), json!({"of": "rust", "to": "cc fast"})]
    {
        assert!(pairs.as_array().unwrap().contains(&pair), "{pairs}");
    }
    assert_eq!(sandbox.row("f32_norm")["builds"]["cc fast"]["check"], "~");
}

#[test]
fn the_c_agrees_under_clang_and_tcc() {
    if lacks("clang-19") || lacks("tcc") {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox
        .run("--check --cc clang-19 --cc tcc")
        .exits(1)
        .prints("clang-19 -O3")
        .prints("36 kernels checked, 1 refused");
    assert!(
        sandbox.row("vec_saxpy")["builds"]["tcc -O2"]["reason"]
            .as_str()
            .unwrap()
            .contains("missing")
    );
}

#[test]
fn the_zig_port_agrees() {
    if !lacks("zig") {
        let sandbox = Sandbox::new();
        sandbox.run("--check --with zig --native --fast-math").exits(0).prints("zig fast");
        sandbox.run("--check --with zig --build zig --profile debug").exits(0).prints("-ODebug");
    }
}

#[test]
fn the_go_port_agrees_and_declares_its_gaps() {
    if !lacks("go") {
        let sandbox = Sandbox::new();
        let outcome = sandbox.run("--with go --build 'cc -O2' --rounds 1 --reps 1").exits(0);
        outcome
            .prints("go lacks tag_dispatch: Go has no tagged unions")
            .prints("go ran at 1 link offset");
        assert_eq!(sandbox.last()["suites"][0]["subject"], "go");
    }
}
