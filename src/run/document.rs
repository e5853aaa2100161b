//! A suite's results before anything has been called.

use anyhow::Result;

use super::{Chosen, Run, embedded};
use crate::results::{
    self, CONTROL, Cell, CellStatus, Compilation, FileHash, Repository, Throughput,
};
use crate::suite::Row;
use crate::suite::manifest::{Compare, Display, Isa};
use crate::toolchain::{Column, Profile};

/// `compilations` has an entry for each column.
pub fn begin(
    run: &Run,
    chosen: &Chosen,
    compilations: impl Iterator<Item = Compilation>,
) -> Result<results::Suite> {
    let Chosen { suite, lineup, selected } = chosen;
    let is_embedded = suite.folder().starts_with(run.workspace.embedded_root());
    let build = |(column, compilation): (&Column, Compilation)| results::Build {
        name: column.name().to_owned(),
        caveat: column.variant.caveat().map(str::to_owned),
        profile: (column.profile != Profile::Release).then(|| column.profile.name().to_owned()),
        claimed_isa: column.build.isa.map(|Isa::Baseline| "baseline".to_owned()),
        compilation,
        ..results::Build::default()
    };
    Ok(results::Suite {
        name: suite.name.clone(),
        subject: lineup.subject.clone(),
        reference: lineup.reference.clone(),
        compare_times: suite.manifest.compare == Some(Compare::Time),
        speedups: suite.manifest.display == Some(Display::Speedup),
        separate_groups: suite.manifest.separate_groups.clone(),
        manifests: suite.files.iter().map(|file| FileHash::of(file)).collect::<Result<_>>()?,
        repository: if is_embedded {
            embedded::repository()
        } else {
            Repository::holding(suite.folder())
        },
        builds: lineup.columns.iter().zip(compilations).map(build).collect(),
        pairs: lineup.pairs.clone(),
        selected: selected.clone(),
        rows: suite.rows.iter().map(|entry| row(entry, &lineup.columns)).collect(),
        ..results::Suite::default()
    })
}

fn row(entry: &Row, columns: &[Column]) -> results::Row {
    let cell = |column: &Column| {
        let reason = column.build.skip.get(&entry.kernel.name).cloned();
        let status = if reason.is_some() { CellStatus::Absent } else { CellStatus::Ok };
        (column.name().to_owned(), Cell { status, reason, ..Cell::default() })
    };
    results::Row {
        kernel: entry.name.clone(),
        group: entry.kernel.group.clone(),
        builds: columns.iter().filter(|column| column.name() != CONTROL).map(cell).collect(),
        axes: entry.point.labels(),
        throughput: entry.items.map(Throughput::Items).or(entry.bytes.map(Throughput::Bytes)),
        honesty: entry.kernel.honesty,
        against: entry.kernel.against.as_ref().map(|other| entry.point.row_name(other)),
        ..results::Row::default()
    }
}

/// A kernel that a build lacks is a declared gap if the build is partial, and else a refusal.
pub fn lacks(row: &mut results::Row, column: &Column, cause: String) {
    match row.builds.get_mut(column.name()) {
        Some(cell) if cell.status == CellStatus::Ok && column.build.partial => {
            (cell.status, cell.reason) =
                (CellStatus::Absent, Some("the port is partial".to_owned()));
        }
        Some(_) => row.refuse(column.name(), cause),
        None => {}
    }
}
