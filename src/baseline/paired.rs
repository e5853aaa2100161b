//! `--against`: saved builds as baseline columns, timed in the same rounds as the current ones.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use indexmap::IndexMap;

use super::comparing::in_scope;
use super::confirm::{self, Pairing};
use super::description::{SavedSuite, usable};
use super::folder::SavedBuilds;
use super::loaded::Loaded;
use super::signature;
use crate::backend::{BaselineMatch, Context, Restored};
use crate::experiment::{BuiltColumn, Experiment, Record, Role};
use crate::measure::Timing;
use crate::results::comparison::{BaselineSamples, Basis, Change, Comparison, Verdict};
use crate::results::{self, CellStatus, IsaLevel, Results, Round};
use crate::selection::{ColumnSelection, RowSelection};
use crate::verdict::compare::paired::Threshold;
use crate::verdict::compare::{ComparisonRule, Side, conditions, rows};

/// One suite's comparison with saved builds, as it goes on.
pub struct Baselines<'a> {
    saved: &'a SavedBuilds,
    rule: &'a ComparisonRule,
    restored: Vec<Baseline>,
    /// The run's work folder, which holds the builds' own files.
    work: PathBuf,
    /// The cells that are still to be judged, each with whether its code is unchanged.
    open: Vec<(Pairing, bool)>,
    /// By row and current column.
    findings: HashMap<(usize, usize), Change>,
    samples: IndexMap<String, BaselineSamples>,
    /// When the answers had been checked and timing began, by the hardware's clock.
    checked_at: f64,
}

/// The saved build of one shown column.
struct Baseline {
    of: usize,
    /// Its own column, unless it could not be restored.
    column: Option<usize>,
    /// By row.
    matches: Vec<BaselineMatch>,
}

impl<'a> Baselines<'a> {
    /// Adds a column to `experiment` for each shown one that was saved and can be restored.
    pub fn restore(
        saved: &'a SavedBuilds,
        rule: &'a ComparisonRule,
        experiment: &mut Experiment,
        context: &Context,
    ) -> Result<Self> {
        let (suite, mut restored) = (experiment.suite, Vec::new());
        for of in Vec::from_iter(experiment.shown()) {
            let current = &experiment.columns[of];
            let old = saved.description.suite(&suite.name);
            let Some((old, entry)) =
                old.and_then(|old| Some((old, old.builds.get(&current.name)?)))
            else {
                continue;
            };
            let outcome = saved.require_this_machine().and_then(|()| {
                let saver = current.executor.saver.as_ref().context("it cannot be restored")?;
                saver.restore(context, &saved.objects, &usable(entry, suite)?)
            });
            restored.push(match outcome {
                Ok(Restored { executor, mut matches }) => {
                    let (name, capabilities) =
                        (format!("{} (kept)", current.name), current.capabilities);
                    ensure!(
                        experiment.columns.iter().all(|column| column.name != name),
                        "--against needs the name `{name}` for itself"
                    );
                    check_signatures(experiment, old, &mut matches);
                    let (role, column) = (Role::Baseline { of }, Some(experiment.columns.len()));
                    experiment.columns.push(BuiltColumn { name, role, capabilities, executor });
                    Baseline { of, column, matches }
                }
                Err(error) => {
                    let unfit = BaselineMatch::Unfit(format!("{error:#}"));
                    Baseline { of, column: None, matches: vec![unfit; suite.rows.len()] }
                }
            });
        }
        let (open, findings, samples, checked_at) = Default::default();
        let work = context.workspace.work_folder().to_owned();
        Ok(Self { saved, rule, restored, work, open, findings, samples, checked_at })
    }

