//! The harness's own compiler driver and workers, without its comparison of answers.

use std::path::Path;

use yardstick::inputs::Number;
use yardstick::suite::{self, Argument, Build, Row, Suite};
use yardstick::toolchain::{self, Column, DEFAULT_TIMEOUT};
use yardstick::worker::native::{NativeCrew, Target};
use yardstick::worker::{Answer, Crew, Launcher, Placement};

use crate::call::Call;
use crate::common::{ROOT, Sandbox, YARDSTICK};

const SEED: u64 = 1;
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
    crew: NativeCrew<'a>,
    _work: Sandbox,
}

impl<'a> Bench<'a> {
    pub fn new(suite: &'a Suite, builds: &[&str]) -> Self {
        let work = Sandbox::new();
        let builds = builds.iter().map(|name| build(suite, name));
        let generator = &suite.manifest.build[0];
        let columns: Vec<_> = builds.chain([generator]).cloned().map(Column::new).collect();
        let built =
            toolchain::build_all(suite, &columns, &work.path("out"), DEFAULT_TIMEOUT, || ());
        let target = |(column, built): (Column, _)| {
            let recipe = suite.recipe(&column.build).unwrap().clone();
            Target::new(column.build, recipe, built).unwrap()
        };
        let mut targets: Vec<_> = columns.into_iter().zip(built.unwrap()).map(target).collect();
        let generator = targets.pop();
        let launcher = Launcher::new(DEFAULT_TIMEOUT).unwrap();
        let crew = NativeCrew::new(suite, targets, generator, SEED, YARDSTICK.into(), launcher);
        Self { suite, crew: crew.unwrap(), _work: work }
    }

    /// Lays out a row's data, and says how many sets of inputs its calls take in turn.
    pub fn place(&mut self, row: usize) -> usize {
        self.crew.place(Placement { row, seed_step: 0, batch: 1 }).unwrap();
        self.crew.sets()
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
            Argument::Array(..) | Argument::State => Vec::new(),
            Argument::Scalar(kind, bits) => vec![kind.decode(&bits.to_le_bytes())],
            Argument::Length(length) => vec![Number::Int(length as i128)],
        };
        Call(row.arguments.iter().map(values).collect())
    }

    pub fn input(&self, array: usize, set: usize) -> &[u8] {
        let entry = &self.suite.arrays[array];
        &self.crew.input(array).unwrap()[set % entry.sets * entry.set_stride()..][..entry.bytes()]
    }

    /// What a build computes for the placed row.
    pub fn answer(&mut self, build: usize, set: usize) -> Answer<'static> {
        self.crew.choose_set(set);
        self.crew.bind(build).unwrap();
        let answer = self.crew.answer(build, 0, POISON).unwrap().0.into_owned();
        self.crew.release(build).unwrap();
        answer
    }
}
