//! `--save-builds` and `--against` on real builds. No verdict here depends on the clock.

use std::process::Command;

use serde_json::Value;
use yardstick::baseline::{Baselines, SavedBuilds};
use yardstick::experiment::Experiment;
use yardstick::observe::asm::add_baseline_loops;
use yardstick::results::comparison::Verdict;
use yardstick::results::{IsaLevel, Results};
use yardstick::run::{Request, Run};
use yardstick::workspace::Workspace;

use crate::common::{Sandbox, YARDSTICK};

pub const MANIFEST: &str = r#"
name = "mine"
data.x = { type = "i32", len = 256, fill = "int", min = 0, max = 9 }

[[kernel]]
name = "sum"
args = [{ in = "x" }, { len = "x" }]
returns = "i64"

[[kernel]]
name = "top"
args = [{ in = "x" }, { len = "x" }]
returns = "i32"

[[build]]
name = "gcc"
toolchain = "cc"
sources = ["mine.c"]
flags = ["-O1"]
"#;

pub const SOURCE: &str = "
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
long sum(const int *x, size_t n) { long s = 0; for (size_t i = 0; i < n; i++) s += x[i]; return s; }
int top(const int *x, size_t n) { int t = 0; for (size_t i = 0; i < n; i++) if (x[i] > t) t = x[i]; return t; }
";

pub const SAVE: &str = "--suite mine.toml --check --save-builds base";
pub const AGAINST: &str = "--suite mine.toml --check --against base";
/// No clock can be that far out.
pub const TIMED: &str = "--rounds 9 --regression-threshold 100000000 --allow-noisy";

pub fn sandbox(manifest: &str, source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("mine.toml", manifest).write("mine.c", source);
    sandbox
}

pub fn saved(manifest: &str, source: &str) -> Sandbox {
    let sandbox = sandbox(manifest, source);
    sandbox.run(SAVE).exits(0);
    sandbox
}

pub fn comparison(sandbox: &Sandbox) -> Value {
    sandbox.last()["suites"][0]["comparisons"][0].take()
}

pub fn verdicts(sandbox: &Sandbox) -> Vec<String> {
    let changes = comparison(sandbox)["changes"].take();
    changes
        .as_array()
        .unwrap()
        .iter()
        .map(|change| change["verdict"].as_str().unwrap().to_owned())
        .collect()
}

pub fn edit_description(sandbox: &Sandbox, edit: impl FnOnce(&mut Value)) {
    let mut description = serde_json::from_str(&sandbox.read("base/builds.json")).unwrap();
    edit(&mut description);
    sandbox.write("base/builds.json", description.to_string());
}

