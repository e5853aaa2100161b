//! What a kernel may be given, and what it may not do.

use serde_json::json;

use crate::common::Sandbox;
use crate::{SCALE, SCALE_KERNEL, TIMED, scale_with, suite};

const INCLUDES: &str =
    "#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n";

#[test]
fn the_self_check_turns_every_wrong_build_away() {
    let outcome = Sandbox::new().run("--self-check --check").exits(0).prints("trials, 0 failed");
    let outcome = outcome.prints("writes past output refused").prints("prints harmless");
    if !crate::common::lacks("python3") {
        outcome.prints("self-check of Python builds: 23 trials, 0 failed");
    }
}

#[test]
fn a_panic_is_refused_with_its_message() {
    let sandbox = scale_with("[[build]]\nname = 'rust'\ntoolchain = 'rustc'\nsources = ['k.rs']");
    sandbox.write("k.rs", "#[no_mangle] extern \"C\" fn scale(_: f32, _: usize, _: usize, n: usize) -> u8 { [1, 2][n] }");
    sandbox
        .run("--suite s.toml --check")
        .exits(1)
        .prints("scale, rust: crashed")
        .prints("the len is 2 but the index is 256");
}

#[test]
fn a_function_of_libc_does_not_stand_in_for_a_missing_kernel() {
    let sandbox = suite(
        "[[kernel]]\nname = 'getpagesize'\nreturns = 'i32'\n",
        "#include <stdio.h>\nvoid other(void) { puts(\"\"); }",
    );
    sandbox.run("--suite s.toml --check").exits(1).prints("the kernel is missing");
    sandbox.write("s.toml", sandbox.read("s.toml").replace("flags", "libraries = ['m']\nflags"));
    sandbox.run("--suite s.toml --check").exits(1).prints("does not export `getpagesize`");
}

#[test]
fn every_scalar_type_arrives_and_returns() {
    let kernel = "[[kernel]]\nname = 'all'\nreturns = 'i16'\nexpect = -2\nargs = [{ i8 = -1 }, { f32 = 2 }, { i16 = -300 }, { i32 = -70000 }, { i64 = -5e9 },
        { u8 = 255 }, { u16 = 65535 }, { f64 = 0.1 }, { u32 = 4000000000 }, { u64 = 18446744073709551615 }]\n";
    let source = "int16_t all(int8_t a, float x, int16_t b, int32_t c, int64_t d, uint8_t e, uint16_t f, double y, uint32_t g, uint64_t h) {
        return a == -1 && x == 2 && b == -300 && c == -70000 && d == -5000000000 && e == 255 && f == 65535 && y == 0.1 && g == 4000000000 && h == UINT64_MAX ? -2 : 0; }";
    suite(kernel, &format!("{INCLUDES}{source}")).run("--suite s.toml --check").exits(0);
}

#[test]
fn an_inout_array_is_restored_before_every_call_of_a_batch() {
    let kernel = "[data]\nv = { type = 'u32', len = 8, fill = 'ramp' }\n[[kernel]]\nname = 'bump'\nargs = [{ inout = 'v' }]\n";
    let source = "void bump(uint32_t *v) { if (v[7] != 7 || (uintptr_t)v % 64) abort(); v[7]++; }";
    let sandbox = suite(kernel, &format!("{INCLUDES}{source}"));
    sandbox.run(&format!("--suite s.toml {TIMED} --sample-time 200us")).exits(0);
    assert!(sandbox.row("bump")["rounds"][8]["samples"]["two"]["calls"].as_u64().unwrap() > 1);
}

