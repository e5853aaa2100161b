//! Kept Python builds.

use crate::common::{Sandbox, lacks};
use crate::kept::{TIMED, edit_description, verdicts};

const MANIFEST: &str = r#"
name = "mine"
kernel = [{ name = "one", source = "one.py" }, { name = "two", source = "two.py" }]
"#;
const PROGRAM: &str = "def bench() -> int:\n    return sum(range(100))\n";

fn saved(toolchain: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine.toml",
        format!("{MANIFEST}build = [{{ name = 'it', toolchain = '{toolchain}' }}]"),
    );
    sandbox.write("one.py", PROGRAM).write("two.py", PROGRAM);
    sandbox.run("--suite mine.toml --check --save-builds base").exits(0);
    sandbox
}

#[test]
fn an_interpreted_build_is_kept_and_needs_its_interpreter() {
    if lacks("python3") {
        return;
    }
    let sandbox = saved("cpython");
    // As on another runner, which has only the kept folder.
    std::fs::remove_dir_all(sandbox.path("out")).unwrap();
    sandbox.write("one.py", PROGRAM.replace("range(100)", "list(range(100))"));
    sandbox.run(&format!("--suite mine.toml --against base {TIMED}")).exits(0);
    assert_eq!(verdicts(&sandbox), ["level", "unchanged"]);

    let check = "--suite mine.toml --check --against base";
    sandbox
        .write("one.py", PROGRAM.replace("100", "101"))
        .run(check)
        .exits(1)
        .prints("different answer: one");
    edit_description(&sandbox, |description| {
        description["suites"][0]["builds"]["it"]["python"]["interpreter"]["sha256"] =
            "another".into();
    });
    sandbox
        .run(check)
        .exits(3)
        .prints("not comparable: one, two; its interpreter")
        .prints("has changed or gone");
}

#[test]
fn a_compiled_build_is_kept_and_is_unchanged_when_compiled_again() {
    if lacks("python3") {
        return;
    }
    let sandbox = saved("cython");
    std::fs::remove_dir_all(sandbox.path("out/python/cache")).unwrap();
    sandbox.write("one.py", PROGRAM.replace("range(100)", "list(range(100))"));
    sandbox.run(&format!("--suite mine.toml --against base {TIMED}")).exits(0);
    assert_eq!(verdicts(&sandbox), ["level", "unchanged"]);
}
