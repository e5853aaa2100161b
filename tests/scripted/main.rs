//! The scheduler, statistics and verdicts, on scripted timings.

mod crew;
mod properties;
mod scheduling;
mod stopping;
