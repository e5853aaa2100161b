//! One run: select, then for each suite build, check, claim a core, measure, count and compare.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context as _, Result, ensure};

use super::checkpoint::{self, Checkpoints};
use super::document::Document;
use super::request::Request;
use super::secrets::secrets;
use crate::backend::{self, Backend, Context, Executors, LoaderLog};
use crate::baseline::{Baselines, BuildsToSave};
use crate::experiment::{BuiltColumn, Core, Experiment, Hardware, Record, Role, ThisMachine};
use crate::measure::{Adaptive, Fixed, Timing, find_threads};
use crate::results::secrets::Secrets;
use crate::results::{self, CONTROL, FORMAT, Host, Results};
use crate::selection::{self, SelectedSuite};
use crate::suite::{Row, Suite};
use crate::toolchain::Column;
use crate::verdict::gate::{Stage, first_stage};
use crate::workspace::Workspace;
use crate::{observe, verify};

pub struct Run<'a> {
    request: &'a Request,
    workspace: &'a Workspace,
    /// A column goes to the first of these that takes it.
    pub backends: Vec<&'a dyn Backend>,
    pub hardware: &'a dyn Hardware,
    /// The core that the last timed suite ended on, and that the next begins on.
    core: Cell<Option<usize>>,
    to_save: BuildsToSave,
    /// Those of the selected suites.
    secrets: OnceCell<Secrets>,
}

impl<'a> Run<'a> {
    pub fn new(request: &'a Request, workspace: &'a Workspace) -> Self {
        let (backends, (core, to_save, secrets)) = (backend::all(), Default::default());
        Self { request, workspace, backends, hardware: &ThisMachine, core, to_save, secrets }
    }

    /// Builds, checks and times every suite asked for.
    pub fn all(&self) -> Result<Results> {
        self.until_error().and_then(|(results, ending)| ending.map(|()| results))
    }

    /// As [`Self::all`], but an error in a later suite comes with the results of those before it.
    pub(crate) fn until_error(&self) -> Result<(Results, Result<()>)> {
        let request = self.request;
        Core::candidates(request.cpu)?;
        let mut results = Results {
            format: FORMAT,
            yardstick: env!("CARGO_PKG_VERSION").to_owned(),
            started: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            hosts: vec![Host::read(None)],
            settings: request.settings.clone(),
            suites: Vec::new(),
            unfinished: Vec::new(),
        };
        let suites = self.select()?;
        let secrets = self.secrets.get_or_init(|| secrets(suites.iter().map(|it| &it.suite)));
        let concluded = |mut results: Results| {
            results.make_shareable(secrets)?;
            request.comparing.conclude((&request.rows, &request.columns), &mut results)?;
            anyhow::Ok(results)
        };
        results.unfinished.extend(suites.iter().map(|selected| selected.suite.name.clone()));
        for selected in suites {
            match self.one(selected, &results).map_err(|error| secrets.hide_in(&error)) {
                Ok(suite) => results.add(suite),
                Err(error) if results.suites.is_empty() => return Err(error),
                Err(error) => return Ok((concluded(results)?, Err(error))),
            }
            results.hosts = vec![Host::read(self.core.get())];
            if !results.unfinished.is_empty() && !request.settings.check_only {
                checkpoint::save_between_suites(
                    &concluded(results.clone())?,
                    &request.result_files,
                );
            }
        }
        Ok((concluded(results)?, Ok(())))
    }

    /// Saves the builds of the run that gave `results`, if that was asked for.
    pub fn save_builds(&self, results: &Results) -> Result<()> {
        let folder = self.request.comparing.save_builds.as_ref();
        folder.map_or(Ok(()), |folder| self.to_save.save(folder, results))
    }

