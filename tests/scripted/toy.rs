//! A whole backend. Its builds are `.toy` files, which hold an answer and a call's nanoseconds.

use anyhow::{Context as _, Result, bail};
use yardstick::backend::data::RowData;
use yardstick::backend::*;
use yardstick::counters::Counts;
use yardstick::inputs::Scalar;
use yardstick::inspect::AddressSamples;
use yardstick::results::matrix::ExcludedTimes;
use yardstick::suite::{Build, Row, Suite};
use yardstick::toolchain::Column;

pub struct Toy;

#[derive(Clone, Copy)]
struct ToyWorker {
    answer: u64,
    call_ns: u64,
}

impl Backend for Toy {
    fn takes(&self, _: &Suite, build: &Build) -> bool {
        build.library.as_ref().is_some_and(|path| path.extension().is_some_and(|it| it == "toy"))
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::BASIC
    }

    fn build(&self, _: &Context, columns: &[Column]) -> Result<Executors> {
        let mut executors = Executors::default();
        for column in columns {
            let text = std::fs::read_to_string(column.build.library.as_ref().context("no file")?)?;
            let (answer, call_ns) = text.split_once(' ').context("expected two numbers")?;
            let worker = ToyWorker { answer: answer.parse()?, call_ns: call_ns.parse()? };
            executors.columns.push(Executor::new(move |_| Ok(worker)));
        }
        Ok(executors)
    }
}

impl Worker for ToyWorker {
    fn started(&mut self) -> Option<u32> {
        None
    }

    fn bind(&mut self, _: &Row, _: &RowData) -> Result<Bound> {
        Ok(Bound::ONE_OFFSET)
    }

    fn sample(&mut self, calls: Calls) -> Result<Pending<'_>> {
        let ns = self.call_ns * calls.count;
        Ok(Box::new(move || {
            Ok(Sample { wall_ns: ns, cpu_ns: ns, readings: 1, ..Sample::default() })
        }))
    }

    fn answer(&mut self, _: usize, _: usize) -> Result<(Vec<Part<'static>>, Sample)> {
        let answer = Part::scalar("the return value", Scalar::U64, self.answer);
        Ok((vec![answer], self.sample(Calls::first(1))?()?))
    }

    fn sample_empty(&mut self, _: u64) -> Result<Option<EmptyCall>> {
        Ok(None)
    }

    fn fixed_run(&mut self, run: &FixedRun) -> Result<FixedTimes> {
        run.by_samples(self)
    }

    fn count(&mut self, _: u64, _: bool) -> Result<Counts> {
        bail!("a toy is not counted")
    }

    fn profile(&mut self, _: u64, _: &[String]) -> Result<AddressSamples> {
        bail!("a toy is not profiled")
    }

    fn release(&mut self) -> Result<ExcludedTimes> {
        Ok(ExcludedTimes::default())
    }
}
