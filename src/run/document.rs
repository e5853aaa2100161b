//! Building a suite's results from its records.

use anyhow::Result;
use serde_json::json;

use crate::backend::Executors;
use crate::experiment::{BuiltColumn, Experiment, Record};
use crate::measure::{declare_gate, estimate, estimated_rows};
use crate::results::gate::GateRule;
use crate::results::matrix::Boundary;
use crate::results::{self, FileHash, Host, Repository};
use crate::selection::SelectedSuite;
use crate::suite::manifest::{Compare, Display, Isa};
use crate::toolchain::{Column, Profile};
use crate::workspace::{Workspace, embedded};
use crate::{digest, verdict};

pub(crate) struct Document<'a> {
    pub experiment: &'a Experiment<'a>,
    /// All that is known before anything is called.
    head: results::Suite,
    /// Programs that no kernel lists.
    unlisted: Vec<String>,
    /// When measuring began and ended, by the hardware's clock.
    began: f64,
    ended: Option<f64>,
}

impl<'a> Document<'a> {
    /// Also gives each record its part in the suite's gate, if it has one.
    pub fn new(
        experiment: &'a Experiment,
        SelectedSuite { suite, lineup, row_names }: &SelectedSuite,
        workspace: &Workspace,
        Executors { unlisted, check_seconds, .. }: Executors,
        records: &mut [Record],
    ) -> Result<Self> {
        let is_embedded = |path: &std::path::Path| path.starts_with(workspace.embedded_root());
        let mut head = results::Suite {
            name: suite.name.clone(),
            subject: lineup.subject.clone(),
            reference: lineup.reference.clone(),
            compare_times: suite.manifest.compare == Some(Compare::Time),
            speedups: suite.manifest.display == Some(Display::Speedup),
            separate_groups: suite.manifest.separate_groups.clone(),
            manifests: suite.files.iter().map(|file| FileHash::of(file)).collect::<Result<_>>()?,
            repository: match is_embedded(suite.folder()) {
                true => embedded::repository(),
                false => Repository::holding(suite.folder()),
            },
            builds: lineup.columns.iter().zip(&experiment.columns).map(build).collect(),
            pairs: lineup.pairs.clone(),
            selected: row_names.iter().chain(&unlisted).cloned().collect(),
            boundary: boundary(experiment),
            inferred: suite.inferred.clone(),
            not_run: suite.not_run.clone(),
            ..results::Suite::default()
        };
        for kernel in suite.rows.iter().map(|row| &row.kernel) {
            if let Some(workload) = &kernel.workload {
                head.inputs.insert(kernel.name.clone(), digest::of_file(workload)?);
            }
        }
        if let Some(declared) = &suite.manifest.gate {
            // A manifest that is extended has as much say in the rule as the one that extends it.
            let inherited = suite.files.iter().skip(1).filter(|file| !is_embedded(file));
            let theirs = inherited.filter_map(|file| Repository::holding(file.parent()?));
            let is_dirty = theirs.chain(head.repository.clone()).any(|it| it.dirty);
            head.gate = Some(declare_gate(experiment, declared, is_dirty, records)?);
        }
        let began = experiment.hardware.now() - check_seconds;
        Ok(Self { experiment, head, unlisted, began, ended: None })
    }

    pub(crate) fn gate_rule(&self) -> Option<&GateRule> {
        self.head.gate.as_ref().map(|gate| &gate.rule)
    }

    /// What follows is no part of the measuring time.
    pub(crate) fn stop_clock(&mut self) {
        self.ended = Some(self.experiment.hardware.now());
    }

    /// The results as the records now stand.
    pub fn build(&self, records: &[Record], hosts: &[Host]) -> results::Suite {
        let (experiment, mut suite) = (self.experiment, self.head.clone());
        suite.measure_seconds = self.ended.unwrap_or(experiment.hardware.now()) - self.began;
        suite.rows = estimated_rows(experiment, records, &Vec::from_iter(0..records.len()));
        suite.geomeans = estimate::geomeans(&suite);
        if suite.gate.is_some() {
            verdict::gate::record(&mut suite, hosts);
        }
        // Times outside a boundary are given only beside one inside it.
        for row in &mut suite.rows {
            for (build, cell) in &mut row.builds {
                let is_due = suite.boundary.is_some() && row.time_ns.contains_key(build);
                cell.excluded_times =
                    is_due.then(|| cell.excluded_times.take().unwrap_or_default());
            }
        }
        // A program that no kernel lists would silently go unmeasured, so it gets a refused row.
        let is_first_shard = experiment.settings.shard.is_none_or(|shard| shard.index == 1);
        for file in self.unlisted.iter().filter(|_| is_first_shard) {
            let mut row = results::Row { kernel: file.clone(), ..results::Row::default() };
            for build in suite.shown_builds() {
                let reason = "the program is on disk, but no [[kernel]] lists it";
                row.refuse(&build.name, reason.to_owned());
            }
            suite.rows.push(row);
        }
        suite
    }

    /// Also hashes the inputs, all of which have been generated by now.
    pub(crate) fn finish(mut self, records: &[Record], hosts: &[Host]) -> results::Suite {
        self.head.inputs.extend(self.experiment.inputs.borrow().hashes());
        self.build(records, hosts)
    }
}

fn build((column, built): (&Column, &BuiltColumn)) -> results::Build {
    let settings = column.build.settings.iter();
    results::Build {
        name: built.name.clone(),
        caveat: column.variant.caveat().map(str::to_owned),
        profile: (column.profile != Profile::Release).then(|| column.profile.name().to_owned()),
        claimed_isa: column.build.isa.map(|Isa::Baseline| "baseline".to_owned()),
        declared: column.build.declared(),
        settings: settings.map(|(name, value)| (name.clone(), json!(value))).collect(),
        ..built.executor.description.clone()
    }
}

/// A matrix's first boundary is the one that was selected.
fn boundary(experiment: &Experiment) -> Option<Boundary> {
    let declared = experiment.suite.manifest.matrix.as_ref().and_then(|it| it.boundary.first());
    let declared = declared.map(|(name, boundary)| (name.as_str(), boundary.covers.as_str()));
    let (name, covers) = declared.or(experiment.capabilities().find_map(|it| it.boundary))?;
    Some(Boundary { name: name.to_owned(), covers: covers.to_owned() })
}
