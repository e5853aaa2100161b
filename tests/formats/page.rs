//! The HTML and the SVG, in Chromium.

use std::path::Path;

use yardstick::report::format::{Format, render};

use crate::common::{ROOT, Sandbox, lacks};
use crate::scripted::{self, awkward, rich};
use crate::{consume, report};

#[test]
fn the_page_works_in_a_browser() {
    if lacks("chromium") || lacks("playwright") {
        return;
    }
    let sandbox = Sandbox::new();
    for (name, results) in [("rich", rich()), ("awkward", awkward())] {
        for format in ["html", "svg"] {
            sandbox.write(&format!("{name}.{format}"), report(&results, format));
        }
    }
    // The interpreter that has Playwright lies beside its command.
    let python =
        which::which("playwright").unwrap().canonicalize().unwrap().with_file_name("python3");
    let script = Path::new(ROOT).join("tests/formats/page.py");
    consume(&sandbox, python.to_str().unwrap(), &[script.to_str().unwrap()]);
}

#[test]
fn a_large_run_draws_medians_and_says_so() {
    let rows = (0..110).map(|number| scripted::row(&format!("kernel_{number}"), None)).collect();
    let builds = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];
    let time = |row, build, round| (1000 + 7 * row + 100 * build + round) as u64;
    let results = scripted::results(vec![scripted::suite("large", &builds, rows, 37, time)]);
    let page = render(Format::Html, &results).unwrap();
    assert!(page.contains("each point is the median"));
    assert!(page.len() < 110 * 15_000, "{} bytes", page.len());
}
