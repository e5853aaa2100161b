//! Inference and shorthands in a manifest, and the manifest that `init` writes.

use crate::{SUM_C, columns, files, sums};

#[test]
fn init_writes_the_same_suite() {
    let sandbox = sums();
    let options = "sum.c sum.rs --len 100 --len 1000 --flags c:-O1 --flags c:-O3";
    let essence = || {
        let suite = sandbox.last()["suites"][0].take();
        (
            columns(&sandbox),
            suite["inputs"].clone(),
            suite["rows"].clone(),
            suite["subject"].clone(),
        )
    };
    sandbox.run(&format!("{options} --check")).exits(0);
    let direct = essence();
    sandbox.run(&format!("init 'my suite' {options}")).exits(0);
    assert!(sandbox.read("my suite/yardstick.toml").contains(r#"sources = ["../sum.rs"]"#));
    sandbox.run("--suite 'my suite' --check").exits(0);
    assert_eq!(essence(), direct);
    sandbox.run("init 'my suite' sum.c").cannot_run("exists, so nothing was written");
}

#[test]
fn a_kernel_asks_for_inference_and_may_bring_its_own_data() {
    let manifest = "data.x = { type = 'f32', len = 10, fill = 'ramp' }
[[kernel]]\nname = 'sum'\ninfer = true\nexpect = 45
[[build]]\nname = 'c'\ntoolchain = 'cc'\nsources = ['sum.c']";
    let sandbox = files(&[("sum.c", SUM_C), ("yardstick.toml", manifest)]);
    sandbox.run("--suite . --check").exits(0).prints("sum(x: in f32[10] as declared, n = 10)");
    sandbox.write("yardstick.toml", manifest.replace("infer = true", "returns = 'f32'"));
    sandbox.run("--suite . --check").exits(1).prints("the manifest passes nothing for it");
    sandbox.write("yardstick.toml", manifest.replace("'sum'", "'smu'"));
    sandbox.run("--suite . --check").cannot_run("yardstick.toml:2: cannot run `smu`");
}

#[test]
fn defaults_and_patterns_give_way_to_an_entry_of_its_own() {
    let source = "int state; void init_one(void) { state = 1; } void init_two(void) { state = 2; }
int one(void) { return state; }
int two(void) { return state; }
int three(void) { return 3; }";
    let manifest = "defaults = { returns = 'i32', group = 'usual' }
[[kernel]]\nmatch = '*'\nreset = 'init_{name}'\nagainst = 'one'
[[kernel]]\nname = 'three'\ngroup = 'own'\nexpect = 3
[[build]]\nname = 'c'\ntoolchain = 'cc'\nsources = ['a.c']\nflag_sets = ['-O1', ['-O2', '-g']]";
    let sandbox = files(&[("a.c", source), ("yardstick.toml", manifest)]);
    sandbox
        .run("--suite . --check")
        .exits(0)
        .prints("usual one = = two ≠ ≠ own three = =")
        .prints("3 kernels checked");
    assert_eq!(columns(&sandbox), ["c -O1", "c -O2 -g"]);
    sandbox.write("yardstick.toml", manifest.replace("'*'", "'z*'"));
    sandbox.run("--suite . --check").cannot_run("no function was found to run");
}
