//! The manual's worked examples, as its pages give them.

use crate::TIMED;
use crate::common::{ROOT, Sandbox, lacks};

fn example(name: &str) -> Sandbox {
    let sandbox = Sandbox::copy_of(&format!("docs/examples/{name}"));
    let pages = ["writing-a-suite.md", "toolchains.md"]
        .map(|page| std::fs::read_to_string(format!("{ROOT}/docs/{page}")).unwrap());
    assert!(
        pages.concat().contains(&sandbox.read("yardstick.toml")),
        "the manual shows another manifest"
    );
    sandbox
}

#[test]
fn a_new_function_under_two_compilers() {
    if !lacks("clang-19") {
        let outcome =
            example("new-function").run(&format!("--suite . --cc gcc --cc clang-19 {TIMED}"));
        outcome.exits(0).prints("vs gcc -O3").prints("throughput").prints("B/s");
    }
}

#[test]
fn a_new_toolchain_with_a_partial_port() {
    if !lacks("gfortran") {
        let sandbox = example("new-toolchain");
        assert!(sandbox.read("yardstick.toml").lines().count() < 15);
        sandbox
            .run(&format!("--suite . --filter f32_s --filter dot {TIMED}"))
            .exits(0)
            .prints("2 of 3:")
            .prints("fortran lacks f32_stencil");
        assert_eq!(sandbox.row("f64_dot")["ratios"][2]["of"], "fortran");
    }
}

#[test]
fn zlib_against_a_crate() {
    let sandbox = example("inflate");
    sandbox.run(&format!("--suite . {TIMED}")).exits(0).prints("vs zlib");
    assert_eq!(sandbox.row("inflate_text")["check"], "=");
}

#[test]
fn a_suite_of_150_loops_on_global_arrays() {
    if lacks("clang-19") {
        return;
    }
    let sandbox = example("many-loops");
    let more = (200..347).map(|number| {
        format!(
            "void s{number}(void) {{ for (int i = 0; i < LEN; i++) a[i] += {number} * b[i]; }}\n"
        )
    });
    let wrong = "#ifdef __clang__\n#define STEP 2\n#else\n#define STEP 1\n#endif\nvoid s999(void) { a[0] += STEP; }";
    sandbox.write("loops.c", sandbox.read("loops.c") + &String::from_iter(more) + wrong);
    sandbox
        .run("--suite . --check")
        .exits(1)
        .prints("151 kernels checked, 1 refused")
        .prints("s999, clang-19 -O2: wrong answer");
}

#[test]
fn a_static_kernel_on_global_arrays() {
    let sandbox = example("in-place");
    sandbox.run(&format!("--suite . {TIMED}")).exits(0).prints("vs -O1");
    sandbox.write(
        "yardstick.toml",
        sandbox.read("yardstick.toml").replace("reset = \"refill\"", "setup = \"refill\""),
    );
    sandbox.run(&format!("--suite . {TIMED}")).exits(1).prints("its answer changes between calls");
}
