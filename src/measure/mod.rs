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
    pub fn new(
        crew: &dyn Crew,
        verified: Vec<Vec<Verified>>,
        settings: &Settings,
        shuffle: u64,
    ) -> Self {
        let sample_ns = settings.sample_ns.unwrap_or(crew.pacing().least_sample_ns);
        let plans = verified.into_iter().map(|builds| Plan::new(builds, settings.reps, sample_ns));
        Self { plans: plans.collect(), stream: Stream::named(shuffle, "order"), start_seconds: 0.0 }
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
        self.pass(crew, suite, (&rows, 1), on_row, |session, plans, stream| {
            calibrate::row(session, &mut plans[0], stream)
        })
    }

    /// One pass over `rows`, with fresh workers and freshly placed data.
    pub fn round(
        &mut self,
        crew: &mut dyn Crew,
        suite: &mut Suite,
        rows: &[usize],
        on_row: &dyn Fn(&str),
    ) -> Result<()> {
        let seats = crew.seats();
        match crew.self_timed_calls() {
            Some(calls) => self.pass(crew, suite, (rows, 1), on_row, |session, plans, _| {
                round::self_timed(session, &plans[0], calls)
            }),
            None => self.pass(crew, suite, (rows, seats), on_row, round::rows),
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
        let families = families(suite, rows.iter().copied());
        let candidate = |(id, rows): (usize, &Vec<usize>)| {
            let plans = || rows.iter().map(|&row| &self.plans[row]);
            let doubts = rows.iter().filter_map(|&row| suite.rows[row].uncertainty());
            let noise = doubts.reduce(f64::max).filter(|_| !plans().any(Plan::is_slow))?;
            let round_seconds = plans().map(|plan| stats::median(&plan.round_seconds)).sum();
            Some(Candidate { id, noise, round_seconds })
        };
        let candidates: Vec<Candidate> =
            families.iter().enumerate().filter_map(candidate).collect();
        let chosen = looks::worth_continuing(&candidates, looks, self.start_seconds, seconds);
        chosen.into_iter().flat_map(|id| families[id].clone()).collect()
    }

    /// Visits `rows` in fresh workers, up to `seats` of one family at a time.
    fn pass(
        &mut self,
        crew: &mut dyn Crew,
        suite: &mut Suite,
        (rows, seats): (&[usize], usize),
        on_row: &dyn Fn(&str),
        visit: impl Fn(&mut Session, &mut [Plan], &mut Stream),
    ) -> Result<()> {
        let is_needed = |&build: &usize| {
            rows.iter().any(|&row| suite.rows[row].runs(&suite.builds[build].name, &suite.subject))
        };
        let builds: Vec<usize> = (0..suite.builds.len()).filter(is_needed).collect();
        let families = families(suite, self.stream.shuffled(rows.iter().copied()));
        let families = self.stream.shuffled(families);
        let turns = || families.iter().flat_map(|family| family.chunks(seats));

        let began = crew.now();
        // Backwards, to leave the crew in its first seat.
        for seat in (0..turns().map(<[_]>::len).max().unwrap_or(1)).rev() {
            crew.turn_to(seat);
            crew.start(&self.stream.shuffled(builds.clone()))?;
        }
        self.start_seconds = crew.now() - began;

        for turn in turns() {
            turn.iter().for_each(|&row| on_row(&suite.rows[row].kernel));
            let began = crew.now();
            let mut session = Session::new(crew, suite);
            for &row in turn {
                session.add(self.plans[row].placement(row), &self.stream.shuffled(builds.clone()));
            }
            let mut plans: Vec<Plan> =
                turn.iter().map(|&row| std::mem::take(&mut self.plans[row])).collect();
            visit(&mut session, &mut plans, &mut self.stream);
            session.close();
            for (&row, mut plan) in turn.iter().zip(plans) {
                plan.round_seconds.push((crew.now() - began) / turn.len() as f64);
                self.plans[row] = plan;
            }
        }
        Ok(())
    }
}

/// Rows that are read against one row, with that row. They take their turns together, and stop together.
fn families(suite: &Suite, rows: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
    let mut families = indexmap::IndexMap::<&str, Vec<usize>>::new();
    for row in rows {
        let Row { kernel, against, .. } = &suite.rows[row];
        families.entry(against.as_ref().unwrap_or(kernel)).or_default().push(row);
    }
    families.into_values().collect()
}
