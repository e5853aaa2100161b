//! Which rows a run takes.

use anyhow::{Result, bail, ensure};
use indexmap::IndexSet;

use crate::suite::{Kernel, Row, unknown};

/// With nothing given, every row.
#[derive(Clone, Debug, Default)]
pub struct RowSelection {
    pub filters: Vec<String>,
    pub kernels: Vec<String>,
    /// Axes and their values.
    pub wheres: Vec<(String, String)>,
}

impl RowSelection {
    pub(crate) fn require_matches(&self, rows: &[&Row]) -> Result<()> {
        let kernels: IndexSet<&str> = rows.iter().map(|row| &*row.kernel.name).collect();
        for name in &self.kernels {
            ensure!(
                rows.iter().any(|row| is_named(row, name)),
                "--kernel: {}",
                unknown("kernel", name, &kernels)
            );
        }
        for text in &self.filters {
            ensure!(
                rows.iter().any(|row| row.name.contains(text)),
                "--filter: no kernel's name contains `{text}`; `yardstick list` shows them"
            );
        }
        for (axis, value) in &self.wheres {
            let values: IndexSet<String> = rows.iter().filter_map(|row| label(row, axis)).collect();
            if values.is_empty() {
                bail!(
                    "--where: {}",
                    unknown(
                        "axis",
                        axis,
                        rows.iter().flat_map(|row| row.point.0.keys()).collect::<IndexSet<_>>()
                    )
                );
            }
            ensure!(values.contains(value), "--where: {}", unknown(axis, value, &values));
        }
        ensure!(
            rows.iter().any(|row| self.takes(row)),
            "no kernel fits all of --filter, --kernel and --where"
        );
        Ok(())
    }

    /// Whether a kernel of this name could be taken, whatever it is swept over.
    pub(crate) fn may_take(&self, name: &str) -> bool {
        let kernel = Kernel { name: name.to_owned(), ..Kernel::default() };
        let by_name = Self { wheres: Vec::new(), ..self.clone() };
        by_name.takes(&Row { name: name.to_owned(), kernel: kernel.into(), ..Row::default() })
    }

    /// Names and filters add rows; each axis then narrows them to the values given for it.
    pub fn takes(&self, row: &Row) -> bool {
        let Self { filters, kernels, wheres } = self;
        let by_name = (filters.is_empty() && kernels.is_empty())
            || filters.iter().any(|text| row.name.contains(text))
            || kernels.iter().any(|name| is_named(row, name));
        let has_wanted_value = |axis: &String| {
            let label = label(row, axis);
            wheres.iter().any(|(other, value)| other == axis && Some(value) == label.as_ref())
        };
        by_name && wheres.iter().all(|(axis, _)| has_wanted_value(axis))
    }
}

/// The kernel serves as an axis too.
fn label(row: &Row, axis: &str) -> Option<String> {
    let of_kernel = || (axis == "kernel").then(|| row.kernel.name.clone());
    row.point.0.get(axis).map(|value| value.label()).or_else(of_kernel)
}

fn is_named(row: &Row, name: &str) -> bool {
    row.name == name || row.kernel.name == name
}