    /// Reads every suite before any is built, so that a mistake shows at once.
    pub fn select(&self) -> Result<Vec<SelectedSuite>> {
        let Request { rows, columns, settings, boundaries, comparing, .. } = self.request;
        let suites = self.request.load_suites(self.workspace)?;
        let selected = SelectedSuite::of_each(suites, rows, columns, settings.shard)?;
        let mut fixed_boundaries = Vec::new();
        for SelectedSuite { suite, lineup, .. } in &selected {
            for column in &lineup.columns {
                let can = self.backends[self.backend_of(suite, column)?].capabilities();
                fixed_boundaries.extend(can.boundary.map(|(name, _)| name));
                ensure!(
                    can.saves || !comparing.saves_or_restores(),
                    "the builds of `{}` are commands, which cannot be kept; use --json and --baseline",
                    suite.name
                );
            }
        }
        let selected = selection::at_boundaries(selected, boundaries, &fixed_boundaries)?;
        comparing.require_fit(&selected)?;
        self.request.require_changed_code_builds(&selected)?;
        Ok(selected)
    }

    /// Has each backend build its columns. The second value holds all else that the backends made.
    pub fn build(&self, selected: &SelectedSuite) -> Result<(Vec<BuiltColumn>, Executors)> {
        let SelectedSuite { suite, lineup, .. } = selected;
        let chosen = lineup.columns.iter().map(|column| self.backend_of(suite, column));
        let chosen: Vec<usize> = chosen.collect::<Result<_>>()?;
        let subject = lineup.columns.iter().position(|column| column.name() == lineup.subject);
        let (mut built, mut rest) = (Vec::new(), Executors::default());
        for (number, backend) in self.backends.iter().enumerate() {
            let positions = Vec::from_iter((0..chosen.len()).filter(|&at| chosen[at] == number));
            if positions.is_empty() {
                continue;
            }
            let columns = Vec::from_iter(positions.iter().map(|&at| lineup.columns[at].clone()));
            let executors = rest.absorb(backend.build(&self.context(selected), &columns)?);
            for (position, executor) in positions.into_iter().zip(executors) {
                let name = lineup.columns[position].name().to_owned();
                let role = subject
                    .filter(|_| name == CONTROL)
                    .map_or(Role::Shown, |of| Role::Control { of });
                let capabilities = backend.capabilities();
                built.push((position, BuiltColumn { name, role, capabilities, executor }));
            }
        }
        built.sort_by_key(|&(position, _)| position);
        Ok((built.into_iter().map(|(_, column)| column).collect(), rest))
    }

    pub fn context<'b>(&'b self, selected: &'b SelectedSuite) -> Context<'b> {
        Context {
            suite: &selected.suite,
            subject: &selected.lineup.subject,
            settings: &self.request.settings,
            workspace: self.workspace,
            compile_timeout: self.request.compile_timeout,
            update_ledger: self.request.update_ledger,
            worker_program: &self.request.worker_program,
            old_checkout: self
                .request
                .comparing
                .against
                .as_ref()
                .and_then(|it| it.checkout.as_deref()),
        }
    }

    /// `so_far` is the run without this suite, which a gate saves with its checkpoints.
    fn one(&self, mut selected: SelectedSuite, so_far: &Results) -> Result<results::Suite> {
        let Request { rows, columns, settings, comparing, .. } = self.request;
        let (built, mut rest) = self.build(&selected)?;
        self.add_discovered_rows(&mut selected, &mut rest)?;
        let context = self.context(&selected);
        let generator = rest.generator.take();
        let mut experiment = Experiment::new(&selected, &context, built, generator, self.hardware)?;
        if comparing.saves_or_restores() {
            experiment.loader_log = Some(LoaderLog::in_folder(&self.workspace.new_folder()?));
        }
        let restore = |saved| Baselines::restore(saved, &comparing.rule, &mut experiment, &context);
        let mut baselines = comparing.against.as_ref().map(restore).transpose()?;

        let mut records = experiment.records();
        if settings.inspecting.asm {
            observe::asm::explain(&mut experiment, &context, &columns.compilers.c, &mut records)?;
        }
        let mut document =
            Document::new(&experiment, &selected, self.workspace, rest, &mut records)?;
        if let Some(baselines) = &mut baselines {
            baselines.leave_out_unfit(&document.build(&records, &so_far.hosts), &mut records);
        }
        if !settings.check_only {
            if document.gate_rule().is_none() {
                find_threads(&experiment, &mut records)?;
            }
            self.claim_core(&experiment, &mut records)?;
        }
        self.check_and_time(&experiment, &document, &mut baselines, &mut records, so_far)?;
        document.stop_clock();
        if comparing.save_builds.is_some() {
            self.to_save.add(&experiment, &context, &records)?;
        }
        if settings.inspecting.counters {
            // Cycles depend on the core as times do. A check keeps its rows that want more cores.
            if settings.check_only {
                self.claim_core(&experiment, &mut [])?;
            }
            observe::counters::count(&experiment, self.workspace, &mut records)?;
        }
        self.core.set(experiment.core());

        let mut results = document.finish(&records, &so_far.hosts);
        if let Some(baselines) = baselines {
            let mut comparison =
                baselines.comparison(&experiment, (rows, columns), &results, so_far);
            if settings.inspecting.asm {
                observe::asm::add_baseline_loops(&experiment, &records, &mut comparison.changes)?;
            }
            results.comparisons.push(comparison);
        }
        Ok(results)
    }

