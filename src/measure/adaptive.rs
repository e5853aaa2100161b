//! The usual schedule: rounds go on for each row until its interval is narrow, or time is up.

use std::collections::HashMap;

use anyhow::Result;
use indicatif::ProgressBar;

use super::long::{self, RunPlan};
use super::looks::{self, Candidate, Look};
use super::plan::Plan;
use super::timing::Timing;
use super::{calibrate, estimate, round};
use crate::backend::{Moving, Sample};
use crate::experiment::{Experiment, Pass, Record, Turn};
use crate::results::Method;
use crate::suite::Argument;
use crate::{progress, results, stats};

/// The rounds after the first look may together take this share of what those before it took.
const EXTRA_SHARE: f64 = 0.85;
/// A quick answer is worth little with more uncertainty than this, so a short run gets longer.
const ROUGH: f64 = 0.05;
const ROUGH_PATIENCE: f64 = 4.0;
/// Each row that is timed beside another needs a worker for every column. Two always get them.
const MAX_SIDE_BY_SIDE: usize = 8;
const MAX_WORKERS: usize = 64;
/// Long runs cost a hundred times what short samples do, so they stop at this many times the noise.
const LONG_RUN_ALLOWANCE: f64 = 3.0;

pub(crate) struct Adaptive<'a> {
    experiment: &'a Experiment<'a>,
    /// By row.
    plans: Vec<Plan>,
    /// For the rows that take long runs.
    run_plans: HashMap<usize, RunPlan>,
    /// What it last took to start the workers that a round's short samples share.
    start_seconds: f64,
    bar: ProgressBar,
}

impl<'a> Adaptive<'a> {
    /// `first_calls` has a call of each row in each column, to size the first samples by.
    pub fn new(experiment: &'a Experiment, first_calls: &[Vec<Sample>]) -> Self {
        let plan = |calls: &Vec<Sample>| Plan::new(calls, experiment.settings);
        let (plans, bar) = (first_calls.iter().map(plan).collect(), ProgressBar::hidden());
        Self { experiment, plans, run_plans: HashMap::new(), start_seconds: 0.0, bar }
    }

    /// Takes every row to the first look, and those with wide intervals on to the later looks.
    pub fn measure(&mut self, records: &mut [Record]) -> Result<()> {
        let experiment = self.experiment;
        let mut rows: Vec<usize> = (0..records.len()).collect();
        self.bar = progress::bar("measuring", rows.len());
        if self.self_timed_calls().is_none() {
            self.choose_methods(records)?;
        }
        let began = experiment.hardware.now();
        let looks = looks::for_rounds(experiment.settings.rounds);
        let (mut done, mut deadline) = (0, None);
        for (position, &look) in looks.iter().enumerate() {
            self.bar.set_length(self.bar.position() + (rows.len() * (look.rounds - done)) as u64);
            for _ in done..look.rounds {
                self.round(records, &rows, Moving::Linked)?;
            }
            done = look.rounds;
            rows.iter().for_each(|&row| records[row].miss_rate = Some(look.miss_rate));
            let estimated = estimated_rows(experiment, records, &rows);
            let uncertainty: HashMap<usize, Option<f64>> =
                rows.iter().copied().zip(estimated.iter().map(results::Row::uncertainty)).collect();
            let now = experiment.hardware.now();
            let deadline = *deadline.get_or_insert_with(|| {
                let is_rough = uncertainty.values().any(|&it| it > Some(ROUGH));
                let patience = if is_rough { ROUGH_PATIENCE } else { 1.0 };
                let least = experiment.highest(|it| it.min_extra_seconds) * patience;
                // Rows that calibration moved to long runs are paid for out of this share.
                let rows = self.plans.iter().zip(&experiment.suite.rows);
                let misread = rows
                    .filter(|(plan, row)| plan.is_misread && !row.kernel.long_runs)
                    .map(|(plan, _)| plan);
                let spent: f64 = misread.flat_map(|plan| &plan.round_seconds).sum();
                now + ((now - began - spent) * EXTRA_SHARE - spent).max(least)
            });
            rows = self.continuing(&rows, &uncertainty, &looks[position..], deadline - now);
            if rows.is_empty() {
                break;
            }
        }
        self.bar = ProgressBar::hidden();
        Ok(())
    }