    /// Before anything is called, leaves a baseline out of the rows where it cannot be compared.
    /// `new` is the suite's results so far.
    pub(crate) fn leave_out_unfit(&mut self, new: &results::Suite, records: &mut [Record]) {
        let nothing = results::Suite::default();
        let old = self.old(&new.name, &nothing).suite;
        let old_rows: HashMap<&str, &results::Row> =
            old.rows.iter().map(|row| (&*row.kernel, row)).collect();
        let obstacle = conditions::why_incomparable(old, new);
        for Baseline { of, column, matches } in &self.restored {
            let build = &new.builds[*of];
            // A matrix hands a baseline the current settings, so it could not show a change in them.
            let has_old_settings = old
                .builds
                .iter()
                .any(|it| (&it.name, &it.settings) == (&build.name, &build.settings));
            for (row, record) in records.iter_mut().enumerate() {
                let old_row = old_rows.get(&*new.rows[row].kernel);
                let old_cell = old_row.and_then(|row| row.builds.get(&build.name));
                let old_cell =
                    old_cell.filter(|it| it.status == CellStatus::Ok && record.runs(*of));
                let new_cell = &record.cells[*of];
                let unfit = old_cell.and_then(|old_cell| {
                    (obstacle.clone())
                        .or_else(|| matches[row].why_unfit(old_cell, new_cell, IsaLevel::of_host()))
                        .or_else(|| (!has_old_settings).then(|| "its settings have changed".into()))
                });
                match (old_cell.zip(*column), unfit) {
                    (Some((_, baseline)), None) => {
                        let is_unchanged =
                            matches[row].is_unchanged(&record.cells[baseline], new_cell);
                        self.open.push((Pairing { row, current: *of, baseline }, is_unchanged));
                    }
                    (_, unfit) => {
                        let finding = |why| Change::default().with(Verdict::NotComparable, why);
                        self.findings.extend(unfit.map(|why| ((row, *of), finding(why))));
                        column.iter().for_each(|&column| record.leave_out(column));
                    }
                }
            }
        }
    }

    /// Once answers are checked, leaves it out of the rows that need no timing too.
    pub(crate) fn leave_out_decided(&mut self, experiment: &Experiment, records: &mut [Record]) {
        self.checked_at = experiment.hardware.now();
        let (saved, mut loaded) =
            (self.saved.description.suite(&experiment.suite.name), Loaded::new(&self.work));
        let saved_files =
            Vec::from_iter(self.saved.description.strings().into_iter().map(str::to_owned));
        self.open.retain(|&(pairing, is_unchanged)| {
            let record = &mut records[pairing.row];
            let current = &experiment.columns[pairing.current];
            // Version 0.2.0 saved all that a native build should load, and no list for any other.
            let then = (saved.and_then(|it| it.loaded.get(&current.name))).or(current
                .executor
                .binary
                .as_ref()
                .map(|_| &saved_files));
            let mut unknown = |column| loaded.first_unknown(record, column, then?);
            let replaced = unknown(pairing.baseline).map(|name| {
                format!("the kept build loads {name}, which has changed or was not kept with it")
            });
            let is_unchanged = is_unchanged && unknown(pairing.current).is_none();
            let other_answer = record.other_answers.get(&pairing.baseline);
            let unchanged = || Change { verdict: Verdict::Unchanged, ..Change::default() };
            let finding = (pairing.failure(experiment, record))
                .or(replaced.map(|why| Change::default().with(Verdict::NotComparable, why)))
                .or(other_answer.map(|how| Change::default().with(Verdict::OtherAnswer, how)))
                .or(is_unchanged.then(unchanged));
            let Some(finding) = finding else { return true };
            record.leave_out(pairing.baseline);
            self.findings.insert((pairing.row, pairing.current), finding);
            false
        });
    }

