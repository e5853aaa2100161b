//! A suite's built columns, ready to be called, and the one loop that takes workers through rows.
//!
//! Checking, timing, gates, profiling and counting all go through [`Pass`], and write what they
//! find into [`Record`]s.

mod contention;
mod cores;
mod hardware;
mod pass;
mod pin;
mod record;
mod state;
mod visit;

pub use hardware::Hardware;
pub(crate) use hardware::ThisMachine;
pub use pass::{Pass, Turn};
pub use pin::Core;
pub use record::{Record, Role};
pub use state::{BuiltColumn, Experiment};
pub use visit::{BoundWorker, Visit};
