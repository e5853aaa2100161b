//! An untimed pass over every kernel of every build.

use anyhow::{Result, anyhow};

use crate::progress;
use crate::results::{self, CONTROL};
use crate::worker::{Crew, Placement};

/// Copies of restored data to call on in one go, so that a short kernel is not lost among them.
pub const BATCH: usize = 32;

/// Binds each build that stands, row by row in fresh workers, and gives what `visit` made of it
/// with the row's and the build's positions. The control is left out.
pub fn each_cell<C: Crew, T>(
    doing: &str,
    crew: &mut C,
    document: &results::Suite,
    mut visit: impl FnMut(&mut C, usize, usize) -> Result<T>,
) -> Result<Vec<(usize, usize, Result<T>)>> {
    let name = |build: usize| &document.builds[build].name;
    let builds: Vec<usize> =
        (0..document.builds.len()).filter(|&build| name(build) != CONTROL).collect();
    crew.start(&builds)?;
    let mut visited = Vec::new();
    let bar = progress::bar(doing, document.rows.len());
    for (index, row) in bar.wrap_iter(document.rows.iter().enumerate()) {
        let mut placed = None;
        for &build in builds.iter().filter(|&&build| row.runs(name(build), &document.subject)) {
            let placement = Placement { row: index, batch: BATCH, ..Placement::default() };
            let outcome = match placed.get_or_insert_with(|| crew.place(placement)) {
                Err(error) => Err(anyhow!("{error:#}")),
                Ok(()) => crew.bind(build).and_then(|_| {
                    let outcome = visit(crew, index, build)?;
                    crew.release(build).map(|()| outcome)
                }),
            };
            visited.push((index, build, outcome));
        }
    }
    Ok(visited)
}
