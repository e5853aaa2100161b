//! Whether `--against` catches a cost of 10% that is paid only once in many calls.

use std::time::Duration;

use anyhow::Result;

use super::run::{self, Reading, Run, cell};
use super::{Options, load};
use crate::lab::{self, Lab, output_of};
use crate::plain;

const BUDGET_EACH: Duration = Duration::from_secs(4);

pub fn run(lab: &Lab, options: &Options) -> Result<()> {
    let mut old = load("bench/truth/periodic/old.toml")?;
    let mut new = load("bench/truth/periodic/new.toml")?;
    // `--against` needs the two builds to share a name, and the plain loop needs them not to.
    old.builds[0].name = "old".to_owned();
    new.builds[0].name = "new".to_owned();
    let cases = options.cases(&old, &[&old.builds[0], &new.builds[0]]);
    if cases.is_empty() {
        println!("Periodic costs: none\n");
        return Ok(());
    }
    let times = plain::times(lab, &cases, BUDGET_EACH, options.plain.as_deref())?;

    let saved = lab.path("periodic");
    let mut save = run::command(lab, options, &old.path, &cases)?;
    output_of(save.args(["--check", "--overwrite", "--save-builds"]).arg(&saved))?;
    let mut gate = run::command(lab, options, &new.path, &cases)?;
    let run = Run::of(lab, gate.arg("--against").arg(&saved))?;

    let (mut lines, mut caught) = (Vec::new(), 0);
    for (case, times) in cases.iter().zip(times) {
        let change = run::entry_for(&run.suite["comparisons"][0]["changes"], case)?;
        caught += usize::from(change["verdict"] == "slower" && run.exit_code == 1);
        let truth = times.ratio("new", "old");
        let mut line = vec![case.kernel.name.clone(), truth.to_string()];
        line.extend(Reading::cells(Reading::of_change(change).as_ref(), truth.value));
        line.extend([cell(&change["verdict"]), cell(&run.row(case)?["method"])]);
        lines.push(line);
    }
    lab::show(
        "--against, with 10% more work once in each period",
        &["kernel", "plain loop", "yardstick", "interval", "error", "verdict", "method"],
        lines,
    );
    println!("The gate caught {caught} of {}, and exited {}.\n", cases.len(), run.exit_code);
    Ok(())
}