    /// Which of `rows` go on from the first of `looks` to the second, given `seconds` for them all.
    fn continuing(
        &self,
        rows: &[usize],
        uncertainty: &HashMap<usize, Option<f64>>,
        looks: &[Look],
        seconds: f64,
    ) -> Vec<usize> {
        let families = self.experiment.families(rows.iter().copied());
        let candidate = |(id, rows): (usize, &Vec<usize>)| {
            let plans = || rows.iter().map(|&row| &self.plans[row]);
            let widest = rows.iter().filter_map(|row| uncertainty[row]).reduce(f64::max);
            let noise = widest.filter(|_| !plans().any(Plan::is_slow))?;
            let round_seconds = plans().map(|plan| stats::median(&plan.round_seconds)).sum();
            let usual =
                if self.run_plans.contains_key(&rows[0]) { LONG_RUN_ALLOWANCE } else { 1.0 };
            let allowance = self.experiment.highest(|it| it.noise_allowance).max(usual);
            Some(Candidate { id, noise: noise / allowance, round_seconds })
        };
        let candidates: Vec<Candidate> =
            families.iter().enumerate().filter_map(candidate).collect();
        let chosen = looks::worth_continuing(&candidates, looks, self.start_seconds, seconds);
        chosen.into_iter().flat_map(|id| families[id].clone()).collect()
    }

    /// Calibrates the rows that may take short samples, and then pilots those that may not.
    fn choose_methods(&mut self, records: &mut [Record]) -> Result<()> {
        let experiment = self.experiment;
        let has_long_runs = experiment.capabilities().all(|it| it.long_runs);
        let needs_long_runs = |plan: &Plan| {
            has_long_runs && (!plan.is_stateless || plan.is_long() || plan.is_misread)
        };
        let mut pass = Pass::of_all(experiment);
        pass.launch.moving = Moving::Linked;
        for row in experiment.shuffled(0..records.len()) {
            let plan = &mut self.plans[row];
            plan.is_stateless = experiment.is_stateless(row, &records[row]);
            if !needs_long_runs(plan) && !plan.is_long() {
                pass.visit_one(records, Turn::of(row), |visit| calibrate::row(visit, plan))?;
                self.bar.inc(1);
            }
        }
        drop(pass);
        // The rows of a family are read as quotients, so they share a method.
        let mut families = self.experiment.families(0..records.len());
        families.retain(|rows| rows.iter().any(|&row| needs_long_runs(&self.plans[row])));
        for row in families.concat() {
            self.bar.set_message(experiment.suite.rows[row].name.clone());
            self.plans[row].size_batch();
            let (plan, turn) = (&self.plans[row], self.turn(row, true));
            let mut pass = self.alone(&[row], 0, Moving::Linked);
            let run_plan = pass.visit_one(records, turn, |visit| long::pilot(visit, plan))?;
            self.run_plans.insert(row, run_plan);
            self.bar.inc(1);
        }
        Ok(())
    }

