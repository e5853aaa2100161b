//! Descriptions of kept builds that every later version must read.

use serde_json::Value;
use yardstick::baseline::Description;

use crate::common::Sandbox;

/// Never edit this file. A new format gets a new one.
const FORMAT_1: &str = include_str!("fixtures/builds-format-1.json");

/// Later versions may add fields, but must lose none.
fn assert_holds(read: &Value, stored: &Value, path: &str) {
    match (read, stored) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().for_each(|(name, field)| {
                assert_holds(&read[name], field, &format!("{path}.{name}"))
            });
        }
        (Value::Array(read), Value::Array(items)) if read.len() == items.len() => {
            read.iter().zip(items).for_each(|(read, item)| assert_holds(read, item, path));
        }
        _ => assert_eq!(read, stored, "{path}"),
    }
}

#[test]
fn format_1_is_read_whole() {
    let description = Description::parse(FORMAT_1).unwrap();
    assert_holds(
        &serde_json::to_value(&description).unwrap(),
        &serde_json::from_str(FORMAT_1).unwrap(),
        "",
    );
    assert_eq!(description.suites[0].signatures["sum"], "(in i32[], len) -> i64");
    assert_eq!(description.suites[1].signatures["one"], "one:bench()");
}

#[test]
fn a_truncated_foreign_or_newer_description_is_refused() {
    let sandbox = Sandbox::new();
    let results = crate::numbers::run(&[]).to_json().unwrap();
    for (text, says) in [
        (&FORMAT_1[..FORMAT_1.len() / 2], "it is cut short"),
        (&results, "it is not a description of kept builds"),
        (r#"{ "builds_format": 1 }"#, "it is not a whole description"),
        (&FORMAT_1.replace(r#""builds_format": 1"#, r#""builds_format": 2"#), "in format 2"),
    ] {
        sandbox.write("base/builds.json", text).run("--against base").cannot_run(says);
    }
    sandbox
        .write("builds.json", FORMAT_1)
        .run("--baseline builds.json")
        .cannot_run("not a yardstick results file");
}
