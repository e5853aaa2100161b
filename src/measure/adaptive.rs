//! The usual schedule: rounds go on for each row until its interval is narrow, or time is up.

use std::collections::HashMap;

use anyhow::Result;
use indexmap::IndexMap;
use indicatif::ProgressBar;

use super::looks::{self, Candidate, Look};
use super::plan::Plan;
use super::timing::Timing;
use super::{calibrate, estimate, round};
use crate::backend::{Moving, Sample};
use crate::experiment::{Experiment, Pass, Record, Turn, Visit};
use crate::{progress, results, stats};

/// The rounds after the first look may together take this share of the time until then.
const EXTRA_SHARE: f64 = 0.85;
/// A quick answer is worth little with more uncertainty than this, so a short run gets longer.
const ROUGH: f64 = 0.05;
const ROUGH_PATIENCE: f64 = 4.0;
/// Each row that is timed beside another needs a worker for every column. Two always get them.
const MAX_SIDE_BY_SIDE: usize = 8;
const MAX_WORKERS: usize = 64;

pub struct Adaptive<'a> {
    experiment: &'a Experiment<'a>,
    /// By row.
    plans: Vec<Plan>,
    /// What it last took to start a round's workers.
    start_seconds: f64,
    bar: ProgressBar,
}

impl<'a> Adaptive<'a> {
    /// `first_calls` has a call of each row in each column, to size the first samples by.
    pub fn new(experiment: &'a Experiment, first_calls: &[Vec<Sample>]) -> Self {
        let least_ns = experiment.highest(|it| it.min_sample_ns as f64);
        let sample_ns = experiment.settings.sample_ns.map_or(least_ns, |ns| ns as f64);
        let plan = |calls: &Vec<Sample>| Plan::new(calls, experiment.settings.reps, sample_ns);
        let (plans, bar) = (first_calls.iter().map(plan).collect(), ProgressBar::hidden());
        Self { experiment, plans, start_seconds: 0.0, bar }
    }

    /// Takes every row to the first look, and those with wide intervals on to the later looks.
    pub fn measure(&mut self, records: &mut [Record]) -> Result<()> {
        let experiment = self.experiment;
        let mut rows: Vec<usize> = (0..records.len()).collect();
        self.bar = progress::bar("measuring", rows.len());
        let began = experiment.hardware.now();
        if self.self_timed_calls().is_none() {
            let brief =
                Vec::from_iter(rows.iter().copied().filter(|&it| !self.plans[it].is_long()));
            self.pass(records, (&brief, 1), Moving::Linked, |visits, plans| {
                calibrate::row(&mut visits[0], &mut plans[0])
            })?;
        }
        let mut looks = looks::for_rounds(experiment.settings.rounds);
        let allowance = experiment.highest(|it| it.noise_allowance);
        looks.iter_mut().for_each(|look| look.enough *= allowance);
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
                now + ((now - began) * EXTRA_SHARE).max(least)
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
        let families = self.families(rows.iter().copied());
        let candidate = |(id, rows): (usize, &Vec<usize>)| {
            let plans = || rows.iter().map(|&row| &self.plans[row]);
            let widest = rows.iter().filter_map(|row| uncertainty[row]).reduce(f64::max);
            let noise = widest.filter(|_| !plans().any(Plan::is_slow))?;
            let round_seconds = plans().map(|plan| stats::median(&plan.round_seconds)).sum();
            Some(Candidate { id, noise, round_seconds })
        };
        let candidates: Vec<Candidate> =
            families.iter().enumerate().filter_map(candidate).collect();
        let chosen = looks::worth_continuing(&candidates, looks, self.start_seconds, seconds);
        chosen.into_iter().flat_map(|id| families[id].clone()).collect()
    }

    /// Visits `rows` in shuffled order, up to `abreast` of one family at a time.
    fn pass(
        &mut self,
        records: &mut [Record],
        (rows, abreast): (&[usize], usize),
        moving: Moving,
        work: impl Fn(&mut [Visit], &mut [Plan]),
    ) -> Result<()> {
        let experiment = self.experiment;
        let families =
            experiment.shuffled(self.families(experiment.shuffled(rows.iter().copied())));
        let cores = |&row: &usize| experiment.suite.rows[row].kernel.cores.unwrap_or(1);
        let alike = families.iter().flat_map(|family| family.chunk_by(|a, b| cores(a) == cores(b)));
        let mut pass = Pass::of_all(experiment);
        pass.launch.moving = moving;
        for rows in alike.flat_map(|rows| rows.chunks(abreast)) {
            self.bar.set_message(experiment.suite.rows[rows[0]].name.clone());
            self.bar.inc(rows.len() as u64);
            let mut plans: Vec<Plan> =
                rows.iter().map(|&row| std::mem::take(&mut self.plans[row])).collect();
            let turn = |(&row, plan): (_, &Plan)| Turn { batch: plan.batch, ..Turn::of(row) };
            let turns: Vec<Turn> = rows.iter().zip(&plans).map(turn).collect();
            let began = experiment.hardware.now() - pass.start_seconds;
            pass.visit(records, &turns, |visits| work(visits, &mut plans))?;
            let seconds = experiment.hardware.now() - pass.start_seconds - began;
            for (&row, mut plan) in rows.iter().zip(plans) {
                plan.round_seconds.push(seconds / rows.len() as f64);
                self.plans[row] = plan;
            }
        }
        self.start_seconds = pass.start_seconds;
        Ok(())
    }

    /// A family is a row and those that are read against it. They are timed together, and stop together.
    fn families(&self, rows: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
        let mut families = IndexMap::<String, Vec<usize>>::new();
        for row in rows {
            families.entry(self.experiment.suite.rows[row].family()).or_default().push(row);
        }
        families.into_values().collect()
    }

    fn self_timed_calls(&self) -> Option<u64> {
        self.experiment.capabilities().find_map(|it| it.self_timed_calls)
    }
}

impl Timing for Adaptive<'_> {
    fn round(&mut self, records: &mut [Record], rows: &[usize], moving: Moving) -> Result<()> {
        if let Some(calls) = self.self_timed_calls() {
            let read =
                |visits: &mut [Visit], _: &mut [Plan]| round::self_timed(&mut visits[0], calls);
            return self.pass(records, (rows, 1), moving, read);
        }
        let abreast = match self.experiment.capabilities().any(|it| it.separates_pairs) {
            true => (MAX_WORKERS / self.experiment.columns.len()).clamp(2, MAX_SIDE_BY_SIDE),
            false => 1,
        };
        self.pass(records, (rows, abreast), moving, round::rows)
    }
}

/// Some rows as the results hold them, with their times and ratios if they were timed adaptively.
pub fn estimated_rows(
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
