//! The C under UBSan and ASan. A worker's arrays are in mapped pages, which ASan does not watch, so
//! a program written from the manifest makes the same calls on heap arrays of the exact sizes.

use std::process::Command;

use yardstick::inputs::Scalar;
use yardstick::suite::{Argument, Array, Source, Suite};

use crate::bench::{self, Bench};
use crate::common::{Outcome, ROOT, Sandbox};

const PRELUDE: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include "kernels.h"

static uint64_t next(void) {
    static uint64_t state = 1;
    return state = state * 6364136223846793005u + 1442695040888963407u;
}

/* An output has no name. */
static void *array(const char *name, size_t bytes) {
    void *memory = malloc(bytes);
    FILE *file = *name ? fopen(name, "rb") : NULL;
    if (*name && (!file || fread(memory, 1, bytes, file) != bytes || fclose(file)))
        abort();
    return memory;
}
"#;

fn c_type(element: Scalar) -> String {
    match element.to_string().split_at(1) {
        ("f", "32") => "float".to_owned(),
        ("f", _) => "double".to_owned(),
        ("u", bits) => format!("uint{bits}_t"),
        (_, bits) => format!("int{bits}_t"),
    }
}

/// Calls every kernel on each set of the harness's inputs, then every generator.
fn every_call(suite: &Suite, sandbox: &Sandbox) -> String {
    let mut bench = Bench::new(suite, &[&suite.manifest.build[0].name]);
    let mut body = String::new();
    let on_heap = |array: &Array, file: &str| {
        format!("({} *)array(\"{file}\", {})", c_type(array.element), array.bytes())
    };
    for (position, row) in suite.rows.iter().enumerate() {
        for set in 0..bench.place(position) {
            let argument = |argument: &Argument| match *argument {
                Argument::Array(array, access) if access.has_contents() => {
                    let file = format!("{}.{set}", suite.arrays[array].name);
                    sandbox.write(&file, bench.input(array, set));
                    on_heap(&suite.arrays[array], &file)
                }
                Argument::Array(array, _) => on_heap(&suite.arrays[array], ""),
                Argument::Scalar(kind, bits) => kind.show(&bits.to_le_bytes()),
                Argument::Length(length) => length.to_string(),
                other => panic!("{} takes {other:?}", row.name),
            };
            let arguments: Vec<_> = row.arguments.iter().map(argument).collect();
            body += &format!("{}({});\n", row.name, arguments.join(", "));
        }
        body += &format!("puts(\"{}\");\n", row.name);
    }
    for array in &suite.arrays {
        if let Source::Generate(function) = &array.source {
            body += &format!("{function}({}, {}, next);\n", on_heap(array, ""), array.len);
        }
    }
    body
}

/// Warnings are errors, so an array whose type is not the header's fails too.
fn run_sanitized(suite: &Suite, sandbox: &Sandbox, body: &str) -> Outcome {
    sandbox.write("main.c", format!("{PRELUDE}\nint main(void) {{\n{body}}}\n"));
    let mut compile = Command::new("cc");
    compile.current_dir(sandbox.path("")).arg(format!("-I{ROOT}/c"));
    compile.args(["-std=c11", "-Wall", "-Wextra", "-Werror", "-Wno-unused-function"]);
    compile.args([
        "-fsanitize=address,undefined",
        "-fno-sanitize-recover=all",
        "-o",
        "main",
        "main.c",
    ]);
    Outcome::of(compile.args(&suite.manifest.build[0].sources)).exits(0);
    let mut program = Command::new(sandbox.path("main"));
    Outcome::of(program.current_dir(sandbox.path("")).env("ASAN_OPTIONS", "detect_leaks=0"))
}

#[test]
fn the_c_runs_clean() {
    let (suite, sandbox) = (bench::codegen(), Sandbox::new());
    let outcome = run_sanitized(&suite, &sandbox, &every_call(&suite, &sandbox)).exits(0);
    assert_eq!(outcome.stdout.lines().count(), 36);
    assert_eq!(outcome.stderr, "");
}

#[test]
fn both_sanitizers_watch_the_kernels() {
    for (body, report) in [
        (r#"u8_sum(array("", 100), 101);"#, "heap-buffer-overflow"),
        ("int32_t x[] = {INT32_MAX}; i32_madd(x, x, 1);", "signed integer overflow"),
    ] {
        let outcome = run_sanitized(&bench::codegen(), &Sandbox::new(), body).exits(1);
        assert!(outcome.stderr.contains(report), "{}", outcome.stderr);
    }
}
