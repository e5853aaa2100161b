//! Whether source files run with no manifest and no option, and give a plain loop's ratio.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::Options;
use super::run::Reading;
use crate::lab::{self, Lab, ROOT, YARDSTICK, output_of};
use crate::plain::figures::Ratio;
use crate::plain::manifest::Manifest;
use crate::plain::{self, program::search_path};

/// How far apart two ratios may be, beyond their intervals, and still agree.
const TOLERANCE: f64 = 0.05;
/// A plain loop that is less certain than this would agree with too much, so it confirms nothing.
const MOST_UNCERTAINTY: f64 = 0.10;

enum Outcome {
    Ran(Comparison),
    /// What yardstick said in place of a ratio.
    Refused(String),
}

struct Comparison {
    reading: Reading,
    /// The `*` and `?` in the row of yardstick's table.
    marks: String,
    plain: Ratio,
}

impl Comparison {
    fn verdict(&self) -> &'static str {
        match self.agrees() {
            true => "agrees",
            false if self.plain.uncertainty > MOST_UNCERTAINTY => "noisy loop",
            false => "differs",
        }
    }

    fn agrees(&self) -> bool {
        let Reading { value, interval } = self.reading;
        let (low, high) = interval.unwrap_or((value, value));
        let nearest = self.plain.value.max(low).min(high);
        self.plain.uncertainty <= MOST_UNCERTAINTY
            && lab::error(nearest, self.plain.value) <= TOLERANCE + self.plain.uncertainty
    }
}

pub fn run(lab: &Lab, options: &Options, runs: usize) -> Result<()> {
    ensure!(runs >= 2, "the plain loop needs `--runs 2` or more to know its uncertainty");
    let entries = fs_err::read_dir(Path::new(ROOT).join("bench/inferred/cases"))?;
    let mut sources = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<PathBuf>>>()?;
    sources.retain(|source| name(source).contains(options.only.as_deref().unwrap_or_default()));
    sources.sort();

    let (mut lines, mut messages, mut ran) = (Vec::new(), String::new(), Vec::new());
    for source in &sources {
        let name = name(source);
        eprintln!("timing {name}");
        match compare(lab, options, source, runs).with_context(|| name.clone())? {
            Outcome::Ran(comparison) => {
                let Comparison { reading, marks, plain } = &comparison;
                let [ratio, interval, error] = Reading::cells(Some(reading), plain.value);
                let result = comparison.verdict().to_owned();
                lines.push(vec![
                    name,
                    result,
                    ratio,
                    interval,
                    marks.clone(),
                    plain.to_string(),
                    error,
                ]);
                ran.push(comparison);
            }
            Outcome::Refused(message) => {
                messages += &format!("{name}: {message}\n");
                let mut line = vec![name, "did not run".to_owned()];
                line.resize(7, String::new());
                lines.push(line);
            }
        }
    }
    lab::show(
        "Source files with no option: the time of tgt over that of src",
        &["case", "result", "yardstick", "interval", "mark", "plain loop", "difference"],
        lines,
    );
    println!("{messages}\n{} of {} cases ran with no option.", ran.len(), sources.len());
    for (kind, marked) in [("with no mark", false), ("marked * or ?", true)] {
        let group = || ran.iter().filter(|one| one.marks.is_empty() != marked);
        let errors = group().map(|one| lab::error(one.reading.value, one.plain.value));
        if let Some(largest) = errors.reduce(f64::max) {
            println!(
                "{} of {} ratios {kind} agree with the plain loop's. The largest difference is {}.",
                group().filter(|one| one.agrees()).count(),
                group().count(),
                lab::percent(largest)
            );
        }
    }
    println!(
        "Two ratios agree if their intervals are within {}% of each other.\n",
        100.0 * TOLERANCE
    );
    Ok(())
}

fn name(source: &Path) -> String {
    source.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn yardstick(lab: &Lab, options: &Options) -> Command {
    let mut command = Command::new(options.yardstick.as_deref().unwrap_or(YARDSTICK.as_ref()));
    command.env("YARDSTICK_DATA", Path::new(ROOT).join("data"));
    command.env("YARDSTICK_OUT", lab.path("out")).env("PATH", search_path());
    // The plain loop does not follow these variables, so both sides use the default compilers.
    for variable in ["CC", "CXX", "RUSTC", "ZIG"] {
        command.env_remove(variable);
    }
    command
}

fn compare(lab: &Lab, options: &Options, source: &Path, runs: usize) -> Result<Outcome> {
    let functions = ["src", "tgt"].map(|function| format!("{}:{function}", source.display()));
    let output =
        yardstick(lab, options).args(&functions).output().context("cannot run yardstick")?;
    let [table, errors] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if !matches!(output.status.code(), Some(0 | 1 | 3)) {
        return Ok(Outcome::Refused(errors.trim().to_owned()));
    }
    let results: Value = serde_json::from_str(&fs_err::read_to_string(lab.path("out/last.json"))?)?;
    let suite = &results["suites"][0];
    let Some(reading) = Reading::of_row(&suite["rows"][0], "tgt", "src") else {
        let notes = table.lines().skip_while(|line| !line.starts_with("! "));
        return Ok(Outcome::Refused(notes.collect::<Vec<_>>().join("\n  ")));
    };
    let row =
        table.lines().find(|line| line.starts_with("src ")).context("the table has no row")?;
    let marks = row.matches(['*', '?']).collect();

    let folder = lab.path("inferred").join(name(source));
    output_of(yardstick(lab, options).arg("init").arg(&folder).args(&functions))?;
    let manifest = Manifest::load(folder.join("yardstick.toml"))?;
    let flags: Vec<String> = serde_json::from_value(suite["builds"][0]["flags"].clone())?;
    let plain = plain::inferred::ratio(lab, source, &flags, &manifest, runs)?;
    Ok(Outcome::Ran(Comparison { reading, marks, plain }))
}
