//! What a run must not lose or harm: finished measurements, the user's files, other runs' folders.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::time::SystemTime;

use crate::common::{Outcome, Sandbox, lacks_mounts};
use crate::{SCALE, SCALE_KERNEL, suite};

/// `s.toml`, and `later.toml`, whose only compiler is this shell command.
fn with_later_suite(compiler: &str) -> Sandbox {
    let sandbox = suite(SCALE_KERNEL, SCALE);
    let later = format!(
        "{SCALE_KERNEL}[[build]]\nname = 'b'\ntoolchain = 'own'\n\
         [toolchain.own]\ncompile = [['sh', '-c', '{compiler}']]"
    );
    sandbox.write("later.toml", later);
    sandbox
}

fn make_old(sandbox: &Sandbox, name: &str) {
    File::open(sandbox.path(name)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
}

#[test]
fn an_error_in_a_later_suite_keeps_the_finished_ones_and_passes_nothing() {
    let sandbox = with_later_suite("echo no licence; false");
    sandbox
        .run("--suite s.toml --suite later.toml --rounds 1 --shard 1/1 --json r.json --save-builds kept")
        .prints("vs one")
        .prints("did not finish, and has no results for: later")
        .cannot_run("no licence");
    assert!(sandbox.row("scale")["time_ns"]["two"].is_number());
    assert_eq!(sandbox.read("r.json"), sandbox.read("out/last.json"));
    assert!(!sandbox.path("kept").exists());
    sandbox.run("report r.json --format html").exits(0).prints("Something failed");
    sandbox.run("compare r.json r.json").cannot_run("r.json did not finish");
    sandbox.run("merge r.json --json all.json").cannot_run("r.json did not finish");
}

#[test]
fn a_kill_in_a_later_suite_keeps_the_finished_ones() {
    let sandbox = with_later_suite("kill -9 $PPID");
    assert_eq!(
        sandbox.run("--suite s.toml --suite later.toml --rounds 1 --json r.json").code,
        None
    );
    sandbox.run("report r.json").exits(0).prints("vs one").prints("no results for: later");
}

#[test]
fn out_may_be_a_folder_with_the_users_own_files() {
    let sandbox = suite(SCALE_KERNEL, SCALE);
    let own = ["last.json", "asm/s/one/remarks.txt", "work/yardstick-run-notes/a", "work/b"];
    own.iter().for_each(|name| _ = sandbox.write(name, "mine"));
    make_old(&sandbox, "work/yardstick-run-notes");
    let run = || sandbox.run("--suite s.toml --build one --check --asm --out .");
    for (name, refused) in [(own[0], "last.json was not written"), (own[1], "s/one holds files")] {
        run().cannot_run(refused);
        assert_eq!(sandbox.read(name), "mine");
        fs::remove_file(sandbox.path(name)).unwrap();
    }
    run().exits(0);
    run().exits(0);
    assert_eq!([sandbox.read(own[2]), sandbox.read(own[3])], ["mine", "mine"]);
}

#[test]
fn a_replaced_file_keeps_its_mode_and_an_abandoned_draft_is_removed() {
    let sandbox = suite(SCALE_KERNEL, SCALE);
    let saving = "--suite s.toml --build one --check --json r.json --save-builds kept --overwrite";
    sandbox.run(saving).exits(0);
    let modes = [("r.json", 0o600), ("out/last.json", 0o640), ("kept/builds.json", 0o664)];
    for (name, mode) in modes {
        fs::set_permissions(sandbox.path(name), PermissionsExt::from_mode(mode)).unwrap();
    }
    let drafts = [".yardstick-draft-killed", ".yardstick-draft-living"];
    make_old(sandbox.write(drafts[0], "").write(drafts[1], ""), drafts[0]);
    sandbox.run(saving).exits(0);
    for (name, mode) in modes {
        assert_eq!(sandbox.path(name).metadata().unwrap().permissions().mode() & 0o777, mode);
    }
    assert_eq!(drafts.map(|name| sandbox.path(name).exists()), [false, true]);
}

/// From another node of an NFS mount, a living run's folder looks unlocked, as a killed run's is.
#[test]
fn another_machines_work_folder_stays_until_it_is_old() {
    if lacks_mounts() {
        return;
    }
    let sandbox = with_later_suite("kill -9 $PPID");
    sandbox.write("boot", "another boot\n");
    let script =
        r#"mount --bind boot /proc/sys/kernel/random/boot_id && "$0" --suite later.toml --check"#;
    Outcome::of(&mut sandbox.with_mounts(script));
    let folders = || Vec::from_iter(fs::read_dir(sandbox.path("out/work")).unwrap().flatten());
    sandbox.run("list --suite s.toml").exits(0);
    let [theirs] = &folders()[..] else { panic!("it was removed") };
    make_old(&sandbox, theirs.path().to_str().unwrap());
    sandbox.run("list --suite s.toml").exits(0);
    assert!(folders().is_empty());
}