    /// Judges the cells that were timed, with fresh rounds for those that may have changed.
    pub(crate) fn confirm(
        &mut self,
        experiment: &Experiment,
        timing: &mut dyn Timing,
        records: &[Record],
    ) -> Result<()> {
        let threshold = Threshold(self.rule.threshold(Basis::SavedBuilds));
        let limits = (threshold, experiment.hardware.now() - self.checked_at);
        let open: Vec<Pairing> = self.open.iter().map(|&(pairing, _)| pairing).collect();
        let fresh = confirm::judge(experiment, timing, records, &open, limits, &mut self.findings)?;
        let baselines = &experiment.columns[experiment.lineup.columns.len()..];
        let of_baselines = |round: &Round| {
            let mut round = round.clone();
            round.samples.retain(|name, _| baselines.iter().any(|column| column.name == *name));
            round
        };
        for (row, (record, fresh)) in records.iter().zip(fresh).enumerate() {
            if open.iter().any(|pairing| pairing.row == row) && !record.rounds.is_empty() {
                let samples = BaselineSamples {
                    rounds: record.rounds.iter().map(of_baselines).collect(),
                    confirmation_clock: (!fresh.rounds.is_empty()).then_some(fresh.clock),
                    confirmation: fresh.rounds,
                };
                self.samples.insert(experiment.suite.rows[row].name.clone(), samples);
            }
        }
        Ok(())
    }

    /// Lines up the findings with both runs' rows. `new` is the suite's results, and
    /// `run` is the run so far.
    pub fn comparison(
        self,
        experiment: &Experiment,
        selection: (&RowSelection, &ColumnSelection),
        new: &results::Suite,
        run: &Results,
    ) -> Comparison {
        let nothing = results::Suite::default();
        let (old, new) = (self.old(&new.name, &nothing), Side { results: run, suite: new });
        let named = |&(row, column): &(usize, usize)| {
            (&*experiment.suite.rows[row].name, &*experiment.columns[column].name)
        };
        let findings: HashMap<_, _> =
            self.findings.iter().map(|(at, it)| (named(at), it)).collect();
        let judge = |change: Change, _: &results::Row, _: &results::Row| {
            let Some(&found) = findings.get(&(&*change.kernel, &*change.build)) else {
                return change.with(Verdict::NotComparable, "its files were not kept");
            };
            let Change { kernel, group, build, .. } = change.clone();
            Change { kernel, group, build, ..found.clone() }
        };
        let (basis, columns) = (Basis::SavedBuilds, rows::build_columns(old, new));
        let mut comparison =
            in_scope(selection, |scope| rows::line_up((old, new), basis, columns, scope, judge));
        if self.saved.revision.is_some() {
            comparison.changes.iter_mut().for_each(|change| withhold_if_refused(old.suite, change));
        }
        self.rule.apply(&mut comparison.changes);
        let (source, threshold) = (self.saved.name.clone(), self.rule.threshold(basis));
        let revision = self.saved.revision.clone();
        Comparison { source, revision, threshold, samples: self.samples, ..comparison }
    }

    /// The saved run's suite of this name, or else `nothing`.
    fn old<'b>(&self, name: &str, nothing: &'b results::Suite) -> Side<'b>
    where
        'a: 'b,
    {
        let results = &self.saved.description.results;
        Side::named(results, name).unwrap_or(Side { results, suite: nothing })
    }
}

/// Nobody has seen a revision's own results, and it may have been refused only for want of a file
/// that git ignores. So such a kernel must not pass as new.
fn withhold_if_refused(old: &results::Suite, change: &mut Change) {
    let row = old.rows.iter().find(|row| row.kernel == change.kernel);
    let cell = row.and_then(|row| row.builds.get(&change.build));
    if let Some(cell) = cell.filter(|it| it.status == CellStatus::Refused)
        && change.verdict == Verdict::New
    {
        let reason = cell.reason.as_deref().unwrap_or_default();
        let reason = format!("the revision's build was refused: {reason}");
        *change = change.clone().with(Verdict::NotComparable, reason);
    }
}

/// A saved kernel must not be called with other arguments than it was built for.
fn check_signatures(experiment: &Experiment, old: &SavedSuite, matches: &mut [BaselineMatch]) {
    for (row, matched) in experiment.suite.rows.iter().zip(matches) {
        let (was, now) = (old.signatures.get(&row.name), signature::of(row, experiment.suite));
        if was != Some(&now) {
            let was = was.map_or("not kept", String::as_str);
            *matched = BaselineMatch::Unfit(format!("its signature was {was}, and is now {now}"));
        }
    }
}
