//! Whether the stock ratios that move with the length of a sample agree with a plain loop's.

use std::time::Duration;

use anyhow::Result;

use super::run::{self, Reading, Run, cell};
use super::{Options, load};
use crate::lab::{self, Lab};
use crate::plain;

const KERNELS: [&str; 4] = ["f32_stencil", "op_dispatch", "call_direct", "recurse_fib"];
const SUBJECT: &str = "rust";
const PEERS: [&str; 2] = ["cc -O2", "cc -O3"];
/// The gaps in question are a few percent, so these loops get longer than the others.
const BUDGET_EACH: Duration = Duration::from_secs(15);

pub fn run(lab: &Lab, options: &Options) -> Result<()> {
    let manifest = load("data/codegen.toml")?;
    let builds = PEERS.into_iter().chain([SUBJECT]).map(|name| manifest.build(name));
    let mut cases = options.cases(&manifest, &builds.collect::<Result<Vec<_>>>()?);
    cases.retain(|case| KERNELS.contains(&case.kernel.name.as_str()));
    if cases.is_empty() {
        println!("Stock kernels: none\n");
        return Ok(());
    }
    let times = plain::times(lab, &cases, BUDGET_EACH, options.plain.as_deref())?;
    // The whole table is run, since that is where a user reads these ratios.
    let selected = if options.only.is_some() { &cases[..] } else { &[] };
    let run = Run::of(lab, &mut run::command(lab, options, "codegen".as_ref(), selected)?)?;

    let (mut lines, mut agreeing) = (Vec::new(), 0);
    for (case, times) in cases.iter().zip(times) {
        let row = run.row(case)?;
        for peer in PEERS {
            let (truth, reading) =
                (times.ratio(SUBJECT, peer), Reading::of_row(row, SUBJECT, peer));
            let mut line = vec![format!("{} vs {peer}", case.kernel.name), truth.to_string()];
            line.extend(Reading::cells(reading.as_ref(), truth.value));
            line.extend([cell(&row["status"]), cell(&row["method"])]);
            lines.push(line);
            agreeing += usize::from(reading.is_some_and(|reading| {
                lab::error(reading.value, truth.value) <= 0.03 || reading.holds(truth.value)
            }));
        }
    }
    let ratios = lines.len();
    lab::show(
        "Stock kernels: Rust's time over each C build's",
        &["kernel", "plain loop", "yardstick", "interval", "error", "status", "method"],
        lines,
    );
    println!(
        "{agreeing} of {ratios} ratios are within 3% of the plain loop's, or have an interval that \
         holds it. The run exited {}.\n",
        run.exit_code
    );
    Ok(())
}
