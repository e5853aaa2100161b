//! What a run is compared with, and the comparisons that need no clock.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::folder::SavedBuilds;
use crate::results::{self, Results};
use crate::selection::{ColumnSelection, RowSelection, SelectedSuite};
use crate::suite::{self, AxisValue, Kernel, Point, Value};
use crate::verdict::compare::rows::Scope;
use crate::verdict::compare::{ComparisonRule, Side, compare_suite, conditions, kernel_of};

/// What a run is to be compared with, and where its builds are to be saved.
#[derive(Clone, Debug, Default)]
pub struct Comparing {
    /// The file's name, and what it held before this run could replace it.
    pub baseline: Option<(String, Results)>,
    pub against: Option<SavedBuilds>,
    /// A git revision, which is built to give `against`.
    pub revision: Option<String>,
    pub save_builds: Option<PathBuf>,
    pub rule: ComparisonRule,
}

impl Comparing {
    pub(crate) fn saves_or_restores(&self) -> bool {
        self.save_builds.is_some() || self.against.is_some() || self.revision.is_some()
    }

    /// Finds whatever can be found wrong before anything is built.
    pub(crate) fn require_fit(&self, suites: &[SelectedSuite]) -> Result<()> {
        let against = self.against.iter().map(|saved| (&saved.name, &saved.description.results));
        let earlier: Vec<_> =
            self.baseline.iter().map(|(name, old)| (name, old)).chain(against).collect();
        for (name, old) in &earlier {
            let held: Vec<&str> = old.suites.iter().map(|suite| &*suite.name).collect();
            ensure!(
                suites.iter().any(|selected| held.contains(&&*selected.suite.name)),
                "{name} has none of this run's suites; it has `{}`",
                held.join("`, `")
            );
        }
        // Self-timing executables have no rows until they have run, nor a revision until it is built.
        let is_unbuilt = self.revision.is_some() && self.against.is_none();
        if is_unbuilt || suites.iter().any(|selected| selected.row_names.is_empty()) {
            return Ok(());
        }
        let old_rows =
            earlier.iter().flat_map(|(_, old)| &old.suites).flat_map(|suite| &suite.rows);
        let declared = suites.iter().flat_map(|selected| &selected.suite.manifest.kernel);
        let names = (old_rows.map(|row| &row.kernel))
            .chain(declared.map(|kernel| &kernel.name))
            .chain(suites.iter().flat_map(|selected| &selected.row_names));
        self.rule.require_known(names.map(String::as_str))
    }

    /// Completes the comparisons. `results` must have lost its private paths, as the earlier runs did.
    pub(crate) fn conclude(
        &self,
        selection: (&RowSelection, &ColumnSelection),
        results: &mut Results,
    ) -> Result<()> {
        let Self { baseline, against, rule, .. } = self;
        for index in 0..results.suites.len() {
            let mut comparisons = std::mem::take(&mut results.suites[index].comparisons);
            let new = Side { results, suite: &results.suites[index] };
            let old = against
                .as_ref()
                .and_then(|saved| Side::named(&saved.description.results, &new.suite.name));
            if let Some((comparison, old)) = comparisons.first_mut().zip(old) {
                comparison.differences = conditions::differences(old, new, comparison.basis);
            }
            if let Some((source, old)) = baseline {
                comparisons.push(in_scope(selection, |scope| {
                    compare_suite(old, new, source, rule, scope)
                }));
            }
            results.suites[index].comparisons = comparisons;
        }
        if baseline.is_some() || against.is_some() {
            results.remove_private_paths()
        } else {
            Ok(())
        }
    }
}

/// Gives `work` the earlier rows and builds that this run's options would have taken.
pub(crate) fn in_scope<T>(
    (rows, columns): (&RowSelection, &ColumnSelection),
    work: impl FnOnce(Scope) -> T,
) -> T {
    let takes_row = |row: &results::Row| {
        let value = |(axis, label): (&String, &String)| {
            (axis.clone(), AxisValue::Plain(Value::Text(label.clone())))
        };
        let name = kernel_of(&row.kernel).to_owned();
        rows.takes(&suite::Row {
            name: row.kernel.clone(),
            kernel: Arc::new(Kernel { name, ..Kernel::default() }),
            point: Point(row.axes.iter().map(value).collect()),
            ..suite::Row::default()
        })
    };
    // Every build that --build names is a column, or the run would not have begun.
    work(Scope { takes_row: &takes_row, takes_build: &|_| columns.only.is_empty() })
}
