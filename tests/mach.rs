//! Mach's toolchain entries and its port. No package registry has its compiler, so the tests that
//! need one say that they skipped, in CI too, unless `MACH` names it or `mach` is on the path.

mod common;

use std::path::PathBuf;

use common::{Outcome, Sandbox, say_skipped};

/// An absolute path, since the tests run in folders of their own.
fn mach() -> Option<PathBuf> {
    if let Some(named) = std::env::var_os("MACH").filter(|named| !named.is_empty()) {
        return Some(which::which(named).expect("MACH names no program"));
    }
    let found = which::which("mach").ok();
    if found.is_none() {
        say_skipped("Mach was not run: MACH is not set and `mach` is not installed");
    }
    found
}

fn run(sandbox: &Sandbox, mach: impl AsRef<std::ffi::OsStr>, arguments: &str) -> Outcome {
    Outcome::of(sandbox.command().env("MACH", mach).args(shlex::split(arguments).unwrap()))
}

/// Requires all 36 kernels of a build to be accepted, and gives those not bit-identical to the C.
fn inexact_kernels(sandbox: &Sandbox, build: &str) -> Vec<String> {
    let results = sandbox.last();
    let rows = results["suites"][0]["rows"].as_array().unwrap();
    assert_eq!(rows.len(), 36);
    for row in rows {
        assert_eq!(row["builds"][build]["status"], "ok", "{row}");
    }
    let inexact = rows.iter().filter(|row| row["builds"][build]["check"] != "=");
    inexact.map(|row| row["kernel"].as_str().unwrap().to_owned()).collect()
}

const CHECK_PORT: &str = "--with mach --build mach --build 'cc -O2' --check";

#[test]
fn the_port_gives_the_answers_of_the_c_in_every_profile() {
    let Some(mach) = mach() else { return };
    for (profile, flag) in [("release", "-O2"), ("size", "--profile scalar"), ("debug", "-O0")] {
        let sandbox = Sandbox::new();
        run(&sandbox, &mach, &format!("{CHECK_PORT} --profile {profile}"))
            .exits(0)
            .prints(&format!("{flag}; ISA"));
        assert_eq!(inexact_kernels(&sandbox, "mach"), [""; 0], "{profile}");
    }
}

#[test]
fn fast_math_reorders_the_one_sum_that_shows_it() {
    let Some(mach) = mach() else { return };
    let sandbox = Sandbox::new();
    run(&sandbox, mach, &format!("{CHECK_PORT} --fast-math")).exits(0);
    assert_eq!(inexact_kernels(&sandbox, "mach fast"), ["f32_norm"]);
}

/// A suite of one kernel in two modules of the project `id`, the first importing the second.
fn own_suite(id: &str, build: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let kernel = format!(
        r#"use {id}.helper.square;
           #[symbol("area")]
           pub fun area(side: u64) u64 {{ ret square(side); }}"#
    );
    let manifest = format!(
        r#"name = "own"
           kernel = [{{ name = "area", args = [{{ u64 = 12 }}], returns = "u64", expect = 144 }}]
           build = [{{ name = "mine", {build} }}]"#
    );
    sandbox.write("my code/src/area.mach", kernel).write("own.toml", manifest);
    sandbox.write("my code/src/helper.mach", "pub fun square(x: u64) u64 { ret x * x; }");
    sandbox
}

#[test]
fn loose_sources_import_one_another() {
    let Some(mach) = mach() else { return };
    let build =
        r#"toolchain = "mach", sources = ["my code/src/area.mach", "my code/src/helper.mach"]"#;
    let sandbox = own_suite("kernels", build);
    run(&sandbox, &mach, "--suite own.toml --check").exits(0);
    assert_eq!(sandbox.row("area")["builds"]["mine"]["status"], "ok");

    sandbox.write("my code/src/helper.mach", "pub fun square(x: u64) u64 { ret x * unheard_of; }");
    run(&sandbox, &mach, "--suite own.toml --check").cannot_run("unheard_of");
}

#[test]
fn a_project_is_built_by_its_own_manifest() {
    let Some(mach) = mach() else { return };
    let sandbox = own_suite("shapes", r#"toolchain = "mach-project", sources = ["my code"]"#);
    sandbox.write(
        "my code/mach.toml",
        r#"project = { id = "shapes", version = "1.0.0", src = "src", out = "out" }
           [target.linux]
           isa = "x86_64"
           os = "linux"
           abi = "sysv64"
           [artifact.shapes]
           kind = "static"
           entry = "area.mach"
           out = "shapes.a"
           targets = ["*"]
           link = []
           need = []"#,
    );
    run(&sandbox, mach, "--suite own.toml --check").exits(0);
    assert_eq!(sandbox.row("area")["builds"]["mine"]["status"], "ok");
}

#[test]
fn a_version_that_does_not_fit_is_named_with_one_that_does() {
    let sandbox = Sandbox::new();
    for version in ["4.2.0", "4.16.0", "7.0.0", "14.26.0"] {
        sandbox.write("other-mach.sh", format!("echo {version}"));
        let mach = format!(
            "sh {}",
            shlex::try_quote(sandbox.path("other-mach.sh").to_str().unwrap()).unwrap()
        );
        run(&sandbox, mach, "--with mach --build mach --check")
            .cannot_run(&format!("does not fit version `{version}`"))
            .cannot_run("Get Mach 4.26.0");
    }
}

#[test]
fn a_missing_compiler_comes_with_how_to_get_it() {
    run(&Sandbox::new(), "no-such-mach", "--with mach --build mach --check")
        .cannot_run("no program `no-such-mach`")
        .cannot_run("Get Mach 4.26.0");
}
