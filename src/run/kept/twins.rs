//! Kept builds as guests in a run's rounds: checked against today's, timed beside them, and then
//! taken out of the document again, so that only the comparison tells of them.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use super::confirm::{self, Finding, Findings, Match};
use super::{Kept, Likeness, in_scope};
use crate::results::comparison::{BaselineSamples, Basis, Change, Comparison, Verdict};
use crate::results::{self, Build, Cell, CellStatus, IsaLevel, Results, Round};
use crate::run::{Request, pipeline};
use crate::suite::Row;
use crate::verdict::compare::paired::Limits;
use crate::verdict::compare::{Side, conditions, rows};
use crate::verify::{self, POISONS, Tolerance};
use crate::worker::{Crew, Placement, Session};

/// Long enough for a neighbour's burst to pass before a suspect is timed again.
const PAUSE: Duration = Duration::from_secs(2);

pub struct Twins<'a> {
    request: &'a Request,
    /// Those that the crew holds are in its order.
    pub all: Vec<Twin>,
    pub pause: Duration,
}

/// A build of today's that was also kept.
pub struct Twin {
    pub build: String,
    /// Positions in the crew. A kept build that does not fit at all has none.
    pub today: usize,
    pub kept: Option<usize>,
    pub rows: Vec<Likeness>,
}

impl Twin {
    /// The kept build's name while it is a column.
    pub fn guest(&self) -> String {
        format!("{} (kept)", self.build)
    }
}

impl<'a> Twins<'a> {
    pub fn new(request: &'a Request) -> Self {
        Self { request, all: Vec::new(), pause: PAUSE }
    }

    /// [`pipeline::verify_and_measure`], with the kept builds in the same rounds.
    pub fn verify_and_measure(
        &self,
        crew: &mut dyn Crew,
        rows: &[Row],
        document: &mut results::Suite,
    ) -> Result<()> {
        let Request { settings, comparing, .. } = self.request;
        let Some(kept) = &comparing.against else {
            return pipeline::verify_and_measure(crew, rows, document, settings).map(drop);
        };
        let started = Instant::now();
        let nothing = results::Suite::default();
        let old = &kept.description.results;
        let old =
            Side::named(old, &document.name).unwrap_or(Side { results: old, suite: &nothing });
        let threshold = comparing.rule.threshold(Basis::SavedBuilds);

        let own_builds = document.builds.len();
        let mut findings = Findings::new();
        let matches = self.invite(crew, rows, document, old.suite, &mut findings)?;
        let mut scheduler = pipeline::verify_and_measure(crew, rows, document, settings)?;
        let limits = Limits { threshold, noise_limit: settings.noise_limit };
        let fresh = confirm::judge(
            crew,
            &mut scheduler,
            document,
            matches,
            (limits, self.pause),
            &mut findings,
        )?;
        let samples = dismiss(document, own_builds, fresh);
        document.measure_seconds = started.elapsed().as_secs_f64();

        let comparison = self.line_up(kept, old, document, findings);
        document.comparisons.push(Comparison { threshold, samples, ..comparison });
        Ok(())
    }

