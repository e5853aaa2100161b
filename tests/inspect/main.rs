//! `--asm`, `--counters` and `--changed-code`, on real compilers.

#[path = "../common/mod.rs"]
mod common;

mod counters;
mod fingerprint;
mod fuzz;
mod listings;
mod pmu;
mod stock;
mod verdicts;

use common::Sandbox;

/// A suite of kernels `uint64_t NAME(const uint32_t *x, uint32_t *y, size_t n)`. A kernel's entry
/// is its name, then any further keys on later lines.
fn suite(source: &str, kernels: &[&str], builds: &str) -> Sandbox {
    let mut manifest = String::from(
        "[data]\nx = { type = 'u32', len = 4096, fill = 'int', min = 1, max = 1000 }\n\
         y = { type = 'u32', len = 4096 }\n",
    );
    for kernel in kernels {
        let (name, keys) = kernel.split_once('\n').unwrap_or((kernel, ""));
        manifest += &format!(
            "[[kernel]]\nname = '{name}'\nreturns = 'u64'\n\
             args = [{{ in = 'x' }}, {{ scratch = 'y' }}, {{ len = 'x' }}]\n{keys}\n"
        );
    }
    let prelude = "#include <stddef.h>\n#include <stdint.h>\n#include <stdlib.h>\n#include <string.h>\n\
        #define KERNEL(name) uint64_t name(const uint32_t *x, uint32_t *y, size_t n)\n\
        #define APART __attribute__((noinline))\n";
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", manifest + builds).write("k.c", format!("{prelude}{source}"));
    sandbox
}

fn build(name: &str, compiler: &str, flags: &str) -> String {
    let flags: Vec<&str> = flags.split_whitespace().collect();
    format!(
        "[[build]]\nname = '{name}'\ntoolchain = 'cc'\ncompiler = '{compiler}'\n\
         sources = ['k.c']\nflags = {flags:?}\n"
    )
}

fn gcc(sandbox: &Sandbox, arguments: &str) {
    let mut gcc = std::process::Command::new("gcc");
    common::Outcome::of(gcc.current_dir(sandbox.path("")).args(arguments.split(' '))).exits(0);
}

/// One kernel's part of a listing.
fn listed(sandbox: &Sandbox, folder: &str, kernel: &str) -> String {
    let listing = sandbox.read(&format!("out/asm/{folder}/listing.txt"));
    let (_, rest) = listing.split_once(&format!("======== {kernel} ========")).expect(kernel);
    rest.split("========").next().unwrap().to_owned()
}
