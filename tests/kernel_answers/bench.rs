//! The harness's own compiler driver and workers, without its comparison of answers.

use std::path::Path;

use yardstick::backend::Answer;
use yardstick::backend::data::Placement;
use yardstick::experiment::{Experiment, Pass, Turn};
use yardstick::inputs::Number;
use yardstick::run::{Request, Run};
use yardstick::selection::{Lineup, SelectedSuite};
use yardstick::suite::{self, Argument, Build, Row, Suite};
use yardstick::toolchain::Column;
use yardstick::workspace::Workspace;

use crate::call::Call;
use crate::common::{ROOT, Sandbox, YARDSTICK};

pub const POISON: u8 = 0xa5;

pub fn codegen() -> Suite {
    let data = Path::new(ROOT).join("data");
    suite::load(&data.join("codegen.toml"), &data).unwrap()
}

pub fn build<'a>(suite: &'a Suite, name: &str) -> &'a Build {
    suite.manifest.build.iter().find(|build| build.name == name).expect(name)
}

pub struct Bench<'a> {
    suite: &'a Suite,
    experiment: &'a Experiment<'a>,
    pass: Pass<'a>,
    row: usize,
    _work: Sandbox,
}

/// A bench borrows from all that built it, and lasts about as long as its test.
fn leak<'a, T>(value: T) -> &'a T {
    Box::leak(Box::new(value))
}

impl<'a> Bench<'a> {
    pub fn new(suite: &'a Suite, builds: &[&str]) -> Self {
        let work = Sandbox::new();
        let columns = builds.iter().map(|name| Column::new(build(suite, name).clone())).collect();
        let lineup =
            Lineup { columns, subject: builds[0].into(), reference: None, pairs: Vec::new() };
        let selected = leak(SelectedSuite { suite: suite.clone(), lineup, row_names: Vec::new() });
        let request = leak(Request { worker_program: YARDSTICK.into(), ..Request::default() });
        let run =
            leak(Run::new(request, leak(Workspace::open(Some(&work.path("out")), None).unwrap())));
        let (columns, rest) = run.build(selected).unwrap();
        let context = run.context(selected);
        let experiment = leak(
            Experiment::new(selected, &context, columns, rest.generator, run.hardware).unwrap(),
        );
        Self { suite, experiment, pass: Pass::of_all(experiment), row: 0, _work: work }
    }

    /// Lays out a row's data, and says how many sets of inputs its calls take in turn.
    pub fn place(&mut self, row: usize) -> usize {
        self.row = row;
        let Experiment { inputs, launcher, .. } = self.experiment;
        inputs
            .borrow_mut()
            .place(&self.suite.rows[row], Placement::default(), launcher)
            .unwrap()
            .data
            .sets
    }

    /// The arguments that a placed row's kernel gets.
    pub fn call(&self, row: &Row, set: usize) -> Call {
        let values = |argument: &Argument| match *argument {
            Argument::Array(array, access) if access.has_contents() => {
                let element = self.suite.arrays[array].element;
                self.input(array, set)
                    .chunks(element.size())
                    .map(|bytes| element.decode(bytes))
                    .collect()
            }
            Argument::Array(..) | Argument::State | Argument::End(_) | Argument::Value(_) => {
                Vec::new()
            }
            Argument::Scalar(kind, bits) => vec![kind.decode(&bits.to_le_bytes())],
            Argument::Length(length) => vec![Number::Int(length as i128)],
        };
        Call(row.arguments.iter().map(values).collect())
    }

    pub fn input(&self, array: usize, set: usize) -> Vec<u8> {
        let (entry, inputs) = (&self.suite.arrays[array], self.experiment.inputs.borrow());
        inputs.contents(array).unwrap()[set % entry.sets * entry.set_stride()..][..entry.bytes()]
            .to_vec()
    }

    /// What a build computes for the placed row.
    pub fn answer(&mut self, build: usize, set: usize) -> Answer<'static> {
        let mut records = self.experiment.records();
        records[self.row] = records[self.row].scratch(|column| column == build);
        let answer = self.pass.visit_one(&mut records, Turn::of(self.row), |visit| {
            visit.attempt(build, |worker| Ok(worker.answer(0, set, POISON)?.0.into_owned()))
        });
        answer.unwrap().unwrap_or_else(|| panic!("{:?}", records[self.row].cells[build].reason))
    }
}
