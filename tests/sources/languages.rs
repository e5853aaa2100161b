//! Ordinary functions in each language, with no wrapper or attribute.

use crate::common::lacks;
use crate::{SUM_C, SUM_RS, columns, files, sums};

#[test]
fn c_against_rust() {
    let sandbox = sums();
    sandbox
        .run("sum.c sum.rs --rounds 9 --reps 1 --allow-noisy")
        .exits(0)
        .prints("inferred sum(x: in f32[4099] ±0.5..2, n = 4099) -> f32")
        .prints("y: inout f32[16387]")
        .prints("vs sum.c");
    assert_eq!(columns(&sandbox), ["sum.c", "sum.rs"]);
    assert_eq!(sandbox.row("axpy")["ratios"][0]["of"], "sum.rs");
    assert_eq!(sandbox.read("sum.rs"), SUM_RS);
    sandbox.write("sum.rs", SUM_RS.replace("+= a *", "+="));
    sandbox.run("sum.c sum.rs --check").exits(1).prints("axpy, sum.rs: wrong answer: y[0]");
}

#[test]
fn cpp_with_spans_references_and_namespaces() {
    let source = "#include <span>
#include \"beside.h\"
namespace mine { float sum(std::span<const float> x) noexcept { float s = ZERO; for (float v : x) s += v; return s; } }
void axpy(const float a, const float *x, float *y, int n) { for (int i = 0; i < n; i++) y[i] += a * x[i]; }
bool wide(std::span<const long long> a, std::span<const long> b, int k, std::span<const int> c, int &sum) {
    sum = a.back() + b.back() + c.back() + k;
    return sum > 0;
}";
    let sandbox = files(&[("sum.c", SUM_C), ("sum.cc", source), ("beside.h", "#define ZERO 0")]);
    for compiler in ["g++", "clang++-19"].into_iter().filter(|it| !lacks(it)) {
        sandbox
            .run(&format!("sum.c sum.cc --cxx {compiler} --flags c++:-O2 --check"))
            .exits(0)
            .prints("2 kernels checked");
    }
    let in_c = "_Bool wide(const long *a, const long *b, int k, const int *c, int sum[1], long n) {
        sum[0] = a[n - 1] + b[n - 1] + c[n - 1] + k;
        return sum[0] > 0;
    }";
    sandbox.write("wide.c", in_c).run("wide.c:wide sum.cc --check").exits(0);
}

#[test]
fn zig_with_slices() {
    if lacks("zig") {
        return;
    }
    let source = "pub fn sum(x: []const f32) f32 { var s: f32 = 0; for (x) |v| s += v; return s; }
pub fn pick(x: *const [4]u8, at: u8, is_last: bool) u32 { return x[if (is_last) 3 else at & 1]; }
pub fn axpy(a: f32, x: []const f32, y: []f32) void { for (x, y) |v, *out| out.* += a * v; }";
    let sandbox = files(&[("sum.c", SUM_C), ("sum.zig", source)]);
    sandbox.run("sum.c sum.zig --check").exits(0).prints("2 kernels checked");
    sandbox
        .run("sum.zig --check")
        .exits(0)
        .prints("sum(x: in f32[4099]")
        .prints("pick(x: in u8[4]");
}

#[test]
fn rust_with_modules_options_arrays_and_text() {
    let source = "mod helper;
pub fn find(x: &[i32], key: i32) -> Option<usize> { helper::position(x, key) }
pub fn first(table: &[u32; 8], pairs: &[[u8; 2]]) -> bool { table[7] > pairs[pairs.len() - 1][1].into() }
pub fn lines(text: &str) -> usize { text.lines().count() }";
    let helper = "pub(crate) fn position(x: &[i32], key: i32) -> Option<usize> { x.iter().position(|&v| v == key) }";
    let in_c = "long find(const int *x, long n, int key) { for (long i = 0; i < n; i++) if (x[i] == key) return i; return -1; }";
    let sandbox = files(&[("a b/lib.rs", source), ("a b/helper.rs", helper), ("find.c", in_c)]);
    sandbox
        .run("'a b/lib.rs' --check")
        .exits(0)
        .prints("3 kernels checked")
        .prints("table: in u32[8]");
    assert!(
        sandbox.last()["suites"][0]["builds"][0]["sources"].to_string().contains("a b/helper.rs")
    );
    for key in [1, 1000] {
        sandbox.run(&format!("find.c 'a b/lib.rs' --check --arg key={key}")).exits(0);
    }
}

