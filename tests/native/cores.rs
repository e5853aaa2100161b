//! Which core a run takes, on machines whose kinds of core and whose other work are scripted.

use yardstick::experiment::Core;

use crate::common::{Outcome, Sandbox, YARDSTICK, lacks_mounts, say_skipped};
use crate::{SCALE, SCALE_KERNEL, suite};

/// Linux's record of how long a thread has waited to run. On the cores in BUSY it waits half of the
/// time.
const SCHEDULER: &str = r#"
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
int open64(const char *path, int flags, int mode) {
    if (strcmp(path, "/proc/thread-self/schedstat"))
        return ((int (*)(const char *, int, int))dlsym(RTLD_NEXT, "open64"))(path, flags, mode);
    char core[16];
    sprintf(core, " %d ", sched_getcpu());
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int is_busy = strstr(getenv("BUSY"), core) != 0;
    int file = memfd_create("schedstat", 0);
    dprintf(file, "1 %ld 1\n", is_busy ? (now.tv_sec * 1000000000 + now.tv_nsec) / 2 : 0);
    lseek(file, 0, SEEK_SET);
    return file;
}
"#;
const PROCESSES: &str = "kernel = [{ name = 'k', unchecked = true }]\n\
    build = [{ name = 'a', process = ['sleep', '0.001'] }, { name = 'b', process = ['sleep', '0.001'] }]";

fn two_best_cores() -> Option<[usize; 2]> {
    let cores = Core::candidates(None).unwrap().first_chunk().copied();
    cores.is_none().then(|| say_skipped("it needs two cores"));
    cores
}

/// Runs `s.toml` on the `allowed` cores, while other work shares the `busy` ones. It has a network
/// namespace of its own, as in a container, and so sees no other test's claim.
fn run_beside(sandbox: &Sandbox, [allowed, busy]: [&[usize]; 2], options: &str) -> Outcome {
    sandbox.write("scheduler.c", SCHEDULER);
    Outcome::of(
        sandbox.prepared("cc").args("-shared -fPIC scheduler.c -o scheduler.so".split(' ')),
    )
    .exits(0);
    let list =
        |cores: &[usize], between| Vec::from_iter(cores.iter().map(usize::to_string)).join(between);
    let mut command = sandbox.prepared("unshare");
    command.args(["--map-root-user", "--net", "taskset"]);
    command.args(["-c", &list(allowed, ","), YARDSTICK, "--suite", "s.toml"]);
    command.env("LD_PRELOAD", sandbox.path("scheduler.so"));
    Outcome::of(command.args(options.split(' ')).env("BUSY", format!(" {} ", list(busy, " "))))
}

#[test]
fn a_performance_core_is_preferred_and_its_kind_is_recorded() {
    let Some([high, low]) = two_best_cores().filter(|_| !lacks_mounts()) else { return };
    let sandbox = suite(SCALE_KERNEL, SCALE);
    sandbox.write("pmus/cpu_core/type", "4\n").write("pmus/cpu_core/cpus", format!("{low}\n"));
    sandbox.write("pmus/cpu_atom/type", "10\n").write("pmus/cpu_atom/cpus", format!("{high}\n"));
    let chosen = format!("--cpu {high}");
    for (option, core, kind) in [("", low, "performance"), (&*chosen, high, "efficiency")] {
        let script = format!(
            r#"mount --bind pmus /sys/bus/event_source/devices &&
            taskset -c {low},{high} "$0" --suite s.toml --build one --rounds 1 {option}"#
        );
        Outcome::of(&mut sandbox.with_mounts(&script)).exits(0).prints(&format!("{kind} core"));
        let host = &sandbox.last()["hosts"][0];
        assert_eq!((&host["core"], &host["core_kind"]), (&core.into(), &kind.into()));
    }
}

#[test]
fn a_run_leaves_a_core_that_other_work_shares() {
    let Some([first, second]) = two_best_cores().filter(|_| !lacks_mounts()) else { return };
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.toml",
        PROCESSES.replace("'sleep', '0.001'", "'sh', '-c', 'taskset -cp $$ >>cores'"),
    );
    let cores: [&[usize]; 2] = [&[first, second], &[first]];
    run_beside(&sandbox, cores, "--rounds 1").exits(0).prints(&format!("to core {second} "));
    assert!(sandbox.row("k")["waiting"].is_null());
    assert!(sandbox.read("cores").ends_with(&format!(": {second}\n")));

    let outcome = run_beside(&sandbox, cores, &format!("--rounds 1 --cpu {first}")).exits(0);
    outcome.prints(&format!("to core {first} ")).prints("shared with other work");
}

#[test]
fn times_that_include_waiting_for_the_only_core_are_inconclusive() {
    if lacks_mounts() {
        return;
    }
    let only = &Core::candidates(None).unwrap()[..1];
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", PROCESSES);
    run_beside(&sandbox, [only, only], "--rounds 9").exits(3).prints("shared with other work");
    let row = sandbox.row("k");
    assert!(row["waiting"].is_number() && row["noise"].as_f64() >= row["waiting"].as_f64());
}

#[test]
fn a_self_timed_figure_stands_on_a_shared_core_only_if_its_repetitions_are_short() {
    if lacks_mounts() {
        return;
    }
    let only = &Core::candidates(None).unwrap()[..1];
    let sandbox = Sandbox::new();
    sandbox.write("lines", "short\t1000\t10\t1\t0\tg\nlong\t9000000\t90000\t1\t0\tg\n");
    let build = |name| format!("[[build]]\nname = '{name}'\ncommand = ['sh', '-c', 'cat lines']\n");
    sandbox.write("s.toml", build("a") + &build("b"));
    run_beside(&sandbox, [only, only], "--rounds 9")
        .exits(3)
        .prints("long: its times include waiting");
    assert_eq!(sandbox.row("short")["status"], "ok");
}
