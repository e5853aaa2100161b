//! Default flags, warnings, other linkers, link-time optimisation and link offsets.

use std::collections::HashSet;

use crate::common::{Outcome, Sandbox, lacks};

const SOURCE: &str = "int before(int n) { return n * 3; }
__attribute__((aligned(64))) int aligned(int n) { return n + 1; }
int after(int n) { return n * 5; }
__attribute__((hot)) int hot(int n) { return n * 7; }";

/// One build, with these further keys. It lacks the kernel `absent`.
fn suite(source: &str, keys: &str) -> Sandbox {
    let kernels = ["before", "aligned", "after", "hot", "absent"].map(|name| {
        format!("[[kernel]]\nname = '{name}'\nargs = [{{ i32 = 2 }}]\nreturns = 'i32'\n")
    });
    let build = format!(
        "[[build]]\nname = 'c'\ntoolchain = 'cc'\nsources = ['a.c']\npartial = true\n{keys}"
    );
    let sandbox = Sandbox::new();
    sandbox.write("a.c", source).write("yardstick.toml", kernels.concat() + &build);
    sandbox
}

fn offsets(sandbox: &Sandbox, kernel: &str) -> usize {
    let row = sandbox.row(kernel);
    HashSet::<_>::from_iter(row["builds"]["c"]["offsets"].as_array().unwrap()).len()
}

#[test]
fn c_is_optimised_unless_it_is_told_otherwise() {
    let source =
        "int before(int n) {\n#ifdef __OPTIMIZE__\nreturn 1;\n#else\n__builtin_trap();\n#endif\n}";
    suite(source, "").run("--suite . --check").exits(0).prints("-O2");
    suite(source, "flags = ['-O0']").run("--suite . --check").exits(1);
    suite(source, "compiler = 'cc -O0'").run("--suite . --check").exits(1);
}

#[test]
fn an_aligned_function_does_not_hold_the_others_at_one_offset() {
    let sandbox = suite(SOURCE, "");
    sandbox.run("--suite . --rounds 1").exits(0).prints("1 to 4 link offsets");
    assert_eq!(["before", "aligned", "after", "hot"].map(|it| offsets(&sandbox, it)), [4, 1, 4, 4]);
}

#[test]
fn other_linkers_and_link_time_optimisation_work() {
    if ["mold", "ld.lld-19", "clang-19"].into_iter().any(lacks) {
        return;
    }
    let source = SOURCE.replace("__attribute__((aligned(64)))", "");
    for (keys, made_by) in [
        ("link = ['-fuse-ld=mold']", "mold"),
        ("flags = ['-fuse-ld=mold']", "mold"),
        ("link = ['-fuse-ld=gold']", "gold"),
        ("linker = 'clang-19 -fuse-ld=lld'", "LLD"),
        ("flags = ['-flto', '-ffast-math']", "GCC"),
        ("compiler = 'clang-19'\nflags = ['-flto', '-Ofast']", "clang"),
        ("compiler = 'clang-19'\nflags = ['-flto=thin', '-fuse-ld=lld']", "LLD"),
    ] {
        let sandbox = suite(&source, keys);
        sandbox.run("--suite . --check --save-builds base").exits(0).prints("c lacks absent");
        assert_eq!(offsets(&sandbox, "after"), 4, "{keys}");
        Outcome::of(sandbox.prepared("grep").args(["-rq", made_by, "base/objects"])).exits(0);
    }
}

#[test]
fn warnings_are_shown_and_a_missing_profile_is_refused() {
    suite(&format!("#warning check this\n{SOURCE}"), "")
        .run("--suite . --check")
        .exits(0)
        .prints("c has 1 compiler warning:")
        .prints("#warning check this");
    suite(SOURCE, "compiler = 'gcc'\nflags = ['-fprofile-use']")
        .run("--suite . --check")
        .exits(1)
        .prints("before, c: it was not built as its flags ask:")
        .prints("[-Wmissing-profile]");
}

#[test]
fn the_stock_rust_kernels_compile_with_rustc_1_75() {
    if lacks("rustc-1.75") {
        return;
    }
    let sandbox = Sandbox::new();
    let mut command = sandbox.command();
    Outcome::of(
        command
            .env("RUSTC", "rustc-1.75")
            .args(["--check", "--build", "rust", "--build", "cc -O2"]),
    )
    .exits(0)
    .prints("rustc 1.75")
    .prints("36 kernels checked, 0 refused");
}
