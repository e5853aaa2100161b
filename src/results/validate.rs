//! Rejects a results file with figures that no run could have stored, before it is rendered.

use anyhow::{Context, Result, ensure};

use super::{Ratio, Results, Row};

impl Results {
    pub(super) fn validate(&self) -> Result<()> {
        for suite in &self.suites {
            for row in &suite.rows {
                validate_row(row, self.hosts.len())
                    .with_context(|| format!("in the row `{}` of `{}`", row.kernel, suite.name))?;
            }
            ensure!(
                suite.geomeans.iter().all(|mean| is_valid(&mean.ratio)),
                "a geomean of `{}` is out of range",
                suite.name
            );
        }
        Ok(())
    }
}

fn validate_row(row: &Row, hosts: usize) -> Result<()> {
    ensure!(row.host < hosts, "its host is not listed");
    ensure!(row.time_ns.values().copied().all(is_in_range), "a time is out of range");
    ensure!(
        row.ratios.iter().chain(&row.control).chain(row.quotients.values()).all(is_valid),
        "a ratio is out of range"
    );
    for samples in row.rounds.iter().flat_map(|round| round.samples.values()) {
        let taken = samples.per_call(row.clock).count();
        ensure!(taken == samples.offset.len(), "its samples and their offsets differ in number");
        ensure!(taken == 0 || samples.calls > 0, "a sample has no calls");
    }
    Ok(())
}

fn is_valid(ratio: &Ratio) -> bool {
    [ratio.low, Some(ratio.value), ratio.high].into_iter().flatten().all(is_in_range)
}

/// Wide enough for any quotient of 64-bit counts, and narrow enough that quotients stay finite.
fn is_in_range(figure: f64) -> bool {
    (1e-40..1e40).contains(&figure)
}
