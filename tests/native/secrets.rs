//! The values of `env` reach compilers and kernels, and nothing that gets shared.

use serde_json::json;

use crate::c_build;
use crate::common::{Outcome, Sandbox, lacks};

const TOKEN: &str = "Zx81-Qq7f-s3cret";
const SOURCE: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int licensed(void) { return strlen(getenv("LICENSE_TOKEN")) == 16 && !access(getenv("TABLES"), R_OK); }
int tells(void) { fprintf(stderr, "bad licence %s\n", getenv("LICENSE_TOKEN")); abort(); }
"#;

fn write_suite(sandbox: &Sandbox, token: &str) {
    let tables = sandbox.path("h0me/k.c");
    let env = format!("env = {{ LICENSE_TOKEN = '{token}', MODE = 'fast', TABLES = {tables:?} }}");
    let kernels = "kernel = [{ name = 'licensed', returns = 'i32', expect = 1 }, { name = 'tells', returns = 'i32' }]";
    sandbox
        .write("h0me/s.toml", kernels.to_owned() + &c_build("c", &env))
        .write("h0me/k.c", SOURCE);
}

fn run(sandbox: &Sandbox, arguments: &str) -> Outcome {
    let mut command = sandbox.command();
    let outcome = Outcome::of(command.args(arguments.split(' ')).env("HOME", sandbox.path("h0me")));
    assert!(
        !(outcome.stdout.clone() + &outcome.stderr).contains("s3cret"),
        "{}{}",
        outcome.stdout,
        outcome.stderr
    );
    outcome
}

#[track_caller]
fn assert_shareable(sandbox: &Sandbox, file: &str) {
    let text = sandbox.read(file);
    assert!(
        text.contains("hidden:") && !text.contains("s3cret") && !text.contains("h0me"),
        "{text}"
    );
}

#[test]
fn a_secret_is_in_no_result_page_or_saved_build_and_its_change_still_shows() {
    let sandbox = Sandbox::new();
    write_suite(&sandbox, TOKEN);
    run(&sandbox, "--suite h0me/s.toml --check --json r.json --save-builds kept")
        .exits(1)
        .prints("bad licence hidden:");
    for file in ["r.json", "out/last.json", "kept/builds.json"] {
        assert_shareable(&sandbox, file);
    }
    run(&sandbox, "report r.json --format html")
        .prints("MODE: fast")
        .prints("LICENSE_TOKEN: hidden:");

    // The saved build gives the expected answer only with the value and the path put back.
    let again = "--suite h0me/s.toml --kernel licensed --check";
    run(&sandbox, &format!("{again} --against kept")).exits(0).prints("unchanged");
    write_suite(&sandbox, &TOKEN.replace("81", "82"));
    run(&sandbox, &format!("{again} --baseline r.json")).prints("c: environment");
    run(&sandbox, &format!("{again} --against kept"))
        .exits(3)
        .prints("another value of LICENSE_TOKEN");
}

#[test]
fn results_that_hold_a_value_as_0_2_0_wrote_it_compare_with_no_difference() {
    let sandbox = Sandbox::new();
    write_suite(&sandbox, TOKEN);
    let check = "--suite h0me/s.toml --kernel licensed --check";
    run(&sandbox, check).exits(0);
    run(&sandbox, &format!("{check} --baseline out/last.json"));
    let mut old = sandbox.last();
    old["suites"][0]["builds"][0]["env"]["LICENSE_TOKEN"] = TOKEN.into();
    let difference = json!({ "what": "c: environment", "old": "ACME=s3cret-1", "new": "none" });
    old["suites"][0]["comparisons"][0]["differences"] = json!([difference]);
    sandbox.write("old.json", old.to_string());
    run(&sandbox, "report old.json --format html").prints("LICENSE_TOKEN: hidden:");
    assert!(!run(&sandbox, "compare old.json out/last.json").stdout.contains("environment"));
}

#[test]
fn an_error_repeats_no_secret_from_a_compiler_or_a_manifest() {
    let sandbox = Sandbox::new();
    let manifest = format!(
        "kernel = [{{ name = 'k', returns = 'i32' }}]\n\
         build = [{{ name = 'b', toolchain = 'own', env = {{ ACME = '{TOKEN}' }} }}]\n\
         [toolchain.own]\ncompile = [['sh', '-c', 'echo $ACME has expired; false']]"
    );
    run(sandbox.write("s.toml", &manifest), "--suite s.toml").cannot_run("has expired");
    sandbox.write("s.toml", manifest.replace("toolchain =", "toolchane ="));
    run(&sandbox, "--suite s.toml").cannot_run("toolchane");
}

#[test]
fn a_saved_python_build_holds_no_secret_or_home_and_runs_again() {
    if lacks("python3") {
        return;
    }
    let sandbox = Sandbox::new();
    let manifest = format!(
        "kernel = [{{ name = 'p', source = 'p.py' }}]\n\
         build = [{{ name = 'c', toolchain = 'cpython', env = {{ ACME = '{TOKEN}', TABLES = '{{dir}}' }} }}]"
    );
    let program =
        "import os\ndef bench():\n    assert len(os.environ['ACME']) == 16\n    return 1\n";
    sandbox.write("h0me/s.toml", manifest).write("h0me/p.py", program);
    run(&sandbox, "--suite h0me/s.toml --check --save-builds kept").exits(0);
    assert_shareable(&sandbox, "kept/builds.json");
    run(&sandbox, "--suite h0me/s.toml --check --against kept").exits(0).prints("unchanged");
}
