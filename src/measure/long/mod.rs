//! Long runs: how a row is timed unless it is proved stateless and its calls are short.
//!
//! Each column runs in a process of its own, as in a plain loop, and all its time is counted. The
//! columns take turns in slices of a few milliseconds, so that all meet the same machine.

mod history;
mod pilot;
mod run;
mod threads;

pub(crate) use pilot::pilot;
pub(crate) use run::RunPlan;
pub use run::round;
pub(crate) use threads::find_threads;
