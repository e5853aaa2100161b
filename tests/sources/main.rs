//! Source files on the command line, with real compilers. Nothing here asserts on a time.

#[path = "../common/mod.rs"]
mod common;

mod columns;
mod guesses;
mod languages;
mod manifests;

use common::Sandbox;

const SUM_C: &str = "#include <stddef.h>
float sum(const float *x, size_t n) { float s = 0; for (size_t i = 0; i < n; i++) s += x[i]; return s; }
void axpy(float a, const float *x, float *y, int n) { for (int i = 0; i < n; i++) y[i] += a * x[i]; }
";
const SUM_RS: &str = "//! An inner doc comment must stay first.
#![deny(unsafe_code)]
pub fn sum(x: &[f32]) -> f32 { x.iter().sum() }
#[inline]
pub fn axpy(a: f32, x: &[f32], y: &mut [f32]) { for i in 0..x.len() { y[i] += a * x[i]; } }
";

fn files(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, text) in files {
        sandbox.write(name, text);
    }
    sandbox
}

fn sums() -> Sandbox {
    files(&[("sum.c", SUM_C), ("sum.rs", SUM_RS)])
}

/// The names of the latest run's builds, without the control.
fn columns(sandbox: &Sandbox) -> Vec<String> {
    let builds = sandbox.last()["suites"][0]["builds"].take();
    let names = builds.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().to_owned());
    names.filter(|name| name != "control").collect()
}
