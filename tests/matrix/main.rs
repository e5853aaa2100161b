//! Configuration matrices, whole processes and throughput gates.

#[path = "../common/mod.rs"]
mod common;

mod catnip;
mod frames2py;
mod gates;
mod processes;
mod rule;
mod settings;

use std::collections::HashMap;
use std::path::Path;

use common::Sandbox;

/// Installing takes far longer than any test, so all share their environments.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("python-environments");
    std::fs::create_dir_all(&shared).unwrap();
    std::fs::create_dir_all(sandbox.path("out/python")).unwrap();
    std::os::unix::fs::symlink(shared, sandbox.path("out/python/environments")).unwrap();
    sandbox
}

/// Catnip needs a later CPython than the other suites.
fn lacks_catnips_python() -> bool {
    let found = Sandbox::new().run("doctor").exits(0).stdout;
    let line = found.lines().find(|line| line.starts_with("for catnip")).unwrap();
    common::is_skipped(line.contains("none suits"), "CPython 3.13 or later")
}

/// The latest run as CSV, with each line's fields by heading.
fn csv_lines(sandbox: &Sandbox) -> Vec<HashMap<String, String>> {
    let text = sandbox.run("report out/last.json --format csv").exits(0).stdout;
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[test]
fn all_four_suites_come_in_one_report() {
    if lacks_catnips_python() {
        return;
    }
    let sandbox = sandbox();
    let cell = "'polarity[sensor=346x260,distribution=uniform,batch=100k@0ms'";
    let rows = format!("--kernel u8_sum --kernel sieve --kernel strings --filter {cell}");
    let builds = "--build 'cc -O2' --build cpython --build baseline --build jit";
    let outcome = sandbox.run(&format!("--suite all --check {rows} {builds}")).exits(0);
    let headings =
        ["codegen: 1 kernel", "python: 1 kernel", "catnip: 1 kernel", "frames2py: 1 cell"];
    headings.into_iter().fold(outcome, common::Outcome::prints);
    assert_eq!(sandbox.last()["suites"].as_array().unwrap().len(), 4);
    let gate_alone = sandbox.run("report out/last.json --format csv-gate").exits(0).stdout;
    assert_eq!(gate_alone.lines().count(), 3);
}
