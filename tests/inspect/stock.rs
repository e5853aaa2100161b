//! Every stock kernel's verdict, against what its compiler says that it did.

use std::process::Command;

use serde_json::Value;

use crate::common::{Outcome, ROOT, Sandbox, lacks};
use crate::listed;

/// The kernels whose verdict may differ from the remarks. docs/why.md says why, for each.
const EXPLAINED: [&str; 3] = ["rec_return", "copy_short", "vec_saxpy"];

/// The places, as "file:line", of the remarks that report success.
fn c_remarks(remarks: &str) -> Vec<String> {
    let successes = remarks.lines().filter(|line| {
        line.contains("optimized: ") && line.contains("vectorized") || line.contains("[-Rpass=")
    });
    let place = |line: &str| {
        let mut parts = line.split(':');
        Some(format!("; {}:{} ", parts.next()?.rsplit('/').next()?, parts.next()?))
    };
    successes.filter_map(place).collect()
}

/// The functions with such a remark. Printed remarks place a loop in the standard library's
/// iterators, so this takes the form that names the function.
fn rust_remarks(sandbox: &Sandbox, flags: &Value) -> Vec<String> {
    let mut rustc = Command::new("rustc");
    rustc.current_dir(sandbox.path("")).env("RUSTC_BOOTSTRAP", "1");
    rustc.args(flags.as_array().unwrap().iter().map(|flag| flag.as_str().unwrap()));
    rustc.args(["--crate-type=staticlib", "--crate-name=kernels", "--emit=obj", "-Cdebuginfo=1"]);
    rustc.args(["-Cremark=loop-vectorize", "-Cremark=slp-vectorizer", "-Zremark-dir=remarks"]);
    Outcome::of(rustc.arg(format!("{ROOT}/kernels/rust/lib.rs"))).exits(0);
    let files = std::fs::read_dir(sandbox.path("remarks")).unwrap();
    let text: String =
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let function = |record: &str| {
        let name = record.lines().find_map(|line| line.strip_prefix("Function:"))?;
        Some(format!("\n{:#}:\n", rustc_demangle::demangle(name.trim().trim_matches('\''))))
    };
    text.split("--- !").filter(|record| record.starts_with("Passed")).filter_map(function).collect()
}

#[test]
fn verdicts_agree_with_the_compilers_remarks() {
    if lacks("gcc") || lacks("clang-19") {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.run("--check --asm --cc gcc --cc clang-19").exits(0);
    let suite = &sandbox.last()["suites"][0];
    let mut unexplained = Vec::new();
    for build in
        suite["builds"].as_array().unwrap().iter().filter(|build| build["name"] != "control")
    {
        let name = build["name"].as_str().unwrap();
        assert_eq!(build["listing"]["lacks"], Value::Null, "{name}");
        let folder = format!("codegen/{}", name.replace(' ', "_"));
        let remarks = match name {
            "rust" => rust_remarks(&sandbox, &build["flags"]),
            _ => c_remarks(&sandbox.read(&format!("out/asm/{folder}/remarks.txt"))),
        };
        for row in suite["rows"].as_array().unwrap() {
            let kernel = row["kernel"].as_str().unwrap();
            let listing = listed(&sandbox, &folder, kernel);
            let is_remarked = remarks.iter().any(|place| listing.contains(place));
            if row["code"][name]["vectorised"] != is_remarked {
                println!("{kernel}, {name}: the compiler reports vectorising: {is_remarked}");
                if !EXPLAINED.contains(&kernel) {
                    unexplained.push(format!("{kernel}, {name}"));
                }
            }
        }
    }
    assert!(unexplained.is_empty(), "{unexplained:?}");
}
