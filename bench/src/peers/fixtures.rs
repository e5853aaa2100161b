//! Yardstick's own builds and inputs, written out in the form that bench/peers/fixture.c reads.

use std::path::Path;

use anyhow::{Context, Result};
use yardstick::run::{Columns, Request, Run, Workspace, native};
use yardstick::suite::{Access, Argument};
use yardstick::worker::{Crew, Placement};

use crate::lab::{Lab, ROOT, STOCK, YARDSTICK};

/// Builds are named by their position, since the suite's own come before those that it adds.
pub const SUBJECT: usize = 1;
pub const TWIN: usize = 2;

/// Gives the kernels' names.
pub fn write(lab: &Lab) -> Result<Vec<String>> {
    let request = Request {
        suites: vec![format!("{ROOT}/{}", STOCK.manifest)],
        columns: Columns { only: STOCK.builds.map(str::to_owned).to_vec(), ..Columns::default() },
        worker_program: YARDSTICK.into(),
        ..Request::default()
    };
    let workspace = Workspace::open(Some(&lab.path("out")), Some(&Path::new(ROOT).join("data")))?;
    let run = Run::new(&request, &workspace);
    let chosen = run.choose()?.remove(0);
    let compiled = native::compile(&run, &chosen)?;
    let names = [TWIN, SUBJECT].map(|build| compiled.targets[build].build.name.as_str());
    anyhow::ensure!(names == STOCK.builds[1..], "the twins are not where they should be");
    for (build, target) in compiled.targets.iter().enumerate() {
        fs_err::copy(&target.built.libraries[0].images[0], lab.path(&format!("{build}.so")))?;
    }

    let suite = &chosen.suite;
    let mut crew = native::crew(&run, suite, compiled)?;
    for (index, row) in suite.rows.iter().enumerate() {
        crew.place(Placement { row: index, seed_step: 0, batch: 1 })?;
        for (array, _) in row.arrays().filter(|(_, access)| access.has_contents()) {
            fs_err::write(
                lab.path(&format!("array{array}")),
                crew.input(array).context("no input")?,
            )?;
        }
        let line = |argument: &Argument| match *argument {
            Argument::Array(index, access) => {
                let array = &suite.arrays[index];
                let kind = match access {
                    Access::In => 'r',
                    Access::Inout => 'm',
                    Access::Out | Access::Scratch => 'w',
                };
                format!("{kind} {index} {} {} {}\n", array.bytes(), array.sets, array.set_stride())
            }
            Argument::Scalar(kind, bits) => {
                format!("{} {bits} 0 0 0\n", if kind.is_float() { 'f' } else { 'i' })
            }
            Argument::Length(len) => format!("i {len} 0 0 0\n"),
            Argument::State => unreachable!("no stock kernel has state"),
        };
        fs_err::write(lab.path(&row.name), row.arguments.iter().map(line).collect::<String>())?;
    }
    Ok(suite.rows.iter().map(|row| row.name.clone()).collect())
}
