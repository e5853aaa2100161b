//! Whether yardstick's ratios on ordinary code agree with a plain loop's.

use std::time::Duration;

use anyhow::Result;

use super::Options;
use super::run::{self, Reading, Run, cell};
use crate::lab::{self, Lab, ROOT};
use crate::plain::manifest::Manifest;
use crate::plain::{self, Case};

const BUDGET_EACH: Duration = Duration::from_secs(5);

pub fn run(lab: &Lab, options: &Options) -> Result<()> {
    for (folder, title) in [("suites", "Kernels"), ("held_out", "Held-out kernels")] {
        let pattern =
            format!("{}/bench/truth/{folder}/*/yardstick.toml", glob::Pattern::escape(ROOT));
        let manifests = glob::glob(&pattern)?.map(|path| Manifest::load(path?));
        let manifests = manifests.collect::<Result<Vec<_>>>()?;
        let mut cases = Vec::new();
        for manifest in &manifests {
            cases
                .extend(options.cases(manifest, &[manifest.build("old")?, manifest.build("new")?]));
        }
        if cases.is_empty() {
            println!("{title}: none\n");
        } else {
            compare(lab, options, title, &cases)?;
        }
    }
    Ok(())
}

fn compare(lab: &Lab, options: &Options, title: &str, cases: &[Case]) -> Result<()> {
    let times = plain::times(lab, cases, BUDGET_EACH, options.plain.as_deref())?;
    let mut truths = times.iter().map(|times| times.ratio("new", "old"));
    // The errors are those of the rows that yardstick stands by.
    let (mut lines, mut errors, mut seconds) = (Vec::new(), Vec::new(), 0.0);
    for suite in cases.chunk_by(|one, next| one.manifest.path == next.manifest.path) {
        let manifest = suite[0].manifest;
        eprintln!("running yardstick on {}", manifest.name);
        let mut command = run::command(lab, options, &manifest.path, suite)?;
        let run = Run::of(lab, command.args(["--subject", "new"]))?;
        seconds += run.suite["measure_seconds"].as_f64().unwrap_or_default();
        for (case, truth) in suite.iter().zip(&mut truths) {
            let row = run.row(case)?;
            let reading = Reading::of_row(row, "new", "old");
            let mut line = vec![case.name(), truth.to_string()];
            line.extend(Reading::cells(reading.as_ref(), truth.value));
            line.extend([cell(&row["status"]), run.exit_code.to_string(), cell(&row["method"])]);
            lines.push(line);
            let reading = reading.filter(|_| row["status"] == "ok");
            errors.extend(reading.map(|reading| lab::error(reading.value, truth.value)));
        }
    }
    lab::show(
        &format!("{title}: the new build's time over the old one's"),
        &["kernel", "plain loop", "yardstick", "interval", "error", "status", "exit", "method"],
        lines,
    );
    let within = errors.iter().filter(|&&error| error <= 0.05).count();
    let far_off = errors.iter().filter(|&&error| error > 0.10).count();
    println!(
        "{} of {} rows are ok. Of those, {within} ({:.0}%) are within 5% of the plain loop, and \
         {far_off} are off by over 10%.\nyardstick measured for {seconds:.0} s.\n",
        errors.len(),
        cases.len(),
        100.0 * within as f64 / errors.len().max(1) as f64,
    );
    Ok(())
}
