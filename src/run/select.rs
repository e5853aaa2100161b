//! Which rows a run takes.

use anyhow::{Result, bail, ensure};
use indexmap::IndexSet;

use super::{Chosen, Lineup, Request, Selection};
use crate::results::Shard;
use crate::suite::{Kind, Row, Suite, unknown};

/// An option has only to mean something in one of the suites. A suite that is left with no rows
/// or no builds drops out.
pub fn across(suites: Vec<Suite>, request: &Request) -> Result<Vec<Chosen>> {
    // Executables have no rows until they have run.
    let has_rows = |suite: &Suite| suite.kind() != Kind::Executable;
    if suites.iter().all(has_rows) {
        require_matches(
            &request.selection,
            &suites.iter().flat_map(|suite| &suite.rows).collect::<Vec<_>>(),
        )?;
    }
    let lineups = Lineup::of_each(&suites, &request.columns)?;
    let mut all = Vec::new();
    for (suite, lineup) in suites.into_iter().zip(lineups) {
        let Some(lineup) = lineup else { continue };
        let mut chosen = Chosen { suite, lineup, selected: Vec::new() };
        narrow(&mut chosen, request);
        if !chosen.selected.is_empty() || !has_rows(&chosen.suite) {
            all.push(chosen);
        }
    }
    ensure!(!all.is_empty(), "no suite has both the kernels and the builds that were selected");
    Ok(all)
}

/// Keeps the selected rows that fall to this shard.
pub fn narrow(chosen: &mut Chosen, request: &Request) {
    let rows = &mut chosen.suite.rows;
    rows.retain(|row| is_selected(row, &request.selection));
    chosen.selected = rows.iter().map(|row| row.name.clone()).collect();
    if let Some(Shard { index, count }) = request.settings.shard {
        let mut units = IndexSet::new();
        rows.retain(|row| units.insert_full(unit(row)).0 % count == index - 1);
    }
}

/// A pair of rows is read as a quotient, so both go to one machine.
fn unit(row: &Row) -> String {
    row.point.row_name(row.kernel.against.as_ref().unwrap_or(&row.kernel.name))
}

pub fn require_matches(selection: &Selection, rows: &[&Row]) -> Result<()> {
    let kernels: IndexSet<&str> = rows.iter().map(|row| &*row.kernel.name).collect();
    for name in &selection.kernels {
        ensure!(
            rows.iter().any(|row| is_named(row, name)),
            "--kernel: {}",
            unknown("kernel", name, &kernels)
        );
    }
    for text in &selection.filters {
        ensure!(
            rows.iter().any(|row| row.name.contains(text)),
            "--filter: no kernel's name contains `{text}`; `yardstick list` shows them"
        );
    }
    for (axis, value) in &selection.wheres {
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
        rows.iter().any(|row| is_selected(row, selection)),
        "no kernel fits all of --filter, --kernel and --where"
    );
    Ok(())
}

/// Names and filters add rows; each axis then narrows them to the values given for it.
pub fn is_selected(row: &Row, Selection { filters, kernels, wheres }: &Selection) -> bool {
    let by_name = (filters.is_empty() && kernels.is_empty())
        || filters.iter().any(|text| row.name.contains(text))
        || kernels.iter().any(|name| is_named(row, name));
    let has_wanted_value = |axis: &String| {
        let label = label(row, axis);
        wheres.iter().any(|(other, value)| other == axis && Some(value) == label.as_ref())
    };
    by_name && wheres.iter().all(|(axis, _)| has_wanted_value(axis))
}

/// The kernel serves as an axis too.
fn label(row: &Row, axis: &str) -> Option<String> {
    let of_kernel = || (axis == "kernel").then(|| row.kernel.name.clone());
    row.point.0.get(axis).map(|value| value.label()).or_else(of_kernel)
}

fn is_named(row: &Row, name: &str) -> bool {
    row.name == name || row.kernel.name == name
}