#[test]
fn hooks_run_in_order_on_a_state_of_their_own() {
    let kernel = "[data]\nr = { type = 'i32', len = 1 }\n[[kernel]]\nname = 'step'\nargs = [{ out = 'r' }, { state = true }, { i32 = 5 }]
        setup = 'begin'\nreset = 'again'\nanswer = 'tell'\nteardown = 'end'\n";
    let source =
        "void *begin(int *r, int by) { int *s = malloc(8); s[0] = -1; s[1] = by; return s; }
        void again(int *s) { s[0] = 0; }
        void step(int *r, int *s, int by) { if (s[0] != 0 || s[1] != by) abort(); s[0] = by; }
        void tell(int *s, int *r) { *r = s[0]; }
        void end(int *s) { free(s); fclose(fopen(\"ended\", \"w\")); }";
    let sandbox = suite(kernel, &format!("{INCLUDES}{source}"));
    sandbox.run(&format!("--suite s.toml {TIMED}")).exits(0);
    assert!(sandbox.path("ended").exists());
}

#[test]
fn generated_inputs_come_from_the_first_build_even_when_it_is_not_shown() {
    let kernel = "[data]\nv = { type = 'u64', len = 2, generate = 'make' }\n[[kernel]]\nname = 'gap'\nargs = [{ in = 'v' }]\nreturns = 'u64'\nexpect = 2\n";
    let source = "uint64_t gap(uint64_t *v) { return v[0] ? v[1] - v[0] : 0; }
        #ifndef TWO\nvoid make(uint64_t *v, size_t n, uint64_t (*next)(void)) { v[0] = next(); v[1] = v[0] + n; }\n#endif";
    let sandbox = suite(kernel, &format!("{INCLUDES}{source}"));
    sandbox.run("--suite s.toml --check --build two").exits(0);
    sandbox.write("k.c", sandbox.read("k.c").replace("v[0] = next();", "abort();"));
    sandbox.run("--suite s.toml --check").exits(1).prints("`make`, generating `v`: crashed");
}

#[test]
fn every_set_is_checked() {
    let kernel = "[data]\nv = { type = 'u8', len = 1, sets = 9, generate = 'count' }\n[[kernel]]\nname = 'get'\nargs = [{ in = 'v' }]\nreturns = 'u8'\n";
    let source = "void count(uint8_t *v) { static int made; *v = made++; }
        uint8_t get(uint8_t *v) {\n#ifdef TWO\nif (*v == 7) return 0;\n#endif\nreturn *v; }";
    let outcome = suite(kernel, &format!("{INCLUDES}{source}")).run("--suite s.toml --check");
    outcome
        .exits(1)
        .prints("on set 7 of its inputs: wrong answer: the return value is 0, where one gives 7");
}

#[test]
fn a_file_is_an_input_and_a_shared_gap_in_an_output_is_allowed() {
    let kernel = "[data]\nv = { type = 'u16', file = 'v.bin' }\nw = { type = 'u16', len = 4 }\n[[kernel]]\nname = 'last'
        args = [{ in = 'v' }, { len = 'v' }, { out = 'w' }]\nreturns = 'u16'\nexpect = 0x0403\n";
    let sandbox = suite(
        kernel,
        &format!(
            "{INCLUDES}uint16_t last(uint16_t *v, size_t n, uint16_t *w) {{ return w[1] = v[n - 1]; }}"
        ),
    );
    sandbox.write("v.bin", [1, 2, 3, 4]).run("--suite s.toml --check").exits(0);
    sandbox.write("v.bin", [1, 2, 3]).run("--suite s.toml --check").cannot_run("has 3 bytes");
}

#[test]
fn a_kernel_that_reads_its_output_is_refused() {
    let sandbox = suite(SCALE_KERNEL, &SCALE.replace("y[i] =", "y[i] *="));
    sandbox.run("--suite s.toml --check").exits(1).prints("its answer changes between calls");
}

#[test]
fn a_sweep_makes_a_row_of_each_combination() {
    let tables = SCALE_KERNEL
        .replace("len = 256", "len = '{size.n}'")
        .replace("\"unit\"", "'{fill}'")
        + "axes = ['size', 'fill']\nitems = '{size.n}'\n[axes]\nsize = [{ label = 'small', n = 8 }, { label = 'big', n = 1e3 }]\nfill = ['unit', 'ramp']\n";
    let sandbox = suite(&tables, SCALE);
    sandbox
        .run("list --suite s.toml")
        .exits(0)
        .prints("4 kernels")
        .prints("scale[size=big,fill=unit]");
    sandbox
        .run(&format!("--suite s.toml --where size=big {TIMED}"))
        .exits(0)
        .prints("2 kernels")
        .prints("throughput");
    assert_eq!(sandbox.row("scale[size=big,fill=ramp]")["throughput"], json!({"items": 1000.0}));
    sandbox.run("--suite s.toml --where size=bog").cannot_run("did you mean `big`?");
}

#[test]
fn a_kernel_that_sleeps_keeps_the_wall_clock_and_an_unchecked_one_says_so() {
    let sandbox = suite(
        "[[kernel]]\nname = 'nap'\nunchecked = true\n",
        &format!("{INCLUDES}void nap(void) {{ usleep(2000); }}"),
    );
    sandbox
        .run("--suite s.toml --rounds 2")
        .exits(0)
        .prints("Declared unchecked")
        .prints("no intervals under 9 rounds");
    let row = sandbox.row("nap");
    assert_eq!(
        (&row["clock"], &row["check"], &row["noise"], &row["ratios"][0]["low"]),
        (&json!("wall"), &json!(null), &json!(null), &json!(null))
    );
}

#[test]
fn an_answer_depends_on_the_seed_and_on_no_other_array() {
    let sandbox = suite(SCALE_KERNEL, SCALE);
    let answer = |arguments: &str| {
        sandbox.run(&format!("--suite s.toml --check {arguments}")).exits(0);
        sandbox.row("scale")["builds"]["one"]["answer"].take()
    };
    let first = answer("");
    assert_ne!(first, answer("--seed 2"));
    sandbox.write(
        "s.toml",
        sandbox
            .read("s.toml")
            .replace("[data]", "[data]\na = { type = 'u8', len = 3, fill = 'bits' }"),
    );
    assert_eq!(first, answer(""));
}

#[test]
fn a_long_call_with_sets_is_held_to_the_right_answer() {
    let kernel = "[data]\nv = { type = 'u64', len = 1, sets = 4, fill = 'bits' }\n[[kernel]]\nname = 'slow'\nargs = [{ in = 'v' }]\nreturns = 'u64'\n";
    let source = format!("{INCLUDES}uint64_t slow(uint64_t *v) {{ usleep(25000); return *v; }}");
    suite(kernel, &source).run("--suite s.toml --rounds 6").exits(0);
}
