//! The hot loops of kept builds, for `--asm` to show beside those that got slower.

use anyhow::{Context, Result};

use super::Twins;
use crate::inspect::{self, Explained};
use crate::results::comparison::Verdict;
use crate::results::{self, CodeProfile};
use crate::run::visit::BATCH;
use crate::suite::Row;
use crate::worker::native::NativeCrew;
use crate::worker::{Crew, Placement};

const SAMPLES: u64 = 1000;

impl Twins<'_> {
    /// Sampled now, so it does not matter how the builds were saved.
    pub fn add_old_loops(
        &self,
        crew: &mut NativeCrew,
        rows: &[Row],
        document: &mut results::Suite,
    ) {
        let changes =
            document.comparisons.iter_mut().flat_map(|comparison| &mut comparison.changes);
        for change in changes.filter(|change| change.verdict == Verdict::Slower) {
            let kept =
                self.all.iter().find(|twin| twin.build == change.build).and_then(|twin| twin.kept);
            // Today's loop is there only with --asm.
            let is_sampled = |row: &results::Row| {
                row.kernel == change.kernel && row.code.contains_key(&change.build)
            };
            let Some((kept, index)) = kept.zip(document.rows.iter().position(is_sampled)) else {
                continue;
            };
            match sample(crew, kept, index, &rows[index]) {
                Ok(code) => change.old_code = Some(code),
                Err(error) => {
                    change.reason =
                        Some(format!("the kept build's hot loop was not found: {error:#}"))
                }
            }
        }
    }
}

fn sample(crew: &mut NativeCrew, build: usize, index: usize, row: &Row) -> Result<CodeProfile> {
    let target = crew.targets()[build].clone();
    crew.start(&[build])?;
    crew.place(Placement { row: index, batch: BATCH, ..Placement::default() })?;
    crew.bind(build)?;
    let profile = crew.profile(build, SAMPLES, inspect::imports(&target)?)?;
    crew.release(build)?;
    let mut explained = Explained::default();
    explained.add_library(
        (&target, target.library(&row.kernel)?),
        None,
        &[],
        &[(index, row, &profile)],
    )?;
    Ok(explained.codes.pop().context("nothing was sampled")?.1)
}
