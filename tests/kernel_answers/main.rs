//! The codegen suite's answers, on its real inputs, against calculations made another way.
//!
//! The harness shows only that builds agree, and ports of one mistake would.

#[path = "../common/mod.rs"]
mod common;

mod array_loops;
mod bench;
mod call;
mod general;
mod idioms;
mod sanitizers;

use bench::Bench;
use call::{Call, Expected};

fn independent_answer(kernel: &str, call: &Call) -> Vec<Expected> {
    let groups = [array_loops::answer, general::answer, idioms::answer];
    let answer = groups.iter().find_map(|group| group(kernel, call));
    answer.unwrap_or_else(|| panic!("{kernel} has no independent calculation"))
}

/// Checks every set of inputs, and gives the number of kernels that each build has.
fn check(builds: &[&str]) -> Vec<usize> {
    let suite = bench::codegen();
    let mut bench = Bench::new(&suite, builds);
    let mut checked = vec![0; builds.len()];
    for (position, row) in suite.rows.iter().enumerate() {
        let expected: Vec<_> = (0..bench.place(position))
            .map(|set| independent_answer(&row.name, &bench.call(row, set)))
            .collect();
        for (build, name) in builds.iter().enumerate() {
            if bench::build(&suite, name).skip.contains_key(&row.name) {
                continue;
            }
            for (set, expected) in expected.iter().enumerate() {
                let (answer, place) =
                    (bench.answer(build, set), format!("{}, {name}, set {set}", row.name));
                assert_eq!(answer.parts.len(), expected.len(), "{place}");
                for (part, expected) in answer.parts.iter().zip(expected) {
                    expected.check(&part.value, &format!("{place}, {}", part.name));
                }
            }
            checked[build] += 1;
        }
    }
    checked
}

#[test]
fn the_stock_builds_give_the_right_answers() {
    assert_eq!(check(&["cc -O2", "cc -O3", "rust"]), [36; 3]);
}

#[test]
fn the_zig_port_gives_the_right_answers() {
    if std::env::var_os("ZIG").is_some() || !common::lacks("zig") {
        assert_eq!(check(&["zig"]), [36]);
    }
}

#[test]
fn the_go_port_gives_the_right_answers() {
    if std::env::var_os("GO").is_some() || !common::lacks("go") {
        assert_eq!(check(&["go"]), [34]);
    }
}
