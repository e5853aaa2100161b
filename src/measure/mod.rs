//! Timing rows round-robin, and estimating ratios from the samples. docs/method.md has the reasons.

mod adaptive;
mod calibrate;
pub mod estimate;
mod fixed;
mod gate_rule;
mod geomean;
mod long;
pub mod looks;
mod plan;
mod pooled;
mod round;
mod timing;

pub(crate) use adaptive::{Adaptive, estimated_rows};
pub use fixed::Fixed;
pub(crate) use gate_rule::declare_gate;
pub(crate) use long::find_threads;
pub(crate) use timing::Timing;
