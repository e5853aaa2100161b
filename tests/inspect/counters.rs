//! Counts that are known in advance.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::Value;

use crate::common::{Outcome, Sandbox, YARDSTICK, lacks, say_skipped};
use crate::{build, suite};

/// Four instructions for each of 4,096 turns. The reset has many more, and faults of its own.
const KNOWN: &str = r#"
#include <sys/mman.h>
#include <time.h>
KERNEL(known) {
    uint64_t sum = 0;
    __asm__ volatile("1: add %1, %0; rol %0; dec %1; jnz 1b" : "+r"(sum), "+r"(n));
    return sum;
}
KERNEL(faults) {
    volatile char *pages = mmap(0, 10 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int page = 0; page < 10; page++) pages[page * 4096] = 1;
    return munmap((void *)pages, 10 * 4096);
}
KERNEL(sleeps) { return nanosleep(&(struct timespec){0, 200000}, 0); }
KERNEL(after_reset) { return known(x, y, n); }
void busy(const uint32_t *x, uint32_t *y, size_t n) { known(x, y, 3 * n); faults(x, y, n); }
"#;
const INSTRUCTIONS: f64 = 4.0 * 4096.0;
const KERNELS: [&str; 4] = ["known", "after_reset\nreset = 'busy'", "faults", "sleeps"];

pub fn counted(sandbox: &Sandbox, kernel: &str, event: &str) -> f64 {
    let counters = &sandbox.row(kernel)["counters"]["c"];
    counters["per_call"][event].as_f64().unwrap_or_else(|| panic!("no {event} in {counters}"))
}

#[track_caller]
fn assert_within(count: f64, expected: f64, fraction: f64) {
    println!("counted {count}, expected {expected}");
    assert!((count / expected - 1.0).abs() <= fraction, "{count} is not {expected}");
}

fn has_pmu() -> bool {
    let counted = perf_event::Builder::new().build().and_then(|mut instructions| {
        instructions.enable()?;
        instructions.read()
    });
    counted.is_ok_and(|count| count > 0)
}

#[test]
fn the_kernels_calls_alone_are_counted() {
    if !has_pmu() && lacks("valgrind") {
        return;
    }
    let sandbox = suite(KNOWN, &KERNELS, &build("c", "gcc", "-O2"));
    let outcome = sandbox.run("--suite s.toml --check --counters").exits(0);
    for kernel in ["known", "after_reset"] {
        assert_within(counted(&sandbox, kernel, "instructions"), INSTRUCTIONS, 0.01);
        assert!(counted(&sandbox, kernel, "page_faults") < 0.5);
    }
    assert_within(counted(&sandbox, "faults", "page_faults"), 10.0, 0.1);
    assert!(counted(&sandbox, "sleeps", "context_switches") > 0.5);
    let counters = &sandbox.row("known")["counters"]["c"];
    if counters["valgrind"] == true {
        assert_eq!(counters["exact"], true);
        assert!(
            !outcome
                .prints("instructions (Valgrind)")
                .prints("Not counted (cycles")
                .stdout
                .contains("IPC")
        );
    }
}

#[test]
fn hardware_counters_read_a_known_loop() {
    if !has_pmu() {
        return say_skipped("this machine gives no hardware counts");
    }
    let sandbox = suite(KNOWN, &KERNELS[..2], &build("c", "gcc", "-O2"));
    sandbox.run("--suite s.toml --check --counters").exits(0).prints("IPC");
    assert_eq!(sandbox.row("known")["counters"]["c"]["valgrind"], false);
    assert_within(counted(&sandbox, "known", "instructions"), INSTRUCTIONS, 0.01);
    // Each turn waits for two instructions of the last.
    assert!(counted(&sandbox, "known", "cycles") > 4096.0);
}

/// As nobody if the tests run as root, on a finished library, with no Valgrind to be found.
#[test]
fn an_ordinary_user_gets_both_tables_and_no_zero_for_what_was_not_counted() {
    let sandbox = suite(
        KNOWN,
        &["known", "faults", "sleeps\nunchecked = true"],
        "[[build]]\nname = 'c'\nlibrary = 'k.so'",
    );
    crate::gcc(&sandbox, "-O2 -shared -fPIC k.c -o k.so");
    std::fs::set_permissions(sandbox.path(""), PermissionsExt::from_mode(0o777)).unwrap();
    // The checkout may be closed to other users. Another process copies, or a test that forks
    // meanwhile would hold the copy open for writing.
    Outcome::of(Command::new("cp").arg(YARDSTICK).arg(sandbox.path("yardstick"))).exits(0);
    let mut command = Command::new(sandbox.path("yardstick"));
    command.current_dir(sandbox.path("")).env_clear().env("PATH", "/nonexistent");
    if rustix::process::geteuid().is_root() {
        command.uid(65534).gid(65534);
    }
    let arguments = "--suite s.toml --check --asm --counters --out out".split(' ');
    let outcome = Outcome::of(command.args(arguments)).exits(0);

    assert_eq!(sandbox.row("known")["code"]["c"]["hot"]["instructions"], 4);
    assert_within(counted(&sandbox, "faults", "page_faults"), 10.0, 0.1);
    assert!(counted(&sandbox, "sleeps", "context_switches") > 0.5);
    let counters = &sandbox.row("known")["counters"]["c"];
    for event in ["cycles", "instructions"] {
        let count = &counters["per_call"][event];
        assert!(count.as_f64().map_or(counters["missing"][event].is_string(), |count| count > 0.0));
    }
    if counters["per_call"]["instructions"] == Value::Null {
        outcome.prints("install Valgrind");
    }
}

#[test]
fn doctor_says_what_can_be_counted() {
    let outcome = Sandbox::new().run("doctor").prints("page faults counted");
    outcome.prints(if has_pmu() { "instructions counted" } else { "valgrind" });
}

#[test]
fn python_programs_are_counted() {
    if lacks("python3") || (!has_pmu() && lacks("valgrind")) {
        return;
    }
    let sandbox = Sandbox::new();
    let mut manifest = String::from("[[build]]\nname = 'c'\ntoolchain = 'cpython'\n");
    for (name, turns, keys) in [("once", 2000, "reset = 'busy'"), ("twice", 4000, "")] {
        let program = format!(
            "def bench():\n    for _ in [None] * {turns}:\n        abs(-1)\n    return 1\n\
             def busy():\n    bench(), bench()\n"
        );
        sandbox.write(&format!("{name}.py"), program);
        manifest += &format!("[[kernel]]\nname = '{name}'\nsource = '{name}.py'\n{keys}\n");
    }
    sandbox.write("s.toml", manifest).run("--suite s.toml --check --counters").exits(0);
    let instructions = |kernel| counted(&sandbox, kernel, "instructions");
    assert_within(instructions("twice") / instructions("once"), 2.0, 0.05);
}
