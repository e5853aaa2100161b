//! The files that `--asm` writes, for each kind of build.

use crate::common::{Outcome, Sandbox, lacks, say_skipped};
use crate::{build, gcc, listed, suite};

const SIGNS: &str = include_str!("signs.c");

fn marked(listing: &str) -> Vec<&str> {
    listing.lines().filter(|line| line.get(6..9) == Some(" > ")).collect()
}

#[test]
fn a_listing_has_labels_names_source_shares_and_the_compilers_files() {
    if lacks("g++") {
        return;
    }
    let source = "namespace demo { APART uint64_t sum(const uint32_t *x, size_t n) {\n\
        uint32_t total = 0;\nfor (size_t i = 0; i < n; i++) total += x[i]; // the work\nreturn total; } }\n\
        extern \"C\" KERNEL(total) { return demo::sum(x, n); }";
    let builds = "[[build]]\nname = '../c++'\ntoolchain = 'c++'\ncompiler = 'g++'\nsources = ['k.c']\nflags = ['-O3']";
    let sandbox = suite(source, &["total"], builds);
    sandbox.run("--suite s.toml --check --asm").exits(0).prints("compiled in");

    let listing = listed(&sandbox, "s/___c++", "total");
    for wanted in [
        "jmp demo::sum(unsigned int const*, unsigned long)",
        ".L1:",
        "; k.c:9  for (",
        "// the work",
    ] {
        assert!(listing.contains(wanted), "no {wanted} in {listing}");
    }
    let hot = marked(&listing);
    assert_eq!(sandbox.row("total")["code"]["../c++"]["hot"]["instructions"], hot.len());
    assert!(hot.iter().any(|line| line.contains("paddd")));
    let shares =
        listing.lines().filter_map(|line| line.split_once('%')?.0.trim().parse::<f64>().ok());
    assert!((shares.sum::<f64>() - 100.0).abs() < 2.0);
    assert!(sandbox.read("out/asm/s/___c++/remarks.txt").contains("loop vectorized"));
    assert!(sandbox.read("out/asm/s/___c++/k.output.s").contains("paddd"));
}

#[test]
fn source_lines_are_withheld_if_getting_them_changes_the_code() {
    let builds = "[[build]]\nname = 'c'\ntoolchain = 'own'\nsources = ['k.c']\nflags = ['-O2']\n\
        [toolchain.own]\ncompile = [['gcc', '-fPIC', '{flags}', '-c', '{sources}', '-o', '{output}']]\n\
        explain = [{ flags = ['--no-such-flag'] }, { flags = ['-g', '-O0'] }]";
    let sandbox = suite(SIGNS, &["tail_call"], builds);
    sandbox.run("--suite s.toml --check --asm").exits(0).prints("it gave other code for tail_call");
    assert!(!listed(&sandbox, "s/c", "tail_call").contains("k.c:"));
}

#[test]
fn a_stripped_library_is_read_whether_it_is_the_build_or_is_linked_to_it() {
    let builds = "[[build]]\nname = 'finished'\nlibrary = 'libsigns.so'\n\
        [[build]]\nname = 'linked'\ntoolchain = 'cc'\nsources = ['none.c']\nlibraries = ['libsigns.so']";
    let sandbox = suite(SIGNS, &["packed", "bypassed"], builds);
    sandbox.write("none.c", "int nothing;");
    gcc(&sandbox, "-O3 -shared -fPIC -s k.c -o libsigns.so");
    let outcome = sandbox.run("--suite s.toml --check --asm").exits(0);
    outcome.prints(
        "linked: the link offsets did not move hot code in another library: packed (libsigns.so)",
    );
    for build in ["finished", "linked"] {
        assert_eq!(sandbox.row("packed")["code"][build]["vectorised"], true);
        assert_eq!(sandbox.row("bypassed")["code"][build]["vectorised"], false);
    }
}

