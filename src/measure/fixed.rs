//! A throughput gate's schedule: its calls and runs, exactly as its rule gives them.

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};

use super::timing::Timing;
use crate::backend::{FixedRun, FixedTimes, Moving};
use crate::experiment::{Experiment, Pass, Record, Turn, Visit};
use crate::results::gate::{GateRule, GateRun};
use crate::results::{Check, Method, Round, Samples, load_average};
use crate::{progress, verify};

pub struct Fixed<'a> {
    pub experiment: &'a Experiment<'a>,
    pub rule: &'a GateRule,
    /// The kernels' own check, if they have one.
    pub check: Option<&'a str>,
}

/// One fresh process, over some rows of one level.
struct GateProcess<'a> {
    column: usize,
    rows: &'a [usize],
    /// `None` is the untimed pass, which checks and measures memory.
    stage: Option<u8>,
    moving: Moving,
}

impl Fixed<'_> {
    /// The untimed pass and, unless the run only checks, both stages. The second is for the cells
    /// that are borderline. `after_row` is also told whether the row's process has ended.
    pub fn measure(
        &self,
        records: &mut [Record],
        is_borderline: impl Fn(usize, &Record, usize) -> bool,
        mut after_row: impl FnMut(&[Record], bool),
    ) -> Result<()> {
        let experiment = self.experiment;
        let stages = [
            (None, 1, "checking"),
            (Some(1), self.rule.runs, "stage 1"),
            (Some(2), self.rule.second_runs, "stage 2"),
        ];
        let wanted = if experiment.settings.check_only { 1 } else { stages.len() };
        for (stage, runs, doing) in stages.into_iter().take(wanted) {
            let mut due: Vec<(usize, Vec<usize>)> = Vec::new();
            for rows in self.by_level(records, 0..records.len()) {
                for column in experiment.shown() {
                    let is_due = |&row: &usize| {
                        stage != Some(2) || is_borderline(row, &records[row], column)
                    };
                    due.push((column, rows.iter().copied().filter(is_due).collect()));
                }
            }
            due.retain(|(_, rows)| !rows.is_empty());
            let bar = progress::bar(doing, runs * due.iter().map(|it| it.1.len()).sum::<usize>());
            // Levels and builds take turns, so that a drift in the machine falls on all alike.
            for (column, rows) in (0..runs).flat_map(|_| &due) {
                let process = GateProcess { column: *column, rows, stage, moving: Moving::Nothing };
                self.run(records, &process, |records, row| {
                    bar.set_message(experiment.suite.rows[row].name.clone());
                    bar.inc(1);
                    after_row(records, false);
                })?;
                after_row(records, true);
            }
        }
        Ok(())
    }

    /// The rows of each level. Those at one point of a sweep are together, so they can share inputs.
    fn by_level(&self, records: &[Record], rows: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
        let mut levels = IndexMap::<_, Vec<(usize, usize)>>::new();
        let mut points = IndexSet::new();
        for row in rows {
            let point = Vec::from_iter(self.experiment.suite.rows[row].point.labels());
            let level = records[row].gate.as_ref().map(|entry| &entry.level);
            levels.entry(level).or_default().push((points.insert_full(point).0, row));
        }
        levels.values_mut().for_each(|rows| rows.sort_unstable());
        levels.values().map(|rows| rows.iter().map(|&(_, row)| row).collect()).collect()
    }

    /// A row that fails is refused, and is not tried again.
    fn run(
        &self,
        records: &mut [Record],
        process: &GateProcess,
        mut after_row: impl FnMut(&[Record], usize),
    ) -> Result<()> {
        let Experiment { hardware, columns, .. } = self.experiment;
        let mut pass = Pass::new(self.experiment, [process.column]);
        pass.launch.moving = process.moving;
        if process.stage.is_none() {
            pass.watch_loading();
        }
        let ([_, suspended_before], mut timed) = (hardware.suspended_ns(), Vec::new());
        for &row in process.rows {
            if !records[row].runs(process.column) {
                continue;
            }
            let times = pass.visit_one(records, Turn::of(row), |it| self.call(it, process))?;
            if let Some(times) = times.filter(|_| records[row].runs(process.column)) {
                self.record(&mut records[row], process, times);
                timed.extend(process.stage.map(|_| row));
            }
            if hardware.suspended_ns()[0] > suspended_before {
                for &row in &timed {
                    let name = &columns[process.column].name;
                    let series = records[row].gate.as_mut().map(|it| &mut it.builds[name]);
                    let last = series.and_then(|series| series.runs.last_mut());
                    last.into_iter().for_each(|run| run.suspended = true);
                }
            }
            after_row(records, row);
        }
        Ok(())
    }

    fn call(&self, visit: &mut Visit, process: &GateProcess) -> Option<FixedTimes> {
        let run = FixedRun {
            warmup_calls: self.rule.warmup_calls,
            calls: visit.record.gate.as_ref()?.calls,
            sets: visit.sets(),
            is_timed: process.stage.is_some(),
            check: self.check,
        };
        let times = visit.attempt(process.column, |bound| bound.worker.fixed_run(&run))?;
        match self.check {
            // Whatever tolerance the check allows is its own, so identity is not claimed.
            Some(_) => visit.record.cells[process.column].check = Some(Check::WithinTolerance),
            None => drop(verify::again(visit, process.column, 0)),
        }
        Some(times)
    }

    fn record(&self, record: &mut Record, process: &GateProcess, times: FixedTimes) {
        let FixedTimes { call_ns, peak_bytes, evidence } = times;
        let Some(entry) = &mut record.gate else { return };
        let name = &self.experiment.columns[process.column].name;
        let series = entry.builds.entry(name.clone()).or_default();
        let Some(stage) = process.stage else {
            (series.untimed, series.peak_bytes) = (Some(evidence), peak_bytes);
            return;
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
        if record.rounds.len() <= series.runs.len() {
            record.rounds.push(Round { load: Some(load_average()), ..Round::default() });
        }
        record.method = Some(Method::FixedRuns);
        record.rounds[series.runs.len()].samples.insert(name.clone(), sample);
        series.runs.push(run);
    }
}

impl Timing for Fixed<'_> {
    /// One run of each column, in shuffled order.
    fn round(&mut self, records: &mut [Record], rows: &[usize], moving: Moving) -> Result<()> {
        for rows in self.by_level(records, rows.iter().copied()) {
            for column in self.experiment.shuffled(0..self.experiment.columns.len()) {
                let process = GateProcess { column, rows: &rows, stage: Some(1), moving };
                self.run(records, &process, |_, _| {})?;
            }
        }
        Ok(())
    }
}
