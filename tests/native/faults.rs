//! Signals, hostile surroundings, and kernels that take too much.

use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::common::{Outcome, Sandbox, YARDSTICK};
use crate::{SCALE, SCALE_KERNEL, TIMED, c_build, scale_with, suite};

/// The limit only keeps a broken test from hanging.
fn eventually(what: &str, holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(120), "{what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn is_running(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

/// Starts a run, and gives it with the process that wrote its id to the file `pid`.
fn stuck(sandbox: &Sandbox, arguments: &[&str]) -> (Child, String) {
    sandbox.write("pid", "");
    let mut command = sandbox.command();
    // A shell starts background jobs, such as this test may be, with SIGINT ignored.
    // SAFETY: `signal` is safe between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        })
    };
    let child = command.args(arguments).stdout(Stdio::null()).spawn().unwrap();
    eventually("the run never got stuck", || sandbox.read("pid").ends_with('\n'));
    (child, sandbox.read("pid").trim().to_owned())
}

#[test]
fn no_signal_leaves_a_compiler_or_a_worker_running_or_harms_the_last_results() {
    let stuck_kernel = "#include <stdio.h>\n#include <unistd.h>\nvoid scale(void) { FILE *f = fopen(\"pid\", \"w\"); fprintf(f, \"%d\\n\", getpid()); fclose(f); for (;;); }";
    let more = "[[build]]\nname = 'kernel'\ntoolchain = 'cc'\nsources = ['stuck.c']\noptional = true
        [[build]]\nname = 'compiler'\ntoolchain = 'slow'\noptional = true
        [toolchain.slow]\ncompile = [['sh', '-c', 'sleep 300 & echo $! > \"$0/pid\"; wait', '{dir}']]";
    let sandbox = scale_with(more);
    sandbox.write("stuck.c", stuck_kernel).run("--suite s.toml --check").exits(0);
    let saved = sandbox.read("out/last.json");
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        for build in ["compiler", "kernel"] {
            let (mut harness, pid) =
                stuck(&sandbox, &["--suite", "s.toml", "--check", "--with", build]);
            kill_process(Pid::from_child(&harness), signal).unwrap();
            assert!(!harness.wait().unwrap().success());
            eventually("a child outlived the harness", || !is_running(&pid));
            assert_eq!(sandbox.read("out/last.json"), saved);
        }
    }
    sandbox.run("--suite s.toml --check").exits(0);
    assert_eq!(
        std::fs::read_dir(sandbox.path("out/work")).unwrap().count(),
        0,
        "work files pile up"
    );
}

#[test]
fn no_signal_while_saving_harms_earlier_results_or_kept_builds() {
    // Every file is flushed just before it takes its place.
    let shim = "#include <signal.h>\n#include <stdlib.h>\nint fdatasync(int file) { static int calls; \
        if (++calls == atoi(getenv(\"AT\"))) signal(SIGINT, SIG_DFL), raise(atoi(getenv(\"SIGNAL\"))); return 0; }";
    let sandbox = suite(SCALE_KERNEL, SCALE);
    sandbox.write("shim.c", shim);
    Outcome::of(sandbox.prepared("cc").args(["-shared", "-fPIC", "shim.c", "-o", "shim.so"]))
        .exits(0);
    let saving = "--suite s.toml --build one --check --json r.json --save-builds kept --overwrite";
    sandbox.run(saving).exits(0);
    let files = ["r.json", "out/last.json", "kept/builds.json"];
    let earlier = files.map(|file| sandbox.read(file));
    sandbox.write("k.c", SCALE.replace("i < n", "i < n && i < 999"));
    // Those three and four libraries are saved, the first two first and the description last.
    for (at, signal) in (1..=7).zip([Signal::INT, Signal::TERM, Signal::KILL].into_iter().cycle()) {
        let mut command = sandbox.command();
        command.args(saving.split(' ')).env("LD_PRELOAD", sandbox.path("shim.so"));
        command.env("AT", at.to_string()).env("SIGNAL", signal.as_raw().to_string());
        assert_eq!(Outcome::of(&mut command).code, None, "it outlived the signal at file {at}");
        for (file, earlier) in files.iter().zip(&earlier).skip((at - 1).min(2)) {
            assert_eq!(sandbox.read(file), *earlier, "{file}");
        }
        sandbox.run("report r.json").exits(0);
        let names = walkdir::WalkDir::new(sandbox.path("")).into_iter().flatten();
        let drafts = names.filter(|entry| entry.file_name().to_string_lossy().contains("draft"));
        assert_eq!(drafts.count(), 0);
    }
    sandbox.run(&format!("{saving} --against kept")).exits(3).prints("nothing was timed");
}

