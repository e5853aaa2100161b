//! What counts as vectorised, what the hot loop holds, and the claims that rest on both.

use yardstick::report::{self, terminal::Terminal};
use yardstick::results::{IsaLevel, Pair, Ratio, Results};

use crate::common::{lacks, say_skipped};
use crate::{build, listed, suite};

const SIGNS: &str = include_str!("signs.c");
const SCALAR: [&str; 8] = [
    "bypassed",
    "scalar_sse",
    "scalar_signs",
    "scalar_conversion",
    "zeroing",
    "prologue",
    "tail_call",
    "after_reset\nreset = 'heavy_reset'",
];

fn only_what_runs_counts(compiler: &str) {
    if lacks(compiler) {
        return;
    }
    let others = ["packed", "copies", "fills", "checked", "calling", "spilling"];
    let sandbox = suite(SIGNS, &[&SCALAR[..], &others].concat(), &build("c", compiler, "-O3"));
    let outcome = sandbox.run("--suite s.toml --check --asm").exits(0);
    let code = |kernel: &str| sandbox.row(kernel)["code"]["c"].clone();

    assert_eq!(code("packed")["vectorised"], true);
    assert_eq!(code("packed")["vector_bits"], 128);
    for kernel in SCALAR.map(|entry| entry.lines().next().unwrap()) {
        assert_eq!(code(kernel)["vectorised"], false, "{}", listed(&sandbox, "s/c", kernel));
        assert_eq!(code(kernel)["hot"]["is_loop"], true, "{kernel}");
    }
    // The false signs are really there.
    for (kernel, signs) in [
        ("bypassed", &["paddd", "psubd"][..]),
        ("prologue", &["paddd", "psubd"]),
        ("scalar_sse", &["mulsd"]),
        ("scalar_signs", &["andpd", "orpd"]),
        ("zeroing", &["pxor"]),
    ] {
        let listing = listed(&sandbox, "s/c", kernel);
        assert!(signs.iter().any(|sign| listing.contains(sign)), "{listing}");
    }
    for kernel in ["tail_call", "after_reset"] {
        assert!(code(kernel)["hot"]["function"].as_str().unwrap().starts_with("chain"));
    }
    for (kernel, routine) in [("copies", "memcpy"), ("fills", "memset")] {
        assert_eq!(code(kernel)["elsewhere"][0]["function"], routine);
        assert_eq!(code(kernel)["vectorised"], false);
    }
    outcome.prints("did not move hot code in another library: copies (memcpy of libc.so.6)");

    let count = |kernel: &str, what: &str| code(kernel)["hot"][what].as_u64().unwrap();
    assert!(count("checked", "trap_exits") > 0);
    assert!(count("spilling", "stack_accesses") >= 2);
    assert_eq!(code("calling")["hot"]["function"], "calling");
    assert_eq!(code("calling")["hot"]["callees"][0], "step");
    for nothing in ["trap_exits", "stack_accesses", "calls"] {
        assert_eq!(count("tail_call", nothing), 0);
    }
}

#[test]
fn only_what_runs_counts_under_gcc() {
    only_what_runs_counts("gcc");
}

#[test]
fn only_what_runs_counts_under_clang() {
    only_what_runs_counts("clang-19");
}

#[test]
fn the_width_is_that_of_the_loop_that_runs() {
    if IsaLevel::of_host() < IsaLevel::V3 {
        return say_skipped("this CPU lacks AVX2");
    }
    let sandbox = suite(SIGNS, &["packed"], &build("c", "gcc", "-O3 -mavx2"));
    sandbox.run("--suite s.toml --check --asm").exits(0).prints("256-bit packed");
}

#[test]
fn claims_are_enforced_both_ways_without_a_clock() {
    let kernels = [
        "packed\nvectorise = { low = true, high = true }",
        "bypassed\nvectorise = { high = false }",
    ];
    let builds = build("low", "gcc", "-O1") + &build("high", "gcc", "-O3");
    let sandbox = suite(SIGNS, &kernels, &builds);
    let outcome = sandbox.run("--suite s.toml --check --asm").exits(1);
    outcome
        .prints("packed, low: must be vectorised, but its hot code is scalar")
        .prints("1 refused");
    assert_eq!(sandbox.row("packed")["builds"]["high"]["status"], "ok");

    let sandbox = suite(SIGNS, &["packed\nvectorise = { high = false }"], &builds);
    let outcome = sandbox.run("--suite s.toml --check --asm").exits(1);
    outcome.prints("must not be vectorised, but its hot code is 128-bit packed");
    let outcome = sandbox.run("--suite s.toml --check --asm --cc gcc").exits(1);
    outcome.prints("packed, gcc -O3: must not be vectorised");
}

#[test]
fn a_baseline_claim_is_checked_in_every_run_and_through_callees() {
    let builds = build("plain", "gcc", "-O3")
        + "isa = 'baseline'\n"
        + &build("wide", "gcc", "-O3 -mavx2")
        + "isa = 'baseline'\n";
    let sandbox = suite(SIGNS, &["packed", "tail_call"], &builds);
    let outcome = sandbox.run("--suite s.toml --check").exits(1);
    outcome
        .prints("packed, wide: claims the baseline ISA, but needs x86-64-v3")
        .prints("ISA x86-64-v3");
    assert_eq!(sandbox.row("packed")["builds"]["plain"]["machine_code"]["isa"], "x86-64");
    assert_eq!(sandbox.row("tail_call")["status"], "ok");
}

#[test]
fn rows_that_differ_get_a_line_of_what_was_seen() {
    let builds =
        build("low", "gcc", "-O1") + &build("high", "gcc", "-O3") + &build("again", "gcc", "-O3");
    let sandbox = suite(SIGNS, &["packed", "copies"], &builds);
    sandbox.run("--suite s.toml --check --asm --filter e").exits(0).prints("hot loops of packed");
    let results: Results = serde_json::from_value(sandbox.last()).unwrap();
    let report = |to: &str, value: f64| {
        let mut results = results.clone();
        let Pair { of, to } = Pair::new("high", to);
        let ratio = Ratio { of, to, value, low: Some(value - 0.01), high: Some(value + 0.01) };
        for row in &mut results.suites[0].rows {
            (row.ratios, row.noise) = (vec![ratio.clone()], Some(0.05));
        }
        Terminal::PLAIN.render(&report::blocks(&results))
    };
    assert!(report("low", 0.25).contains("packed: high: 128-bit packed; low: scalar"));
    assert!(report("low", 0.25).contains("copies: nothing stands out (memcpy in each)"));
    assert!(report("again", 0.5).contains("packed: the machine code is identical"));
    assert!(!report("low", 0.97).contains("Seen in the hot code"));
}
