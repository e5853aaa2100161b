//! Setting a run against an earlier one.

#[path = "../common/mod.rs"]
mod common;

mod baseline;
mod confirming;
mod fixture;
mod kept;
mod loading;
mod moving;
mod numbers;
mod python;
mod revision;
mod simulation;
mod uncompared;
