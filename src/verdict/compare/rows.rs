//! Matches up the rows and builds of two runs, and reports those that only one run has.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::{Side, conditions};
use crate::results::comparison::{Basis, Change, Comparison, Verdict};
use crate::results::{CellStatus, Row, Shard, Suite};
use crate::verdict::merge;

/// A build, and the build that its figure is a ratio to.
pub(crate) type ComparedBuilds = (String, Option<String>);

/// The parts of the baseline that the new run selected. Unselected parts do not count as missing.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub takes_row: &'a dyn Fn(&Row) -> bool,
    pub takes_build: &'a dyn Fn(&str) -> bool,
}

impl Scope<'_> {
    pub(crate) const WHOLE: Self = Self { takes_row: &|_| true, takes_build: &|_| true };
}

/// A column for each build of either run.
pub(crate) fn build_columns(old: Side, new: Side) -> IndexSet<ComparedBuilds> {
    let builds = new.suite.shown_builds().chain(old.suite.shown_builds());
    builds.map(|build| (build.name.clone(), None)).collect()
}

/// Matches up both runs' rows. `judge` is called with the old and the new row for each figure whose
/// builds ran in both.
pub(crate) fn line_up(
    (old, new): (Side, Side),
    basis: Basis,
    mut columns: IndexSet<ComparedBuilds>,
    scope: Scope,
    judge: impl Fn(Change, &Row, &Row) -> Change,
) -> Comparison {
    columns.retain(|(build, to)| {
        let is_run = |name: &str| new.suite.shown_builds().any(|build| build.name == name);
        std::iter::once(build).chain(to).all(|name| is_run(name) || (scope.takes_build)(name))
    });
    let old_rows: HashMap<&str, &Row> =
        old.suite.rows.iter().map(|row| (&*row.kernel, row)).collect();
    let mut lined_up: Vec<_> = new
        .suite
        .rows
        .iter()
        .map(|row| (row, old_rows.get(&*row.kernel).copied(), Some(row)))
        .collect();

    let present: HashSet<&String> = new.suite.rows.iter().map(|row| &row.kernel).collect();
    let selected: HashSet<&String> = new.suite.selected.iter().collect();
    let shard = new.results.settings.shard;
    let mut left_out = Vec::new();
    for row in old.suite.rows.iter().filter(|row| !present.contains(&row.kernel)) {
        // A row that is gone belongs to no shard, so the first one reports it.
        let is_elsewhere =
            shard.is_some_and(|shard| selected.contains(&row.kernel) || shard.index > 1);
        match is_elsewhere || !(scope.takes_row)(row) {
            true => left_out.push(row.kernel.clone()),
            false => lined_up.push((row, Some(row), None)),
        }
    }

    let mut changes = Vec::new();
    for (named, old_row, new_row) in lined_up {
        for (build, to) in columns.iter().cloned() {
            let (kernel, group) = (named.kernel.clone(), named.group.clone());
            let change = Change { kernel, group, build, to, ..Change::default() };
            changes.extend(match (row_state(old_row, &change), row_state(new_row, &change)) {
                (_, RowState::Refused(reason)) => Some(change.with(Verdict::Refused, reason)),
                (RowState::Absent, RowState::Absent) => None,
                (_, RowState::Absent) => Some(Change { verdict: Verdict::Missing, ..change }),
                (RowState::Absent, _) => Some(match why_not_new(old, new, &named.kernel) {
                    Some(reason) if old_row.is_none() => {
                        change.with(Verdict::NotComparable, reason)
                    }
                    _ => Change { verdict: Verdict::New, ..change },
                }),
                (RowState::Refused(_), _) => {
                    Some(change.with(Verdict::New, "it was refused before"))
                }
                (RowState::Present(old), RowState::Present(new)) => Some(judge(change, old, new)),
            });
        }
    }
    Comparison {
        basis,
        identity: merge::baseline_identity(old.results, old.suite, basis),
        differences: conditions::differences(old, new, basis),
        same_compiler: conditions::same_compilers(old.suite, new.suite),
        left_out,
        changes,
        ..Comparison::default()
    }
}

/// The reason to think that a row which the old run lacks did exist then, if there is one.
fn why_not_new(old: Side, new: Side, row: &String) -> Option<String> {
    if let Some(Shard { index, count }) =
        old.results.settings.shard.filter(|_| old.suite.selected.contains(row))
    {
        return Some(format!(
            "the old run was shard {index}/{count}, and left it to another shard"
        ));
    }
    let is_unmatched = |suite: &&Suite| {
        Side::named(new.results, &suite.name).is_none()
            && !new.results.unfinished.contains(&suite.name)
    };
    let unmatched =
        old.results.suites.iter().find(is_unmatched).filter(|_| old.suite.name.is_empty())?;
    Some(format!(
        "the old run has no suite `{}`; if that was `{}`, give it that `name` again",
        new.suite.name, unmatched.name
    ))
}

enum RowState<'a> {
    Present(&'a Row),
    Absent,
    Refused(String),
}

fn row_state<'a>(row: Option<&'a Row>, change: &Change) -> RowState<'a> {
    let Some(row) = row else { return RowState::Absent };
    let cells = || {
        std::iter::once(&change.build).chain(&change.to).map(|name| (name, row.builds.get(name)))
    };
    for (name, cell) in cells() {
        if let Some(cell) = cell.filter(|cell| cell.status == CellStatus::Refused) {
            return RowState::Refused(format!(
                "{name}: {}",
                cell.reason.as_deref().unwrap_or_default()
            ));
        }
    }
    match cells().all(|(_, cell)| cell.is_some_and(|cell| cell.status == CellStatus::Ok)) {
        true => RowState::Present(row),
        false => RowState::Absent,
    }
}
