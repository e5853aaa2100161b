//! The scheduler, statistics and verdicts, on scripted timings.

#[path = "../common/mod.rs"]
mod common;

mod backend;
mod properties;
mod scheduling;
mod stopping;
mod toy;