#[test]
fn a_compiler_that_floods_is_stopped() {
    scale_with(
        "[[build]]\nname = 'b'\ntoolchain = 'loud'\n[toolchain.loud]\ncompile = [['yes', 'error']]",
    )
    .run("--suite s.toml --check")
    .cannot_run("printed over the limit of 256 MiB");
}

#[test]
fn a_kernel_that_floods_or_eats_costs_at_most_its_row() {
    let kernel = |name| format!("[[kernel]]\nname = '{name}'\nreturns = 'u8'\n");
    let source = r#"
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        char floods(void) { static char junk[1 << 20]; return write(1, junk, sizeof junk) + write(2, junk, sizeof junk); }
        char floods_forever(void) { for (;;) fputs("again and again\n", stderr); }
        char eats(void) { void *volatile more; while ((more = malloc(1 << 30))); abort(); }
        char reads(void) { return getchar(); }
        char closes(void) { for (int fd = 0; fd < 100; fd++) close(fd); return pause(); }
    "#;
    let sandbox = suite(
        &["floods", "floods_forever", "eats", "reads", "closes"].map(kernel).concat(),
        source,
    );
    sandbox
        .run("--suite s.toml --build one --check --timeout 3")
        .exits(1)
        .prints("floods_forever, one: hung")
        .prints("5 kernels checked, 3 refused");
    assert_eq!(
        [sandbox.row("floods")["status"].take(), sandbox.row("reads")["status"].take()],
        ["ok", "ok"]
    );
}

#[test]
fn a_closed_pipe_is_no_error_and_a_full_disk_is_a_clear_one() {
    let sandbox = suite(SCALE_KERNEL, SCALE);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    Outcome::of(sandbox.command().args(["--suite", "s.toml", "--check"]).stdout(writer)).exits(0);
    let full = std::fs::File::create("/dev/full").unwrap();
    Outcome::of(sandbox.command().args(["--suite", "s.toml", "--check"]).stdout(full))
        .cannot_run("No space left");
    assert_eq!(sandbox.row("scale")["status"], "ok");
}

#[test]
fn two_runs_at_once_never_share_a_core() {
    // A worker holds a lock for its core for as long as it lives. Subject and control share one.
    let source = r#"
        #define _GNU_SOURCE
        #include <fcntl.h>
        #include <sched.h>
        #include <stdio.h>
        #include <sys/file.h>
        #include <unistd.h>
        int alone(void) {
            static int has_looked;
            if (has_looked++) return 1;
            char mine[64], theirs[64];
            cpu_set_t allowed;
            sched_getaffinity(0, sizeof allowed, &allowed);
            sprintf(mine, "lock%d-%d", sched_getcpu(), RUN);
            sprintf(theirs, "lock%d-%d", sched_getcpu(), !RUN);
            flock(open(mine, O_CREAT | O_RDWR, 0600), LOCK_SH);
            int other = open(theirs, O_CREAT | O_RDWR, 0600), is_free = !flock(other, LOCK_EX | LOCK_NB);
            close(other);
            return is_free && CPU_COUNT(&allowed) == 1;
        }
    "#;
    let sandbox = Sandbox::new();
    let builds = c_build("0", "flags = ['-DRUN=0']") + &c_build("1", "flags = ['-DRUN=1']");
    sandbox
        .write(
            "s.toml",
            format!("[[kernel]]\nname = 'alone'\nreturns = 'i32'\nexpect = 1\ncores = 1\n{builds}"),
        )
        .write("k.c", source);
    let cpu = yardstick::experiment::Core::candidates(None).unwrap()[0];
    std::thread::scope(|scope| {
        for build in 0..2 {
            let sandbox = &sandbox;
            scope.spawn(move || {
                sandbox
                    .run(&format!(
                        "--suite s.toml --build {build} --cpu {cpu} --rounds 4 --allow-noisy"
                    ))
                    .exits(0)
            });
        }
    });
}

#[test]
fn a_single_allowed_cpu_is_the_one_used() {
    let sandbox = suite(SCALE_KERNEL, SCALE);
    let cpu = yardstick::experiment::Core::candidates(None).unwrap()[0];
    let mut command = sandbox.prepared("taskset");
    command
        .args(["-c", &cpu.to_string()])
        .arg(YARDSTICK)
        .args(["--suite", "s.toml"])
        .args(TIMED.split(' '));
    Outcome::of(&mut command).exits(0).prints(&format!("pinned to core {cpu} of 1"));
}
