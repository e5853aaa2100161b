//! Ratios whose true values are known.

use anyhow::{Context, Result};
use yardstick::results::{Pair, Suite};
use yardstick::{stats, verdict};

use crate::lab::{self, Condition, Lab, STOCK, error, percent, ratios};

const EXTREMES: [&str; 2] = ["--suite", "bench/kernels/extremes.toml"];

pub fn bias(lab: &Lab, runs: usize) -> Result<()> {
    let copies = ["copy 1", "copy 2", "copy 3", "copy 4", "copy 5"];
    let repeated = |builds: &[&str]| -> Result<Vec<Suite>> {
        let arguments = builds.iter().flat_map(|build| ["--build", build]).chain([
            "--suite",
            STOCK.manifest,
            "--reference",
            builds[0],
        ]);
        (0..runs).map(|_| lab.yardstick(arguments.clone())).collect()
    };
    let mut lines = Vec::new();
    let suites = repeated(&copies)?;
    for copy in &copies[1..] {
        lines.push(parity(&suites, &Pair::new(copy, copies[0]))?);
    }
    lines.push(parity(&repeated(&["cc -O2", "reordered"])?, &Pair::new("reordered", "cc -O2"))?);
    let headings = ["builds that should tie", "geomean", "stream_triad", "worst kernel", "off by"];
    lab::show(&format!("Bias: each ratio is the geomean of {runs} runs"), &headings, lines);
    Ok(())
}

fn parity(suites: &[Suite], pair: &Pair) -> Result<Vec<String>> {
    let by_run: Vec<Vec<f64>> =
        suites.iter().map(|suite| ratios(suite, pair)).collect::<Result<_>>()?;
    let rows = &suites[0].rows;
    let means: Vec<f64> = (0..rows.len())
        .map(|row| stats::geomean(&by_run.iter().map(|run| run[row]).collect::<Vec<_>>()))
        .collect();
    let named = || rows.iter().map(|row| &row.kernel).zip(&means);
    let (worst, mean) =
        named().max_by(|a, b| error(*a.1, 1.0).total_cmp(&error(*b.1, 1.0))).context("no rows")?;
    let streaming =
        named().find(|(kernel, _)| *kernel == "stream_triad").context("no streaming row")?.1;
    Ok(vec![
        format!("{} / {}", pair.of, pair.to),
        format!("{:.4}", stats::geomean(&means)),
        format!("{streaming:.4}"),
        worst.clone(),
        percent(error(*mean, 1.0)),
    ])
}

pub fn known(lab: &Lab, runs: usize) -> Result<()> {
    let mut lines = Vec::new();
    for condition in Condition::BOTH {
        let _load = lab.set_up(condition)?;
        for (build, truth, kernel) in [
            ("2x", 2.0, "chain"),
            ("2x", 2.0, "saxpy"),
            ("2x", 2.0, "2ms"),
            ("100x", 100.0, "chain"),
            ("100x", 100.0, "saxpy"),
            ("100x", 100.0, "40us"),
        ] {
            let arguments =
                EXTREMES.into_iter().chain(["--kernel", kernel, "--build", "1x", "--build", build]);
            let read =
                |_| Ok(ratios(&lab.yardstick(arguments.clone())?, &Pair::new(build, "1x"))?[0]);
            let values: Vec<f64> = (0..runs.div_ceil(3)).map(read).collect::<Result<_>>()?;
            let worst = values.iter().map(|&value| error(value, truth)).fold(0.0, f64::max);
            lines.push(vec![
                format!("{build} {kernel}, {}", condition.name()),
                format!("{:.3}", stats::median(&values)),
                percent(worst),
            ]);
        }
    }
    lab::show(
        &format!("Known ratios, {} runs each", runs.div_ceil(3)),
        &["case", "median", "worst error"],
        lines,
    );
    planted(lab, 2 * runs)?;
    extremes(lab)
}

fn planted(lab: &Lab, runs: usize) -> Result<()> {
    let mut lines = Vec::new();
    for kernel in ["short_chain", "saxpy"] {
        let (mut found, mut seconds) = (0, Vec::new());
        for _ in 0..runs {
            let columns = ["--build", "100x", "--build", "101x", "--reference", "100x"];
            let suite =
                lab.yardstick(EXTREMES.into_iter().chain(columns).chain(["--kernel", kernel]))?;
            let (row, ratio) = (&suite.rows[0], &suite.rows[0].ratios[0]);
            found += usize::from(
                ratio.differs(row.noise) && ratio.value > 1.0 && suite.measure_seconds <= 0.25,
            );
            seconds.push(suite.measure_seconds);
        }
        lines.push(vec![
            kernel.to_owned(),
            format!("{found} of {runs}"),
            format!("{:.3}", stats::median(&seconds)),
        ]);
    }
    lab::show("A planted 1% slowdown", &["kernel", "found within 0.25 s", "median seconds"], lines);
    Ok(())
}

fn extremes(lab: &Lab) -> Result<()> {
    let suite = lab.yardstick(
        EXTREMES.into_iter().chain(["--build", "1x", "--kernel", "tiny", "--kernel", "2s"]),
    )?;
    let line = |row: &yardstick::results::Row| {
        let samples = row.rounds.iter().map(|round| &round.samples["1x"]);
        vec![
            row.kernel.clone(),
            yardstick::report::units::duration(row.time_ns["1x"]),
            samples
                .map(|samples| samples.calls * samples.wall_ns.len() as u64)
                .sum::<u64>()
                .to_string(),
            percent(row.noise.unwrap_or(f64::NAN)),
            if verdict::close_to_empty(row) { "yes" } else { "no" }.to_owned(),
        ]
    };
    lab::show(
        "Extremes",
        &["kernel", "a call", "timed calls", "noise", "marked as near empty"],
        suite.rows.iter().map(line).collect(),
    );
    Ok(())
}
