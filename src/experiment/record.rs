//! What has been found out about one row. The results are built from these at the end.

use std::path::PathBuf;

use indexmap::IndexMap;

use crate::results::gate::GateRow;
use crate::results::{Cell, CellStatus, Check, Clock, CodeProfile, Counters, Method, Round};

/// Why a column is in the run. A number is another column's position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Shown,
    /// The subject, built a second time. Its difference from the subject is pure noise.
    Control {
        of: usize,
    },
    /// An earlier build of a shown column, from `--against`.
    Baseline {
        of: usize,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    /// By column.
    pub cells: Vec<Cell>,
    roles: Vec<Role>,
    /// The shown column whose refusal came first, and so stands for the row's.
    pub first_refused: Option<usize>,
    /// By baseline column, how its answer differs from that of the column that it is a baseline of.
    pub other_answers: IndexMap<usize, String>,
    /// How its answers compare with those of the row that it is read against.
    pub against_check: Option<Check>,
    /// By column, the libraries that its worker had loaded once the row was checked.
    pub loaded: IndexMap<usize, Vec<PathBuf>>,
    /// Their samples go by column name.
    pub rounds: Vec<Round>,
    pub clock: Clock,
    /// How often an interval over these rounds may miss. Adaptive timing sets it.
    pub miss_rate: Option<f64>,
    pub method: Option<Method>,
    /// The name of a column whose speed never settled.
    pub unsettled: Option<String>,
    /// The cores that it runs on, if it asks for a number or works on several threads.
    pub cores: Option<usize>,
    /// At each visit, the share of time that a thread had to wait for the row's cores.
    pub waiting: Vec<f64>,
    pub gate: Option<GateRow>,
    /// By column name, with `--asm`.
    pub code: IndexMap<String, CodeProfile>,
    /// By column name, with `--counters`.
    pub counters: IndexMap<String, Counters>,
}

impl Record {
    pub fn new(columns: impl Iterator<Item = (Role, Cell)>, cores: Option<usize>) -> Self {
        let (roles, cells): (Vec<Role>, Vec<Cell>) = columns.unzip();
        let first_refused = cells.iter().position(|cell| cell.status == CellStatus::Refused);
        Self { cells, roles, first_refused, cores, ..Self::default() }
    }

    /// Whether a column is still to be called. A control stops when its subject does.
    pub fn runs(&self, column: usize) -> bool {
        self.cells[column].status == CellStatus::Ok
            && !matches!(self.roles[column], Role::Control { of } if !self.runs(of))
    }

    /// A control's failure is its subject's. A baseline's is not the row's.
    pub fn refuse(&mut self, column: usize, reason: String) {
        match self.roles[column] {
            Role::Control { of } => self.refuse(of, format!("when built a second time, {reason}")),
            Role::Baseline { .. } => self.cells[column].refuse(reason),
            Role::Shown if self.runs(column) => {
                self.first_refused.get_or_insert(column);
                self.cells[column].refuse(reason);
            }
            Role::Shown => {}
        }
    }

    /// Stops calling a column, through no fault of its own.
    pub(crate) fn leave_out(&mut self, column: usize) {
        if self.cells[column].status == CellStatus::Ok {
            self.cells[column].status = CellStatus::Absent;
        }
    }

    /// A copy with no samples, in which only the wanted columns run. It serves a pass whose
    /// failures and samples are not the row's own.
    pub fn scratch(&self, is_wanted: impl Fn(usize) -> bool) -> Self {
        let mut gate = self.gate.clone();
        gate.iter_mut().for_each(|gate| gate.builds.clear());
        let (cells, roles) = (self.cells.clone(), self.roles.clone());
        let mut scratch = Self { cells, roles, gate, cores: self.cores, ..Self::default() };
        (0..self.cells.len()).filter(|&it| !is_wanted(it)).for_each(|it| scratch.leave_out(it));
        scratch
    }
}
