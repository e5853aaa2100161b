//! Judges a results document. Nothing here reads any other input.

pub mod compare;
pub mod gate;
pub mod merge;
mod notes;

pub use notes::close_to_empty;
pub(crate) use notes::{Note, notes};

use crate::results::{Results, RowStatus};

/// Ordered from best to worst. When several outcomes apply, the worst is reported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    #[default]
    Clean,
    Inconclusive,
    Finding,
    CouldNotRun,
}

impl Outcome {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Clean => 0,
            Self::Finding => 1,
            Self::CouldNotRun => 2,
            Self::Inconclusive => 3,
        }
    }

    pub fn of(results: &Results) -> Self {
        if !results.unfinished.is_empty() {
            return Self::CouldNotRun;
        }
        let outcomes = results.rows().map(|(_, row)| match row.status {
            RowStatus::Refused => Self::Finding,
            _ if row.differs_from_ledger() => Self::Finding,
            RowStatus::Noisy if !results.settings.allow_noisy => Self::Inconclusive,
            RowStatus::Noisy | RowStatus::Ok => Self::Clean,
        });
        outcomes.fold(compare::outcome(results).max(gate::outcome(results)), Self::max)
    }
}
