//! A check that could not have failed is no check.

use crate::common::Sandbox;

const SOURCE: &str = "#include <stddef.h>
float sum(const float *x, size_t n) { float s = 0; for (size_t i = 0; i < n / PART; i++) s += x[i]; return s; }
float backwards(const float *x, size_t n) { float s = 0; for (n /= PART; n--;) s += x[n]; return s; }
float twice(const float *x, size_t n) { return 2 * sum(x, n); }
float not_a_number(const float *x, size_t n) { return sum(x, n) * __builtin_nanf(\"\"); }
float overflows(const float *x, size_t n) { return sum(x, n) * 1e38f; }
float sometimes(const float *x, size_t n) { return x[0] < 0.5f ? x[0] : __builtin_inff(); }
int fills(const float *x, size_t n, float *y) { while (n--) y[n] = __builtin_nanf(\"\"); return 0; }";

/// Two builds, of which the second sums only `1 / part` of its array.
fn suite(part: usize, kernels: &[(&str, &str)]) -> Sandbox {
    let kernel = |(name, more): &(&str, &str)| {
        let returns = if *name == "fills" { "i32" } else { "f32" };
        let output = if *name == "fills" { ", { out = 'y' }" } else { "" };
        format!(
            "[[kernel]]\nname = '{name}'\nargs = [{{ in = 'x' }}, {{ len = 'x' }}{output}]\nreturns = '{returns}'\n{more}\n"
        )
    };
    let build = |(name, part)| {
        format!(
            "[[build]]\nname = '{name}'\ntoolchain = 'cc'\nsources = ['a.c']\nflags = ['-DPART={part}']\n"
        )
    };
    let data = "data.x = { type = 'f32', len = 256, fill = 'unit', sets = 16 }\ndata.y = { type = 'f32', len = 256 }\n";
    let entries = kernels.iter().map(kernel).chain([("old", 1), ("new", part)].map(build));
    let sandbox = Sandbox::new();
    sandbox
        .write("a.c", SOURCE)
        .write("yardstick.toml", data.to_owned() + &String::from_iter(entries));
    sandbox
}

#[test]
fn agreeing_on_nothing_finite_is_refused() {
    let sandbox =
        suite(4, &[("not_a_number", ""), ("overflows", ""), ("fills", ""), ("sometimes", "")]);
    sandbox
        .run("--suite . --check")
        .exits(1)
        .prints("not_a_number, new: the return value is NaN or infinite on every input")
        .prints("overflows, new: the return value is NaN or infinite")
        .prints("fills, new: y is NaN or infinite")
        .prints("4 kernels checked, 3 refused");
    suite(1, &[("not_a_number", "expect = nan")]).run("--suite . --check").exits(0);
}

#[test]
fn a_tolerance_that_accepts_anything_is_refused() {
    suite(4, &[("sum", "tolerance = 5"), ("twice", "abs_tolerance = 1e6")])
        .run("--suite . --check")
        .exits(1)
        .prints("`tolerance = 5` would accept a wrong answer; it is a fraction under 0.5, so 5% is 0.05")
        .prints("`abs_tolerance = 1000000` is larger than every value of the return value");
    suite(1, &[("sum", "tolerance = 0.05"), ("twice", "abs_tolerance = 1")])
        .run("--suite . --check")
        .exits(0);
}

#[test]
fn a_row_is_compared_with_the_one_that_it_is_read_against() {
    let sandbox =
        suite(1, &[("backwards", "against = 'sum'"), ("sum", ""), ("twice", "against = 'sum'")]);
    sandbox
        .run("--suite . --check")
        .exits(0)
        .prints("backwards = = sum = = twice ≠ ≠")
        .prints("its quotient is not of the same work: twice");
    assert_eq!(sandbox.row("backwards")["against_check"], "=");
}
