//! For the same work, how far is this compiler's code from that one's, how sure is that, and why?
//!
//! docs/architecture.md follows a run through the modules. This library exists for the binary, its
//! tests and its benchmarks; the command line and the file formats are the public interface.

pub mod arch;
pub mod counters;
pub mod debuginfo;
mod digest;
mod elf;
pub mod inputs;
mod parallel;
mod paths;
mod progress;
pub mod results;
pub mod stats;
mod topology;

pub mod backend;
pub mod baseline;
pub mod cli;
pub mod experiment;
pub mod infer;
pub mod inspect;
pub mod measure;
pub mod observe;
pub mod report;
pub mod run;
pub mod selection;
pub mod suite;
pub mod toolchain;
pub mod verdict;
pub mod verify;
pub mod workspace;
