//! `--lto`, `--pgo` and `--size`.

use serde_json::Value;

use crate::common::{Outcome, Sandbox, lacks};
use crate::{TIMED, c_build};

/// `step` is static, so a profile knows it by its file's path.
const BRANCHY: &str = "#include <stddef.h>
static unsigned long step(unsigned long sum, unsigned char byte) {
    if (byte == 0) return sum / 7 + 1;
    if (byte < 4) return sum * sum + byte;
    return byte > 252 ? sum % 1000003 : sum + byte;
}
unsigned long branchy(const unsigned char *x, size_t n) {
    unsigned long sum = 1;
    for (size_t i = 0; i < n; i++) sum = step(sum, x[i]);
    return sum;
}
int tenth(int a) { return a / 10; }
";

const BRANCHY_RUST: &str = r#"
#[no_mangle]
pub unsafe extern "C" fn branchy(x: *const u8, n: usize) -> u64 {
    std::slice::from_raw_parts(x, n).iter().fold(1, |sum: u64, &byte| match byte {
        0 => sum / 7 + 1,
        1..=3 => sum.wrapping_mul(sum).wrapping_add(byte.into()),
        253.. => sum % 1000003,
        _ => sum.wrapping_add(byte.into()),
    })
}
#[no_mangle]
pub extern "C" fn tenth(a: i32) -> i32 { a / 10 }
"#;

const KERNELS: &str = "data.x = { type = 'u8', len = 1024, fill = 'bits', sets = 2 }
kernel = [
    { name = 'branchy', args = [{ in = 'x' }, { len = 'x' }], returns = 'u64' },
    { name = 'tenth', args = [{ i32 = 1234 }], returns = 'i32' },
]";

fn suite(builds: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("yardstick.toml", format!("{KERNELS}{builds}"));
    sandbox.write("k.c", BRANCHY).write("k.rs", BRANCHY_RUST);
    sandbox
}

fn lacks_clang() -> bool {
    lacks("clang-19") || lacks("llvm-profdata-19")
}

fn code(sandbox: &Sandbox, kernel: &str, build: &str) -> Value {
    let code = sandbox.row(kernel)["builds"][build]["machine_code"].take();
    assert!(code["fingerprint"].is_string(), "`{build}` has no code");
    code
}

fn reason(sandbox: &Sandbox, kernel: &str, build: &str) -> String {
    sandbox.row(kernel)["builds"][build]["reason"].as_str().unwrap_or_default().to_owned()
}

