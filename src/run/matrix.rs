//! A matrix of configurations, at one boundary.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use indexmap::IndexSet;

use super::{Chosen, Run, command, counters, kept, python};
use crate::results::matrix::{Boundary, ExcludedTimes};
use crate::results::{self, CellStatus};
use crate::suite::matrix::Matrix;
use crate::suite::{Kind, Row, unknown};
use crate::worker::Cores;
use crate::worker::matrix::MatrixCrew;
use crate::{digest, python::entry_point};

/// Each matrix once for each boundary wanted, so that no table holds two.
pub fn at_boundaries(all: Vec<Chosen>, wanted: &[String]) -> Result<Vec<Chosen>> {
    let mut known = IndexSet::new();
    let mut each = Vec::new();
    for chosen in all {
        let Some(matrix) = &chosen.suite.manifest.matrix else {
            known.extend((chosen.suite.kind() == Kind::Process).then(|| command::BOUNDARY.into()));
            each.push(chosen);
            continue;
        };
        known.extend(matrix.boundary.keys().cloned());
        let mut names: Vec<&String> =
            matrix.boundary.keys().filter(|name| wanted.contains(name)).collect();
        if names.is_empty() {
            names.extend(matrix.boundary.keys().take(1));
        }
        for (position, name) in names.into_iter().enumerate() {
            let mut one = at_boundary(&chosen, matrix, name);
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
fn at_boundary(chosen: &Chosen, matrix: &Matrix, name: &str) -> Chosen {
    let mut chosen = chosen.clone();
    let boundary = &matrix.boundary[name];
    for row in &mut chosen.suite.rows {
        let kernel = Arc::make_mut(&mut row.kernel);
        kernel.entry = Some(format!("{}:{}", entry_point(kernel).0, boundary.function));
        (kernel.reset, kernel.answer) = (boundary.reset.clone(), boundary.answer.clone());
    }
    if let Some(matrix) = &mut chosen.suite.manifest.matrix {
        matrix.boundary.shift_insert(0, name.to_owned(), boundary.clone());
    }
    // Two configurations that are each one setting from the reference are two from each other.
    if let Some(reference) = &chosen.lineup.reference {
        chosen.lineup.pairs.retain(|pair| pair.to == *reference);
    }
    chosen
}

pub fn run(run: &Run, chosen: &Chosen, matrix: &Matrix) -> Result<results::Suite> {
    let (name, boundary) = matrix.boundary.first().context("the matrix has no boundary")?;
    let (mut built, mut document) = python::compile(run, chosen)?;
    document.boundary = Some(Boundary { name: name.clone(), covers: boundary.covers.clone() });
    let columns = &chosen.lineup.columns;
    let mut settings: Vec<_> = columns.iter().map(|column| column.build.settings.clone()).collect();
    for (build, settings) in document.builds.iter_mut().zip(&settings) {
        build.settings = serde_json::from_value(serde_json::to_value(settings)?)?;
    }
    let twins = kept::join(run, chosen, &mut built)?;
    for twin in twins.all.iter().filter(|twin| twin.kept.is_some()) {
        settings.push(settings[twin.today].clone());
    }

    let (core, rows) = (run.claim_core()?, &chosen.suite.rows);
    let cores = Cores::new(core.as_ref());
    describe_workloads(&mut document, rows, &cores)?;
    let (crew, work) = (python::crew(run, &chosen.suite, built)?, run.workspace.new_folder()?);
    let mut crew = MatrixCrew::new(crew, rows, boundary, settings, &work, cores)?;
    twins.verify_and_measure(&mut crew, rows, &mut document)?;
    keep_apart(&mut document, std::mem::take(&mut crew.apart));
    counters::count(run, &mut crew, &mut document)?;
    Ok(document)
}

/// Hashes each workload, and leaves out a row that needs more cores than there are.
pub fn describe_workloads(
    document: &mut results::Suite,
    rows: &[Row],
    cores: &Cores,
) -> Result<()> {
    for (row, entry) in document.rows.iter_mut().zip(rows) {
        if let Some(workload) = &entry.kernel.workload {
            document.inputs.insert(entry.kernel.name.clone(), digest::of_file(workload)?);
        }
        row.cores = entry.kernel.cores;
        let (wanted, available) = (row.cores.unwrap_or(1), cores.available());
        for cell in row.builds.values_mut().filter(|cell| cell.status == CellStatus::Ok) {
            if wanted > available {
                cell.status = CellStatus::Absent;
                cell.reason =
                    Some(format!("it needs {wanted} cores, and this run has {available}"));
            }
        }
    }
    Ok(())
}

/// Only for the builds that got a time.
pub fn keep_apart(
    document: &mut results::Suite,
    mut apart: HashMap<(usize, usize), ExcludedTimes>,
) {
    for (index, row) in document.rows.iter_mut().enumerate() {
        for (position, build) in document.builds.iter().enumerate() {
            if row.time_ns.contains_key(&build.name) {
                row.builds[&build.name].apart =
                    Some(apart.remove(&(index, position)).unwrap_or_default());
            }
        }
    }
}
