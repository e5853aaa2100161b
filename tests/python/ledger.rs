//! The ledger of what compilers reject and leave interpreted.

use crate::common::{Outcome, lacks};
use crate::{ANSWER, CPYTHON_AND_BY, one_program};

const DECLINED: &str = "
from dataclasses import dataclass
@dataclass
class Point:
    x: int
def bench() -> int:
    return Point(3).x
";

#[test]
fn a_decline_that_comes_or_goes_fails_until_it_is_accepted() {
    if lacks("python3") {
        return;
    }
    let sandbox = one_program(DECLINED, &format!("ledger = 'ledger.toml'\n{CPYTHON_AND_BY}"));
    let others = "[by.interpreted]\nunselected = [\"f\"]\n";
    sandbox.write("ledger.toml", others);
    sandbox.run("--suite . --check").exits(1).prints("`Point` is now left interpreted");
    assert_eq!(sandbox.read("ledger.toml"), others);

    sandbox.run("--suite . --check --update-ledger").exits(0);
    assert!(sandbox.read("ledger.toml").ends_with("p = [\"Point\"]\nunselected = [\"f\"]\n"));
    sandbox.run("--suite . --check").exits(0);

    sandbox
        .write("p.py", ANSWER)
        .run("--suite . --check")
        .exits(1)
        .prints("`Point` is no longer left interpreted");
    sandbox.run("--suite . --check --update-ledger").exits(0);
    assert!(sandbox.read("ledger.toml").ends_with(others));
}

#[test]
fn a_known_rejection_is_a_gap_and_any_other_is_a_finding() {
    if lacks("python3") {
        return;
    }
    let builds = "build = [{ name = 'mypyc', toolchain = 'mypyc' }, { name = 'cpython', toolchain = 'cpython' }]";
    let sandbox = one_program(
        "def bench() -> int:\n    return 'text'\n",
        &format!("ledger = 'ledger.toml'\n{builds}"),
    );
    sandbox
        .run("--suite . --check")
        .exits(1)
        .prints("Incompatible return value type")
        .prints("the compiler now rejects it");
    sandbox.run("--suite . --check --update-ledger").exits(0);
    sandbox.run("--suite . --check").exits(0);
    assert_eq!(sandbox.row("p")["builds"]["mypyc"]["status"], "absent");
    sandbox
        .write("p.py", ANSWER)
        .run("--suite . --check")
        .exits(1)
        .prints("the compiler no longer rejects it");
}

#[test]
fn only_a_manifests_own_ledger_is_rewritten() {
    let sandbox = one_program(ANSWER, "extends = 'python'");
    sandbox
        .run("--suite . --kernel p --check --update-ledger")
        .cannot_run("has no ledger of its own");
    let built_in = ["--suite", "python", "--check", "--update-ledger"];
    Outcome::of(sandbox.command().args(built_in).env_remove("YARDSTICK_DATA"))
        .cannot_run("part of this binary");
}
