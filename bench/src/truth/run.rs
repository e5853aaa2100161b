//! Runs a yardstick binary of any version, and reads only the public fields of its results.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::Options;
use crate::lab::{Lab, YARDSTICK, output_of};
use crate::plain::Case;
use crate::plain::figures::digits;
use crate::plain::program::{python, search_path};

pub struct Run {
    pub exit_code: i32,
    /// The first suite of the results file.
    pub suite: Value,
}

/// One of yardstick's ratios.
pub struct Reading {
    pub value: f64,
    pub interval: Option<(f64, f64)>,
}

/// The command that runs these cases' kernels together, from a manifest that has them.
pub fn command(lab: &Lab, options: &Options, manifest: &Path, cases: &[Case]) -> Result<Command> {
    let mut command = Command::new(options.yardstick.as_deref().unwrap_or(YARDSTICK.as_ref()));
    command.arg("--suite").arg(manifest).args(["--cpu", &lab.core.to_string()]);
    command.args(cases.iter().flat_map(|case| ["--kernel", &case.kernel.name]));
    // The work folder outlives the run, so that mypyc is installed only once.
    command.env("YARDSTICK_OUT", Path::new(env!("CARGO_TARGET_TMPDIR")).join("truth"));
    command.env("PATH", search_path());
    // The plain loops do not follow these variables, so both sides use the default compilers.
    for variable in ["CC", "CXX", "RUSTC", "GO"] {
        command.env_remove(variable);
    }
    if cases.iter().any(|case| case.kernel.source.is_some()) {
        let ask = ["-c", "import os, sys; print(os.path.realpath(sys.executable))"];
        command.env("PYTHON", output_of(Command::new(python()).args(ask))?.trim());
    }
    Ok(command)
}

impl Run {
    /// A finding or an inconclusive run is a result like any other.
    pub fn of(lab: &Lab, command: &mut Command) -> Result<Self> {
        let file = lab.path("truth.json");
        command.arg("--json").arg(&file);
        let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
        let Some(exit_code @ (0 | 1 | 3)) = output.status.code() else {
            bail!("{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
        };
        let mut results: Value = serde_json::from_str(&fs_err::read_to_string(&file)?)?;
        fs_err::remove_file(file)?;
        Ok(Self { exit_code, suite: results["suites"][0].take() })
    }

    pub fn row(&self, case: &Case) -> Result<&Value> {
        entry_for(&self.suite["rows"], case)
    }
}

/// The first entry of a list that names the case's kernel, or a row of its sweep.
pub fn entry_for<'a>(list: &'a Value, case: &Case) -> Result<&'a Value> {
    let mut entries = list.as_array().into_iter().flatten();
    let entry = entries.find(|entry| {
        entry["kernel"].as_str().and_then(|row| row.split('[').next()) == Some(&case.kernel.name)
    });
    entry.with_context(|| format!("the results lack {}", case.name()))
}

/// A field as a table's cell, which is a dash if this version does not write it.
pub fn cell(field: &Value) -> String {
    match field {
        Value::Null => "-".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

impl Reading {
    /// A refused row has none.
    pub fn of_row(row: &Value, of: &str, to: &str) -> Option<Self> {
        let mut ratios = row["ratios"].as_array()?.iter();
        let ratio = ratios.find(|ratio| ratio["of"] == of && ratio["to"] == to)?;
        Self::new(&ratio["value"], &ratio["low"], &ratio["high"])
    }

    /// A change that was not timed has none.
    pub fn of_change(change: &Value) -> Option<Self> {
        Self::new(&change["factor"], &change["interval"][0], &change["interval"][1])
    }

    fn new(value: &Value, low: &Value, high: &Value) -> Option<Self> {
        Some(Self { value: value.as_f64()?, interval: low.as_f64().zip(high.as_f64()) })
    }

    pub fn holds(&self, truth: f64) -> bool {
        self.interval.is_some_and(|(low, high)| (low..=high).contains(&truth))
    }

    /// The ratio, its interval and its error.
    pub fn cells(reading: Option<&Self>, truth: f64) -> [String; 3] {
        let interval = |(low, high)| format!("{}–{}", digits(low), digits(high));
        [
            reading.map(|reading| digits(reading.value)),
            reading.and_then(|reading| reading.interval).map(interval),
            reading.map(|reading| super::signed_error(reading.value, truth)),
        ]
        .map(|text| text.unwrap_or_else(|| "-".to_owned()))
    }
}
