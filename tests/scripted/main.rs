//! The scheduler, statistics and verdicts, on scripted timings.

#[path = "../common/mod.rs"]
mod common;

mod backend;
mod long_runs;
mod properties;
mod scheduling;
mod stopping;
mod toy;
