//! Which rows take long runs, and what their processes are like.

use std::collections::BTreeSet;
use std::path::Path;

use yardstick::experiment::{Core, Experiment};
use yardstick::run::{Request, Run};
use yardstick::workspace::Workspace;

use crate::common::{Outcome, ROOT, Sandbox, lacks, say_skipped};
use crate::{c_build, suite};

const ONCE: &str = "--suite s.toml --rounds 1 --allow-noisy";

fn kernels(names: &[&str]) -> String {
    let kernel =
        |name| format!("[[kernel]]\nname = '{name}'\nargs = [{{ u64 = 9 }}]\nreturns = 'u64'\n");
    names.iter().map(kernel).collect()
}

/// The distinct lines of a file.
fn lines(sandbox: &Sandbox, file: &str) -> BTreeSet<String> {
    sandbox.read(file).lines().map(str::to_owned).collect()
}

/// The rows that are proved stateless, and the others. Which method the first get depends on a clock.
fn stateless(sandbox: &Sandbox, suite: &str) -> (Vec<String>, Vec<String>) {
    let request = Request { suites: vec![suite.to_owned()], ..Request::default() };
    let data = Path::new(ROOT).join("data");
    let workspace = Workspace::open(Some(&sandbox.path("out")), Some(&data)).unwrap();
    let run = Run::new(&request, &workspace);
    let selected = run.select().unwrap().remove(0);
    let (context, columns) = (run.context(&selected), run.build(&selected).unwrap().0);
    let experiment = Experiment::new(&selected, &context, columns, None, run.hardware).unwrap();
    let records = experiment.records();
    let mut proved = records.iter().enumerate().map(|(row, it)| experiment.is_stateless(row, it));
    selected.row_names.iter().cloned().partition(|_| proved.next().unwrap())
}

#[test]
fn only_a_kernel_that_is_proved_stateless_in_every_build_may_take_short_samples() {
    let source = "
        #include <assert.h>
        #include <math.h>
        #include <stdlib.h>
        static const long table[16] = {1, 2, 3};
        long pure(long n) { assert(n < 16); return table[n] + cos(n); }
        static volatile long calls;
        static _Thread_local volatile long own;
        __attribute__((noinline)) static void note(void) { calls++; }
        long global(long n) { note(); return n; }
        long per_thread(long n) { own++; return n; }
        long allocates(long n) { void *volatile block = malloc(n); free(block); return n; }
        long in_one_build(long n) {
        #ifdef TWO
            calls++;
        #endif
            return n;
        }
        long with_scratch(long *space) { ++*space; return 1; }";
    let stateful = ["global", "per_thread", "allocates", "in_one_build"];
    let scratch =
        "[[kernel]]\nname = 'with_scratch'\nargs = [{ scratch = 's' }]\nreturns = 'u64'\n";
    let tables = format!(
        "data.s = {{ type = 'i64', len = 1 }}\n{}{}{scratch}",
        kernels(&["pure"]),
        kernels(&stateful)
    );
    let sandbox = suite(&tables, source);
    assert_eq!(stateless(&sandbox, &sandbox.path("s.toml").display().to_string()).0, ["pure"]);
    sandbox.run(ONCE).exits(0).prints("long runs with a horizon of 100ms");
    for kernel in stateful.into_iter().chain(["with_scratch"]) {
        assert_eq!(sandbox.row(kernel)["method"], "long_runs", "{kernel}");
    }
}

#[test]
fn every_stock_kernel_is_proved_stateless() {
    if lacks("rustc") {
        return;
    }
    assert_eq!(stateless(&Sandbox::new(), "codegen").1, [""; 0]);
}

/// Each thread must see its own variables. `teardown` logs whether `next` still calls out for them.
const THREAD_LOCALS: &str = r#"
    #define _GNU_SOURCE
    #include <pthread.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    static _Thread_local long first = 5, large[50000];
    _Thread_local long second = 7;
    __attribute__((noinline)) static long next(long n) { return (first += n) + (large[49999] += n) + (second += n); }
    static void *fresh(void *n) { return (void *)next((long)n); }
    long sum(long n) {
        static int calls;
        pthread_t thread;
        void *theirs = (void *)15;
        if (calls++ % 100000 == 0) pthread_create(&thread, 0, fresh, (void *)1), pthread_join(thread, &theirs);
        if (theirs != (void *)15) abort();
        long total = next(n);
        next(-n);
        return total;
    }
    void log_access(void) {
        FILE *log = fopen("log", "a");
        /* These are `mov %fs:(%rax), %rax` and `mov %fs:0, %rax`. */
        fputs(memmem(next, 64, "\x64\x48\x8b", 3) ? "direct\n" : "by a call\n", log);
        fclose(log);
    }"#;

