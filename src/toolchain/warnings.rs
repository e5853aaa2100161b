//! Finds the warnings in what a compiler printed.

use std::path::Path;

use anyhow::Result;
use indexmap::IndexSet;

use crate::suite::Recipe;

const MAX_KEPT: usize = 100;
const LONGEST: usize = 300;

/// The first line of each distinct warning.
pub(super) fn in_output(printed: &str, work: &Path) -> Vec<String> {
    // rustc ends with a count in the form of a warning.
    let is_warning = |line: &&str| {
        line.to_lowercase().contains("warning:")
            && !line.ends_with(" emitted")
            && !line.contains(") generated ")
    };
    let distinct: IndexSet<String> =
        printed.lines().filter(is_warning).map(|line| shown(line, work)).collect();
    distinct.into_iter().take(MAX_KEPT).collect()
}

/// The first line that the entry takes as a sign that a flag had no effect.
pub(super) fn first_fatal(recipe: &Recipe, printed: &str, work: &Path) -> Result<Option<String>> {
    let Some(pattern) = &recipe.fatal_warnings else { return Ok(None) };
    let pattern = recipe.pattern("fatal_warnings", pattern)?;
    // Compilers quote source lines after a bar.
    let mut lines = printed.lines().filter(|line| !line.contains(" | "));
    Ok(lines.find(|line| pattern.is_match(line)).map(|line| shown(line, work)))
}

/// The work folder is gone by the time that anyone reads the line.
fn shown(line: &str, work: &Path) -> String {
    line.trim().replace(&format!("{}/", work.display()), "").chars().take(LONGEST).collect()
}
