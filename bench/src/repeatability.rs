//! Whether intervals hold what they promise, and whether short samples read what long ones do.

use anyhow::Result;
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
    for row in &suites[0].rows {
        let [short, long] = short_and_long(lab, twinned, row)?;
        gaps.push((error(short, long), &row.kernel, short, long));
    }
    gaps.sort_by(|a, b| b.0.total_cmp(&a.0));
    let within = gaps.iter().filter(|gap| gap.0 <= 0.02).count();
    let line = |&(gap, kernel, short, long): &(f64, &String, f64, f64)| {
        vec![kernel.clone(), format!("{short:.3}"), format!("{long:.3}"), percent(gap)]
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

/// A row's ratio from default samples and from longer ones. They take turns, because the host's
/// state can move a true ratio within a minute.
fn short_and_long(lab: &Lab, twinned: &Twinned, row: &Row) -> Result<[f64; 2]> {
    const TURNS: usize = 3;
    let pair = twinned.different();
    let usual = row.rounds.iter().flat_map(|round| &round.samples[&pair.of].wall_ns);
    let usual_ns = stats::median(&usual.map(|&ns| ns as f64).collect::<Vec<_>>());
    let sample_time = format!("{}ns", (usual_ns * LONGER) as u64);
    let rounds = (row.rounds.len() / TURNS).max(5).to_string();
    let arguments = [
        "--suite",
        twinned.manifest,
        "--build",
        &pair.of,
        "--build",
        &pair.to,
        "--kernel",
        &row.kernel,
        "--rounds",
        &rounds,
    ];
    let mut values = [Vec::new(), Vec::new()];
    for _ in 0..TURNS {
        for (values, length) in values.iter_mut().zip([&[][..], &["--sample-time", &sample_time]]) {
            let suite = lab.yardstick(arguments.iter().chain(length).copied())?;
            values.push(lab::ratios(&suite, &pair)?[0]);
        }
    }
    Ok(values.map(|values| stats::median(&values)))
}
