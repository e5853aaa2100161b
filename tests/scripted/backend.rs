//! A backend that the harness knows nothing of gets all that the built-in ones do.

use std::path::Path;

use clap::ValueEnum;
use yardstick::report::format::{Format, render};
use yardstick::results::gate::GateVerdict;
use yardstick::results::{Results, Settings, Shard};
use yardstick::run::{Request, Run};
use yardstick::verdict::Outcome;
use yardstick::verdict::merge::{ShardResults, merge};
use yardstick::workspace::Workspace;

use crate::common::scripted::{Scripted, assert_near};
use crate::common::{ROOT, Sandbox, YARDSTICK};
use crate::toy::Toy;

const KERNELS: &str = "
kernel = [{ name = 'a', returns = 'u64', items = 1 }, { name = 'b', returns = 'u64', items = 1 }]
build = [{ name = 'old', library = 'old.toy' }, { name = 'new', library = 'new.toy' }]
";

/// `new` is the second build's file.
fn run(sandbox: &Sandbox, manifest: &str, new: &str, shard: Option<Shard>) -> Results {
    sandbox.write("toy.toml", manifest).write("old.toy", "7 1000").write("new.toy", new);
    let suites = vec![sandbox.path("toy.toml").display().to_string()];
    let settings = Settings { shard, ..Settings::default() };
    let request =
        Request { suites, settings, worker_program: YARDSTICK.into(), ..Request::default() };
    let data = Path::new(ROOT).join("data");
    let workspace = Workspace::open(Some(&sandbox.path("out")), Some(&data)).unwrap();
    let quiet_machine = Scripted::new(|_| 0.0);
    let mut run = Run::new(&request, &workspace);
    run.backends.insert(0, &Toy);
    // Other work on a real core would make a gate's miss invalid.
    if manifest.contains("gate.") {
        run.hardware = &quiet_machine;
    }
    run.all().unwrap()
}

#[test]
fn it_is_checked_timed_and_reported() {
    let results = run(&Sandbox::new(), KERNELS, "7 3000", None);
    assert_near(results.suites[0].geomeans[0].ratio.value, 3.0, 1e-6);
    assert_eq!(Outcome::of(&results), Outcome::Clean);
    for &format in Format::value_variants().iter().filter(|&&it| it != Format::CsvGate) {
        assert!(render(format, &results).unwrap().contains("new"), "{format:?}");
    }
    let wrong = run(&Sandbox::new(), KERNELS, "8 3000", None);
    let reason = "new: wrong answer: the return value is 8, where old gives 7";
    assert_eq!(wrong.suites[0].rows[0].reason.as_deref(), Some(reason));
}

#[test]
fn it_is_gated() {
    let gate = format!("{KERNELS}gate.threshold = 500000");
    let results = run(&Sandbox::new(), &gate, "7 3000", None);
    let verdicts = &results.suites[0].gate.as_ref().unwrap().verdicts;
    assert_eq!([verdicts["old"], verdicts["new"]], [GateVerdict::Met, GateVerdict::NotMet]);
    assert!(render(Format::CsvGate, &results).unwrap().contains("new"));
}

#[test]
fn it_is_sharded() {
    let sandbox = Sandbox::new();
    let shard = |index| {
        let results = run(&sandbox, KERNELS, "7 3000", Some(Shard { index, count: 2 }));
        assert_eq!(results.suites[0].rows.len(), 1);
        ShardResults { name: index.to_string(), results }
    };
    let merged = merge(vec![shard(1), shard(2)]).unwrap();
    assert_eq!(merged.suites[0].geomeans[0].rows, 2);
}

#[test]
fn it_shares_a_row_with_a_native_build() {
    let sandbox = Sandbox::new();
    sandbox.write("seven.c", "long a(void) { return 7; } long b(void) { return 6; }");
    let manifest =
        KERNELS.replace("library = 'old.toy'", "toolchain = 'cc', sources = ['seven.c']");
    let rows = run(&sandbox, &manifest, "7 3000", None).suites.remove(0).rows;
    assert_eq!(rows[0].time_ns.keys().collect::<Vec<_>>(), ["old", "new"]);
    assert!(rows[1].reason.as_ref().unwrap().ends_with("is 7, where old gives 6"));
}
