//! Whether intervals hold what they promise, and whether short samples read what long ones do.

use anyhow::{Context, Result};
use yardstick::results::{Pair, Ratio, Row, Suite};
use yardstick::stats;

use crate::lab::{self, Lab, Twinned, error, percent};

const LONGER: f64 = 30.0;

pub fn run(lab: &Lab, twinned: &Twinned, runs: usize) -> Result<()> {
    let suites: Vec<Suite> =
        (0..runs).map(|_| lab.yardstick(twinned.arguments())).collect::<Result<_>>()?;
    let rows = 0..suites[0].rows.len();
    let over_runs = |row: usize, pair: &Pair| -> Vec<&Ratio> {
        suites.iter().filter_map(|suite| suite.rows[row].ratio(pair)).collect()
    };
    let long_run = |ratios: &[&Ratio]| {
        stats::median(&ratios.iter().map(|ratio| ratio.value).collect::<Vec<_>>())
    };

    let mut lines = Vec::new();
    for (name, pair, truth) in
        [("identical", twinned.identical(), Some(1.0)), ("different", twinned.different(), None)]
    {
        let (mut held, mut errors, mut half_widths) = (Vec::new(), Vec::new(), Vec::new());
        for ratios in rows.clone().map(|row| over_runs(row, &pair)) {
            let truth = truth.unwrap_or_else(|| long_run(&ratios));
            for ratio in ratios {
                held.push(f64::from(
                    ratio.interval().is_some_and(|(low, high)| (low..=high).contains(&truth)),
                ));
                errors.push(error(ratio.value, truth));
                half_widths.extend(ratio.half_width());
            }
        }
        let far = errors.iter().filter(|&&error| error > 0.02).count() as f64 / errors.len() as f64;
        let figures = [
            stats::mean(&held),
            stats::median(&half_widths),
            stats::percentile(&errors, 95.0),
            far,
        ];
        lines.push([name.to_owned()].into_iter().chain(figures.map(percent)).collect());
    }
    let seconds =
        stats::median(&suites.iter().map(|suite| suite.measure_seconds).collect::<Vec<_>>());
    lab::show(
        &format!("{}: {runs} runs of {} kernels, {seconds:.2} s each", suites[0].name, rows.len()),
        &[
            "builds",
            "intervals that hold",
            "median half-width",
            "95th-percentile error",
            "off by over 2%",
        ],
        lines,
    );

    let mut gaps = Vec::new();
    for row in rows {
        let entry = &suites[0].rows[row];
        let long = with_longer_samples(lab, twinned, entry)?;
        let short = long_run(&over_runs(row, &twinned.different()));
        gaps.push((error(short, long.value), &entry.kernel, short, long));
    }
    gaps.sort_by(|a, b| b.0.total_cmp(&a.0));
    let within = gaps.iter().filter(|gap| gap.0 <= 0.02).count();
    let line = |(gap, kernel, short, long): &(f64, &String, f64, Ratio)| {
        let longer =
            format!("{:.3} ±{}", long.value, percent(long.half_width().unwrap_or(f64::NAN)));
        vec![(*kernel).clone(), format!("{short:.3}"), longer, percent(*gap)]
    };
    lab::show(
        &format!(
            "Against samples {LONGER} times longer: {within} of {} ratios agree within 2%. The worst:",
            gaps.len()
        ),
        &["kernel", "default", "longer", "gap"],
        gaps.iter().take(6).map(line).collect(),
    );
    Ok(())
}

/// With as many rounds as the row took by default, and at least enough for a narrow interval.
fn with_longer_samples(lab: &Lab, twinned: &Twinned, row: &Row) -> Result<Ratio> {
    let pair = twinned.different();
    let usual: Vec<f64> = row
        .rounds
        .iter()
        .flat_map(|round| &round.samples[&pair.of].wall_ns)
        .map(|&ns| ns as f64)
        .collect();
    let sample_time = format!("{}ns", (stats::median(&usual) * LONGER) as u64);
    let rounds = row.rounds.len().max(19).to_string();
    let arguments = [
        "--suite",
        twinned.manifest,
        "--build",
        &pair.of,
        "--build",
        &pair.to,
        "--kernel",
        &row.kernel,
    ];
    let suite = lab.yardstick(arguments.into_iter().chain([
        "--sample-time",
        &sample_time,
        "--rounds",
        &rounds,
    ]))?;
    suite.rows[0].ratio(&pair).cloned().context("the longer run gave no ratio")
}