fn script(sandbox: &Sandbox, name: &str, text: &str) {
    use std::os::unix::fs::PermissionsExt;
    sandbox.write(name, format!("#!/bin/sh\n{text}\n"));
    std::fs::set_permissions(sandbox.path(name), std::fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn each_compiler_gets_its_columns_and_they_can_be_compiled_again() {
    if lacks_clang() {
        return;
    }
    let sandbox = suite(&c_build("c", ""));
    let run = sandbox.run("--suite . --cc gcc --cc clang-19 --lto --pgo --check --asm").exits(0);
    run.prints("-O3 -flto").prints("trained on seed 2, but on the timed data for tenth");
    let suite = sandbox.last()["suites"][0].take();
    for plain in ["gcc -O3", "clang-19 -O3"] {
        for added in [format!("{plain} lto"), format!("{plain} pgo")] {
            let pair = serde_json::json!({ "of": added, "to": plain });
            assert!(suite["pairs"].as_array().unwrap().contains(&pair), "{pair}");
        }
        let trained = code(&sandbox, "branchy", &format!("{plain} pgo"));
        assert_ne!(trained, code(&sandbox, "branchy", plain));
    }
    for build in suite["builds"].as_array().unwrap() {
        assert_eq!(build["listing"]["lacks"], Value::Null, "{}", build["name"]);
    }
}

#[test]
fn rustc_and_cargo_are_trained() {
    if lacks("llvm-profdata-19") {
        return;
    }
    let sandbox = suite(
        "\n[[build]]\nname = 'rustc'\ntoolchain = 'rustc'\nsources = ['k.rs']\ncompiler = 'rustc'
        [[build]]\nname = 'cargo'\ntoolchain = 'cargo'\nsources = ['Cargo.toml']",
    );
    sandbox.write("Cargo.toml", "package = { name = 'k', version = '0.1.0' }\nlib.path = 'k.rs'");
    let run = sandbox.run("--suite . --pgo --check --out 'out/a b'").exits(0);
    sandbox.write("out/last.json", sandbox.read("out/a b/last.json"));
    assert!(!run.stdout.contains("print-after"), "{}", run.stdout);
    for plain in ["rustc", "cargo"] {
        let trained = code(&sandbox, "branchy", &format!("{plain} pgo"));
        assert_ne!(trained, code(&sandbox, "branchy", plain));
    }
}

#[test]
fn link_time_optimisation_inlines_across_files() {
    let sandbox = suite("\n[[build]]\nname = 'c'\ntoolchain = 'c++'\nsources = ['a.cpp', 'b.cpp']");
    sandbox
        .write("a.cpp", "int by(int, int); extern \"C\" int tenth(int a) { return by(a, 1); }")
        .write("b.cpp", "int by(int a, int b) { return b == 1 ? a : a / b + a % (b + 3); }")
        .run("--suite . --kernel tenth --lto --pgo --check")
        .exits(0)
        .prints("trained on the timed data");
    let bytes = |build| code(&sandbox, "tenth", build)["bytes"].as_u64().unwrap();
    assert!(bytes("c lto") * 2 < bytes("c"));
}

#[test]
fn a_trained_subject_has_a_control_and_is_the_same_in_the_next_run() {
    let sandbox = suite(&c_build("c", "pgo = true\nlto = true"));
    sandbox.run(&format!("--suite . {TIMED} --save-builds saved")).exits(0);
    let first = code(&sandbox, "branchy", "c");
    assert!(sandbox.row("branchy")["control"].is_object());
    assert_eq!(sandbox.last()["suites"][0]["builds"][1]["training"]["seed"], 2);
    sandbox.run(&format!("--suite . {TIMED} --against saved")).exits(0);
    assert_eq!(code(&sandbox, "branchy", "c"), first);
}

/// The kernel logs the first element of every input that it is trained on.
#[test]
fn training_never_sees_the_timed_data() {
    let sandbox = suite(&c_build("c", "compiler = './cc.sh'\npgo = true"));
    script(
        &sandbox,
        "cc.sh",
        "case $* in *-generate*) set -- -DLOG \"$@\";; esac; exec gcc -w \"$@\"",
    );
    let source = "#include <stdio.h>
        unsigned long branchy(const unsigned long *x, unsigned long n) { return x[0]; }";
    let logs = source.replace(
        "return",
        "static unsigned long last[2]; if (x[0] != last[0] && x[0] != last[1]) {
             last[1] = last[0]; last[0] = x[0];
             FILE *log = fopen(NAME, \"a\"); fprintf(log, \"%lu\\n\", x[0]); fclose(log);
         } return",
    );
    let name = "#ifdef LOG\n#define NAME \"trained\"\n#else\n#define NAME \"timed\"\n#endif\n";
    sandbox.write("k.c", format!("{name}{logs}"));
    sandbox.write("yardstick.toml", sandbox.read("yardstick.toml").replace("'u8'", "'u64'"));
    sandbox.run("--suite . --kernel branchy --check").exits(0);
    let (trained, timed) = (sandbox.read("trained"), sandbox.read("timed"));
    // A check begins with the data that is timed.
    assert!(!trained.is_empty() && !trained.contains(timed.lines().next().unwrap()));
}

#[test]
fn a_generator_that_ignores_the_seed_is_said_to_give_the_timed_data() {
    let sandbox = suite(&c_build("c", "pgo = true"));
    let manifest = sandbox.read("yardstick.toml").replace("fill = 'bits'", "generate = 'rising'");
    let rising = "void rising(unsigned char *x, size_t n) { while (n--) x[n] = n; }";
    sandbox.write("yardstick.toml", manifest).write("k.c", format!("{BRANCHY}{rising}"));
    sandbox.run("--suite . --kernel branchy --check").exits(0).prints("trained on the timed data");
}

/// With equal numbers of calls, gcc would take `tenth` for cold, and divide to save space.
#[test]
fn a_short_kernel_beside_a_long_one_or_a_long_setup_is_not_optimised_for_size() {
    let sandbox = suite(&c_build("c", "compiler = 'gcc'"));
    sandbox.write("yardstick.toml", sandbox.read("yardstick.toml").replace("1024", "200000"));
    sandbox.run("--suite . --pgo --check").exits(0);
    assert_eq!(code(&sandbox, "tenth", "c pgo"), code(&sandbox, "tenth", "c"));

    let setup =
        "volatile int sink; void setup(void) { for (int i = 0; i < 400000; i++) sink = i; }";
    let manifest = sandbox.read("yardstick.toml").replace("'tenth',", "'tenth', setup = true,");
    sandbox.write("yardstick.toml", manifest).write("k.c", format!("{BRANCHY}{setup}"));
    sandbox.run("--suite . --kernel tenth --pgo --check").exits(0);
    let bytes = |build| code(&sandbox, "tenth", build)["bytes"].take();
    assert_eq!(bytes("c pgo"), bytes("c"));
}

#[test]
fn a_profile_that_is_not_applied_is_refused_without_any_warning() {
    if lacks_clang() {
        return;
    }
    let builds = ["gcc", "clang-19"].map(|name| {
        c_build(name, &format!("compiler = ['./drop.sh', '{name}']\nflags = ['-w']\npgo = true"))
    });
    let rust = "[[build]]\nname = 'rustc'\ntoolchain = 'rustc'\nsources = ['k.rs']
        compiler = ['./drop.sh', 'rustc']\npgo = true";
    let sandbox = suite(&(builds.concat() + rust + &c_build("plain", "")));
    let drop = r#"for word; do shift; case $word in *profile-use*) ;; *) set -- "$@" "$word";; esac; done"#;
    script(&sandbox, "drop.sh", &format!("{drop}\nexec \"$@\""));
    sandbox.run("--suite . --check").exits(1);
    for build in ["gcc", "clang-19", "rustc"] {
        assert!(reason(&sandbox, "branchy", build).contains("profile was not applied"), "{build}");
    }
}

#[test]
fn a_kernel_that_crashes_or_has_no_profile_costs_only_its_own_row() {
    let sandbox = suite(&c_build("c", "compiler = 'gcc'\nflags = ['-w']"));
    let crashes = BRANCHY.replace("return a / 10;", "return *(volatile int *)0;");
    let unprofiled =
        BRANCHY.replace("int tenth", "[[gnu::no_profile_instrument_function]] int tenth");
    for (source, cause) in [(&crashes, "in training: crashed"), (&unprofiled, "was not applied")] {
        sandbox.write("k.c", source).run("--suite . --pgo --check").exits(1);
        assert!(reason(&sandbox, "tenth", "c pgo").contains(cause), "{cause}");
        assert_eq!(sandbox.row("branchy")["status"], "ok");
    }
    sandbox.write("k.c", crashes).run("--suite . --kernel tenth --pgo --check").exits(1);
    assert!(reason(&sandbox, "tenth", "c pgo").contains("in training: crashed"));
}

#[test]
fn what_is_missing_is_named_with_its_remedy() {
    if lacks_clang() || lacks("tcc") {
        return;
    }
    let sandbox = suite(&c_build("c", "compiler = './cc.sh'"));
    let clang = which::which("clang-19").unwrap();
    let hides_tools = "case $1 in -print-prog-name*) exit;; esac";
    script(
        &sandbox,
        "cc.sh",
        &format!("PATH=/usr/bin; {hides_tools}; exec {clang:?} -resource-dir=. \"$@\""),
    );
    sandbox.write("k.c", "int tenth(int a) { return a / 10; }");
    let arguments = ["--suite", ".", "--kernel", "tenth", "--pgo", "--check"];
    Outcome::of(sandbox.command().args(arguments))
        .cannot_run("PGO needs the compiler's profile runtime")
        .cannot_run("apt install llvm-19 libclang-rt-19-dev");
    Outcome::of(sandbox.command().args(arguments).env("PATH", sandbox.path("nothing")))
        .cannot_run("PGO needs `llvm-profdata`, and there is none. Install");
    // tcc accepts -flto, and ignores it.
    sandbox.run("--suite . --cc tcc --lto").cannot_run("no `lto` table that fits `tcc");

    let zig = "\n[[build]]\nname = 'z'\ntoolchain = 'zig'\nsources = ['k.c']\n";
    suite(zig).run("--suite . --pgo").cannot_run("--pgo: the subject's toolchain has no `pgo`");
    suite(&format!("{zig}lto = true")).run("--suite .").cannot_run("toolchain has no `lto`");
}

#[test]
fn size_is_shown_beside_speed_on_request_and_from_saved_results() {
    let sandbox =
        suite(&(c_build("debug", "flags = ['-O0']") + &c_build("small", "flags = ['-Os']")));
    let run = sandbox.run(&format!("--suite . {TIMED} --size")).exits(0);
    let bytes = |build| code(&sandbox, "branchy", build)["bytes"].as_f64().unwrap();
    let (debug, small) = (bytes("debug"), bytes("small"));
    run.prints("size vs debug time")
        .prints(&format!("branchy {debug} {small} {:.2}x", small / debug))
        .prints("compile CPU time");
    assert!(sandbox.last()["suites"][0]["builds"][0]["compile_cpu_seconds"].is_f64());
    for format in ["table", "markdown", "html"] {
        sandbox.run(&format!("report out/last.json --format {format}")).prints("compile CPU time");
    }
    sandbox.run("report out/last.json --format csv").prints("code_bytes,compile_cpu_seconds");

    assert!(!sandbox.run("--suite . --check").exits(0).stdout.contains("code bytes"));
    sandbox.run("report out/last.json --size").exits(0).prints(&format!("branchy {debug} {small}"));
}