#[test]
fn assembly_with_bare_labels_is_divided_into_functions() {
    let builds = "[[build]]\nname = 'a'\ntoolchain = 'cc'\nsources = ['a.s']";
    let sandbox = suite("", &["total"], builds);
    sandbox.write(
        "a.s",
        ".intel_syntax noprefix\n\
         helper: popcnt esi, [rdi+rcx*4]; ret\n\
         .globl total\ntotal: xor ecx, ecx; xor eax, eax; jmp check\n\
         top: call helper; add eax, esi; inc rcx\n\
         check: cmp rcx, rdx; jb top; ret\n\
         constants: .byte 0xc5, 0xf0, 0x58, 0xc2\n",
    );
    // The constants would read as AVX.
    sandbox.run("--suite s.toml --check --asm").exits(0).prints("ISA x86-64-v2");
    let hot = &sandbox.row("total")["code"]["a"]["hot"];
    assert_eq!((&hot["instructions"], &hot["callees"][0]), (&5.into(), &"helper".into()));
}

#[test]
fn tcc_is_listed_without_source_lines() {
    if lacks("tcc") {
        return;
    }
    let source = "KERNEL(total) { uint64_t sum = 0; for (size_t i = 0; i < n; i++) sum += x[i]; return sum; }";
    let sandbox = suite(source, &["total"], &build("tcc", "tcc", ""));
    sandbox.run("--suite s.toml --check --asm").exits(0);
    let hot = &sandbox.row("total")["code"]["tcc"]["hot"];
    assert!(hot["is_loop"] == true && hot["stack_accesses"].as_u64().unwrap() > 2, "{hot}");
}

#[test]
fn the_embedded_builds_are_listed_on_a_machine_with_no_compiler() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command();
    command.env_remove("YARDSTICK_DATA").env("PATH", "/nonexistent");
    let outcome = Outcome::of(command.args(["--check", "--asm", "--kernel", "f32_saxpy"])).exits(0);
    outcome.prints("rust: no source lines, assembly or remarks: there is no program `rustc`");
    assert!(
        marked(&listed(&sandbox, "codegen/rust", "f32_saxpy"))
            .iter()
            .any(|line| line.contains("mulps"))
    );
}

/// Whether each of two stock kernels is found in its own function, with the port's source lines.
fn port(name: &str, function: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let kernels = "--kernel binsearch --kernel call_direct";
    sandbox.run(&format!("--check --asm {kernels} --with {name} --build {name}")).exits(0);
    for kernel in ["binsearch", "call_direct"] {
        let hot = &sandbox.row(kernel)["code"][name]["hot"];
        assert_eq!(hot["function"], function.replace("NAME", kernel));
        assert_eq!(hot["is_loop"], true);
        assert!(hot["lines"].to_string().contains(&format!("general.{name}:")), "{hot}");
    }
    let beside = sandbox.last()["suites"][0]["builds"][0]["listing"]["beside"].to_string();
    assert!(beside.contains(".s\""), "{beside}");
    sandbox
}

fn compiler(variable: &str, default: &str) -> String {
    std::env::var(variable).unwrap_or(default.to_owned())
}

#[test]
fn zig_is_listed() {
    if !lacks(&compiler("ZIG", "zig")) {
        port("zig", "NAME");
    }
}

#[test]
fn go_is_found_behind_its_wrappers_and_apart_from_its_runtime() {
    if !lacks(&compiler("GO", "go")) {
        let row = port("go", "main.NAME").row("binsearch");
        assert_eq!(row["builds"]["go"]["machine_code"]["isa"], "x86-64");
        assert_eq!(row["code"]["go"]["hot"]["trap_exits"], 1);
        assert!(row["code"]["go"]["bytes"].as_u64().unwrap() < 1000);
    }
}

#[test]
fn mach_is_listed_although_its_symbols_have_no_size() {
    match which::which(compiler("MACH", "mach")) {
        Ok(_) => drop(port("mach", "NAME")),
        Err(_) => say_skipped("Mach is not installed"),
    }
}
