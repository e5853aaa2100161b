//! What `list` says of a matrix, a suite of whole processes, or a gate.

use crate::report::units;
use crate::suite::{Build, Suite};

/// Further words for a build's line.
pub(crate) fn describe_build(build: &Build) -> impl Iterator<Item = String> {
    let settings = build.settings.iter().map(|(name, value)| format!("{name}={value}"));
    settings.chain(build.process.as_ref().map(|_| "whole process".to_owned()))
}

/// The values that `--boundary` takes, and a gate's threshold.
pub(crate) fn facts(suite: &Suite) -> Vec<(String, String)> {
    let boundaries = suite.manifest.matrix.iter().flat_map(|matrix| &matrix.boundary);
    let boundaries = boundaries.map(|(name, it)| (format!("--boundary {name}"), it.covers.clone()));
    let gate = suite.manifest.gate.iter().map(|gate| {
        ("gate".to_owned(), format!("{} a second in every cell", units::count(gate.threshold())))
    });
    boundaries.chain(gate).collect()
}
