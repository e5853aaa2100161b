//! Finding compilers, and what reaches them.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::common::{Outcome, Sandbox, lacks};
use crate::{SCALE, SCALE_KERNEL, TIMED, c_build, scale_with, suite};

fn script(sandbox: &Sandbox, name: &str, body: &str) {
    sandbox.write(name, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(sandbox.path(name), PermissionsExt::from_mode(0o755)).unwrap();
}

fn shell(sandbox: &Sandbox, line: &str) {
    Outcome::of(Command::new("sh").args(["-c", line]).current_dir(sandbox.path("."))).exits(0);
}

fn offsets(sandbox: &Sandbox, build: &str) -> Vec<u64> {
    let mut offsets: Vec<u64> =
        serde_json::from_value(sandbox.row("scale")["builds"][build]["offsets"].take()).unwrap();
    offsets.sort_unstable();
    offsets
}

#[test]
fn padding_reaches_four_offsets_unless_the_compiler_aligns() {
    let builds = c_build("sections", "flags = ['-O2', '-ffunction-sections']")
        + &c_build("aligned", "flags = ['-O2', '-falign-functions=64']");
    let sandbox = scale_with(&builds);
    sandbox.run(&format!("--suite s.toml {TIMED}")).exits(0).prints("aligned ran at 1 link offset");
    assert_eq!(
        (offsets(&sandbox, "sections"), offsets(&sandbox, "aligned")),
        (vec![0, 16, 32, 48], vec![0; 4])
    );
}

#[test]
fn a_compile_error_shows_the_command_and_the_compilers_message() {
    suite(SCALE_KERNEL, "int broken = ;")
        .run("--suite s.toml")
        .cannot_run("expected expression")
        .cannot_run("-c /")
        .cannot_run("cannot build `");
}

#[test]
fn a_missing_compiler_says_how_to_get_one_and_a_hung_one_times_out() {
    let sandbox = suite(SCALE_KERNEL, SCALE);
    Outcome::of(sandbox.command().args(["--suite", "s.toml"]).env("CC", "no-such-cc"))
        .cannot_run("Install gcc or clang");
    script(&sandbox, "slow", "sleep 100");
    sandbox
        .run("--suite s.toml --cc ./slow --compile-timeout 0.5")
        .cannot_run("timed out after 0.5 s");
}

#[test]
fn wrappers_spaces_and_relative_paths_name_a_compiler() {
    if lacks("ccache") {
        return;
    }
    let sandbox = suite(SCALE_KERNEL, SCALE);
    script(&sandbox, "my tools/new cc", "exec gcc \"$@\"");
    script(&sandbox, "old/cc", "exec gcc -fno-inline \"$@\"");
    sandbox
        .run("--suite s.toml --check --cc 'ccache gcc' --cc 'my tools/new cc' --cc old/cc")
        .exits(0)
        .prints("my tools/new cc -O3");
    let builds = sandbox.last()["suites"][0]["builds"].take();
    assert_ne!(builds[2]["compiler"][0]["sha256"], builds[4]["compiler"][0]["sha256"]);
    assert!(
        builds[0]["compiler"].as_array().unwrap().len() >= 3,
        "the wrapper, the driver and cc1"
    );
    Outcome::of(
        sandbox.command().args(["--suite", "s.toml", "--check"]).env("CC", "my tools/new cc"),
    )
    .exits(0);
    assert!(
        sandbox.last()["suites"][0]["builds"][0]["commands"][0][0]
            .as_str()
            .unwrap()
            .ends_with("new cc")
    );
}

#[test]
fn only_declared_flags_and_variables_reach_a_build() {
    let sandbox = scale_with(&c_build(
        "two",
        "compiler = './spy'\nenv = { WANTED = '{dir}/x' }\ninclude = ['inc']\nflags = ['-include', 'here.h']",
    ));
    script(
        &sandbox,
        "spy",
        "[ -z \"$CFLAGS$RUSTFLAGS\" ] && [ \"$WANTED\" = \"${0%/*}/x\" ] && exec gcc \"$@\"",
    );
    sandbox.write("inc/here.h", "");
    Outcome::of(
        sandbox
            .command()
            .args(["--suite", "s.toml", "--check"])
            .env("CFLAGS", "-Dbad")
            .env("RUSTFLAGS", "-Zbad"),
    )
    .exits(0);
}

#[test]
fn fast_math_does_not_reach_the_link() {
    scale_with(&c_build("fast", "flags = ['-Ofast']")).run("--suite s.toml --check").exits(0);
}

#[test]
fn a_finished_library_finds_its_neighbours_and_has_one_offset() {
    let sandbox = scale_with("[[build]]\nname = 'done'\nlibrary = 'lib/done.so'");
    sandbox.write("lib/front.c", "void inner(); void scale(float a, void *x, void *y, long n) { ((void (*)(float, void *, void *, long))inner)(a, x, y, n); }");
    shell(
        &sandbox,
        "cd lib && cc -shared -fPIC -Dscale=inner ../k.c -o libinner.so && cc -shared -fPIC front.c -L. -linner -Wl,-rpath,'$ORIGIN' -o done.so",
    );
    sandbox.run(&format!("--suite s.toml {TIMED}")).exits(0).prints("done ran at 1 link offset");
    sandbox
        .write("lib/done.so", "text")
        .run("--suite s.toml")
        .cannot_run("is not a shared library");
}

#[test]
fn a_linked_library_may_provide_the_kernel_itself() {
    let kernel = "[data]\nv = { type = 'u8', len = 1 }\n[[kernel]]\nname = 'crc32'\nargs = [{ u64 = 0 }, { in = 'v' }, { u32 = 1 }]\nreturns = 'u32'\nexpect = 0xD202EF8D\n";
    let sandbox = Sandbox::new();
    sandbox
        .write("s.toml", kernel.to_owned() + &c_build("zlib", "libraries = ['z']"))
        .write("k.c", "")
        .run("--suite s.toml --check")
        .exits(0);
}

#[test]
fn an_entry_of_its_own_has_steps_templates_profiles_and_tracked_files() {
    let entry = r#"
        [[build]]
        name = "mine"
        toolchain = "mine"
        sources = ["k.c", "sub/k.c"]

        [toolchain.mine]
        compiler = "{dir}/tool"
        version = ["{compiler}", "--version"]
        compile = [
            ["cc", "-E", "-include", "made.h", "{source}", "-o", "{stem}.i"],
            ["{compiler}", "{flags}", "-fPIC", "-c", "{stem}.i", "-o", "{stem}.o"],
            ["sh", "-c", "ar rcs \"$0\" *.o", "{output}"],
        ]
        output = "archive"
        files = { "made.h" = "struct from_{profile} { int a; };" }
        env = { MODE = "on" }
        profiles = { release = ["-O2"], debug = ["-O0"] }
        native = ["-march=native"]
        tracked = ["tool.data"]
    "#;
    let sandbox = scale_with(entry);
    script(&sandbox, "tool", "[ $MODE = on ] && exec cc \"$@\"");
    sandbox.write("tool.data", "1").write("sub/k.c", "struct from_debug complete;");
    sandbox
        .run("--suite s.toml --check --profile debug --native")
        .exits(0)
        .prints("-O2 -O0 -march=native");
    let tracked = |file: &Value| file["path"].as_str().unwrap().ends_with("tool.data");
    assert!(
        sandbox.last()["suites"][0]["builds"][1]["compiler"]
            .as_array()
            .unwrap()
            .iter()
            .any(tracked)
    );
    sandbox.run("--suite s.toml --check --profile size").cannot_run("no `size` profile");
}

#[test]
fn code_that_is_not_position_independent_is_named_as_that() {
    let sandbox = scale_with(&c_build("fixed", "flags = ['-O0', '-fno-pic']"));
    sandbox.write(
        "k.c",
        SCALE.replace("a * x[i]", "table[i]").replace("void", "static float table[256];\nvoid"),
    );
    sandbox.run("--suite s.toml").cannot_run("not position-independent");
}

#[test]
fn a_skipped_kernel_is_a_dash_and_no_finding() {
    let sandbox = scale_with(&c_build("two", "skip = { scale = 'no floats yet' }"));
    sandbox
        .run(&format!("--suite s.toml {TIMED}"))
        .exits(0)
        .prints("two lacks scale: no floats yet");
    let row = sandbox.row("scale");
    assert_eq!((&row["builds"]["two"]["status"], &row["ratios"]), (&json!("absent"), &json!([])));
}
