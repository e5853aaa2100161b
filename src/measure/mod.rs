//! Timing rows round-robin, and estimating ratios from the samples. docs/method.md has the reasons.

mod calibrate;
pub mod estimate;
pub mod fixed;
pub mod looks;
mod plan;
mod round;

use anyhow::Result;

use self::looks::{Candidate, Look};
use self::plan::Plan;
use crate::inputs::Stream;
use crate::results::{Row, Settings, Suite};
use crate::stats;
use crate::verify::Verified;
use crate::worker::{Crew, Session};

pub struct Scheduler {
    plans: Vec<Plan>,
    /// Shuffles every order: start, warm-up, kernels, offsets and builds.
    stream: Stream,
    /// What it last took to start a round's workers.
    start_seconds: f64,
}

impl Scheduler {
    /// `verified` has an entry for each row and build. Runs that share a `shuffle` share their orders.
    pub fn new(verified: Vec<Vec<Verified>>, settings: &Settings, shuffle: u64) -> Self {
        let plans = verified.into_iter().map(|builds| Plan::new(builds, settings)).collect();
        Self { plans, stream: Stream::named(shuffle, "order"), start_seconds: 0.0 }
    }

    /// Finds how long each build's call takes on each row, and how long it takes to settle.
    pub fn calibrate(
        &mut self,
        crew: &mut dyn Crew,
        suite: &mut Suite,
        rows: &[usize],
        on_row: &dyn Fn(&str),
    ) -> Result<()> {
        if crew.self_timed_calls().is_some() {
            return Ok(());
        }
        let rows: Vec<usize> =
            rows.iter().copied().filter(|&row| !self.plans[row].is_long()).collect();
        self.pass(crew, suite, &rows, on_row, |session, plan, _| calibrate::row(session, plan))
    }

    /// One pass over `rows`, with fresh workers and freshly placed data.
    pub fn round(
        &mut self,
        crew: &mut dyn Crew,
        suite: &mut Suite,
        rows: &[usize],
        on_row: &dyn Fn(&str),
    ) -> Result<()> {
        match crew.self_timed_calls() {
            Some(calls) => self.pass(crew, suite, rows, on_row, |session, plan, _| {
                round::self_timed(session, plan, calls)
            }),
            None => self.pass(crew, suite, rows, on_row, round::row),
        }
    }

    /// Which of `rows` go on from the first of `looks` to the second, given `seconds` for them all.
    pub fn continuing(
        &self,
        suite: &Suite,
        rows: &[usize],
        looks: &[Look],
        seconds: f64,
    ) -> Vec<usize> {
        let candidate = |&row: &usize| {
            let plan = Some(&self.plans[row]).filter(|plan| !plan.is_slow())?;
            Some(Candidate {
                row,
                noise: suite.rows[row].noise?,
                round_seconds: stats::median(&plan.round_seconds),
            })
        };
        let candidates: Vec<Candidate> = rows.iter().filter_map(candidate).collect();
        looks::worth_continuing(&candidates, looks, self.start_seconds, seconds)
    }

    fn pass(
        &mut self,
        crew: &mut dyn Crew,
        suite: &mut Suite,
        rows: &[usize],
        on_row: &dyn Fn(&str),
        visit: impl Fn(&mut Session, &mut Plan, &mut Stream),
    ) -> Result<()> {
        let is_needed = |&build: &usize| {
            rows.iter().any(|&row| suite.rows[row].runs(&suite.builds[build].name, &suite.subject))
        };
        let builds: Vec<usize> = (0..suite.builds.len()).filter(is_needed).collect();
        let began = crew.now();
        crew.start(&self.stream.shuffled(builds.clone()))?;
        self.start_seconds = crew.now() - began;
        // A pair of rows is read as a quotient, so they take their turns together.
        let mut turns = indexmap::IndexMap::<&str, Vec<usize>>::new();
        for row in self.stream.shuffled(rows.iter().copied()) {
            let Row { kernel, against, .. } = &suite.rows[row];
            turns.entry(against.as_ref().unwrap_or(kernel)).or_default().push(row);
        }
        for row in self.stream.shuffled(turns.into_values()).concat() {
            on_row(&suite.rows[row].kernel);
            let (plan, began) = (&mut self.plans[row], crew.now());
            let mut session = Session::open(
                crew,
                suite,
                plan.placement(row),
                &self.stream.shuffled(builds.clone()),
            );
            visit(&mut session, plan, &mut self.stream);
            session.close();
            plan.round_seconds.push(crew.now() - began);
        }
        Ok(())
    }
}