#[test]
fn thread_locals_cost_what_they_would_in_an_executable() {
    let tables = kernels(&["sum"]) + "expect = 39\nteardown = 'log_access'\n";
    let last_access =
        |sandbox: &Sandbox| sandbox.read("log").lines().rev().take(2).collect::<String>();
    for flags in ["'-O0'", "'-O2'", "'-O2', '-fno-plt'"] {
        let sandbox = Sandbox::new();
        sandbox.write("k.c", THREAD_LOCALS);
        sandbox.write("s.toml", tables.clone() + &c_build("one", &format!("flags = [{flags}]")));
        sandbox.run(ONCE).exits(0);
        assert_eq!(last_access(&sandbox), "directdirect", "{flags}");
    }

    // A finished library cannot be treated so, and so neither is its rival.
    let sandbox = Sandbox::new();
    let builds = c_build("one", "") + "[[build]]\nname = 'finished'\nlibrary = 'k.so'";
    sandbox.write("k.c", THREAD_LOCALS).write("s.toml", tables + &builds);
    Outcome::of(sandbox.prepared("cc").args(["-shared", "-fPIC", "k.c", "-o", "k.so"])).exits(0);
    sandbox.run(ONCE).exits(0);
    assert_eq!(lines(&sandbox, "log"), ["by a call".to_owned()].into());
}

#[test]
fn rusts_thread_locals_survive_that() {
    if lacks("rustc") {
        return;
    }
    let source = "
        thread_local!(static SEEN: std::cell::RefCell<Vec<u64>> = std::cell::RefCell::new(vec![1]));
        fn first(n: u64) -> u64 { SEEN.with(|seen| seen.borrow()[0] + n) }
        #[no_mangle]
        pub extern \"C\" fn sum(n: u64) -> u64 { first(n) + std::thread::spawn(|| first(0)).join().unwrap() }";
    let build =
        "expect = 11\ncores = 1\n[[build]]\nname = 'rust'\ntoolchain = 'rustc'\nsources = ['k.rs']";
    let sandbox = Sandbox::new();
    sandbox.write("k.rs", source).write("s.toml", kernels(&["sum"]) + build);
    sandbox.run(ONCE).exits(0).prints("sum ran on 1 core.");
}

#[test]
fn a_kernel_with_threads_gets_every_allowed_core() {
    let allowed = Core::candidates(None).unwrap().len();
    if allowed < 2 {
        return say_skipped("it needs two cores");
    }
    // Like OpenMP, it starts no thread unless it sees several cores. That number is its answer.
    let source = "
        #define _GNU_SOURCE
        #include <pthread.h>
        #include <sched.h>
        static void *work(void *it) { for (volatile int i = 0; i < 200000; i++); return it; }
        long cores(void) {
            cpu_set_t set;
            pthread_t thread;
            sched_getaffinity(0, sizeof set, &set);
            if (CPU_COUNT(&set) > 1) pthread_create(&thread, 0, work, 0), pthread_join(thread, 0);
            return CPU_COUNT(&set);
        }";
    let kernel = |name, keys| {
        format!("[[kernel]]\nname = '{name}'\nsymbol = 'cores'\nreturns = 'u64'\n{keys}\n")
    };
    let tables = kernel("all", format!("expect = {allowed}"))
        + &kernel("one", "expect = 1\ncores = 1".into());
    let sandbox = suite(&tables, source);
    sandbox.run(ONCE).exits(0).prints(&format!("one ran on 1 core. all ran on {allowed} cores."));
    assert_eq!(sandbox.row("all")["clock"], "wall");
}

#[test]
fn gos_collector_is_no_reason_for_more_cores() {
    if lacks("go") {
        return;
    }
    let source = r#"package main
        import "C"
        type node struct{ next *node; pad [6]int }
        var live *node
        //export garbage
        func garbage(n uint64) uint64 {
            live = nil
            for i := 0; i < 100000; i++ { live = &node{next: live} }
            return n
        }
        func main() {}"#;
    let build = "[[build]]\nname = 'go'\ntoolchain = 'go'\nsources = ['k.go']";
    let sandbox = Sandbox::new();
    sandbox
        .write("k.go", source.replace("        //", "//"))
        .write("s.toml", kernels(&["garbage"]) + build);
    sandbox.run(ONCE).exits(0);
    let row = sandbox.row("garbage");
    assert!(row["method"] == "long_runs" && row["cores"].is_null(), "{row}");
}

#[test]
fn a_horizon_can_only_be_lengthened() {
    Sandbox::new().run("--horizon 10ms").cannot_run("expected a time from 100ms to 60s");
}
