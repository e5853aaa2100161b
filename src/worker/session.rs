//! One row's turn with a crew, in which a build that fails is refused and the others go on.

use anyhow::Result;

use super::{Crew, Placement};
use crate::results::{CONTROL, Cell, Row, Suite};

pub struct Session<'a> {
    crew: &'a mut dyn Crew,
    suite: &'a mut Suite,
    row: usize,
    /// The bound builds in the order given, each with its number of link offsets.
    bound: Vec<(usize, usize)>,
}

impl<'a> Session<'a> {
    /// Places the row, and binds each build in `order` that has not been refused.
    pub fn open(
        crew: &'a mut dyn Crew,
        suite: &'a mut Suite,
        placement: Placement,
        order: &[usize],
    ) -> Self {
        let mut session = Self { crew, suite, row: placement.row, bound: Vec::new() };
        if !order.iter().any(|&build| session.runs(build)) {
            return session;
        }
        let placed = session.crew.place(placement).map_err(|error| format!("{error:#}"));
        for &build in order {
            let offsets = session.attempt(build, |crew| {
                placed.clone().map_err(anyhow::Error::msg)?;
                crew.bind(build)
            });
            session.bound.extend(offsets.map(|offsets| (build, offsets)));
        }
        session
    }

    /// The builds that are bound and still stand.
    pub fn builds(&self) -> Vec<usize> {
        self.bound.iter().map(|&(build, _)| build).filter(|&build| self.runs(build)).collect()
    }

    pub fn name(&self, build: usize) -> &str {
        &self.suite.builds[build].name
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.suite.builds.iter().position(|build| build.name == name)
    }

    pub fn subject(&self) -> Option<usize> {
        self.position(&self.suite.subject)
    }

    pub fn offsets(&self, build: usize) -> usize {
        self.bound.iter().find(|(bound, _)| *bound == build).map_or(1, |&(_, offsets)| offsets)
    }

    pub fn sets(&self) -> usize {
        self.crew.sets()
    }

    pub fn choose_set(&mut self, set: usize) {
        self.crew.choose_set(set);
    }

    pub fn row(&mut self) -> &mut Row {
        &mut self.suite.rows[self.row]
    }

    /// `None` for the control, which has no cell.
    pub fn cell(&mut self, build: usize) -> Option<&mut Cell> {
        self.suite.rows[self.row].builds.get_mut(&self.suite.builds[build].name)
    }

    /// Does something with a build unless it has been refused, and refuses it if that fails.
    pub fn attempt<T>(
        &mut self,
        build: usize,
        work: impl FnOnce(&mut dyn Crew) -> Result<T>,
    ) -> Option<T> {
        if !self.runs(build) {
            return None;
        }
        work(self.crew).map_err(|error| self.refuse(build, format!("{error:#}"))).ok()
    }

    pub fn close(mut self) {
        for build in self.builds() {
            self.attempt(build, |crew| crew.release(build));
        }
    }

    fn refuse(&mut self, build: usize, reason: String) {
        let Suite { builds, rows, subject, .. } = &mut *self.suite;
        match builds[build].name.as_str() {
            CONTROL => {
                rows[self.row].refuse(subject, format!("when built a second time, {reason}"))
            }
            name => rows[self.row].refuse(name, reason),
        }
    }

    fn runs(&self, build: usize) -> bool {
        self.suite.rows[self.row].runs(self.name(build), &self.suite.subject)
    }
}
