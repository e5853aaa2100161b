//! Native suites, end to end, with real compilers. Nothing here asserts on a time.

#[path = "../common/mod.rs"]
mod common;

mod cargo;
mod codegen;
mod cores;
mod evidence;
mod examples;
mod executables;
mod faults;
mod kernels;
mod linking;
mod long_runs;
mod manifests;
mod optimisations;
mod options;
mod own_files;
mod secrets;
mod signatures;
mod starting;
mod surroundings;
mod toolchains;

use common::Sandbox;

/// Enough rounds for an interval, and no verdict on the machine's noise.
const TIMED: &str = "--rounds 9 --reps 1 --allow-noisy";

const SCALE: &str = "#include <stddef.h>
void scale(float a, const float *x, float *y, size_t n) { for (size_t i = 0; i < n; i++) y[i] = a * x[i]; }
";

const SCALE_KERNEL: &str = r#"
[data]
x = { type = "f32", len = 256, fill = "unit" }
y = { type = "f32", len = 256 }

[[kernel]]
name = "scale"
args = [{ f32 = 1.5 }, { in = "x" }, { out = "y" }, { len = "x" }]
"#;

/// A noisy calibration can move even a stateless row to long runs, which are one sample each.
fn samples_a_round(row: &serde_json::Value, reps: usize) -> usize {
    if row["method"] == "long_runs" { 1 } else { 4 * reps }
}

fn c_build(name: &str, more: &str) -> String {
    format!("\n[[build]]\nname = \"{name}\"\ntoolchain = \"cc\"\nsources = [\"k.c\"]\n{more}\n")
}

/// `s.toml` with these tables and two builds of `k.c`: `one`, and `two` with TWO defined.
fn suite(tables: &str, source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let builds = c_build("one", "flags = ['-O1']") + &c_build("two", "flags = ['-O2', '-DTWO']");
    sandbox.write("s.toml", format!("{tables}{builds}")).write("k.c", source);
    sandbox
}

/// The `scale` kernel under a C build named `one`, and then these builds.
fn scale_with(builds: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("s.toml", format!("{SCALE_KERNEL}{}{builds}", c_build("one", "")))
        .write("k.c", SCALE);
    sandbox
}
