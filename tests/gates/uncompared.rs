//! A comparison that has not compared what it was asked to does not pass.

use crate::common::{Outcome, lacks_mounts};
use crate::kept::{AGAINST, MANIFEST, SAVE, SOURCE, TIMED, sandbox, saved};

#[test]
fn a_wrong_answer_on_a_later_set_is_a_different_answer() {
    let manifest = MANIFEST.replace("max = 9", "max = 1000000, sets = 8");
    let sandbox = sandbox(&manifest, SOURCE);
    sandbox.run(&format!("{SAVE} --json base.json")).exits(0);
    let first_answer = sandbox.row("sum")["builds"]["gcc"]["answer"].clone();
    // It is right on the first input that it meets, and on no other.
    let wrong = "static int first; if (!first) first = x[0]; long s = x[0] != first;";
    sandbox.write(
        "mine.c",
        SOURCE.replace("long s = 0;", wrong).replace("static int first;", "extern int first;")
            + "int first;",
    );
    for comparing in ["--against base", "--baseline base.json"] {
        sandbox
            .run(&format!("--suite mine.toml --check {comparing}"))
            .exits(1)
            .prints("different answer: sum");
        assert_eq!(sandbox.row("sum")["builds"]["gcc"]["answer"], first_answer);
    }
}

#[test]
fn another_shard_is_no_baseline() {
    let sandbox = sandbox(MANIFEST, SOURCE);
    sandbox.run(&format!("{SAVE} --shard 2/2 --json two.json")).exits(0);
    let says = "not comparable: sum; the old run was shard 2/2";
    sandbox.run(&format!("{AGAINST} --shard 1/2 --json one.json")).exits(3).prints(says);
    sandbox.run(AGAINST).exits(3).prints(says);
    sandbox.run("compare two.json one.json").exits(3).prints(says);
    sandbox.run(&format!("{AGAINST} --shard 2/2")).exits(0);
}

#[test]
fn a_shard_of_new_rows_passes_only_if_other_shards_have_old_ones() {
    let sandbox = sandbox(MANIFEST, SOURCE);
    sandbox.run(&format!("{SAVE} --kernel sum")).exits(0);
    sandbox.run(&format!("{AGAINST} --shard 2/2")).exits(0).prints("new: top");
    sandbox
        .run(&format!("{AGAINST} --kernel top --shard 1/2"))
        .exits(3)
        .prints("nothing in common");
}

#[test]
fn a_renamed_suite_does_not_pass_as_new() {
    let sandbox = sandbox(MANIFEST, SOURCE);
    let named = |name| MANIFEST.replace("\"mine\"", name);
    sandbox.write("other.toml", named("'second'"));
    sandbox.run(&format!("{SAVE} --suite other.toml --json base.json")).exits(0);
    sandbox.write("third.toml", named("'third'"));
    sandbox.run(&format!("{AGAINST} --suite other.toml --suite third.toml")).exits(0);
    for comparing in ["--against base", "--baseline base.json"] {
        sandbox
            .run(&format!("--suite mine.toml --suite third.toml --check {comparing}"))
            .exits(3)
            .prints("the old run has no suite `third`; if that was `second`");
    }
}

#[test]
fn shards_merge_only_if_their_baselines_are_of_the_same_code() {
    let sandbox = saved(MANIFEST, SOURCE);
    sandbox.run("--suite mine.toml --check --shard 2/2 --save-builds own").exits(0);
    sandbox.write("mine.c", format!("{SOURCE}int unused;"));
    sandbox.run("--suite mine.toml --check --save-builds later").exits(0);
    sandbox.run(&format!("{AGAINST} --shard 1/2 --json one.json")).exits(0);
    let merge = |baseline: &str| {
        let shard = format!(
            "--suite mine.toml --check --shard 2/2 --against {baseline} --json two.json --overwrite"
        );
        sandbox.run(&shard).exits(0);
        sandbox.run("merge one.json two.json --json all.json --overwrite")
    };
    merge("own").exits(0);
    merge("later")
        .cannot_run("they were compared with different baselines, which differ in mine.c");
}

#[test]
fn an_appended_build_leaves_the_old_ratios_in_the_comparison() {
    let build =
        |name| format!("[[build]]\nname = '{name}'\ntoolchain = 'cc'\nsources = ['mine.c']\n");
    let sandbox = sandbox(&(MANIFEST.to_owned() + &build("second")), SOURCE);
    let timed = "--suite mine.toml --rounds 9 --noise-limit 100000";
    sandbox.run(&format!("{timed} --json base.json")).exits(0);
    sandbox.write("mine.toml", sandbox.read("mine.toml") + &build("third"));
    let comparing = format!("--suite mine.toml --noise-limit 100000 {TIMED} --baseline base.json");
    sandbox.run(&comparing).exits(0).prints("second vs gcc");
}

#[test]
fn a_new_host_name_is_the_same_machine() {
    if lacks_mounts() {
        return;
    }
    let sandbox = sandbox(MANIFEST, SOURCE);
    let timed = "--suite mine.toml --rounds 9 --noise-limit 100000";
    sandbox.run(&format!("{timed} --json base.json")).exits(0);
    let script = format!(
        "unshare --uts sh -c 'hostname renamed && exec \"$0\" --suite mine.toml --noise-limit 100000 {TIMED} --baseline base.json' \"$0\""
    );
    let outcome = Outcome::of(&mut sandbox.with_mounts(&script)).exits(0);
    assert!(!outcome.stdout.contains("host"), "{}", outcome.stdout);
}
