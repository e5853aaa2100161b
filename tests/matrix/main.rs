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

/// The latest run as CSV, with each line's fields by heading.
fn csv_lines(sandbox: &Sandbox) -> Vec<HashMap<String, String>> {
    let text = sandbox.run("report out/last.json --format csv").exits(0).stdout;
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}
