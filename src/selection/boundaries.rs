//! `--boundary`: what is inside the clock, for a matrix that offers a choice.

use std::sync::Arc;

use anyhow::{Result, ensure};
use indexmap::IndexSet;

use super::selected::SelectedSuite;
use crate::backend::python::build::entry_point;
use crate::suite::matrix::Matrix;
use crate::suite::unknown;

/// Each matrix once for each boundary wanted, so that no table holds two. `fixed` has the
/// boundaries of the suites that offer no choice.
pub(crate) fn at_boundaries(
    all: Vec<SelectedSuite>,
    wanted: &[String],
    fixed: &[&str],
) -> Result<Vec<SelectedSuite>> {
    let mut known: IndexSet<String> = fixed.iter().map(|&name| name.to_owned()).collect();
    let mut each = Vec::new();
    for selected in all {
        let Some(matrix) = &selected.suite.manifest.matrix else {
            each.push(selected);
            continue;
        };
        known.extend(matrix.boundary.keys().cloned());
        let mut names: Vec<&String> =
            matrix.boundary.keys().filter(|name| wanted.contains(name)).collect();
        if names.is_empty() {
            names.extend(matrix.boundary.keys().take(1));
        }
        for (position, name) in names.into_iter().enumerate() {
            let mut one = at_boundary(&selected, matrix, name);
            if position > 0 {
                one.suite.name = format!("{} ({name})", one.suite.name);
            }
            each.push(one);
        }
    }
    for name in wanted {
        ensure!(known.contains(name), "--boundary: {}", unknown("boundary", name, &known));
    }
    Ok(each)
}

/// The suite with that boundary first, and with its functions as every kernel's.
fn at_boundary(selected: &SelectedSuite, matrix: &Matrix, name: &str) -> SelectedSuite {
    let mut selected = selected.clone();
    let boundary = &matrix.boundary[name];
    for row in &mut selected.suite.rows {
        let kernel = Arc::make_mut(&mut row.kernel);
        kernel.entry = Some(format!("{}:{}", entry_point(kernel).0, boundary.function));
        (kernel.reset, kernel.answer) = (boundary.reset.clone(), boundary.answer.clone());
    }
    if let Some(matrix) = &mut selected.suite.manifest.matrix {
        matrix.boundary.shift_insert(0, name.to_owned(), boundary.clone());
    }
    // Two configurations that are each one setting from the reference are two from each other.
    if let Some(reference) = &selected.lineup.reference {
        selected.lineup.pairs.retain(|pair| pair.to == *reference);
    }
    selected
}
