//! Results files as they reach `report`: real, cut short, foreign, newer and damaged.

use std::panic::catch_unwind;

use clap::ValueEnum;
use serde_json::{Value, json};
use yardstick::report::format::{Format, render};
use yardstick::results::{Results, Shard};
use yardstick::verdict::compare::{ComparisonRule, compare_files};
use yardstick::verdict::merge::{ShardResults, merge};

use crate::common::{Outcome, Sandbox};
use crate::scripted::{plain, rich};
use crate::{SUITE, formats};

#[test]
fn a_saved_run_renders_as_it_ran_with_its_sources_gone() {
    let sandbox = Sandbox::copy_of(SUITE);
    let live = sandbox.run("--suite suite.toml --rounds 2").exits(0).stdout;
    let elsewhere = Sandbox::new();
    elsewhere.write("r.json", sandbox.read("out/last.json"));
    drop(sandbox);
    assert_eq!(elsewhere.run("report r.json").exits(0).stdout, live);
    for format in formats() {
        let mut command = elsewhere.command();
        command.args(["report", "r.json", "--format", &format]).env_clear();
        assert!(Outcome::of(&mut command).exits(0).stdout.contains("largest"), "{format}");
    }
    assert!(!elsewhere.path("out").exists());
}

#[test]
fn shared_results_name_no_home_user_or_unrelated_variable() {
    let (sandbox, suite) = (Sandbox::new(), Sandbox::copy_of(SUITE));
    // One source lies in the home directory, and one in a folder named after the user.
    sandbox.write("homes/h0me/work/kernels.c", suite.read("kernels.c"));
    sandbox.write("scratch/us3r/largest.c", suite.read("largest.c"));
    let outside = sandbox.path("scratch/us3r/largest.c");
    let manifest = suite.read("suite.toml").replace("largest.c", outside.to_str().unwrap());
    sandbox
        .write("homes/h0me/work/suite.toml", manifest.replace(r#""-O2""#, r#""-O2", "-I{dir}""#));
    let home = sandbox.path("homes/h0me");
    let mut command = sandbox.command();
    command.args("--suite homes/h0me/work/suite.toml --rounds 1 --asm --json r.json".split(' '));
    command.env("HOME", &home).env("YARDSTICK_OUT", home.join("out"));
    command.env("USER", "us3r").env("LOGNAME", "us3r").env("UNRELATED", "s3cret");
    Outcome::of(&mut command).exits(0);

    let saved = sandbox.read("r.json");
    assert!(saved.contains("~/work/kernels.c") && saved.contains("/scratch/USER/largest.c"));
    let reports =
        formats().map(|one| sandbox.run(&format!("report r.json --format {one}")).exits(0).stdout);
    for text in reports.chain([saved]) {
        for private in ["h0me", "us3r", "s3cret", "UNRELATED"] {
            assert!(!text.contains(private), "{private} is in\n{text}");
        }
    }
}

#[test]
fn a_run_without_a_clock_has_tables_but_no_export() {
    let sandbox = Sandbox::copy_of(SUITE);
    sandbox.run("--suite suite.toml --check --json r.json").exits(0);
    for format in ["table", "markdown", "html"] {
        sandbox
            .run(&format!("report r.json --format {format}"))
            .exits(0)
            .prints("5 kernels checked");
    }
    for format in ["pyperf", "bencher", "github"] {
        sandbox.run(&format!("report r.json --format {format}")).cannot_run("nothing was timed");
    }
    sandbox.run("report r.json --format svg").cannot_run("no ratios to plot");
}

#[test]
fn an_unfit_file_gets_an_error_that_names_it_and_the_cause() {
    let whole = plain().to_json().unwrap();
    let sandbox = Sandbox::new();
    for (contents, cause) in [
        (whole[..whole.len() / 2].to_owned(), "it is cut short"),
        (String::new(), "it is cut short"),
        (
            r#"{"version": "1.0", "benchmarks": []}"#.to_owned(),
            "it is not a yardstick results file",
        ),
        ("kernel,build\n".to_owned(), "it is not a yardstick results file"),
        (whole.replacen(r#""format":1"#, r#""format":2"#, 1), "it is in format 2"),
        (r#"{"format": 1}"#.to_owned(), "it is not a whole yardstick results file"),
        (whole.replace(r#""calls":100"#, r#""calls":0"#), "it is damaged: in the row `half`"),
        (whole.replace(r#""host":0"#, r#""host":1"#), "it is damaged: in the row `half`"),
    ] {
        sandbox.write("r.json", contents);
        for command in ["report r.json --format html", "merge r.json --json all.json"] {
            let outcome = sandbox.run(command).cannot_run(&format!("r.json: {cause}"));
            assert_eq!(outcome.stdout, "");
        }
    }
    sandbox.run("report absent.json").cannot_run("absent.json");
}

/// The place of every value, looking into only the first item of each list.
fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            items.iter().take(1).for_each(|item| pointers(item, format!("{at}/0"), all))
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| pointers(field, format!("{at}/{key}"), all))
        }
        _ => {}
    }
    all.push(at);
}

fn damage(value: &Value) -> Vec<Value> {
    match value {
        Value::Number(_) => vec![json!(0), json!(-1), json!(255), json!(u64::MAX), json!(1e308)],
        Value::String(_) => vec![json!(""), json!("old"), json!(null)],
        Value::Array(items) => vec![json!([]), json!([&items[..], &items[..]].concat())],
        Value::Object(_) => vec![json!({}), json!(null)],
        Value::Bool(is) => vec![json!(!is)],
        Value::Null => vec![json!(0), json!("")],
    }
}

#[test]
fn no_damage_to_one_value_makes_a_format_panic() {
    let mut small = rich();
    small.settings.inspecting.asm = true;
    small.settings.inspecting.loops = true;
    let swept = small.suites.pop().unwrap().rows;
    let suite = &mut small.suites[0];
    suite.rows.truncate(2);
    suite.selected.truncate(2);
    for (row, point) in suite.rows.iter_mut().zip(swept) {
        (row.kernel, row.axes) = (point.kernel, point.axes);
        row.throughput = serde_json::from_value(json!({ "bytes": 64 })).unwrap();
        row.rounds.truncate(1);
    }
    survives_damage(
        compare_files(&small, small.clone(), "old.json", &ComparisonRule::default()).unwrap(),
    );
}

#[test]
fn no_damage_to_a_gate_makes_a_format_panic() {
    let sandbox = Sandbox::copy_of(SUITE);
    sandbox.run("--suite gate.toml").exits(0);
    survives_damage(serde_json::from_value(sandbox.last()).unwrap());
}

fn survives_damage(mut small: Results) {
    small.settings.shard = Some(Shard { index: 1, count: 1 });
    let (whole, mut places, mut rendered) = (json!(small), Vec::new(), 0);
    pointers(&whole, String::new(), &mut places);
    for place in places {
        for value in damage(whole.pointer(&place).unwrap()) {
            let mut damaged = whole.clone();
            *damaged.pointer_mut(&place).unwrap() = value.clone();
            let Ok(results) = Results::parse(&damaged.to_string()) else { continue };
            let outcome = catch_unwind(|| {
                for &format in Format::value_variants() {
                    let text = render(format, &results).unwrap_or_default();
                    assert!(format != Format::Svg || !text.contains("NaN"));
                }
                drop(merge(vec![ShardResults { name: String::new(), results: results.clone() }]));
            });
            assert!(outcome.is_ok(), "with {value} at {place}");
            rendered += 1;
        }
    }
    assert!(rendered > 200, "only {rendered} damaged files could be read");
}
