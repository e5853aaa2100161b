//! The hardware counters, end to end, on a PMU that `pmu.c` scripts.

use std::process::Command;

use crate::common::{Outcome, Sandbox, lacks, lacks_mounts};
use crate::counters::counted;
use crate::{gcc, suite};

/// On several cores `work` would take five times the cycles, as it might on the wrong kind.
const SOURCE: &str = r#"
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
void nothing(void) { retire(gettid(), 300, 10); }
KERNEL(work) {
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    retire(gettid(), CPU_COUNT(&cores) == 1 ? 1000 : 5000, 2500);
    tallies(gettid())[PERF_COUNT_HW_CACHE_MISSES] += 8;
    tallies(gettid())[PERF_COUNT_HW_BRANCH_MISSES] += 3;
    for (volatile int turn = 0; turn < TURNS; turn++);
    return 1;
}
KERNEL(after_reset) { return work(x, y, n); }
void busy(const uint32_t *x, uint32_t *y, size_t n) { retire(gettid(), 70000, 70000); }

static sem_t asked, done;
static void *help(void *unused) { for (;;) sem_wait(&asked), retire(gettid(), 600, 900), sem_post(&done); }
KERNEL(pooled) {
    static pthread_t helper;
    if (!helper) sem_init(&asked, 0, 0), sem_init(&done, 0, 0), pthread_create(&helper, 0, help, 0);
    sem_post(&asked), sem_wait(&done);
    return work(x, y, n);
}
"#;
const BUILD: &str = "[[build]]\nname = 'c'\ntoolchain = 'own'\nsources = ['k.c']\n[toolchain.own]\n\
    compile = [['gcc', '-O2', '-fPIC', '@{dir}/flags', '-c', '{source}', '-o', '{output}']]\nempty = 'nothing'";
const COUNT: &str = "--suite s.toml --check --counters";

fn with_pmu(kernels: &[&str], pmu_flags: &str) -> Sandbox {
    let sandbox = suite(SOURCE, kernels, BUILD);
    let header =
        format!("#define TALLIES {:?}\n{}", sandbox.path("tallies"), include_str!("pmu.h"));
    sandbox.write("pmu.h", header).write("pmu.c", include_str!("pmu.c"));
    sandbox.write("tallies", [0; 1 << 16]);
    set_turns(&sandbox, 1000);
    gcc(&sandbox, &format!("-O1 -shared -fPIC pmu.c -o pmu.so{pmu_flags}"));
    sandbox
}

fn set_turns(sandbox: &Sandbox, turns: u32) {
    sandbox.write("flags", format!("-include {:?} -DTURNS={turns}", sandbox.path("pmu.h")));
}

/// With a Valgrind that fails, which is quick and must cost no hardware count.
fn run_without_valgrind(sandbox: &Sandbox, mut command: Command) -> Outcome {
    std::fs::create_dir_all(sandbox.path("bin")).unwrap();
    let _ = std::os::unix::fs::symlink("/bin/false", sandbox.path("bin/valgrind"));
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    Outcome::of(command.env("PATH", path).env("LD_PRELOAD", sandbox.path("pmu.so")))
}

fn counting(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.command();
    command.args(COUNT.split(' '));
    command
}

#[test]
fn a_call_is_counted_on_one_core_in_all_its_threads_less_only_the_switching() {
    let sandbox = with_pmu(&["work", "after_reset\nreset = 'busy'", "pooled"], "");
    let outcome = run_without_valgrind(&sandbox, counting(&sandbox)).exits(0);
    for kernel in ["work", "after_reset"] {
        let events = ["cycles", "instructions", "branch_misses", "cache_misses"];
        assert_eq!(events.map(|it| counted(&sandbox, kernel, it)), [1000.0, 2500.0, 3.0, 8.0]);
    }
    assert_eq!(counted(&sandbox, "pooled", "cycles"), 1600.0);
    let outcome = outcome.prints("pinned to core").prints("work c 1000 2500 3.00 ~8.00");
    assert!(!outcome.prints("2.50").stdout.contains("Not counted"));
}

#[test]
fn instruction_counts_gate_beside_a_pmu() {
    if lacks("valgrind") {
        return;
    }
    let sandbox = with_pmu(&["work"], "");
    let run = |options: &str| {
        let mut command = counting(&sandbox);
        Outcome::of(command.args(options.split(' ')).env("LD_PRELOAD", sandbox.path("pmu.so")))
    };
    run("--json base.json").exits(0).prints("cycles instructions instructions (Valgrind)");
    assert_eq!(counted(&sandbox, "work", "instructions"), 2500.0);
    set_turns(&sandbox, 1100);
    run("--baseline base.json --by-instructions").exits(1).prints("slower");
}

#[test]
fn offline_efficiency_cores_cost_no_counter_and_cache_misses_are_named_by_the_maker() {
    if lacks_mounts() {
        return;
    }
    let sandbox = with_pmu(&["work"], " -DONLINE_PMU=4 -DOFFLINE_PMU=10");
    sandbox.write("pmus/cpu_core/type", "4\n").write("pmus/cpu_core/cpus", "0-1023\n");
    sandbox.write("pmus/cpu_atom/type", "10\n").write("pmus/cpu_atom/cpus", "\n");
    let script = format!(
        r#"mount --bind pmus /sys/bus/event_source/devices && mount --bind cpuinfo /proc/cpuinfo && "$0" {COUNT}"#
    );
    for (maker, heading) in [("GenuineIntel", "last-level misses"), ("AuthenticAMD", "L2 misses")] {
        sandbox.write("cpuinfo", format!("vendor_id\t: {maker}\n"));
        run_without_valgrind(&sandbox, sandbox.with_mounts(&script)).exits(0).prints(heading);
        assert_eq!(counted(&sandbox, "work", "cycles"), 1000.0);
    }
}

#[test]
fn a_python_program_is_counted_from_outside_its_process() {
    if lacks("python3") {
        return;
    }
    let sandbox = with_pmu(&[], "");
    let program = format!(
        "import mmap, os\nfile = open({:?}, 'r+b')\n\
         tallies = memoryview(mmap.mmap(file.fileno(), 0)).cast('Q')\n\
         def bench():\n    tallies[os.getpid() % 1024 * 8] += 700\n    return 1\n",
        sandbox.path("tallies")
    );
    let manifest = "build = [{ name = 'c', toolchain = 'cpython' }]\nkernel = [{ name = 'p', source = 'p.py' }]";
    sandbox.write("p.py", program).write("s.toml", manifest);
    run_without_valgrind(&sandbox, counting(&sandbox)).exits(0);
    assert_eq!(counted(&sandbox, "p", "cycles"), 700.0);
}