    fn check_and_time(
        &self,
        experiment: &Experiment,
        document: &Document,
        baselines: &mut Option<Baselines>,
        records: &mut [Record],
        so_far: &Results,
    ) -> Result<()> {
        let check = experiment.suite.manifest.gate.as_ref().and_then(|gate| gate.check.as_deref());
        // Kernels with a check of their own can take no calls beyond their runs'.
        let first_calls =
            if check.is_none() { verify::all(experiment, records)? } else { Vec::new() };
        baselines.iter_mut().for_each(|it| it.leave_out_decided(experiment, records));
        let mut timing: Box<dyn Timing> = if let Some(rule) = document.gate_rule() {
            let is_borderline = |row, record: &Record, column: usize| {
                let rates =
                    experiment.results_row(row, record).rates(&experiment.columns[column].name, 1);
                first_stage(rule, &rates) == Stage::Borderline
            };
            let mut so_far = so_far.clone();
            so_far.hosts.iter_mut().for_each(|host| host.set_core(experiment.core()));
            let so_far = (so_far, self.secrets.get_or_init(Secrets::default));
            let mut checkpoints =
                Checkpoints::begin(self.request, self.workspace, document, so_far, records);
            let fixed = Fixed { experiment, rule, check };
            fixed.measure(records, is_borderline, |records, ended| {
                checkpoints.offer(records, ended)
            })?;
            Box::new(fixed)
        } else {
            let mut adaptive = Adaptive::new(experiment, &first_calls);
            if !experiment.settings.check_only {
                adaptive.measure(records)?;
            }
            Box::new(adaptive)
        };
        baselines.iter_mut().try_for_each(|it| it.confirm(experiment, &mut *timing, records))
    }

    fn backend_of(&self, suite: &Suite, column: &Column) -> Result<usize> {
        let position = self.backends.iter().position(|it| it.takes(suite, &column.build));
        position.with_context(|| format!("no backend can run `{}`", column.name()))
    }

    /// Kernels that the builds named are selected and sharded as declared ones are.
    fn add_discovered_rows(
        &self,
        selected: &mut SelectedSuite,
        made: &mut Executors,
    ) -> Result<()> {
        if !made.discovered.is_empty() {
            let suite = &mut selected.suite;
            suite.manifest.separate_groups.append(&mut made.separate_groups);
            suite.rows.extend(made.discovered.drain(..).map(|kernel| Row {
                name: kernel.name.clone(),
                kernel: Arc::new(kernel),
                ..Row::default()
            }));
            self.request.rows.require_matches(&Vec::from_iter(&suite.rows))?;
            selected.narrow(&self.request.rows, self.request.settings.shard);
        }
        Ok(())
    }

    fn claim_core(&self, experiment: &Experiment, records: &mut [Record]) -> Result<()> {
        if let Some(mut core) = self.hardware.claim_core(self.core.get().or(self.request.cpu))? {
            core.may_move = self.request.cpu.is_none();
            experiment.pin(core, records);
        }
        Ok(())
    }
}
