//! Compares two saved runs by their numbers alone. No file that they name is opened or run.

use anyhow::Result;
use indexmap::IndexSet;

use super::figures::{self, Figure};
use super::rows::{self, ComparedBuilds, Scope};
use super::{ComparisonRule, Side, conditions, direction};
use crate::results::comparison::{Basis, Change, Comparison, Verdict};
use crate::results::{CellStatus, Host, Method, Pair, Results, Row, Suite};
use crate::stats::FEWEST_FOR_INTERVAL;

/// Returns `new` with its comparisons replaced by one against `old`. A suite that only `old` has is
/// added with no rows, so that its rows are reported as missing.
pub fn compare_files(
    old: &Results,
    mut new: Results,
    source: &str,
    rule: &ComparisonRule,
) -> Result<Results> {
    let rows = old.suites.iter().chain(&new.suites).flat_map(|suite| &suite.rows);
    rule.require_known(rows.map(|row| &*row.kernel))?;
    if rule.by_instructions {
        figures::require_instructions(old, source)?;
        figures::require_instructions(&new, "the new run")?;
    }
    for suite in &old.suites {
        if Side::named(&new, &suite.name).is_none() {
            new.suites.push(Suite {
                rows: vec![],
                selected: vec![],
                geomeans: vec![],
                ..suite.clone()
            });
        }
    }
    for index in 0..new.suites.len() {
        let side = Side { results: &new, suite: &new.suites[index] };
        new.suites[index].comparisons = vec![compare_suite(old, side, source, rule, Scope::WHOLE)];
    }
    Ok(new)
}

pub(crate) fn compare_suite(
    old: &Results,
    new: Side,
    source: &str,
    rule: &ComparisonRule,
    scope: Scope,
) -> Comparison {
    let nothing = Suite::default();
    let old = Side::named(old, &new.suite.name).unwrap_or(Side { results: old, suite: &nothing });
    let basis = basis(old, new, rule);
    let threshold = rule.threshold(basis);
    let columns = match basis {
        Basis::Ratio => ratio_columns(old.suite, new.suite),
        _ => rows::build_columns(old, new),
    };
    let judge = |change: Change, old_row: &Row, new_row: &Row| {
        if let Some(reason) = conditions::why_incomparable(old.suite, new.suite) {
            return change.with(Verdict::NotComparable, reason);
        }
        if old.results.settings.seed == new.results.settings.seed
            && answers_differ(old_row, new_row)
        {
            return Change { verdict: Verdict::OtherAnswer, ..change };
        }
        let figures =
            (figures::of(old, old_row, &change, basis), figures::of(new, new_row, &change, basis));
        let lacks = |which: &str| match basis {
            Basis::Instructions => format!("the {which} run has no exact count"),
            _ => format!("the {which} run did not measure it"),
        };
        let (before, after) = match figures {
            (Some(before), Some(after)) => (before, after),
            (None, _) => return change.with(Verdict::Undecided, lacks("old")),
            (_, None) => return change.with(Verdict::Undecided, lacks("new")),
        };
        let change = between(change, before, after, threshold);
        let hosts = old.results.hosts.get(old_row.host).zip(new.results.hosts.get(new_row.host));
        if let Some(reason) = hosts.and_then(|(old, new)| why_unlike(old, new, basis)) {
            return change.with(Verdict::NotComparable, reason);
        }
        // Version 0.2.0 recorded no method, and took only short samples.
        let methods = [old_row.method, new_row.method];
        if basis != Basis::Instructions
            && methods.contains(&None)
            && methods.contains(&Some(Method::LongRuns))
        {
            let reason = "it needs long runs, which 0.2.0 did not make; save the run again";
            return change.with(Verdict::NotComparable, reason);
        }
        change
    };
    let mut comparison = rows::line_up((old, new), basis, columns, scope, judge);
    rule.apply(&mut comparison.changes);
    Comparison { source: source.to_owned(), threshold, ..comparison }
}

