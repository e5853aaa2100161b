//! The fixed plan: a gate's calls and runs, exactly as its rule gives them.

use anyhow::{Result, ensure};
use indexmap::IndexSet;
use rustix::time::{ClockId, clock_gettime};

use crate::results::gate::{Evidence, GateRun};
use crate::results::{Check, Round, Samples, Suite, load_average};
use crate::verify::POISONS;
use crate::worker::native::NativeCrew;
use crate::worker::python::{Arguments, PythonCrew};
use crate::worker::{Crew, Placement};

/// What a gate needs of a crew. Any can give the first; only some the rest.
pub trait GateCrew: Crew {
    /// The wall time of each of `calls` calls.
    fn time_calls(&mut self, build: usize, calls: u64) -> Result<Vec<u64>> {
        let time = |call| {
            self.choose_set(call % self.sets());
            Ok(self.sample(build, 0, 1)?.wall_ns)
        };
        (0..calls as usize).map(time).collect()
    }

    /// Makes one call, and gives the most bytes that it held at once, if that can be seen.
    fn weigh_call(&mut self, build: usize) -> Result<Option<u64>> {
        self.time_calls(build, 1).map(|_| None)
    }

    /// Calls the kernel's own check of what its calls have left behind.
    fn check(&mut self, _build: usize, function: &str) -> Result<Evidence> {
        anyhow::bail!("it cannot call `{function}`")
    }

    /// Bounds on how long the machine has slept since it started, in nanoseconds.
    fn slept_ns(&mut self) -> [i128; 2] {
        let read = |clock| {
            let time = clock_gettime(clock);
            i128::from(time.tv_sec) * 1_000_000_000 + i128::from(time.tv_nsec)
        };
        // Between two readings of the clock that stops, so that a preemption is never a sleep.
        let [before, with_sleep, after] =
            [ClockId::Monotonic, ClockId::Boottime, ClockId::Monotonic].map(read);
        [with_sleep - after, with_sleep - before]
    }
}

impl GateCrew for NativeCrew<'_> {}

impl GateCrew for PythonCrew<'_> {
    fn time_calls(&mut self, build: usize, calls: u64) -> Result<Vec<u64>> {
        self.time_each(build, calls)
    }

    fn weigh_call(&mut self, build: usize) -> Result<Option<u64>> {
        self.peak_memory(build).map(Some)
    }

    fn check(&mut self, build: usize, function: &str) -> Result<Evidence> {
        let evidence: Evidence = self.call(build, function, &Arguments::new())?;
        ensure!(evidence.inputs.is_some(), "`{function}` gave no digest of its `inputs`");
        Ok(evidence)
    }
}

/// One fresh process, over some rows of one level.
pub struct Pass<'a> {
    pub build: usize,
    pub rows: &'a [usize],
    /// `None` is the untimed pass, which checks and weighs.
    pub stage: Option<u8>,
    /// The kernels' own check, if they have one.
    pub check: Option<&'a str>,
}

/// The rows of each level. Those at one point of a sweep are together, so they can share inputs.
pub fn rows_by_level(suite: &Suite) -> Vec<Vec<usize>> {
    let mut levels = indexmap::IndexMap::<_, Vec<usize>>::new();
    let mut points = IndexSet::new();
    let mut order = Vec::new();
    for (index, row) in suite.rows.iter().enumerate() {
        order.push(points.insert_full(Vec::from_iter(&row.axes)).0);
        levels.entry(row.gate.as_ref().map(|entry| &entry.level)).or_default().push(index);
    }
    levels.values_mut().for_each(|rows| rows.sort_by_key(|&row| order[row]));
    levels.into_values().collect()
}

impl Pass<'_> {
    /// A row that fails is refused, and is not tried again. `after_row` may save the document.
    pub fn run(
        &self,
        crew: &mut dyn GateCrew,
        suite: &mut Suite,
        after_row: &mut dyn FnMut(&Suite, usize),
    ) -> Result<()> {
        let name = suite.builds[self.build].name.clone();
        let stands = |&row: &usize| suite.rows[row].runs(&name, &suite.subject);
        let rows: Vec<usize> = self.rows.iter().copied().filter(stands).collect();
        if rows.is_empty() {
            return Ok(());
        }
        let [_, slept_before] = crew.slept_ns();
        crew.start(&[self.build])?;
        let mut timed = Vec::new();
        for row in rows {
            match self.visit(crew, suite, row, &name) {
                Ok(()) => timed.extend(self.stage.map(|_| row)),
                Err(error) => suite.rows[row].refuse(&name, format!("{error:#}")),
            }
            if crew.slept_ns()[0] > slept_before {
                for &row in &timed {
                    let series = suite.rows[row].gate.as_mut().map(|it| &mut it.builds[&name]);
                    let last = series.and_then(|series| series.runs.last_mut());
                    last.into_iter().for_each(|run| run.suspended = true);
                }
            }
            after_row(suite, row);
        }
        Ok(())
    }

    fn visit(
        &self,
        crew: &mut dyn GateCrew,
        suite: &mut Suite,
        index: usize,
        name: &str,
    ) -> Result<()> {
        let row = &mut suite.rows[index];
        let (Some(gate), Some(entry)) = (&suite.gate, &mut row.gate) else {
            anyhow::bail!("it is not part of a gate");
        };
        let (build, cell) = (self.build, &mut row.builds[name]);
        crew.place(Placement { row: index, seed_step: 0, batch: 1 })?;
        crew.bind(build)?;
        crew.time_calls(build, gate.rule.warmup_calls)?;
        let (mut call_ns, mut peak_bytes) = (Vec::new(), None);
        if self.stage.is_some() {
            call_ns = crew.time_calls(build, entry.calls)?;
        } else {
            for _ in 0..entry.calls {
                peak_bytes = peak_bytes.max(crew.weigh_call(build)?);
            }
        }
        let evidence = match self.check {
            Some(function) => {
                let evidence = crew.check(build, function)?;
                // Whatever tolerance the check allows is its own, so identity is not claimed.
                cell.check = Some(Check::WithinTolerance);
                row.check = row.check.max(cell.check);
                evidence
            }
            None => {
                crew.choose_set(0);
                let digest = crew.answer(build, 0, POISONS[0])?.0.digest();
                ensure!(
                    cell.answer.as_ref().is_none_or(|checked| *checked == digest),
                    "its answer changes between calls: after a run, it no longer gives the one that was checked"
                );
                Evidence::default()
            }
        };
        crew.release(build)?;

        let series = entry.builds.entry(name.to_owned()).or_default();
        let Some(stage) = self.stage else {
            (series.untimed, series.peak_bytes) = (Some(evidence), peak_bytes);
            return Ok(());
        };
        let run = GateRun { stage, call_ns, evidence, suspended: false };
        // Each run is also a round of one sample, which is what exports and comparisons read.
        let total_ns = entry.statistic.call_ns(&run).unwrap_or_default() * entry.calls as f64;
        let sample = Samples {
            calls: entry.calls,
            offset: vec![0],
            wall_ns: vec![total_ns.round() as u64],
            cpu_ns: vec![0],
        };
        if row.rounds.len() <= series.runs.len() {
            row.rounds.push(Round { load: Some(load_average()), ..Round::default() });
        }
        row.rounds[series.runs.len()].samples.insert(name.to_owned(), sample);
        series.runs.push(run);
        Ok(())
    }
}
