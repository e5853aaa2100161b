//! `list`: what a suite holds, without building it.

use anyhow::Result;

use super::options::{Places, Selecting};
use super::output;
use crate::report::units::counted;
use crate::report::{Block, Grid, Line, Tone};
use crate::run::Run;
use crate::selection::SelectedSuite;
use crate::suite::{Build, Kind, Suite};
use crate::verdict::Outcome;

pub fn list(selecting: Selecting, places: &Places) -> Result<Outcome> {
    let (request, workspace) = (selecting.request(), places.workspace()?);
    let mut blocks = Vec::new();
    for SelectedSuite { suite, lineup, .. } in Run::new(&request, &workspace).select()? {
        let describe = |build: &Build| {
            let mut words: Vec<String> =
                build.toolchain.iter().chain(&build.flags).cloned().collect();
            words.extend(build.library.as_ref().map(|_| "finished library".to_owned()));
            words.extend(build.command.as_ref().map(|_| "self-timing executable".to_owned()));
            words.extend(super::matrix::describe_build(build));
            words.extend((build.name == lineup.subject).then(|| "(the subject)".to_owned()));
            words.extend(build.optional.then(|| format!("(optional: --with {})", build.name)));
            (build.name.clone(), words.join(" "))
        };
        blocks.push(Block::Heading(format!(
            "{}: {}",
            suite.name,
            counted(suite.rows.len(), "kernel")
        )));
        blocks.push(Block::Facts(
            suite.manifest.build.iter().map(describe).chain(super::matrix::facts(&suite)).collect(),
        ));
        blocks.push(match suite.kind() {
            Kind::Executable => Block::Notes(vec![
                Tone::Quiet.cell("Its executables name their kernels when they run; try --check."),
            ]),
            Kind::Native | Kind::Python | Kind::Process => Block::Grid(kernels(&suite)),
        });
    }
    output::show(&blocks)?;
    Ok(Outcome::Clean)
}

fn kernels(suite: &Suite) -> Grid {
    let mut lines = Vec::new();
    for rows in suite.rows.chunk_by(|one, next| one.kernel.group == next.kernel.group) {
        lines.extend(rows[0].kernel.group.clone().map(Line::Group));
        lines.extend(rows.iter().map(|row| {
            Line::Cells(vec![
                (&row.name).into(),
                row.kernel.probes.clone().unwrap_or_default().into(),
            ])
        }));
    }
    Grid { headings: vec!["kernel".to_owned(), "probes".to_owned()], prose: vec![1], lines }
}
