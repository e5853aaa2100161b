//! Compilers, flags, lengths and revisions as options.

use crate::common::{Outcome, lacks};
use crate::{SUM_C, columns, files, sums};

#[test]
fn each_compiler_gets_each_set_of_flags() {
    if lacks("clang-19") {
        return;
    }
    let sandbox = sums();
    sandbox
        .run("sum.c --cc gcc --cc clang-19 --flags=-O2 --flags='-O3 -march=native' --check")
        .exits(0);
    assert_eq!(
        columns(&sandbox),
        ["gcc -O2", "gcc -O3 -march=native", "clang-19 -O2", "clang-19 -O3 -march=native"]
    );
    assert_eq!(sandbox.last()["suites"][0]["subject"], "clang-19 -O3 -march=native");
    sandbox.write("other.c", SUM_C).run("sum.c other.c --cc gcc --check").exits(0);
    assert_eq!(
        columns(&sandbox),
        ["sum.c gcc -O2", "sum.c gcc -O3", "other.c gcc -O2", "other.c gcc -O3"]
    );
}

#[test]
fn flags_need_a_language_where_there_are_several() {
    let sandbox = sums();
    sandbox.run("sum.c sum.rs --flags -O3").cannot_run("say which with a prefix, as in `c:-O3`");
    sandbox.run("sum.c --flags rust:-O").cannot_run("unknown language `rust`");
    sandbox.run("sum.c --rustc stable").cannot_run("--rustc replaces builds");
    sandbox.run("sum.c sum.rs --flags c:-O1 --flags c:-O3 --check").exits(0);
    assert_eq!(columns(&sandbox), ["cc -O1", "cc -O3", "sum.rs"]);
}

#[test]
fn flags_reach_the_inference_and_their_paths_start_here() {
    let source = "#include <kind.h>\nKIND same(KIND x) { return x; }";
    let sandbox = files(&[("src/a.c", source), ("include/kind.h", "#define KIND short")]);
    for flags in ["-Iinclude", "'-I include'"] {
        sandbox.run(&format!("src/a.c --flags {flags} --check")).exits(0).prints("same(x: i16");
    }
}

#[test]
fn rust_compilers_by_path_or_toolchain_at_two_lengths() {
    if lacks("rustup") || lacks("rustc-1.75") {
        return;
    }
    let sandbox = sums();
    let active = Outcome::of(sandbox.prepared("rustup").args(["show", "active-toolchain"])).stdout;
    let toolchain = active.split(' ').next().unwrap();
    sandbox
        .run(&format!(
            "sum.rs --rustc rustc-1.75 --rustc {toolchain} --len 1024 --len 1048576 --check"
        ))
        .exits(0)
        .prints("rustc-1.75 rustc 1.75")
        .prints("sum[len=1024] = = sum[len=1048576] = =");
    sandbox.run("sum.rs --rustc 1.2.3").cannot_run("rustup toolchain install 1.2.3");
}

#[test]
fn lto_and_pgo_add_columns_even_for_wrapped_functions() {
    let sandbox = sums();
    sandbox.write("sum.cc", "#include <span>\nint top(std::span<const int> x) { int t = 0; for (int v : x) if (v > t) t = v; return t; }");
    for file in ["sum.c", "sum.cc", "sum.rs"] {
        if file != "sum.rs" || !lacks("llvm-profdata-19") {
            sandbox.run(&format!("{file} --lto --pgo --check")).exits(0);
            assert_eq!(
                columns(&sandbox),
                ["", " lto", " pgo"].map(|suffix| format!("{file}{suffix}"))
            );
        }
    }
}

#[test]
fn files_are_compared_with_a_revision() {
    let sandbox = sums();
    let script = "git init -q -b main && git add sum.c sum.rs && git -c user.name=t -c user.email=t@example.invalid commit -qm one";
    Outcome::of(sandbox.prepared("sh").args(["-c", script])).exits(0);
    let against = "sum.c sum.rs --check --against main";
    sandbox.run(against).exits(0).prints("unchanged: 2 rows");
    sandbox.write("sum.c", SUM_C.replace("float s = 0", "float s = 1"));
    sandbox.run("sum.c --check --against main").exits(1).prints("different answer: sum");
}
