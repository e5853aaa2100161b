//! The inferred data, and what becomes of a guess that is wrong.

use crate::files;

const VARIANTS: &str = "#include <stddef.h>
float plain(const float *x, size_t n) { float s = 0; for (size_t i = 0; i < n; i++) s += x[i] / 3; return s; }
float pairs(const float *x, size_t n) { float a = 0, b = 0; for (size_t i = 0; i + 2 <= n; i += 2) a += x[i] / 3, b += x[i + 1] / 3; return a + b; }
float unrolled(const float *x, size_t n) { return pairs(x, n) + (n % 2) * x[n - 1] / 3; }
int absolute(int x) { return x < 0 ? -x : x; }
int identity(int x) { return x; }";

#[test]
fn a_reordered_sum_passes_and_a_wrong_variant_is_refused() {
    let sandbox = files(&[("sum.c", VARIANTS)]);
    for len in ["", "--len 1048577"] {
        sandbox.run(&format!("sum.c:plain sum.c:unrolled --check {len}")).exits(0);
        assert_eq!(sandbox.row("plain")["check"], "~");
    }
    sandbox.run("sum.c:plain sum.c:pairs").exits(1).prints("plain, pairs: wrong answer");
    assert_eq!(sandbox.row("plain")["ratios"], serde_json::json!([]));
    sandbox.run("sum.c:absolute sum.c:identity").exits(1).prints("wrong answer");
}

#[test]
fn lengths_and_values_follow_the_source() {
    let source = "#include <math.h>
#define N 100
void matrix(const double *a, const double *x, double *y, int n) {
    for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) y[i] += a[i * n + j] * x[j];
}
void gray(const unsigned char *rgb, unsigned char *out, int n) { for (int i = 0; i < n; i++) out[i] = rgb[3 * i] + rgb[3 * i + 2]; }
void fixed(int *a, const int *b) { for (int i = 0; i < N; i++) a[i] /= b[i]; }
int gather(const int *x, const int *at, int n) { int s = 0; for (int i = 0; i < n; i++) s += x[at[i]]; return s; }
void count(const unsigned char *p, int n, unsigned counts[256]) { for (int i = 0; i < n; i++) counts[p[i]]++; }
int range(const int *begin, const int *end) { int s = 0; for (; begin != end; begin++) s += *begin; return s; }
float roots(const float *x, int n) { float s = 0; for (int i = 0; i < n; i++) s += sqrtf(x[i]); return s; }
int above(const int *x, int n, int threshold) { int c = 0; for (int i = 0; i < n; i++) if (x[i] > threshold) c++; return c; }
void total(int n, const int *a, long *sum) { for (int i = 0; i < n; i++) *sum += a[i]; }
int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }";
    let mut outcome = files(&[("all.c", source)]).run("all.c --check").exits(0);
    for line in [
        "matrix(a: in f64[4096] ±0.5..2, x: in f64[64] ±0.5..2, y: inout f64[64] ±0.5..2, n = 64)",
        "gray(rgb: in u8[196617] of any value, out: inout u8[65539] of any value, n = 65539)",
        "fixed(a: inout i32[100] -100..100, b: in i32[100] 1..100)",
        "at: in i32[4099] 0..4098",
        "counts: inout u32[256]",
        "end = its end",
        "roots(x: in f32[4099] 0.5..2",
        "threshold = 1) -> i32; 32 sets",
        "sum: inout i64[1]",
        "fib(n: i32 1..20)",
    ] {
        outcome = outcome.prints(line);
    }
}

#[test]
fn a_guess_that_fails_is_never_timed() {
    let source = "int next(const int *x, int n) { int s = 0; for (int i = 0; i < n; i++) s += x[i + 1]; return s; }
int before(const int *x, int n) { int s = 0; for (int i = 0; i < n; i++) s += x[i - 1]; return s; }
int far(const int *x, int n) { int c = 0; for (int i = 0; i < n + 100; i++) c += x[i] == 7; return c; }
void spill(int *x, int n) { for (int i = 0; i <= n; i++) x[i] = 0; }
float decay(const float *x, int n) { float p = 1; for (int i = 0; i < n; i++) p *= x[i] * 0.7f; return p; }
float grow(const float *x, int n) { float p = 1; for (int i = 0; i < n; i++) p *= x[i] * 2; return 1 / p; }";
    let sandbox = files(&[("bad.c", source)]);
    sandbox.run("bad.c").exits(1).prints("change it with `--len N`");
    for (kernel, says) in [
        ("next", "reads outside its arrays"),
        ("before", "reads outside its arrays"),
        ("far", "read outside `"),
        ("spill", "wrote outside"),
        ("decay", "a denormal number"),
        ("grow", "an overflow"),
    ] {
        let row = sandbox.row(kernel);
        assert!(row["reason"].as_str().unwrap().contains(says), "{row}");
        assert_eq!(row["time_ns"], serde_json::json!({}));
    }
    sandbox.run("bad.c:next --check --len 101 --arg n=100").exits(0);
}

#[test]
fn what_cannot_be_inferred_says_what_to_write() {
    let source = "struct point { float x, y; };
float last(const struct point *p, int n) { return p[n - 1].x; }
long length(const char *text) { long n = 0; while (text[n]) n++; return n; }
void flip(const int *a, int *b, int rows, int cols) { for (int i = 0; i < rows; i++) for (int j = 0; j < cols; j++) b[j * rows + i] = a[i * cols + j]; }
int total; void global(void) { total++; }";
    let sandbox = files(&[("a.c", source), ("text.txt", &"word ".repeat(1000))]);
    sandbox
        .run("a.c")
        .cannot_run("last: `p` is a pointer to `point`")
        .cannot_run("length: `text` may be a string, whose text cannot be guessed; give it with `--arg text=@FILE`")
        .cannot_run("flip: it has two lengths, `rows` and `cols`")
        .cannot_run("global: it returns nothing and writes to no argument");
    sandbox.run("a.c:flip --check --arg rows=64 --arg cols=64 --len 4096").exits(0);
    sandbox.write("b.c", "long length(const char *text) { return 5000; }");
    sandbox
        .run("a.c b.c --check --arg text=@text.txt")
        .exits(0)
        .prints("text: in u8[5000] from text.txt");
}
