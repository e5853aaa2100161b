//! Users' own programs: packages, hooks, answers and refusals.

use crate::common::{Outcome, Sandbox, lacks};
use crate::{CPYTHON, one_program, sharing_environments};

#[test]
fn a_package_that_imports_numpy_is_compiled_module_by_module() {
    if lacks("python3") {
        return;
    }
    let sandbox = sharing_environments(Sandbox::copy_of("tests/python/fixtures/package"));
    Outcome::of(
        sandbox.command().args(["--suite", ".", "--check"]).env("OPENBLAS_NUM_THREADS", "4"),
    )
    .exits(0)
    .prints("by leaves `shapes.work.product` interpreted");
    for compiler in ["mypyc", "cython", "by"] {
        let artefacts = crate::build(&sandbox, compiler)["artefacts"].to_string();
        assert!(
            artefacts.contains("shapes/grid.cpython") && !artefacts.contains(".py\""),
            "{artefacts}"
        );
    }

    sandbox
        .run("--suite . --check --build cpython --build half --build narrow --build flat --build shifted")
        .exits(1)
        .prints("half: `shapes.grid` is really interpreted")
        .prints("narrow: wrong answer: result['corner'] is of type numpy.float32")
        .prints("flat: wrong answer: result['product'] is of type numpy.ndarray of float64, shape (40000,)")
        .prints("shifted: wrong answer: result['product'][202] is 0");
}

