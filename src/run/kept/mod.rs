//! Setting a run against an earlier one: a saved baseline, or kept builds timed again.

mod confirm;
mod description;
mod folder;
mod libraries;
mod likeness;
mod loops;
mod native;
mod python;
mod signature;
mod twins;

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};

pub use description::Description;
pub use folder::{Kept, require_room};
pub use likeness::Likeness;
pub use twins::{Twin, Twins};

use self::description::{Code, KeptSuite};
use self::folder::Staging;
use super::{Chosen, Request, Run, select};
use crate::results::{self, CONTROL, Results};
use crate::suite::{self, AxisValue, Kernel, Kind, Point, Suite, Value};
use crate::verdict::compare::rows::Scope;
use crate::verdict::compare::{ComparisonRule, Side, compare_suite, conditions};

/// What a run is to be compared with, and where its builds are to be kept.
#[derive(Clone, Debug, Default)]
pub struct Comparing {
    /// The file's name, and what it held before this run could replace it.
    pub baseline: Option<(String, Results)>,
    pub against: Option<Kept>,
    pub save_builds: Option<PathBuf>,
    pub rule: ComparisonRule,
}

/// The builds that `--save-builds` will keep once the run has ended.
#[derive(Default)]
pub struct Keeping(RefCell<(Vec<KeptSuite>, Staging)>);

/// A build as one kind of crew holds it.
pub trait Keepable: Sized {
    /// Describes it by content, and hands each of its files to `staging`.
    fn describe(&self, run: &Run, suite: &Suite, staging: &mut Staging) -> Result<Code>;

    /// This build's twin, from what was kept of it. An error says why it no longer fits.
    fn revive(&self, run: &Run, kept: &Kept, code: &Code) -> Result<Self>;
}

/// Notes today's builds for `--save-builds`, and appends their twins from `--against` to `targets`.
pub fn join<'a, T: Keepable>(
    run: &Run<'a>,
    chosen: &Chosen,
    targets: &mut Vec<T>,
) -> Result<Twins<'a>> {
    let Comparing { against, save_builds, .. } = &run.request.comparing;
    let suite = &chosen.suite;
    let mut twins = Twins::new(run.request);
    if against.is_none() && save_builds.is_none() {
        return Ok(twins);
    }
    let (suites, staging) = &mut *run.keeping.0.borrow_mut();
    if save_builds.is_some() {
        staging.open(run.workspace)?;
    }
    let mut today = KeptSuite::of(suite);
    for (position, column) in
        chosen.lineup.columns.iter().enumerate().filter(|(_, column)| column.name() != CONTROL)
    {
        let name = column.name();
        let code = targets[position].describe(run, suite, staging)?;
        if let Some((kept, old)) =
            against.as_ref().and_then(|kept| Some((kept, kept.description.suite(&suite.name)?)))
            && let Some(old_code) = old.builds.get(name)
        {
            let revived = kept
                .require_this_machine()
                .and_then(|()| targets[position].revive(run, kept, old_code));
            let revived = revived.map(|target| {
                targets.push(target);
                targets.len() - 1
            });
            let likeness = |row: &suite::Row| match (&revived, old.signatures.get(&row.name)) {
                (Err(error), _) => Likeness::Unfit(format!("{error:#}")),
                (_, Some(was)) if *was == today.signatures[&row.name] => {
                    code.likeness(old_code, &row.kernel.name)
                }
                (_, was) => Likeness::Unfit(format!(
                    "its signature was {}, and is now {}",
                    was.map_or("not kept", String::as_str),
                    today.signatures[&row.name]
                )),
            };
            let rows = suite.rows.iter().map(likeness).collect();
            twins.all.push(Twin {
                build: name.to_owned(),
                today: position,
                kept: revived.ok(),
                rows,
            });
        }
        today.builds.insert(name.to_owned(), code);
    }
    suites.push(today);
    Ok(twins)
}

