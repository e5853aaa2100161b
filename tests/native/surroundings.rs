//! Full disks, read-only and noexec mounts, other users, and `bench.sh` from anywhere.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::common::{Outcome, ROOT, YARDSTICK, lacks, lacks_mounts};
use crate::{SCALE, SCALE_KERNEL, TIMED, suite};

#[test]
fn a_full_disk_is_named_wherever_it_strikes_and_harms_no_result() {
    if lacks_mounts() {
        return;
    }
    let sandbox = suite(SCALE_KERNEL, SCALE);
    sandbox.run("--suite s.toml --check").exits(0);
    // A page more each time, until the run fits.
    let script = r#"
        for pages in $(seq 4 400); do
            mount -t tmpfs -o size=$((4 * pages))k none disk && cp out/last.json disk
            "$0" --suite s.toml --check --build one --out disk >/dev/null 2>said && echo fits && exit
            [ $? = 2 ] && grep -q 'No space left' said && cmp out/last.json disk/last.json || { cat said; exit 1; }
            [ -z "$(ls -A disk/work)" ] && echo full && umount disk || exit 1
        done"#;
    sandbox.write("disk/.keep", "");
    Outcome::of(&mut sandbox.with_mounts(script)).exits(0).prints("full fits");
}

#[test]
fn results_that_cannot_be_saved_are_still_shown_and_replace_nothing() {
    if lacks_mounts() {
        return;
    }
    let sandbox = suite(SCALE_KERNEL, SCALE);
    let script = r#"mount -t tmpfs -o size=4k none disk && echo earlier >disk/r.json
        "$0" --suite s.toml --check --json disk/r.json --overwrite; code=$?; ls -A disk; cat disk/*; exit $code"#;
    sandbox.write("disk/.keep", "");
    Outcome::of(&mut sandbox.with_mounts(script))
        .prints("0 refused r.json earlier")
        .cannot_run("cannot write disk/r.json: No space left");
    assert_eq!(sandbox.row("scale")["status"], "ok");
}

#[test]
fn native_suites_run_where_nothing_may_be_executed() {
    if lacks_mounts() {
        return;
    }
    let sandbox = suite(SCALE_KERNEL, SCALE);
    let script = format!(
        r#"mount -t tmpfs -o noexec none tmp && TMPDIR=$PWD/tmp "$0" --suite s.toml --out tmp --asm {TIMED}"#
    );
    sandbox.write("tmp/.keep", "");
    Outcome::of(&mut sandbox.with_mounts(&script)).exits(0).prints("vs one");
}

#[test]
fn bench_sh_runs_through_a_link_from_elsewhere_in_a_read_only_checkout() {
    if lacks_mounts() || lacks("rustc") {
        return;
    }
    let sandbox = suite(SCALE_KERNEL, SCALE);
    // The harness is given as built already, where bench.sh would have built it.
    let script = r#"
        unset YARDSTICK_OUT YARDSTICK_DATA CARGO_TARGET_DIR
        export XDG_CACHE_HOME=$PWD/cache
        built=cache/yardstick/target/checkout
        mkdir -p "mon dépôt" $built bin
        mount --bind -o ro "$ROOT" "mon dépôt"
        ln -s "$0" $built/yardstick && echo "$PWD/mon dépôt" >$built/yardstick.checkout
        ln -s "../mon dépôt/bench.sh" bin/bench
        bin/bench --suite s.toml --suite codegen --kernel scale --kernel u8_sum --check --json here.json"#;
    Outcome::of(sandbox.with_mounts(script).env("ROOT", ROOT)).exits(0).prints("u8_sum = = =");
    assert!(sandbox.read("here.json").contains("mon dépôt/data/codegen.toml"));
    assert_eq!(sandbox.read("cache/yardstick/last.json"), sandbox.read("here.json"));
}

#[test]
fn a_user_who_is_not_root_gets_the_same_table() {
    let sandbox = suite(SCALE_KERNEL, SCALE);
    std::fs::set_permissions(sandbox.path("."), PermissionsExt::from_mode(0o777)).unwrap();
    Outcome::of(Command::new("cp").arg(YARDSTICK).arg(sandbox.path("."))).exits(0);
    let mut command = Command::new(sandbox.path("yardstick"));
    command.current_dir(sandbox.path(".")).env_clear().env("PATH", "/usr/bin:/bin");
    command.env("HOME", sandbox.path("home")).args(["--suite", "s.toml"]).args(TIMED.split(' '));
    if rustix::process::geteuid().is_root() {
        command.uid(65534).gid(65534);
    }
    Outcome::of(&mut command).exits(0).prints("vs one");
    assert!(sandbox.path("home/.cache/yardstick/last.json").is_file());
}
