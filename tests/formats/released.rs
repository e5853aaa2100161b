//! Results files that a released version wrote, which every later version must read.
//!
//! Each folder of `fixtures/0.2.0` holds a `results.json` and what that version's `report` printed
//! for it. Never edit them: a new release gets a new folder. Later versions may add fields, columns
//! and words, but must lose no field and change no figure.

use std::collections::HashMap;

use regex_lite::Regex;
use serde_json::{Value, json};

use crate::common::Sandbox;

const FIXTURES: &str = "tests/formats/fixtures/0.2.0";
const RUNS: [&str; 5] = ["native", "python", "matrix", "gate", "comparison"];

fn report(sandbox: &Sandbox, run: &str, format: &str) -> String {
    sandbox.run(&format!("report {run}/results.json --format {format}")).exits(0).stdout
}

fn read_json(sandbox: &Sandbox, file: &str) -> Value {
    serde_json::from_str(&sandbox.read(file)).unwrap()
}

/// Requires every field of `stored` in `read`, with the same value.
fn assert_holds(read: &Value, stored: &Value, path: &str) {
    match (read, stored) {
        (Value::Object(read), Value::Object(fields)) => {
            for (name, field) in fields {
                let path = format!("{path}.{name}");
                assert_holds(read.get(name).unwrap_or_else(|| panic!("no {path}")), field, &path);
            }
        }
        (Value::Array(read), Value::Array(items)) if read.len() == items.len() => {
            for (index, (read, item)) in read.iter().zip(items).enumerate() {
                assert_holds(read, item, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(read, stored, "{path}"),
    }
}

/// `merge` computes geomeans afresh, and 0.2.0's intervals for them were too narrow.
fn without_geomean_intervals(mut results: Value) -> Value {
    for mean in results["suites"][0]["geomeans"].as_array_mut().unwrap() {
        mean.as_object_mut().unwrap().retain(|key, _| key != "low" && key != "high");
    }
    results
}

/// Each line of a CSV file as an object, so that a new column changes no other.
fn csv_lines(text: &str) -> Value {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    json!(reader.deserialize().collect::<Result<Vec<HashMap<String, String>>, _>>().unwrap())
}

#[test]
fn the_fixtures_hold_what_they_were_made_for() {
    let sandbox = Sandbox::copy_of(FIXTURES);
    for (run, pointer) in [
        ("native", "/rows/2/lead_in_ns"),
        ("python", "/rows/1/quotients/mypyc"),
        ("matrix", "/rows/0/builds/quick/apart"),
        ("gate", "/rows/0/gate"),
        ("comparison", "/comparisons/0/samples/counted"),
    ] {
        let results = read_json(&sandbox, &format!("{run}/results.json"));
        assert_eq!(results["yardstick"], "0.2.0");
        let field = results["suites"][0].pointer(pointer);
        assert!(field.is_some_and(|field| !field.is_null()), "{run} has no {pointer}");
    }
}

#[test]
fn every_field_survives_a_read_and_a_write() {
    let sandbox = Sandbox::copy_of(FIXTURES);
    for run in RUNS {
        // Only `merge` writes results that it has read, and it takes only shards.
        let stored = read_json(&sandbox, &format!("{run}/results.json"));
        let mut shard = stored.clone();
        shard["settings"]["shard"] = json!({ "index": 1, "count": 1 });
        sandbox.write("shard.json", shard.to_string());
        let has_regression = run == "comparison";
        sandbox.run(&format!("merge shard.json --json {run}.json")).exits(has_regression.into());
        assert_holds(
            &read_json(&sandbox, &format!("{run}.json")),
            &without_geomean_intervals(stored),
            run,
        );
    }
}

#[test]
fn tables_and_pages_show_the_same_figures() {
    let sandbox = Sandbox::copy_of(FIXTURES);
    // A time, a ratio, a percentage, a throughput or an interval.
    let figure = Regex::new(r"[\d.]+( [nµm]?s\b|[x%kMG]|–[\d.]+)").unwrap();
    for run in RUNS {
        let stored = sandbox.read(&format!("{run}/table.txt"));
        // The header's wording is free to change, and it ends at the first empty line.
        let (_, body) = stored.split_once("\n\n").unwrap();
        let figures: Vec<&str> = figure.find_iter(body).map(|found| found.as_str()).collect();
        assert!(figures.len() >= 4, "{run} has only {figures:?}");
        for format in ["table", "markdown", "html"] {
            let text = report(&sandbox, run, format);
            for figure in &figures {
                assert!(text.contains(figure), "the {format} of {run} lacks {figure}:\n{text}");
            }
        }
    }
}

#[test]
fn plots_show_the_same_ratios() {
    let sandbox = Sandbox::copy_of(FIXTURES);
    for (run, ratios) in
        [("native", ["1.01x", "1.09x"]), ("python", ["28.3x", "54.8x"]), ("matrix", ["0.56x"; 2])]
    {
        let plot = report(&sandbox, run, "svg");
        assert!(ratios.iter().all(|ratio| plot.contains(ratio)), "{run}:\n{plot}");
    }
    for run in ["gate", "comparison"] {
        sandbox.run(&format!("report {run}/results.json --format svg")).exits(2);
    }
}

#[test]
fn exports_hold_the_same_values() {
    let sandbox = Sandbox::copy_of(FIXTURES);
    for run in RUNS {
        for format in ["csv", "csv-samples"] {
            let file = format!("{run}/{format}.csv");
            let read = csv_lines(&report(&sandbox, run, format));
            assert_holds(&read, &csv_lines(&sandbox.read(&file)), &file);
        }
        for format in ["pyperf", "bencher-v0", "github"] {
            let file = format!("{run}/{}.json", format.trim_end_matches("-v0"));
            let read = serde_json::from_str(&report(&sandbox, run, format)).unwrap();
            assert_holds(&read, &read_json(&sandbox, &file), &file);
        }
    }
    assert_eq!(report(&sandbox, "gate", "csv-gate"), report(&sandbox, "gate", "csv"));
}

#[test]
fn each_run_is_level_with_itself() {
    let sandbox = Sandbox::copy_of(FIXTURES);
    for run in RUNS {
        sandbox.run(&format!("compare {run}/results.json {run}/results.json")).exits(0);
    }
}

#[test]
fn two_runs_of_one_suite_are_compared() {
    // The shards left out one of the three kernels.
    let sandbox = Sandbox::copy_of(FIXTURES);
    sandbox.run("compare shards/merged.json native/results.json").exits(0);
    sandbox.run("compare native/results.json shards/merged.json").exits(1).prints("collatz");
}

#[test]
fn shards_merge_as_they_did() {
    let sandbox = Sandbox::copy_of(FIXTURES);
    sandbox.run("merge shards/1.json shards/2.json --json all.json").exits(0);
    let stored = read_json(&sandbox, "shards/merged.json");
    assert_holds(&read_json(&sandbox, "all.json"), &without_geomean_intervals(stored), "merged");
}
