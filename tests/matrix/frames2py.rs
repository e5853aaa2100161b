//! The built-in gate, on the real library.

use std::collections::HashSet;
use std::path::Path;

use crate::common::{ROOT, Sandbox};
use crate::{csv_lines, sandbox};

const ONE_POINT: &str =
    "--where sensor=346x260 --where distribution=uniform --where batch=10k@16ms";

/// The suite outside the checkout, whose state would otherwise bear on the verdict.
fn copy_extended_by(more: &str) -> Sandbox {
    let sandbox = sandbox();
    let sources = std::fs::read_dir(Path::new(ROOT).join("kernels/frames2py")).unwrap();
    let sources = sources.map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    for path in sources.chain([Path::new(ROOT).join("data/frames2py.toml")]) {
        let name = path.strip_prefix(ROOT).unwrap().to_str().unwrap();
        sandbox.write(name, std::fs::read(&path).unwrap());
    }
    sandbox.write("yardstick.toml", format!("extends = 'data/frames2py.toml'\n{more}"));
    sandbox
}

#[test]
fn a_slice_with_every_value_of_every_axis_checks() {
    let sandbox = sandbox();
    let mut seen = HashSet::new();
    for slice in [
        "--where sensor=346x260 --where distribution=uniform",
        "--where sensor=640x480 --where distribution=clustered --where batch=10k@16ms",
        "--where sensor=1280x720 --where distribution=clustered --where batch=100k@0ms",
    ] {
        let outcome = sandbox.run(&format!("--suite frames2py --check {slice}")).exits(0);
        outcome.prints("of 150 cells checked, 0 refused");
        for line in csv_lines(&sandbox) {
            let axes = ["kernel", "sensor", "distribution", "batch", "level"];
            seen.extend(axes.map(|axis| (axis, line[axis].clone())));
        }
    }
    assert_eq!(seen.len(), 5 + 3 + 2 + 5 + 2);
}

#[test]
fn each_kind_of_fault_in_the_library_is_caught() {
    let faults = [
        ("event", "the frame holds"),
        ("window", "the frame holds"),
        ("schedule", "after call 33: found (1, 10000), expected (2, 330000)"),
        ("sequence", "after call 33: found (34, 330000), expected (2, 330000)"),
        ("counter", "events_ingested: found 3210321, expected 3210000"),
        ("watermark", "after call 1: found (1, 9999), expected (1, 10000)"),
    ];
    let build = |(fault, _): &(&str, &str)| {
        format!(
            "[[build]]\nname = '{fault}'\ntoolchain = 'cpython'\nsources = ['sabotage.py']\n\
             env = {{ SABOTAGE = '{fault}' }}\n"
        )
    };
    let sandbox = copy_extended_by(&faults.iter().map(build).collect::<String>());
    sandbox.write("sabotage.py", include_str!("fixtures/sabotage.py"));

    let one_row = "--where kernel=event_count --where level=engine";
    sandbox.run(&format!("--suite . --check {ONE_POINT} {one_row}")).exits(1);
    let lines = csv_lines(&sandbox);
    assert_eq!([&lines[0]["runtime"], &lines[0]["reason"]], ["cpython", ""]);
    for (index, (fault, reason)) in faults.iter().enumerate() {
        assert!(lines[index + 1]["reason"].contains(reason), "{fault}: {:?}", lines[index + 1]);
    }

    // One event in ten thousand, under each kernel at each level.
    sandbox.run(&format!("--suite . --check {ONE_POINT} --build event")).exits(1);
    let lines = csv_lines(&sandbox);
    assert_eq!(lines.iter().filter(|line| line["reason"].contains("the frame holds")).count(), 10);
}

#[test]
fn a_borderline_cell_goes_through_the_second_stage() {
    let rule = "[gate]\nthreshold = 1\nband = [0, 1e18]\nruns = 1\nsecond_runs = 2";
    let sandbox = copy_extended_by(rule);
    let outcome = sandbox.run(&format!("--suite . --kernel polarity {ONE_POINT}")).exits(3);
    outcome.prints("1 PASS, 149 not selected").prints("It is not frames2py's published gate");
    let lines = csv_lines(&sandbox);
    let columns = "level statistic calls_per_run numpy gil stage1_result stage2_runs stage2_passes cell_result";
    let of_line =
        |line: usize| Vec::from_iter(columns.split(' ').map(|it| &*lines[line][it])).join(" ");
    assert_eq!(of_line(0), "kernel median 50 2.4.6 true borderline 2 2 PASS");
    assert_eq!(of_line(1), "engine total 320 2.4.6 true borderline 2 2 PASS");
    assert!(lines.len() == 2 && lines[0]["inputs"].len() == 64);
    assert_ne!(lines[0]["inputs"], lines[1]["inputs"]);
}