#[test]
fn a_wrapper_keeps_the_functions_bounds_checks() {
    let source = "pub fn dot(x: &[i32], y: &[i32]) -> i32 { let mut s = 0; for i in 0..x.len() { s += x[i] * y[i]; } s }";
    let sandbox = files(&[("dot.rs", source)]);
    sandbox.run("dot.rs --check --asm").exits(0);
    let listing = sandbox.read("out/asm/dot/dot_rs/listing.txt");
    assert!(listing.contains("panic_bounds_check") && listing.contains("dot.rs:1"), "{listing}");
}

#[test]
fn a_rust_function_has_the_code_that_it_has_in_a_library() {
    // Inlined into a caller that does not know the reference's size, this is not vectorised.
    let body = "for i in 0..4 { for j in 0..i { (m[i][j], m[j][i]) = (m[j][i], m[i][j]); } }";
    let source = |prefix| format!("{prefix} fn flip(m: &mut [[f32; 4]; 4]) {{ {body} }}");
    let sandbox =
        files(&[("plain.rs", &source("pub")), ("exported.rs", &source("#[no_mangle] pub"))]);
    sandbox.run("plain.rs exported.rs --check").exits(0);
    let code = |build: &str| sandbox.row("flip")["builds"][build]["machine_code"].clone();
    assert!(code("plain.rs")["fingerprint"].is_string());
    assert_eq!(code("plain.rs"), code("exported.rs"));
}

#[test]
fn functions_that_do_not_match_are_named() {
    let sandbox = sums();
    sandbox.write("more.c", format!("{SUM_C}int extra(int x) {{ return x; }}"));
    sandbox
        .run("more.c sum.rs --check")
        .exits(0)
        .prints("extra was not run: it is in more.c and not in sum.rs");
    sandbox.run("more.c sum.rs --kernel extra").cannot_run("write FILE:extra FILE:OTHER");
    sandbox.write("doubles.rs", SUM_RS.replace("f32", "f64"));
    sandbox
        .run("sum.c doubles.rs")
        .cannot_run("`x` is a slice of f64, where the kernel passes an array of f32");
    sandbox.write("doubles.c", SUM_C.replace("float", "double"));
    sandbox.run("sum.c doubles.c --check").exits(1).prints("`x` is a pointer to f64");
}

#[test]
fn mistakes_on_the_command_line_are_named() {
    let sandbox = sums();
    sandbox
        .write("a.py", "")
        .write("hidden.c", "static int f(int x) { return x; }")
        .write("broken.c", "int f(");
    for (arguments, says) in [
        ("absent.c", "there is no file absent.c"),
        ("lsit", "neither a file nor a subcommand"),
        ("a.py", "is not C, C++, Rust or Zig"),
        (".", "to run a manifest, write `--suite .`"),
        ("sum.c sum.c", "named twice"),
        ("sum.c:summ", "did you mean `sum`?"),
        ("hidden.c", "it must not be static"),
        ("broken.c", "cannot build `broken.c`"),
        ("sum.c --suite codegen", "cannot be used with"),
        ("sum.c --arg z=1", "--arg: unknown inferred parameter `z`"),
        ("sum.c --arg x=@absent", "absent"),
        ("sum.c:sum --arg x=@sum.rs", "is text, and an array of f32 needs"),
        ("sum.c --len 0", "expected a number of elements"),
        ("--len 8", "none here has a length to set"),
    ] {
        sandbox.run(arguments).cannot_run(says);
    }
}
