//! A manifest's signatures are held to the debug information.

use crate::common::{Sandbox, lacks};

const DATA: &str = "data.x = { type = 'f32', len = 64, fill = 'unit' }
data.wide = { type = 'f64', len = 64, fill = 'unit' }
data.bytes = { type = 'u8', len = 512 }
";

/// Calls of `total(double by, const float *x, size_t n) -> float`, each with why it is refused.
const CALLS: [(&str, &str, &str); 11] = [
    ("{ f64 = 1.5 }, { in = 'x' }, { len = 'x' }", "f32", ""),
    ("{ f64 = 1.5 }, { in = 'x' }, { i32 = 64 }, { f32 = 2 }", "f32", ""),
    ("{ f64 = 1.5 }, { in = 'bytes' }, { u64 = 64 }", "f32", ""),
    (
        "{ f32 = 1.5 }, { in = 'x' }, { len = 'x' }",
        "f32",
        "`by` is f64, and the manifest passes the f32 1.5",
    ),
    (
        "{ i32 = 1 }, { in = 'x' }, { len = 'x' }",
        "f32",
        "`by` is f64, and the manifest passes the i32 1",
    ),
    (
        "{ f64 = 1.5 }, { in = 'wide' }, { len = 'x' }",
        "f32",
        "`x` is a pointer to f32, and the manifest passes an array of f64",
    ),
    ("{ f64 = 1.5 }, { in = 'bytes' }, { len = 'bytes' }", "f32", "passes an array of u8"),
    (
        "{ f64 = 1.5 }, { len = 'x' }, { in = 'x' }",
        "f32",
        "`x` is a pointer to f32, and the manifest passes a length of 64",
    ),
    ("{ f64 = 1.5 }, { in = 'x' }", "f32", "`n` is u64, and the manifest passes nothing for it"),
    (
        "{ f64 = 1.5 }, { in = 'x' }, { len = 'x' }",
        "f64",
        "it returns f32, and the manifest reads f64",
    ),
    (
        "{ f64 = 1.5 }, { in = 'x' }, { len = 'x' }",
        "i32",
        "it returns f32, and the manifest reads i32",
    ),
];

const C: &str = "#include <stddef.h>
typedef float real;
real total(double by, const real *__restrict x, size_t n) { real s = 0; while (n--) s += x[n]; return s * (real)by; }";
const RUST: &str =
    "#[no_mangle] pub unsafe extern \"C\" fn total(by: f64, x: *const f32, n: usize) -> f32 {
    std::slice::from_raw_parts(x, n).iter().sum::<f32>() * by as f32
}";

fn holds_calls_to_the_source(build: &str, files: &[(&str, &str)]) {
    let sandbox = Sandbox::new();
    let kernels = CALLS.iter().enumerate().map(|(number, (args, returns, _))| {
        format!("[[kernel]]\nname = 'k{number}'\nsymbol = 'total'\nargs = [{args}]\nreturns = '{returns}'\n")
    });
    sandbox.write(
        "yardstick.toml",
        format!("{DATA}{}[[build]]\nname = 'b'\n{build}", String::from_iter(kernels)),
    );
    for (name, text) in files {
        sandbox.write(name, text);
    }
    sandbox.run("--suite . --check").exits(1);
    for (number, (_, _, says)) in CALLS.iter().enumerate() {
        let row = sandbox.row(&format!("k{number}"));
        let reason = row["reason"].as_str().unwrap_or_default();
        // Zig may leave parameters out, so a misplaced argument is found at a later one.
        let says = if build.contains("zig") && !says.is_empty() { "signature" } else { says };
        assert!(
            reason.contains(says) && reason.is_empty() == says.is_empty(),
            "{build}: k{number}: {reason}"
        );
    }
}

#[test]
fn c_and_cpp() {
    for compiler in ["gcc", "clang-19"].into_iter().filter(|it| !lacks(it)) {
        let build = format!("toolchain = 'cc'\ncompiler = '{compiler}'\nsources = ['a.c']");
        holds_calls_to_the_source(&build, &[("a.c", C)]);
    }
    let overloaded =
        C.replace("real total", "int total(int) { return 0; }\nextern \"C\" real total");
    holds_calls_to_the_source("toolchain = 'c++'\nsources = ['a.cc']", &[("a.cc", &overloaded)]);
}

#[test]
fn rust_files_and_crates() {
    holds_calls_to_the_source("toolchain = 'rustc'\nsources = ['a.rs']", &[("a.rs", RUST)]);
    let package =
        "[package]\nname = 'a'\nversion = '0.1.0'\nedition = '2021'\n[profile.release]\nlto = true";
    let files = [("Cargo.toml", package), ("src/lib.rs", RUST)];
    holds_calls_to_the_source("toolchain = 'cargo'\nsources = ['Cargo.toml']", &files);
}

#[test]
fn zig() {
    if lacks("zig") {
        return;
    }
    let source = "export fn total(by: f64, x: [*]const f32, n: usize) f32 {
        var s: f32 = 0;
        for (x[0..n]) |value| s += value;
        return s * @as(f32, @floatCast(by));
    }";
    holds_calls_to_the_source("toolchain = 'zig'\nsources = ['a.zig']", &[("a.zig", source)]);
}

#[test]
fn hooks_are_checked_too() {
    let sandbox = Sandbox::new();
    sandbox.write("a.c", format!("{C}\nvoid again(float by) {{}}"));
    let (args, ..) = CALLS[0];
    let kernel =
        format!("[[kernel]]\nname = 'total'\nargs = [{args}]\nreturns = 'f32'\nreset = 'again'\n");
    sandbox.write(
        "yardstick.toml",
        format!("{DATA}{kernel}[[build]]\nname = 'b'\ntoolchain = 'cc'\nsources = ['a.c']"),
    );
    sandbox.run("--suite . --check").exits(1).prints("not that of `again`: `by` is f32");
}
