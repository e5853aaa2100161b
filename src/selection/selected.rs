//! A suite, cut down to what was asked for.

use anyhow::{Result, ensure};
use indexmap::IndexSet;

use super::lineup::{ColumnSelection, Lineup};
use super::rows::RowSelection;
use crate::results::{CONTROL, Shard};
use crate::suite::{Kind, Suite};

#[derive(Clone)]
pub struct SelectedSuite {
    /// With only the rows that this run takes.
    pub suite: Suite,
    pub lineup: Lineup,
    /// The names of the selected rows, including those of other shards.
    pub row_names: Vec<String>,
}

impl SelectedSuite {
    /// An option has only to mean something in one of the suites. A suite that is left with no rows
    /// or no builds drops out.
    pub(crate) fn of_each(
        suites: Vec<Suite>,
        rows: &RowSelection,
        columns: &ColumnSelection,
        shard: Option<Shard>,
    ) -> Result<Vec<Self>> {
        // Self-timing executables have no rows until they have run.
        let has_rows = |suite: &Suite| suite.kind() != Kind::Executable;
        if suites.iter().all(has_rows) {
            rows.require_matches(&Vec::from_iter(suites.iter().flat_map(|suite| &suite.rows)))?;
        }
        let lineups = Lineup::of_each(&suites, columns)?;
        let mut all = Vec::new();
        for (suite, lineup) in suites.into_iter().zip(lineups) {
            let Some(mut lineup) = lineup else { continue };
            // A gate holds each build to a threshold, and takes no ratios.
            if suite.manifest.gate.is_some() {
                lineup.columns.retain(|column| column.name() != CONTROL);
                lineup.pairs.clear();
            }
            let mut selected = Self { suite, lineup, row_names: Vec::new() };
            selected.narrow(rows, shard);
            if !selected.row_names.is_empty() || !has_rows(&selected.suite) {
                all.push(selected);
            }
        }
        ensure!(!all.is_empty(), "no suite has both the kernels and the builds that were selected");
        Ok(all)
    }

    /// Keeps the selected rows that fall to this shard.
    pub(crate) fn narrow(&mut self, selection: &RowSelection, shard: Option<Shard>) {
        let rows = &mut self.suite.rows;
        rows.retain(|row| selection.takes(row));
        self.row_names = rows.iter().map(|row| row.name.clone()).collect();
        if let Some(Shard { index, count }) = shard {
            // A pair of rows is read as a quotient, so both go to one machine.
            let mut families = IndexSet::new();
            rows.retain(|row| families.insert_full(row.family()).0 % count == index - 1);
        }
    }
}
