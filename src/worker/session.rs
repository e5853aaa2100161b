//! A row's turn with a crew, in which a build that fails is refused and the others go on.

use anyhow::Result;

use super::{Crew, Placement};
use crate::results::{CONTROL, Cell, Row, Suite};

/// It may hold several rows, each in one of the crew's seats. Methods apply to the one in hand.
pub struct Session<'a> {
    crew: &'a mut dyn Crew,
    suite: &'a mut Suite,
    seats: Vec<Seat>,
    seat: usize,
}

struct Seat {
    row: usize,
    /// The bound builds in the order given, each with its number of link offsets.
    bound: Vec<(usize, usize)>,
}

impl<'a> Session<'a> {
    pub fn new(crew: &'a mut dyn Crew, suite: &'a mut Suite) -> Self {
        Self { crew, suite, seats: Vec::new(), seat: 0 }
    }

    /// A session of one row.
    pub fn open(
        crew: &'a mut dyn Crew,
        suite: &'a mut Suite,
        placement: Placement,
        order: &[usize],
    ) -> Self {
        let mut session = Self::new(crew, suite);
        session.add(placement, order);
        session
    }

    /// Places a row in the next seat, and binds each build in `order` that has not been refused.
    pub fn add(&mut self, placement: Placement, order: &[usize]) {
        self.seats.push(Seat { row: placement.row, bound: Vec::new() });
        self.turn_to(self.seats.len() - 1);
        if !order.iter().any(|&build| self.runs(build)) {
            return;
        }
        let placed = self.crew.place(placement).map_err(|error| format!("{error:#}"));
        for &build in order {
            let offsets = self.attempt(build, |crew| {
                placed.clone().map_err(anyhow::Error::msg)?;
                crew.bind(build)
            });
            self.seats[self.seat].bound.extend(offsets.map(|offsets| (build, offsets)));
        }
    }

    pub fn turn_to(&mut self, seat: usize) {
        self.seat = seat;
        self.crew.turn_to(seat);
    }

    /// The builds that are bound and still stand.
    pub fn builds(&self) -> Vec<usize> {
        self.in_hand()
            .bound
            .iter()
            .map(|&(build, _)| build)
            .filter(|&build| self.runs(build))
            .collect()
    }

    /// Each of those builds at each of its offsets.
    pub fn images(&self) -> Vec<(usize, usize)> {
        let at_offsets = |build| (0..self.offsets(build)).map(move |offset| (build, offset));
        self.builds().into_iter().flat_map(at_offsets).collect()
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
        self.in_hand()
            .bound
            .iter()
            .find(|(bound, _)| *bound == build)
            .map_or(1, |&(_, offsets)| offsets)
    }

    pub fn sets(&self) -> usize {
        self.crew.sets()
    }

    pub fn choose_set(&mut self, set: usize) {
        self.crew.choose_set(set);
    }

    pub fn row(&mut self) -> &mut Row {
        &mut self.suite.rows[self.seats[self.seat].row]
    }

    /// `None` for the control, which has no cell.
    pub fn cell(&mut self, build: usize) -> Option<&mut Cell> {
        let Suite { builds, rows, .. } = &mut *self.suite;
        rows[self.seats[self.seat].row].builds.get_mut(&builds[build].name)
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
        // Backwards, to leave the crew in its first seat.
        for seat in (0..self.seats.len()).rev() {
            self.turn_to(seat);
            for build in self.builds() {
                self.attempt(build, |crew| crew.release(build));
            }
        }
    }

    fn in_hand(&self) -> &Seat {
        &self.seats[self.seat]
    }

    fn refuse(&mut self, build: usize, reason: String) {
        let Suite { builds, rows, subject, .. } = &mut *self.suite;
        let row = &mut rows[self.seats[self.seat].row];
        match builds[build].name.as_str() {
            CONTROL => row.refuse(subject, format!("when built a second time, {reason}")),
            name => row.refuse(name, reason),
        }
    }

    fn runs(&self, build: usize) -> bool {
        self.suite.rows[self.in_hand().row].runs(self.name(build), &self.suite.subject)
    }
}