/// The check of each pair of expressions, returned by the same kernel under two builds.
fn compare(pairs: &[(&str, &str)], tolerance: f64) -> Vec<String> {
    let sandbox = sharing_environments(Sandbox::new());
    let mut manifest = "build = [{ name = 'a', toolchain = 'cpython', sources = ['a/m.py'] }, \
                        { name = 'b', toolchain = 'cpython', sources = ['b/m.py'] }]\n"
        .to_owned();
    let preamble = "import dataclasses, decimal\n@dataclasses.dataclass\nclass P:\n    x: object\n";
    let (mut first, mut second) = (preamble.to_owned(), preamble.to_owned());
    for (number, (one, other)) in pairs.iter().enumerate() {
        manifest += &format!(
            "[[kernel]]\nname = 'k{number}'\nentry = 'm:k{number}'\ntolerance = {tolerance:e}\n"
        );
        first += &format!("def k{number}(): return {one}\n");
        second += &format!("def k{number}(): return {other}\n");
    }
    sandbox.write("yardstick.toml", manifest).write("a/m.py", first).write("b/m.py", second);
    sandbox.run("--suite . --check");
    (0..pairs.len())
        .map(|number| sandbox.row(&format!("k{number}"))["check"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn answers_compare_by_type_and_value_at_every_depth() {
    if lacks("python3") {
        return;
    }
    let different = [
        ("1", "True"),
        ("[1, 2]", "(1, 2)"),
        ("[1, 2]", "[1, 2.0]"),
        ("[]", "[[]]"),
        ("2**100", "2**100 + 1"),
        ("2**62", "2**62 + 1"),
        ("0.0", "-0.0"),
        ("0.1 + 0.2", "0.3"),
        ("float('nan')", "1.0"),
        ("['a,', 'b']", "['a', ',b']"),
        ("'a'", "b'a'"),
        ("{'a': 1, 'b': 2}", "{'a': 2, 'b': 1}"),
        ("{1: 1}", "{1.0: 1}"),
        ("P([1])", "P([2])"),
        ("decimal.Decimal('1.0')", "decimal.Decimal('1.1')"),
        ("object()", "object()"),
        ("iter([1])", "iter([1])"),
    ];
    assert_eq!(compare(&different, 0.0), vec!["!"; different.len()]);
    let same = [
        ("{'a': 1, 'b': [2]}", "{'b': [2], 'a': 1}"),
        ("{8, 0}", "{0, 8}"),
        ("P('\\ud800é')", "P('\\ud800é')"),
        ("0", "0"),
    ];
    assert_eq!(compare(&same, 0.0), vec!["="; same.len()]);
    assert_eq!(
        compare(&[("[P(0.1 + 0.2)]", "[P(0.3)]"), ("1.0", "1"), ("1.0", "1.1")], 1e-9),
        ["~", "!", "!"]
    );
}

#[test]
fn setup_gets_the_axes_and_the_other_hooks_surround_each_call() {
    if lacks("python3") {
        return;
    }
    let program = "
import os
def setup(size, batch):
    global start, count
    start, count = size * batch['events'], None
def rewind():
    global count
    count = start
def bench():
    global count
    count += 1
def state():
    return count
def finish():
    with open(os.environ['LOG'], 'a') as log:
        print(count, file=log)
";
    let manifest = "
axes = { size = [2, 3], batch = [{ label = 'ten', events = 10 }] }
build = [{ name = 'cpython', toolchain = 'cpython', env = { LOG = '{dir}/log' } }]
kernel = [{ name = 'p', source = 'p.py', axes = ['size', 'batch'], setup = true, reset = 'rewind', answer = 'state', teardown = 'finish' }]
";
    let sandbox = one_program(program, "");
    sandbox.write("yardstick.toml", manifest).run("--suite . --rounds 2 --allow-noisy").exits(0);
    let log = sandbox.read("log");
    assert_eq!(
        log.lines().filter(|&line| line != "None").collect::<std::collections::BTreeSet<_>>(),
        ["21", "31"].into()
    );
}

#[test]
fn a_program_that_hides_a_standard_module_is_refused() {
    if lacks("python3") {
        return;
    }
    let sandbox = one_program("", "");
    sandbox.write("select.py", crate::ANSWER);
    sandbox.write(
        "yardstick.toml",
        format!("kernel = [{{ name = 's', source = 'select.py' }}]\n{CPYTHON}"),
    );
    sandbox.run("--suite . --check").exits(1).prints("`select` is the name of a standard module");
}

#[test]
fn an_answer_that_drifts_while_it_is_timed_is_refused() {
    if lacks("python3") {
        return;
    }
    let sandbox = one_program(
        "calls = []\ndef bench():\n    calls.append(1)\n    return len(calls) > 2\n",
        CPYTHON,
    );
    sandbox.run("--suite . --rounds 1").exits(1).prints("after being timed");
    assert_eq!(sandbox.row("p")["time_ns"], serde_json::json!({}));
}

#[test]
fn the_rows_of_a_pair_take_their_reps_in_turn_and_store_their_quotient() {
    if lacks("python3") {
        return;
    }
    let sandbox = sharing_environments(Sandbox::new());
    for name in ["a", "b"] {
        let log = sandbox.path("calls");
        let body =
            format!("    with open({log:?}, 'a') as log: log.write('{name}')\n    return 1\n");
        sandbox.write(&format!("{name}.py"), format!("def bench():\n{body}"));
    }
    let kernels = "kernel = [{ name = 'a', source = 'a.py' }, { name = 'b', source = 'b.py', against = 'a' }]";
    sandbox.write("yardstick.toml", format!("{kernels}\n{CPYTHON}"));
    sandbox.run("--suite . --rounds 1 --reps 20").exits(0).prints("b / a");
    assert!(sandbox.read("calls").matches("ab").count() >= 10);
    let quotient = &sandbox.row("b")["quotients"]["cpython"];
    assert_eq!((&quotient["of"], &quotient["to"]), (&"b".into(), &"a".into()));
    assert!(quotient["value"].as_f64().unwrap() > 0.0);
}

#[test]
fn a_program_saved_on_windows_runs_and_a_dot_in_its_name_is_explained() {
    if lacks("python3") {
        return;
    }
    let saved = "\u{feff}def bench():\r\n    return 'é'";
    let sandbox = one_program(saved, CPYTHON);
    sandbox.run("--suite . --check").exits(0);
    sandbox.write("p.v2.py", saved);
    sandbox.write("yardstick.toml", sandbox.read("yardstick.toml").replace("p.py", "p.v2.py"));
    sandbox.run("--suite . --check").exits(1).prints("p.v2.py cannot be imported");
}

#[test]
fn a_program_sees_one_core_from_its_import_on() {
    if lacks("python3") {
        return;
    }
    let program = "import os\nassert len(os.sched_getaffinity(0)) == 1\ndef bench(): return 1";
    one_program(program, CPYTHON).run("--suite . --rounds 9 --allow-noisy").exits(0);
}

#[test]
fn the_cost_of_an_empty_call_is_recorded_beside_a_programs_time() {
    if lacks("python3") {
        return;
    }
    let sandbox = one_program(crate::ANSWER, CPYTHON);
    sandbox.run("--suite . --rounds 1 --allow-noisy").exits(0);
    assert!(sandbox.row("p")["builds"]["cpython"]["empty_call_ns"].is_f64());
}