impl Comparing {
    /// Whatever can be found wrong before anything is built.
    pub fn require_fit(&self, chosen: &[Chosen]) -> Result<()> {
        for Chosen { suite, .. } in chosen {
            ensure!(
                matches!(suite.kind(), Kind::Native | Kind::Python)
                    || (self.against.is_none() && self.save_builds.is_none()),
                "the builds of `{}` are commands, which cannot be kept; use --json and --baseline",
                suite.name
            );
            ensure!(
                suite.manifest.gate.is_none()
                    || (self.against.is_none() && self.save_builds.is_none()),
                "`{}` is a gate, which times no kept builds; use --json and --baseline",
                suite.name
            );
        }
        let against = self.against.iter().map(|kept| (&kept.name, &kept.description.results));
        let earlier: Vec<_> =
            self.baseline.iter().map(|(name, old)| (name, old)).chain(against).collect();
        for (name, old) in &earlier {
            let held: Vec<&str> = old.suites.iter().map(|suite| &*suite.name).collect();
            ensure!(
                chosen.iter().any(|chosen| held.contains(&&*chosen.suite.name)),
                "{name} has none of this run's suites; it has `{}`",
                held.join("`, `")
            );
        }
        // Executables have no rows until they have run.
        if chosen.iter().any(|chosen| chosen.selected.is_empty()) {
            return Ok(());
        }
        let old_rows =
            earlier.iter().flat_map(|(_, old)| &old.suites).flat_map(|suite| &suite.rows);
        let declared = chosen
            .iter()
            .flat_map(|chosen| &chosen.suite.manifest.kernel)
            .map(|kernel| &kernel.name);
        let selected = chosen.iter().flat_map(|chosen| &chosen.selected);
        self.rule.require_known(
            old_rows.map(|row| &row.kernel).chain(declared).chain(selected).map(String::as_str),
        )
    }
}

/// Completes the comparisons. `results` must have lost its private paths, as the earlier runs did.
pub fn conclude(request: &Request, results: &mut Results) -> Result<()> {
    let Comparing { baseline, against, rule, .. } = &request.comparing;
    for index in 0..results.suites.len() {
        let mut comparisons = std::mem::take(&mut results.suites[index].comparisons);
        let new = Side { results, suite: &results.suites[index] };
        let old = against
            .as_ref()
            .and_then(|kept| Side::named(&kept.description.results, &new.suite.name));
        if let Some((comparison, old)) = comparisons.first_mut().zip(old) {
            comparison.differences = conditions::differences(old, new, comparison.basis);
        }
        if let Some((source, old)) = baseline {
            comparisons
                .push(in_scope(request, |scope| compare_suite(old, new, source, rule, scope)));
        }
        results.suites[index].comparisons = comparisons;
    }
    if baseline.is_some() || against.is_some() { results.remove_private_paths() } else { Ok(()) }
}

/// Keeps the run's builds, if that was asked for.
pub fn save(run: &Run, results: &Results) -> Result<()> {
    let Some(folder) = &run.request.comparing.save_builds else { return Ok(()) };
    let (suites, staging) = run.keeping.0.take();
    staging.save(folder, &Description::new(results, suites))
}

/// Gives `work` the earlier rows and builds that this run's options would have taken.
fn in_scope<T>(request: &Request, work: impl FnOnce(Scope) -> T) -> T {
    let takes_row = |row: &results::Row| {
        let value = |(axis, label): (&String, &String)| {
            (axis.clone(), AxisValue::Plain(Value::Text(label.clone())))
        };
        let name = crate::verdict::compare::kernel_of(&row.kernel).to_owned();
        let entry = suite::Row {
            name: row.kernel.clone(),
            kernel: Arc::new(Kernel { name, ..Kernel::default() }),
            point: Point(row.axes.iter().map(value).collect()),
            ..suite::Row::default()
        };
        select::is_selected(&entry, &request.selection)
    };
    // Every build that --build names is a column, or the run would not have begun.
    work(Scope { takes_row: &takes_row, takes_build: &|_| request.columns.only.is_empty() })
}
