//! Time that is spent outside a program's sources, and requirements that are built from source.

use serde_json::json;

use crate::common::{Sandbox, lacks};
use crate::{CPYTHON_AND_BY, build, one_program, sharing_environments};

/// Its wheel was compiled by mypyc, and holds the Python too.
const TOMLI: &str = "requirements = ['tomli==2.5.0']";
const PARSES: &str = "
import tomli
TEXT = ''.join(f'key{n} = [1, 2.5, true]\\n' for n in range(2000))
def bench() -> int:
    return len(tomli.loads(TEXT))
";

/// Each program here spends nearly all its time in one place, so no machine can change the first.
fn chief_owner(sandbox: &Sandbox, kernel: &str) -> Option<String> {
    let shares = sandbox.row(kernel)["builds"]["cpython"]["python"]["time_outside"].take();
    shares.as_object()?.keys().next().cloned()
}

#[test]
fn a_build_that_leaves_the_work_to_a_requirement_is_refused_until_the_suite_chooses() {
    if lacks("python3") {
        return;
    }
    let sandbox = one_program(PARSES, &format!("{TOMLI}\n{CPYTHON_AND_BY}"));
    sandbox
        .run("--suite . --check")
        .exits(1)
        .prints("; tomli 2.5.0 (compiled wheel)")
        .prints("of its time is in tomli, which this build did not compile")
        .prints("`from_source = { tomli = true }`");
    assert_eq!(sandbox.row("p")["builds"]["cpython"]["status"], "ok");

    sandbox.write("as-installed.toml", "extends = 'yardstick.toml'\nfrom_source.tomli = false");
    let outcome = sandbox.run("--suite as-installed.toml --check").exits(0);
    outcome.prints("% in tomli 2.5.0 (compiled wheel)");
}

#[test]
fn a_requirement_from_source_is_interpreted_by_one_build_and_compiled_by_the_other() {
    if lacks("python3") {
        return;
    }
    let builds = CPYTHON_AND_BY.replace("'by'", "'mypyc'");
    let sandbox = one_program(PARSES, &format!("{TOMLI}\nfrom_source.Tomli = true\n{builds}"));
    sandbox.run("--suite . --check").exits(0).prints("tomli 2.5.0 (from source)");
    let calls = |build: &str| {
        sandbox.row("p")["builds"][build]["python"]["interpreted_calls"].as_u64().unwrap()
    };
    assert!(calls("cpython") > 2000 && calls("mypyc") == 0);
    assert!(build(&sandbox, "mypyc")["artefacts"].to_string().contains("tomli/_parser.cpython"));
    assert_eq!(build(&sandbox, "cpython")["python"]["compiled_wheels"], json!(null));
}

#[test]
fn time_is_charged_to_the_package_that_spends_it() {
    if lacks("python3") {
        return;
    }
    let program = "
import concurrent.futures, fractions, numpy, six
DATA = numpy.random.default_rng(1).random(200_000)
def own(x: int = 0) -> int:
    for n in range(100_000):
        x = (x * 31 + n) % 1009
    return x
def native(): return numpy.sort(DATA)[0]
def called_back(): return numpy.frompyfunc(own, 1, 1)([1, 2]).tolist()
def standard(): return sum([fractions.Fraction(1, 3)] * 2000)
def interpreted(): return len(list(map(six.ensure_binary, ['a'] * 100_000)))
def own_threads():
    with concurrent.futures.ThreadPoolExecutor() as pool:
        return list(pool.map(own, range(8)))
def tiny(): return 1
def threaded():
    with concurrent.futures.ThreadPoolExecutor() as pool:
        return pool.submit(lambda: [interpreted() for _ in range(20)]).result()
";
    let kernels = [
        "own",
        "own_threads",
        "tiny",
        "native",
        "called_back",
        "standard",
        "interpreted",
        "threaded",
    ]
    .map(|name| format!("{{ name = '{name}', entry = 'p:{name}' }}"));
    let sandbox = sharing_environments(Sandbox::new());
    let builds = CPYTHON_AND_BY.replace(" }", ", sources = ['p.py'] }");
    let requirements = "requirements = ['numpy==2.4.6', 'six==1.16.0']";
    let manifest = format!("{requirements}\nkernel = [{}]\n{builds}", kernels.join(", "));
    sandbox.write("p.py", program).write("yardstick.toml", manifest);
    let outcome = sandbox.run("--suite . --check").stdout;
    for (kernel, owner) in [
        ("native", "numpy 2.4.6"),
        ("standard", "the standard library's fractions"),
        ("interpreted", "six 1.16.0"),
        ("threaded", "six 1.16.0"),
    ] {
        assert_eq!(chief_owner(&sandbox, kernel).as_deref(), Some(owner), "{outcome}");
    }
    for kernel in ["own", "own_threads", "tiny", "called_back"] {
        assert!(!outcome.contains(&format!("{kernel}: under cpython")), "{outcome}");
    }
    for kernel in ["own", "native", "called_back", "standard"] {
        assert_eq!(sandbox.row(kernel)["builds"]["by"]["status"], "ok", "{outcome}");
    }
}

#[test]
fn an_installed_package_uses_each_rows_own_copy_of_one_from_source() {
    if lacks("python3") {
        return;
    }
    let program = "
import six
from dateutil import parser
def bench(): return parser._parser.six is six, str(parser.parse('2020-01-02'))
";
    let manifest = "
requirements = ['python-dateutil==2.9.0.post0', 'six==1.16.0']
from_source.six = true
kernel = [{ name = 'a', source = 'p.py' }, { name = 'b', source = 'p.py' }]";
    let sandbox = one_program(program, "");
    sandbox.write("yardstick.toml", format!("{manifest}\n{}", crate::CPYTHON));
    sandbox.run("--suite . --check").exits(0);
    let answer = |kernel| sandbox.row(kernel)["builds"]["cpython"]["answer"].take();
    assert_eq!(answer("a"), answer("b"));
}

#[test]
fn a_package_that_is_not_installed_cannot_be_built_from_source() {
    if lacks("python3") {
        return;
    }
    let sandbox = one_program(PARSES, &format!("from_source.tomli = true\n{}", crate::CPYTHON));
    sandbox.run("--suite . --check").cannot_run("`tomli` is not among the packages");
}
