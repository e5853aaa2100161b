use std::collections::HashMap;

use serde_json::{Value, json};

use crate::common::{Sandbox, lacks};
use crate::scripted::{AWKWARD, awkward, plain, rich};
use crate::{consume, formats, report};

fn records(text: &str) -> Vec<HashMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[track_caller]
fn assert_near(found: impl ToString, expected: f64) {
    let found: f64 = found.to_string().parse().unwrap();
    assert!((found / expected - 1.0).abs() < 1e-9, "{found} is not {expected}");
}

#[test]
fn the_summary_has_each_builds_statistics_over_rounds() {
    let lines = records(&report(&plain(), "csv"));
    assert_eq!(lines.len(), 8);
    let (old, new, refused) = (&lines[0], &lines[1], &lines[7]);
    assert_eq!(
        [&old["kernel"], &old["build"], &old["rounds"], &old["ratio vs old"]],
        ["half", "old", "9", ""]
    );
    assert_near(&old["median_ns"], 1040.0);
    assert_near(&old["mean_ns"], 1040.0);
    assert_near(&old["stddev_ns"], 750_f64.sqrt());
    assert_near(&new["ratio vs old"], 0.5);
    assert_eq!([&refused["status"], &refused["reason"]], ["refused", "its answer differs"]);
    assert_eq!(
        [&refused["median_ns"], &refused["mean_ns"], &refused["ratio vs old"]],
        ["", "", ""]
    );
}

#[test]
fn raw_samples_are_all_there_but_a_refused_builds() {
    let lines = records(&report(&plain(), "csv-samples"));
    assert_eq!(lines.len(), (3 * 3 + 1) * 9 * 12);
    let fields =
        ["kernel", "build", "round", "sample", "offset", "calls", "wall_ns", "ns_per_call"];
    assert_eq!(
        fields.map(|field| &lines[5][field]),
        ["half", "old", "1", "6", "1", "100", "103000", "1030"]
    );
}

#[test]
fn a_spreadsheet_finds_no_formula() {
    if lacks("ssconvert") {
        return;
    }
    let sandbox = Sandbox::new();
    // Gnumeric's own format gives a type to every cell but a formula.
    let formulas = |csv: &str| {
        sandbox.write("in.csv", csv);
        let sheet =
            consume(&sandbox, "ssconvert", &["-T", "Gnumeric_XmlIO:sax:0", "in.csv", "fd://1"]);
        let cells: Vec<&str> = sheet.lines().filter(|line| line.contains("<gnm:Cell ")).collect();
        assert!(!cells.is_empty());
        cells.iter().filter(|cell| !cell.contains("ValueType=")).count()
    };
    assert_eq!(formulas("name,n\n=1+2,3\n"), 1);
    let mut results = awkward();
    assert_eq!(formulas(&report(&results, "csv")), 0);
    results.suites[0].rows.iter_mut().for_each(|row| row.rounds.truncate(1));
    assert_eq!(formulas(&report(&results, "csv-samples")), 0);
}

#[test]
fn only_text_that_starts_a_formula_gets_an_apostrophe() {
    let lines = records(&report(&awkward(), "csv"));
    let kernels: Vec<&str> = lines.iter().step_by(3).map(|line| &*line["kernel"]).collect();
    assert_eq!(kernels[2..6], ["'=1+2", "'+3+4;'=5+6", "'@SUM(1,2)", "'-7+8"]);
    assert_eq!([kernels[0], kernels[15]], [AWKWARD[0], AWKWARD[15]]);
}

#[test]
fn no_format_passes_a_control_character_to_the_terminal() {
    for format in formats() {
        let text = report(&awkward(), &format);
        assert!(text.contains("red"), "{format}");
        let is_active = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
        assert_eq!(text.chars().find(|&c| is_active(c)), None, "{format}");
    }
}

#[test]
fn pyperf_reads_the_same_times_and_compares_two_runs() {
    if lacks("pyperf") {
        return;
    }
    let mut swapped = plain();
    swapped.suites[0].rows[0].kernel = "fourfold".to_owned();
    swapped.suites[0].rows[1].kernel = "half".to_owned();
    let sandbox = Sandbox::new();
    for (file, results) in [("a.json", plain()), ("b.json", swapped), ("awkward.json", awkward())] {
        sandbox.write(file, report(&results, "pyperf"));
    }
    let stats = consume(&sandbox, "pyperf", &["stats", "-b", "plain/half/new", "a.json"]);
    assert!(stats.contains("Median +- MAD:   520 ns +- 10 ns"), "{stats}");
    assert!(stats.contains("Total number of values: 9"), "{stats}");
    let compared = consume(&sandbox, "pyperf", &["compare_to", "a.json", "b.json"]);
    let line = compared.lines().find(|line| line.starts_with("plain/half/new")).unwrap();
    assert!(line.ends_with("8.00x slower"), "{compared}");
    assert!(consume(&sandbox, "pyperf", &["show", "-q", "awkward.json"]).contains(AWKWARD[15]));
}

#[test]
fn bencher_gets_latencies_and_ratios_with_their_bounds() {
    let export: Value = serde_json::from_str(&report(&plain(), "bencher-v0")).unwrap();
    for (key, ns) in [("value", 1040.0), ("lower_value", 1010.0), ("upper_value", 1070.0)] {
        assert_near(&export["plain/half/old"]["latency"][key], ns);
    }
    assert_near(&export["plain/fourfold/new vs old"]["time-ratio"]["value"], 4.0);
    assert_near(&export["plain/(geomean)/new vs old"]["time-ratio"]["value"], 2_f64.cbrt());
    assert_eq!(export.get("plain/wrong/new"), None);

    let as_variant =
        |(name, measures): (&String, _)| (name.clone(), json!([{ "measures": measures }]));
    let expected: Value = export.as_object().unwrap().iter().map(as_variant).collect();
    assert_eq!(serde_json::from_str::<Value>(&report(&plain(), "bencher")).unwrap(), expected);
}

#[test]
fn github_gets_figures_of_which_smaller_is_better_even_for_speedups() {
    let export: Vec<Value> = serde_json::from_str(&report(&rich(), "github")).unwrap();
    let named = |name: &str| export.iter().find(|entry| entry["name"] == name).unwrap();
    let time = named("plain/half/old");
    assert_eq!([&time["unit"], &time["range"]], [&json!("ns"), &json!("± 30.0")]);
    assert_near(&time["value"], 1040.0);
    assert_near(&named("swept/sum[size=10]/fast vs slow")["value"], 1.0 / 3.0);
}

#[test]
fn names_that_would_collide_are_refused() {
    let mut results = plain();
    results.suites[0].rows[0].kernel = "a\tb".to_owned();
    results.suites[0].rows[1].kernel = "a b".to_owned();
    let sandbox = Sandbox::new();
    sandbox.write("r.json", results.to_json().unwrap());
    sandbox
        .run("report r.json --format bencher")
        .cannot_run("two figures would be exported as `plain/a b/old`");
}