    fn alone(&self, rows: &[usize], offset: usize, moving: Moving) -> Pass<'a> {
        let mut pass = Pass::alone(self.experiment, offset, moving);
        if rows.iter().any(|&row| self.plans[row].is_long()) {
            pass.allow_overlap();
        }
        pass
    }

    fn turn(&self, row: usize, has_long_runs: bool) -> Turn {
        let entry = &self.experiment.suite.rows[row];
        // Each copy in a batch has a state of its own, which would see only its share of the calls.
        let keeps_state =
            entry.arguments.contains(&Argument::State) && entry.kernel.reset.is_none();
        let batch = if has_long_runs && keeps_state { 1 } else { self.plans[row].batch };
        Turn { batch, ..Turn::of(row) }
    }

    /// One round of some rows of one family. Short samples use the `shared` workers.
    fn visit(
        &mut self,
        records: &mut [Record],
        rows: &[usize],
        shared: &mut Pass,
    ) -> Result<Method> {
        let experiment = self.experiment;
        if let Some(calls) = self.self_timed_calls() {
            shared
                .visit_one(records, Turn::of(rows[0]), |visit| round::self_timed(visit, calls))?;
            return Ok(Method::SelfTimed);
        }
        let plans: Vec<&RunPlan> = rows.iter().filter_map(|row| self.run_plans.get(row)).collect();
        if plans.is_empty() {
            let (turn, plan) = (self.turn(rows[0], false), &mut self.plans[rows[0]]);
            shared.visit_one(records, turn, |visit| round::short_samples(visit, plan))?;
            let is_process = experiment.capabilities().any(|it| it.boundary.is_some());
            return Ok(if is_process { Method::WholeRuns } else { Method::ShortSamples });
        }
        let turns: Vec<Turn> = rows.iter().map(|&row| self.turn(row, true)).collect();
        // The rounds take the link offsets in rotation.
        let mut pass = self.alone(rows, records[rows[0]].rounds.len(), shared.launch.moving);
        pass.visit(records, &turns, |visits| long::round(visits, &plans))?;
        Ok(Method::LongRuns)
    }

    fn self_timed_calls(&self) -> Option<u64> {
        self.experiment.capabilities().find_map(|it| it.self_timed_calls)
    }
}

impl Timing for Adaptive<'_> {
    fn round(&mut self, records: &mut [Record], rows: &[usize], moving: Moving) -> Result<()> {
        let experiment = self.experiment;
        let families = self.experiment.families(experiment.shuffled(rows.iter().copied()));
        let mut shared = Pass::of_all(experiment);
        shared.launch.moving = moving;
        for family in experiment.shuffled(families) {
            let abreast = match self.run_plans.contains_key(&family[0]) {
                true => (MAX_WORKERS / experiment.columns.len()).clamp(2, MAX_SIDE_BY_SIDE),
                false => 1,
            };
            let cores: HashMap<usize, _> =
                family.iter().map(|&it| (it, records[it].cores)).collect();
            let alike = family.chunk_by(|a, b| cores[a].unwrap_or(1) == cores[b].unwrap_or(1));
            for rows in alike.flat_map(|rows| rows.chunks(abreast)) {
                self.bar.set_message(experiment.suite.rows[rows[0]].name.clone());
                self.bar.inc(rows.len() as u64);
                let began = experiment.hardware.now() - shared.start_seconds;
                let method = self.visit(records, rows, &mut shared)?;
                let seconds = experiment.hardware.now() - shared.start_seconds - began;
                for &row in rows {
                    records[row].method = Some(method);
                    self.plans[row].round_seconds.push(seconds / rows.len() as f64);
                }
            }
        }
        self.start_seconds = shared.start_seconds;
        Ok(())
    }
}

/// Some rows as the results hold them, with their times and ratios if they were timed adaptively.
pub(crate) fn estimated_rows(
    experiment: &Experiment,
    records: &[Record],
    rows: &[usize],
) -> Vec<results::Row> {
    let Experiment { lineup, settings, .. } = experiment;
    let estimated = |&index: &usize| {
        let mut row = experiment.results_row(index, &records[index]);
        if let Some(miss_rate) = records[index].miss_rate {
            estimate::row(
                &mut row,
                &lineup.pairs,
                &lineup.subject,
                miss_rate,
                settings.noise_limit,
            );
        }
        row
    };
    let mut suite =
        results::Suite { rows: rows.iter().map(estimated).collect(), ..Default::default() };
    for index in 0..rows.len() {
        suite.rows[index].quotients = estimate::quotients(&suite, &suite.rows[index]);
    }
    suite.rows
}