fn basis(old: Side, new: Side, rule: &ComparisonRule) -> Basis {
    if rule.by_instructions {
        return Basis::Instructions;
    }
    // A build on its own has no ratio.
    let is_by_time =
        |suite: &Suite| suite.compare_times || (suite.pairs.is_empty() && !suite.builds.is_empty());
    if is_by_time(old.suite) || is_by_time(new.suite) { Basis::Time } else { Basis::Ratio }
}

/// Why figures from one machine cannot be set against those from another, if that is so.
fn why_unlike(old: &Host, new: &Host, basis: Basis) -> Option<&'static str> {
    match basis {
        Basis::Time if !old.is_same_machine(new) => Some("the times are from different hosts"),
        Basis::Ratio | Basis::Time
            if old.core_kind.zip(new.core_kind).is_some_and(|(old, new)| old != new) =>
        {
            Some("one run had a performance core, and the other an efficiency core")
        }
        Basis::Ratio if old.cpu != new.cpu => Some(
            "the ratios are from different CPU models; use --against, or save a baseline on this model",
        ),
        _ => None,
    }
}

/// The new run's ratios, and those of the old run whose builds are gone. A build that is added
/// becomes the subject and has no baseline, so then all of the old run's ratios are compared.
fn ratio_columns(old: &Suite, new: &Suite) -> IndexSet<ComparedBuilds> {
    let is_added = old.build(&new.subject).is_none();
    let is_gone = |name: &String| new.build(name).is_none();
    let earlier =
        old.pairs.iter().filter(|pair| is_added || is_gone(&pair.of) || is_gone(&pair.to));
    // The subject is the numerator, so that its slowdown never reads as a gain.
    let is_subject = |name: &String| *name == new.subject || (is_added && *name == old.subject);
    let column = |Pair { of, to }: Pair| match is_subject(&to) && of != new.subject {
        true => (to, Some(of)),
        false => (of, Some(to)),
    };
    new.pairs.iter().chain(earlier).cloned().map(column).collect()
}

/// A digest changes with the last bit of a sum. But each run checked its builds against one answer,
/// so the answers agree if any build has the same digests in both runs.
fn answers_differ(old: &Row, new: &Row) -> bool {
    let differ = |build: &String| {
        let [old, new] =
            [old, new].map(|row| row.builds.get(build).filter(|it| it.status == CellStatus::Ok));
        let (old, new) = old.zip(new)?;
        let later = old.later_answers.as_ref().zip(new.later_answers.as_ref());
        Some(
            old.answer.as_ref()? != new.answer.as_ref()?
                || later.is_some_and(|(old, new)| old != new),
        )
    };
    let mut in_both = new.builds.keys().filter_map(differ).peekable();
    in_both.peek().is_some() && in_both.all(|differs| differs)
}

fn between(change: Change, old: Figure, new: Figure, threshold: f64) -> Change {
    let factor = new.value / old.value;
    let noise = old.noise.zip(new.noise).map(|(old, new)| old + new);
    let change = Change {
        old: Some(old.value),
        new: Some(new.value),
        factor: Some(factor),
        noise,
        ..change
    };
    match (noise, old.is_noisy, new.is_noisy) {
        (None, ..) => {
            change.with(Verdict::Undecided, format!("a run has under {FEWEST_FOR_INTERVAL} rounds"))
        }
        (_, true, _) => change.with(Verdict::Noisy, "in the old run"),
        (_, _, true) => change.with(Verdict::Noisy, "in the new run"),
        (Some(noise), ..) => {
            // The runs' errors are independent.
            let spread = 1.0 + old.noise.unwrap_or_default().hypot(new.noise.unwrap_or_default());
            let verdict = direction(factor, (noise, factor * spread), threshold);
            Change { verdict, interval: Some((factor / spread, factor * spread)), ..change }
        }
    }
}