    /// Adds the kept builds as columns, standing only in the rows where there is something to time.
    fn invite(
        &self,
        crew: &mut dyn Crew,
        rows: &[Row],
        document: &mut results::Suite,
        old: &results::Suite,
        findings: &mut Findings,
    ) -> Result<Vec<Match<'_>>> {
        for twin in self.all.iter().filter(|twin| twin.kept.is_some()) {
            let name = twin.guest();
            ensure!(
                document.builds.iter().all(|build| build.name != name),
                "--against needs the name `{name}` for itself"
            );
            document.builds.push(Build { name, ..Build::default() });
        }
        let old_rows: HashMap<&str, &results::Row> =
            old.rows.iter().map(|row| (&*row.kernel, row)).collect();
        let obstacle = conditions::why_incomparable(old, document);
        // A matrix hands a twin today's settings, so it could not show a change in them.
        let has_old_settings = |build: &&Build| {
            old.builds
                .iter()
                .any(|old| (&old.name, &old.settings) == (&build.name, &build.settings))
        };
        let as_set_before: Vec<String> = document
            .builds
            .iter()
            .filter(has_old_settings)
            .map(|build| build.name.clone())
            .collect();
        // Whatever befalls today's builds here, their own check is still to come, and is what counts.
        let mut trial = document.clone();
        let mut matches = Vec::new();
        crew.start(&[])?;
        for (index, entry) in rows.iter().enumerate() {
            for twin in &self.all {
                let old_cell =
                    old_rows.get(&*entry.name).and_then(|row| standing(row, &twin.build));
                let Some((old_cell, new_cell)) =
                    old_cell.zip(standing(&document.rows[index], &twin.build))
                else {
                    continue;
                };
                let one = Match { row: index, twin };
                let unfit = obstacle.clone().or_else(|| {
                    twin.rows[index].why_unfit(old_cell, new_cell, IsaLevel::of_host())
                });
                let unfit = unfit.or_else(|| {
                    (!as_set_before.contains(&twin.build))
                        .then(|| "its settings have changed".to_owned())
                });
                let finding = match unfit {
                    Some(reason) => Some(Finding::of(Verdict::NotComparable, reason)),
                    None => check_answer(crew, &mut trial, one, entry),
                };
                let is_unchanged = twin.rows[index].is_unchanged(old_cell, new_cell);
                match finding.or_else(|| is_unchanged.then(Finding::unchanged)) {
                    Some(finding) => drop(findings.insert(one.key(document), finding)),
                    None => {
                        document.rows[index].builds.insert(twin.guest(), Cell::guest());
                        matches.push(one);
                    }
                }
            }
        }
        Ok(matches)
    }

    fn line_up(
        &self,
        kept: &Kept,
        old: Side,
        document: &results::Suite,
        findings: Findings,
    ) -> Comparison {
        let settings = self.request.settings.clone();
        let today =
            Results { settings, suites: Vec::new(), hosts: Vec::new(), ..old.results.clone() };
        let new = Side { results: &today, suite: document };
        let judge = |change: Change, _: &results::Row, _: &results::Row| match findings
            .get(&(change.kernel.clone(), change.build.clone()))
        {
            Some(Finding(found)) => Change {
                kernel: change.kernel,
                group: change.group,
                build: change.build,
                ..found.clone()
            },
            None => change.with(Verdict::NotComparable, "its files were not kept"),
        };
        let columns = rows::build_columns(old, new);
        let mut comparison = in_scope(self.request, |scope| {
            rows::line_up((old, new), Basis::SavedBuilds, columns, scope, judge)
        });
        self.request.comparing.rule.apply(&mut comparison.changes);
        Comparison { source: kept.name.clone(), ..comparison }
    }
}

fn standing<'a>(row: &'a results::Row, build: &str) -> Option<&'a Cell> {
    row.builds.get(build).filter(|cell| cell.status == CellStatus::Ok)
}

/// Calls a build and its twin on today's data. Gives what stands in the way of timing the two.
fn check_answer(
    crew: &mut dyn Crew,
    trial: &mut results::Suite,
    one: Match,
    entry: &Row,
) -> Option<Finding> {
    let Match { row, twin } = one;
    let builds = [twin.today, twin.kept?];
    trial.rows[row].builds.insert(twin.guest(), Cell::guest());
    let mut session =
        Session::open(crew, trial, Placement { row, seed_step: 0, batch: 1 }, &builds);
    let answers = builds.map(|build| {
        session.attempt(build, |crew| Ok(crew.answer(build, 0, POISONS[0])?.0.into_owned()))
    });
    session.close();
    if let Some(finding) = one.failure(&trial.rows[row]) {
        return Some(finding);
    }
    let [Some(today), Some(kept)] = answers else { return None };
    let kernel = &entry.kernel;
    let tolerance = Tolerance { relative: kernel.tolerance, absolute: kernel.abs_tolerance };
    let error = verify::compare(&today, &kept, "the kept build", tolerance)
        .err()
        .filter(|_| !kernel.unchecked)?;
    Some(Finding::of(
        Verdict::OtherAnswer,
        format!("{error:#}").trim_start_matches("wrong answer: "),
    ))
}

/// Takes the guests out of the document, and gives their samples.
fn dismiss(
    document: &mut results::Suite,
    own_builds: usize,
    fresh: Vec<results::Row>,
) -> IndexMap<String, BaselineSamples> {
    let guests = document.builds.split_off(own_builds);
    let is_guest = |name: &String| guests.iter().any(|guest| guest.name == *name);
    let mut samples = IndexMap::new();
    for (row, fresh) in document.rows.iter_mut().zip(fresh) {
        if !row.builds.keys().any(is_guest) {
            continue;
        }
        row.builds.retain(|name, _| !is_guest(name));
        row.time_ns.retain(|name, _| !is_guest(name));
        row.check = row.builds.values().filter_map(|cell| cell.check).max();
        let take = |round: &mut Round| Round {
            load: round.load,
            samples: round.samples.extract_if(.., |name, _| is_guest(name)).collect(),
        };
        let kept = BaselineSamples {
            rounds: row.rounds.iter_mut().map(take).collect(),
            confirmation_clock: (!fresh.rounds.is_empty()).then_some(fresh.clock),
            confirmation: fresh.rounds,
        };
        samples.extend((!kept.rounds.is_empty()).then(|| (row.kernel.clone(), kept)));
    }
    samples
}
