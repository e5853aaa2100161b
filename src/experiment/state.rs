//! What every pass over a suite shares: its columns, inputs, cores and shuffles.

use std::cell::RefCell;

use anyhow::Result;
use indexmap::IndexMap;

use super::cores::Cores;
use super::hardware::Hardware;
use super::pin::Core;
use super::record::{Record, Role};
use crate::backend::data::{Generator, Inputs};
use crate::backend::{Capabilities, Context, Executor, Launcher, LoaderLog};
use crate::inputs::Stream;
use crate::results::{self, Cell, CellStatus, RowStatus, Settings, Throughput};
use crate::selection::{Lineup, SelectedSuite};
use crate::suite::{Access, Row, Suite};

pub struct BuiltColumn {
    pub name: String,
    pub role: Role,
    pub capabilities: Capabilities,
    pub executor: Executor,
}

pub struct Experiment<'a> {
    pub suite: &'a Suite,
    pub lineup: &'a Lineup,
    pub settings: &'a Settings,
    /// The lineup's columns in its order, and then any baselines.
    pub columns: Vec<BuiltColumn>,
    pub hardware: &'a dyn Hardware,
    pub inputs: RefCell<Inputs>,
    pub launcher: Launcher,
    /// Set if the pass that checks answers is to record what its workers load.
    pub loader_log: Option<LoaderLog>,
    pub(super) cores: RefCell<Cores>,
    pub(super) stream: RefCell<Stream>,
}

impl<'a> Experiment<'a> {
    pub fn new(
        SelectedSuite { suite, lineup, .. }: &'a SelectedSuite,
        context: &Context<'a>,
        columns: Vec<BuiltColumn>,
        generator: Option<Generator>,
        hardware: &'a dyn Hardware,
    ) -> Result<Self> {
        Ok(Self {
            suite,
            lineup,
            settings: context.settings,
            columns,
            hardware,
            inputs: Inputs::new(suite.arrays.clone(), generator, context.settings.seed).into(),
            launcher: Launcher::new(context.timeout())?,
            loader_log: None,
            cores: RefCell::default(),
            stream: Stream::named(hardware.entropy(), "order").into(),
        })
    }

    /// Runs later passes on `core`. A row that asks for more cores than there are is left out.
    pub(crate) fn pin(&self, core: Core, records: &mut [Record]) {
        let available = core.allowed.count() as usize;
        self.cores.replace(Cores::new(core));
        for record in records {
            let Some(wanted) = record.cores.filter(|&cores| cores > available) else {
                continue;
            };
            let reason = format!("it needs {wanted} cores, and this run has {available}");
            for cell in &mut record.cells {
                cell.withdraw(CellStatus::Absent, reason.clone());
            }
        }
    }

    /// The core that passes now run on. It changes if other work shares the first.
    pub(crate) fn core(&self) -> Option<usize> {
        self.cores.borrow().pinned()
    }

    /// A record for each row, with what the manifest and the backends already know.
    pub fn records(&self) -> Vec<Record> {
        let cell = |row: &Row, position: usize, column: &BuiltColumn| {
            let declared = self.lineup.columns.get(position).filter(|_| column.role == Role::Shown);
            match declared.and_then(|declared| declared.build.skip.get(&row.kernel.name)).cloned() {
                None => column.executor.cells.get(&row.name).cloned().unwrap_or_default(),
                reason => Cell { status: CellStatus::Absent, reason, ..Cell::default() },
            }
        };
        let record = |row: &Row| {
            let columns = self.columns.iter().enumerate();
            Record::new(
                columns.map(|(at, column)| (column.role, cell(row, at, column))),
                row.kernel.cores,
            )
        };
        self.suite.rows.iter().map(record).collect()
    }

    /// A row as the results hold it, before anything is estimated. It has no baseline columns.
    pub(crate) fn results_row(&self, index: usize, record: &Record) -> results::Row {
        let entry = &self.suite.rows[index];
        let shown = || self.shown().map(|at| (self.columns[at].name.clone(), &record.cells[at]));
        let mut rounds = record.rounds.clone();
        let is_listed = |name: &str| self.lineup.columns.iter().any(|it| it.name() == name);
        rounds.iter_mut().for_each(|round| round.samples.retain(|name, _| is_listed(name)));
        let reason = |column: usize| {
            let reason = record.cells[column].reason.as_deref().unwrap_or_default();
            format!("{}: {reason}", self.columns[column].name)
        };
        results::Row {
            kernel: entry.name.clone(),
            group: entry.kernel.group.clone(),
            status: record.first_refused.map_or(RowStatus::Ok, |_| RowStatus::Refused),
            reason: record.first_refused.map(reason),
            check: shown().filter_map(|(_, cell)| cell.check).max(),
            builds: shown().map(|(name, cell)| (name, cell.clone())).collect(),
            axes: entry.point.labels(),
            throughput: entry.items.map(Throughput::Items).or(entry.bytes.map(Throughput::Bytes)),
            honesty: entry.kernel.honesty,
            against: entry.against(),
            against_check: record.against_check,
            clock: record.clock,
            method: record.method,
            unsettled: record.unsettled.clone(),
            cores: record.cores,
            waiting: (!rounds.is_empty() && !record.waiting.is_empty())
                .then(|| crate::stats::median(&record.waiting))
                .filter(|&share| share > results::SHARED_CORE_WAITING),
            rounds,
            gate: record.gate.clone(),
            code: record.code.clone(),
            counters: record.counters.clone(),
            ..results::Row::default()
        }
    }

    /// Whether a row's calls are proved not to affect each other, in every column that runs it.
    pub fn is_stateless(&self, index: usize, record: &Record) -> bool {
        let row = &self.suite.rows[index];
        let is_proved = |(position, column): (usize, &BuiltColumn)| {
            !record.runs(position)
                || matches!(column.role, Role::Control { .. })
                || column.executor.stateless.contains(&row.name)
        };
        row.kernel.setup().is_none()
            && row.kernel.reset.is_none()
            && row.arrays().all(|(_, access)| access != Access::Scratch)
            && self.columns.iter().enumerate().all(is_proved)
    }

    /// A family is a row and those that are read against it. They are checked and timed together.
    pub(crate) fn families(&self, rows: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
        let mut families = IndexMap::<String, Vec<usize>>::new();
        for row in rows {
            families.entry(self.suite.rows[row].family()).or_default().push(row);
        }
        families.into_values().collect()
    }

    /// The positions of the columns that a table shows.
    pub fn shown(&self) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(|&column| self.columns[column].role == Role::Shown)
    }

    pub fn capabilities(&self) -> impl Iterator<Item = &Capabilities> {
        self.columns.iter().map(|column| &column.capabilities)
    }

    /// The highest figure that any column's backend asks for.
    pub(crate) fn highest(&self, figure: impl Fn(&Capabilities) -> f64) -> f64 {
        self.capabilities().map(figure).fold(0.0, f64::max)
    }

    pub(crate) fn shuffled<T>(&self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        self.stream.borrow_mut().shuffled(items)
    }

    /// A random number below `bound`.
    pub fn below(&self, bound: usize) -> usize {
        self.stream.borrow_mut().below(bound as u128) as usize
    }

    pub(super) fn random_bits(&self) -> u64 {
        self.stream.borrow_mut().bits()
    }
}