fn objects(sandbox: &Sandbox) -> Vec<std::path::PathBuf> {
    std::fs::read_dir(sandbox.path("base/objects"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

/// `sum` leaves a file behind whenever it is called.
fn leaving_a_mark() -> String {
    SOURCE.replace(
        "long s = 0;",
        r#"long s = 0; if (getenv("MARK")) fclose(fopen(getenv("MARK"), "w"));"#,
    )
}

fn is_never_called(sandbox: &Sandbox, says: &str) {
    let mut command = sandbox.command();
    command.args(AGAINST.split(' ')).env("MARK", sandbox.path("mark"));
    crate::common::Outcome::of(&mut command).exits(3).prints("not comparable").prints(says);
    assert!(!sandbox.path("mark").exists());
    assert_eq!(sandbox.row("sum")["status"], "ok");
}

#[test]
fn only_changed_code_is_timed_and_in_the_runs_own_rounds() {
    let sandbox = saved(MANIFEST, SOURCE);
    sandbox.run(AGAINST).exits(0).prints("unchanged: 2 rows").prints("same compiler hash gcc");
    // This moves `top` as well.
    sandbox.write("mine.c", SOURCE.replace("long s = 0;", "volatile long s = 0;"));
    sandbox.run(AGAINST).exits(3).prints("its code has changed, and nothing was timed");
    sandbox.run(&format!("--suite mine.toml --against base {TIMED}")).exits(0);
    assert_eq!(verdicts(&sandbox), ["level", "unchanged"]);

    let (samples, row) = (comparison(&sandbox)["samples"].take(), sandbox.row("sum"));
    assert!(samples.get("top").is_none());
    for round in 0..9 {
        let kept = &samples["sum"]["rounds"][round]["samples"]["gcc (kept)"]["offset"];
        assert!(kept.is_array());
        assert_eq!(kept, &row["rounds"][round]["samples"]["gcc"]["offset"]);
    }
    let mut results = sandbox.last();
    results["suites"][0]["comparisons"].take();
    assert!(!results.to_string().contains("(kept)"));
}

#[test]
fn another_answer_fails_the_comparison_but_not_todays_row() {
    let sandbox = saved(MANIFEST, SOURCE);
    sandbox.write("mine.c", SOURCE.replace("long s = 0", "long s = 1"));
    sandbox
        .run(AGAINST)
        .exits(1)
        .prints("different answer: sum")
        .prints("where the kept build gives");
    assert_eq!(
        (&sandbox.row("sum")["status"], &sandbox.row("sum")["check"]),
        (&"ok".into(), &"=".into())
    );
    sandbox.run(&format!("{AGAINST} --accept sum")).exits(0);
    sandbox.run(&format!("{AGAINST} --accept smu")).cannot_run("--accept: unknown kernel `smu`");
}

#[test]
fn a_kept_build_that_crashes_is_not_comparable() {
    let sandbox =
        saved(MANIFEST, &SOURCE.replace("long s = 0;", "long s = 0; if (n > 256) abort();"));
    sandbox.write("mine.c", SOURCE).write("mine.toml", MANIFEST.replace("256", "512"));
    sandbox.run(AGAINST).exits(3).prints("not comparable: sum; the kept build failed");
    assert_eq!(sandbox.row("sum")["status"], "ok");
    assert_eq!(verdicts(&sandbox), ["not_comparable", "unchanged"]);
}

#[test]
fn a_changed_signature_is_never_called() {
    let sandbox = saved(MANIFEST, &leaving_a_mark());
    sandbox.write("mine.c", SOURCE.replace("sum(const", "sum(int unused, const"));
    sandbox.write("mine.toml", MANIFEST.replacen("args = [", "args = [{ i32 = 1 }, ", 1));
    is_never_called(
        &sandbox,
        "its signature was (in i32[], len) -> i64, and is now (i32, in i32[], len) -> i64",
    );
}

#[test]
fn a_build_for_another_machine_or_with_a_damaged_file_is_never_called() {
    let sandbox = saved(MANIFEST, &leaving_a_mark());
    sandbox.write("mine.c", SOURCE);
    let whole = sandbox.read("base/builds.json");
    edit_description(&sandbox, |description| description["architecture"] = "riscv64".into());
    is_never_called(&sandbox, "it was built for riscv64");
    sandbox.write("base/builds.json", whole);
    if IsaLevel::of_host() < IsaLevel::V4 {
        edit_description(&sandbox, |description| {
            let row = &mut description["results"]["suites"][0]["rows"][0];
            row["builds"]["gcc"]["machine_code"]["isa"] = "x86-64-v4".into();
        });
        is_never_called(&sandbox, "it needs x86-64-v4");
    }
    let file = objects(&sandbox).remove(0);
    std::fs::write(&file, [std::fs::read(&file).unwrap(), vec![0]].concat()).unwrap();
    is_never_called(&sandbox, "has changed since it was kept");
    std::fs::remove_file(file).unwrap();
    is_never_called(&sandbox, "is lost");
}

#[test]
fn a_kept_build_loads_the_library_that_it_was_kept_with() {
    for soname in [&[][..], &["-Wl,-soname,libstart.so"]] {
        let source =
            format!("long start(void);{}", SOURCE.replace("long s = 0", "long s = start()"));
        let sandbox = sandbox(&format!("{MANIFEST}libraries = ['./libstart.so']"), &source);
        let library = |value: u8| {
            sandbox.write("start.c", format!("long start(void) {{ return {value}; }}"));
            let mut cc = Command::new("cc");
            cc.args(["-shared", "-fPIC", "start.c", "-o", "libstart.so"])
                .args(soname)
                .current_dir(sandbox.path(""));
            assert!(cc.status().unwrap().success());
        };
        library(0);
        sandbox.run(SAVE).exits(0);
        sandbox.run(AGAINST).exits(0);
        library(1);
        sandbox.run(AGAINST).exits(1).prints("different answer: sum");
    }
}

#[test]
fn rows_come_and_go_and_a_filter_is_no_loss() {
    let sandbox = saved(MANIFEST, SOURCE);
    sandbox.run(&format!("{AGAINST} --kernel top")).exits(0).prints("left out: 1 earlier row");
    sandbox.write(
        "mine.toml",
        MANIFEST.replace("name = \"top\"", "name = \"most\"\nsymbol = \"top\""),
    );
    sandbox.run(AGAINST).exits(1).prints("missing: top").prints("new: most");
    sandbox.run(&format!("{AGAINST} --accept top")).exits(0);
    sandbox.write("mine.toml", MANIFEST.replace("\"mine\"", "\"yours\""));
    sandbox.run(AGAINST).cannot_run("base has none of this run's suites; it has `mine`");
}

#[test]
fn saving_replaces_only_what_it_made_and_only_when_told() {
    let sandbox = sandbox(MANIFEST, SOURCE);
    sandbox.write("base/notes.txt", "mine").write("base/objects/also.o", "mine");
    sandbox.run(SAVE).exits(0);
    let (before, count) = (sandbox.read("base/builds.json"), objects(&sandbox).len());
    sandbox.run(SAVE).cannot_run("base already holds kept builds; give --overwrite");
    sandbox.write("mine.c", "broken").run(&format!("{SAVE} --overwrite")).exits(2);
    assert_eq!(sandbox.read("base/builds.json"), before);

    sandbox.write("mine.c", SOURCE.replace("long s = 0", "long s = 1"));
    sandbox.run(&format!("{SAVE} --overwrite --against base")).exits(1).prints("different answer");
    std::fs::rename(sandbox.path("base"), sandbox.path("moved")).unwrap();
    sandbox.run("--suite mine.toml --check --against moved").exits(0);
    std::fs::rename(sandbox.path("moved"), sandbox.path("base")).unwrap();
    assert_eq!(objects(&sandbox).len(), count);
    assert_eq!([sandbox.read("base/notes.txt"), sandbox.read("base/objects/also.o")], ["mine"; 2]);

    sandbox.write("other/builds.json", "{}").write("file", "");
    sandbox.run("--suite mine.toml --save-builds other --overwrite").cannot_run("will not replace");
    sandbox
        .run("--suite mine.toml --save-builds file/below")
        .cannot_run("cannot keep builds in file/below");
    assert_eq!(sandbox.read("other/builds.json"), "{}");
}

#[test]
fn the_stock_builds_are_unchanged_against_themselves() {
    let sandbox = Sandbox::new();
    let run = |arguments: &str| {
        crate::common::Outcome::of(
            sandbox.command().env_remove("YARDSTICK_DATA").args(arguments.split(' ')),
        )
    };
    run("--check --filter f32 --save-builds base").exits(0);
    run("--check --filter f32 --against base")
        .exits(0)
        .prints("with identical code in every build");
    assert!(verdicts(&sandbox).iter().all(|verdict| verdict == "unchanged"));
}

#[test]
fn a_slower_kernel_shows_its_old_and_new_hot_loops() {
    let (manifest, loop_) = (MANIFEST.replace("256", "4096"), "s += x[i];");
    let sandbox = saved(&manifest, &SOURCE.replace(loop_, r#"{ s += x[i]; __asm__("clc"); }"#));
    sandbox.write("mine.c", SOURCE.replace(loop_, r#"{ s += x[i]; __asm__("stc"); }"#));
    sandbox.run(&format!("{AGAINST} --asm")).exits(3);
    // The verdict that a clock would have given, and then the step of the run that follows it.
    let mut results = Results::load(&sandbox.path("out/last.json")).unwrap();
    results.suites[0].comparisons[0].changes[0].verdict = Verdict::Slower;
    let suites = vec![sandbox.path("mine.toml").display().to_string()];
    let request = Request { suites, worker_program: YARDSTICK.into(), ..Request::default() };
    let saved = SavedBuilds::open(&sandbox.path("base")).unwrap();
    let workspace = Workspace::open(Some(&sandbox.path("out")), None).unwrap();
    let run = Run::new(&request, &workspace);
    let selected = run.select().unwrap().remove(0);
    let (context, columns) = (run.context(&selected), run.build(&selected).unwrap().0);
    let mut experiment = Experiment::new(&selected, &context, columns, None, run.hardware).unwrap();
    Baselines::restore(&saved, &request.comparing.rule, &mut experiment, &context).unwrap();
    let changes = &mut results.suites[0].comparisons[0].changes;
    add_baseline_loops(&experiment, &experiment.records(), changes).unwrap();

    let report =
        sandbox.write("run.json", results.to_json().unwrap()).run("report run.json").exits(0);
    let report = report.prints("old gcc | new gcc").stdout;
    let sides = || report.lines().filter_map(|line| line.split_once(" | "));
    assert!(
        sides().any(|(old, _)| old.contains("clc")) && sides().any(|(_, new)| new.contains("stc")),
        "{report}"
    );
}
