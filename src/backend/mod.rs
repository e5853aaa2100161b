//! Backends: each builds some kind of column, starts its workers, and adds its own checks.
//!
//! `interface.rs` and `worker.rs` say what a backend must provide. To add one, write it beside the
//! others and list it in [`all`].

mod answer;
mod child;
pub mod command;
pub mod data;
mod interface;
mod loader_log;
pub mod native;
mod objects;
mod process;
pub mod python;
mod saving;
mod worker;

pub use answer::{Answer, Part, PartValue};
pub use child::{Launcher, parse_reply};
pub use interface::{
    Alone, Backend, Capabilities, Context, Executor, Executors, Launch, Moving, Restored, Saver,
};
pub use loader_log::LoaderLog;
pub use objects::{Objects, Staging};
pub use saving::BaselineMatch;
pub use worker::{Bound, Calls, EmptyCall, FixedRun, FixedTimes, Pending, Sample, Worker};

/// A column goes to the first of these that takes it.
pub fn all() -> Vec<&'static dyn Backend> {
    vec![
        &command::CommandBackend,
        &process::ProcessBackend,
        &python::PythonBackend,
        &native::NativeBackend,
    ]
}
