//! Python suites, under real interpreters and compilers.

#[path = "../common/mod.rs"]
mod common;

mod c_flags;
mod cache;
mod free_threading;
mod ledger;
mod packages;
mod programs;
mod requirements;
mod set_up;
mod stock;

use std::path::{Path, PathBuf};

use common::Sandbox;
use serde_json::Value;

/// Installing takes far longer than any test, so all share their environments. Each has its own cache.
fn sharing_environments(sandbox: Sandbox) -> Sandbox {
    let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("python-environments");
    std::fs::create_dir_all(&shared).unwrap();
    std::fs::create_dir_all(sandbox.path("out/python")).unwrap();
    std::os::unix::fs::symlink(shared, sandbox.path("out/python/environments")).unwrap();
    sandbox
}

/// A suite whose one kernel is `p.py`. `rest` gives its builds.
fn one_program(source: &str, rest: &str) -> Sandbox {
    let sandbox = sharing_environments(Sandbox::new());
    sandbox.write("p.py", source);
    sandbox
        .write("yardstick.toml", format!("kernel = [{{ name = 'p', source = 'p.py' }}]\n{rest}"));
    sandbox
}

/// A build of the latest run's first suite.
fn build(sandbox: &Sandbox, name: &str) -> Value {
    let builds = sandbox.last()["suites"][0]["builds"].take();
    builds.as_array().unwrap().iter().find(|build| build["name"] == name).expect(name).clone()
}

/// A file of the environment that holds it.
fn installed(sandbox: &Sandbox, file: &str) -> PathBuf {
    let environments = std::fs::read_dir(sandbox.path("out/python/environments")).unwrap();
    let whole = environments
        .map(|entry| entry.unwrap().path())
        .filter(|folder| folder.join("ready").exists());
    whole.map(|folder| folder.join(file)).find(|file| file.exists()).expect(file)
}

fn write_script(sandbox: &Sandbox, name: &str, body: &str) {
    // Through a child, since a file that this process had open to write may be busy when it is run.
    sandbox.write("script.txt", format!("#!/bin/sh\n{body}\n"));
    let mut install = std::process::Command::new("install");
    assert!(
        install
            .arg("-D")
            .arg(sandbox.path("script.txt"))
            .arg(sandbox.path(name))
            .status()
            .unwrap()
            .success()
    );
}

const ANSWER: &str = "def bench() -> int:\n    return 6 * 7\n";
const CPYTHON: &str = "build = [{ name = 'cpython', toolchain = 'cpython' }]";
/// The subject interprets, so that its control costs no second compile.
const CPYTHON_AND_BY: &str =
    "build = [{ name = 'by', toolchain = 'by' }, { name = 'cpython', toolchain = 'cpython' }]";
