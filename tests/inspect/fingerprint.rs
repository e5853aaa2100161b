//! Code is identical when only its addresses differ, and never otherwise.

use crate::common::{Sandbox, lacks};
use crate::{build, gcc, suite};

const CHANGED: [&str; 10] = [
    "string",
    "immediate",
    "constant",
    "callee",
    "table",
    "function_table",
    "jump_table",
    "import",
    "variable",
    "set_up\nsetup = 'choose'",
];
const SAME: [&str; 3] = ["same_switch", "same_constant", "same_callee"];

fn changed(sandbox: &Sandbox) -> Vec<String> {
    let printed = sandbox.run("--suite s.toml --check --changed-code old new").exits(0).stdout;
    let (_, list) = printed.split_once("Machine code changed from old to new").unwrap();
    let names = list.lines().skip(1).map_while(|line| line.trim().split_once(':'));
    names.map(|(name, _)| name.to_owned()).collect()
}

#[test]
fn a_change_in_anything_reached_shows_and_a_move_does_not() {
    for compiler in ["gcc", "clang-19"].into_iter().filter(|compiler| !lacks(compiler)) {
        let builds = build("old", compiler, "-O2 -DNEW=0") + &build("new", compiler, "-O2 -DNEW=1");
        let kernels = [&CHANGED[..], &SAME, &["shifter\nunchecked = true"]].concat();
        let sandbox = suite(include_str!("changes.c"), &kernels, &builds);
        let mut expected = CHANGED.map(|entry| entry.lines().next().unwrap()).to_vec();
        expected.push("shifter");
        assert_eq!(changed(&sandbox), expected, "{compiler}");
    }
}

#[test]
fn a_constructor_is_part_of_the_variables_that_it_sets() {
    let source = "static volatile uint64_t value;\n\
        __attribute__((constructor)) static void start(void) { value = 5 + NEW; }\n\
        KERNEL(reads) { return n ? 0 : value; }\nKERNEL(pure) { return x[0]; }";
    let builds = build("old", "gcc", "-O2 -DNEW=0") + &build("new", "gcc", "-O2 -DNEW=1");
    assert_eq!(changed(&suite(source, &["reads", "pure"], &builds)), ["reads"]);
}

#[test]
fn a_library_of_the_builds_own_is_not_taken_on_its_name() {
    let with =
        |name: &str| build(name, "gcc", "-O2") + &format!("libraries = ['{name}/libwork.so']\n");
    let source = "uint64_t work(uint64_t);\nKERNEL(calls) { return work(n); }\nKERNEL(pure) { return x[0]; }";
    let sandbox = suite(source, &["calls", "pure"], &(with("old") + &with("new")));
    for (name, level) in [("old", "-O0"), ("new", "-O2")] {
        sandbox.write(&format!("{name}/work.c"), "long work(long n) { return n * 3; }");
        gcc(
            &sandbox,
            &format!(
                "{level} -shared -fPIC -Wl,-soname,libwork.so {name}/work.c -o {name}/libwork.so"
            ),
        );
    }
    assert_eq!(changed(&sandbox), ["calls"]);
}

#[test]
fn the_line_numbers_of_rusts_bounds_checks_are_not_code() {
    let rust = |name: &str| {
        format!("[[build]]\nname = '{name}'\ntoolchain = 'rustc'\nsources = ['{name}.rs']\n")
    };
    let sandbox = suite("", &["same", "table"], &(rust("old") + &rust("new")));
    let source = |last: u32| {
        format!(
            "#[no_mangle] pub unsafe extern \"C\" fn same(x: *const u32, _: *mut u32, n: usize) -> u64 {{\n\
                 let x = std::slice::from_raw_parts(x, n); x[x[0] as usize].into() }}\n\
             #[no_mangle] pub unsafe extern \"C\" fn table(x: *const u32, _: *mut u32, _: usize) -> u64 {{\n\
                 const TABLE: [u64; 2048] = {{ let mut all = [3; 2048]; all[2047] = {last}; all }};\n\
                 TABLE[*x as usize % 2048] }}\n"
        )
    };
    sandbox
        .write("old.rs", source(1))
        .write("new.rs", format!("\n\n// Moved down.\n{}", source(2)));
    assert_eq!(changed(&sandbox), ["table"]);
}

#[test]
fn an_unknown_build_is_an_error_before_anything_is_compiled() {
    let sandbox = suite("not C", &["pure"], &build("old", "gcc", ""));
    sandbox.run("--suite s.toml --changed-code old nwe").cannot_run("--changed-code: ");
}
