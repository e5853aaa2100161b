//! Yardstick's own builds and inputs, written out in the form that bench/peers/fixture.c reads.

use std::path::Path;

use anyhow::{Context, Result};
use yardstick::experiment::{Experiment, Pass, Turn};
use yardstick::run::{Request, Run};
use yardstick::selection::ColumnSelection;
use yardstick::suite::{Access, Argument};
use yardstick::workspace::Workspace;

use crate::lab::{Lab, ROOT, STOCK, YARDSTICK};

/// Builds are named by their position, since the suite's own come before those that it adds.
pub const SUBJECT: usize = 1;
pub const TWIN: usize = 2;

/// Gives the kernels' names.
pub fn write(lab: &Lab) -> Result<Vec<String>> {
    let request = Request {
        suites: vec![format!("{ROOT}/{}", STOCK.manifest)],
        columns: ColumnSelection {
            only: STOCK.builds.map(str::to_owned).to_vec(),
            ..ColumnSelection::default()
        },
        worker_program: YARDSTICK.into(),
        ..Request::default()
    };
    let workspace = Workspace::open(Some(&lab.path("out")), Some(&Path::new(ROOT).join("data")))?;
    let run = Run::new(&request, &workspace);
    let selected = run.select()?.remove(0);
    let (columns, rest) = run.build(&selected)?;
    let names = [TWIN, SUBJECT].map(|build| columns[build].name.as_str());
    anyhow::ensure!(names == STOCK.builds[1..], "the twins are not where they should be");
    for (build, column) in columns.iter().enumerate() {
        let binary = column.executor.binary.as_ref().context("it is not native")?;
        fs_err::copy(&binary.built.libraries[0].images[0], lab.path(&format!("{build}.so")))?;
    }

    let (suite, context) = (&selected.suite, run.context(&selected));
    let experiment = Experiment::new(&selected, &context, columns, rest.generator, run.hardware)?;
    let (mut pass, mut records) = (Pass::of_all(&experiment), experiment.records());
    for (index, row) in suite.rows.iter().enumerate() {
        pass.visit_one(&mut records, Turn::of(index), |_| ())?;
        let inputs = experiment.inputs.borrow();
        for (array, _) in row.arrays().filter(|(_, access)| access.has_contents()) {
            let contents = inputs.contents(array).context("no input")?;
            fs_err::write(lab.path(&format!("array{array}")), contents)?;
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
            other => unreachable!("no stock kernel takes {other:?}"),
        };
        fs_err::write(lab.path(&row.name), row.arguments.iter().map(line).collect::<String>())?;
    }
    Ok(suite.rows.iter().map(|row| row.name.clone()).collect())
}
