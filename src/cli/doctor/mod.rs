//! `doctor`, and its report.

mod findings;

use anyhow::Result;

use self::findings::Diagnosis;
use super::options::Places;
use super::output;
use crate::report::{Block, Grid, Line, Tone};
use crate::verdict::Outcome;

pub(crate) fn doctor(places: &Places) -> Result<Outcome> {
    let workspace = places.workspace()?;
    let topics = [
        ("toolchain", findings::toolchains(&workspace)?),
        ("interpreter", findings::interpreters(&workspace)?),
        ("counter", findings::counters()),
        ("machine", findings::noise()?),
    ];
    let grid = |(topic, findings): (&str, Vec<Diagnosis>)| {
        let lines = |Diagnosis { name, found, remedy }| {
            let remedy =
                remedy.map(|remedy| Line::Cells(vec!["".into(), Tone::Warning.cell(remedy)]));
            std::iter::once(Line::Cells(vec![name.into(), found.into()])).chain(remedy)
        };
        let headings = vec![topic.to_owned(), "found, and remedy".to_owned()];
        Block::Grid(Grid {
            headings,
            prose: vec![1],
            lines: findings.into_iter().flat_map(lines).collect(),
        })
    };
    output::show(&topics.map(grid))?;
    Ok(Outcome::Clean)
}
