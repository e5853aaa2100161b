//! `report` in every format, read back by the programs that each is for, and `merge`.

#[path = "../common/mod.rs"]
mod common;

mod exports;
mod files;
mod markdown;
mod page;
mod recipes;
mod released;
mod scripted;
mod shards;

use std::process::Command;

use clap::ValueEnum;
use common::{Outcome, Sandbox};
use yardstick::report::format::Format;
use yardstick::results::Results;

const SUITE: &str = "tests/formats/suite";

/// Those that suit a run without a gate.
fn formats() -> impl Iterator<Item = String> {
    Format::value_variants()
        .iter()
        .filter(|format| **format != Format::CsvGate)
        .map(|one| one.to_possible_value().unwrap().get_name().to_owned())
}

/// What `report` prints for these results.
fn report(results: &Results, format: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("results.json", results.to_json().unwrap());
    sandbox.run(&format!("report results.json --format {format}")).exits(0).stdout
}

/// What another program prints when run in the sandbox.
fn consume(sandbox: &Sandbox, program: &str, arguments: &[&str]) -> String {
    Outcome::of(Command::new(program).args(arguments).current_dir(sandbox.path(""))).exits(0).stdout
}
