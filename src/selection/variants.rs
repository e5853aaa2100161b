//! The columns that options add by building another column in another way.

use anyhow::{Result, ensure};

use super::lineup::{at_level, is_c};
use crate::results::Pair;
use crate::suite::Suite;
use crate::suite::recipe::Optimisation;
use crate::toolchain::{Column, Variant};

/// Adds C's variant and the subject's, where each has one. Gives the pairs of those two.
pub(super) fn add_variants(
    columns: &mut Vec<Column>,
    suite: &Suite,
    c_column: Option<&Column>,
    subject: &Column,
    variants: &[Variant],
) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for &variant in variants {
        let word = if variant == Variant::Native { "native" } else { "fast" };
        // A variant makes no claim to the baseline.
        let varied = |mut column: Column| {
            variant.flags(suite.recipe(&column.build)?)?;
            (column.variant, column.build.isa) = (variant, None);
            Some(column)
        };
        let for_c =
            c_column.and_then(|column| varied(at_level(column, format!("cc {word}"), "-O3")));
        let is_that_c = |column: &Column| {
            is_c(subject)
                && (&column.build.compiler, &column.build.sources)
                    == (&subject.build.compiler, &subject.build.sources)
        };
        let for_subject = varied(subject.clone())
            .filter(|_| !for_c.as_ref().is_some_and(is_that_c))
            .map(|column| column.suffixed(word));
        pairs.extend(
            for_subject
                .as_ref()
                .map(|own| Pair::new(own.name(), for_c.as_ref().unwrap_or(subject).name())),
        );
        columns.extend(for_c.into_iter().chain(for_subject));
    }
    pairs
}

/// Adds the columns of `--lto` and `--pgo`. Gives the pair of each with the column that it came from.
pub(super) fn add_optimised(
    columns: &mut Vec<Column>,
    suite: &Suite,
    subject: &Column,
    optimisations: &[Optimisation],
) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for plain in one_for_each_compiler(columns, subject) {
        let can_add = |optimisation: &&Optimisation| {
            !optimisation.is_in(&plain.build)
                && suite.recipe(&plain.build).is_some_and(|it| it.takes(optimisation.name()))
        };
        for optimisation in optimisations.iter().filter(can_add) {
            let mut column = plain.suffixed(optimisation.name());
            optimisation.add_to(&mut column.build);
            pairs.push(Pair::new(column.name(), plain.name()));
            columns.push(column);
        }
    }
    pairs
}

/// The subject, after a column for each other compiler that is named: the one that has the
/// subject's flags, or else its last.
fn one_for_each_compiler(columns: &[Column], subject: &Column) -> Vec<Column> {
    let compiler =
        |column: &Column| (column.build.toolchain.clone(), column.build.compiler.clone());
    let is_like_subject = |column: &Column| column.build.flags == subject.build.flags;
    let is_other = |column: &&Column| {
        column.variant == Variant::Plain
            && column.build.compiler.is_some()
            && compiler(column) != compiler(subject)
    };
    let mut chosen: Vec<Column> = Vec::new();
    for column in columns.iter().filter(is_other) {
        match chosen.iter_mut().find(|earlier| compiler(earlier) == compiler(column)) {
            Some(earlier) if is_like_subject(earlier) => {}
            Some(earlier) => *earlier = column.clone(),
            None => chosen.push(column.clone()),
        }
    }
    chosen.push(subject.clone());
    chosen
}

/// Fails if `--lto` or `--pgo` came to nothing in every suite.
pub(super) fn require_optimised(columns: &[&Column], optimisations: &[Optimisation]) -> Result<()> {
    for optimisation in optimisations {
        let name = optimisation.name();
        ensure!(
            columns.is_empty() || columns.iter().any(|column| optimisation.is_in(&column.build)),
            "--{name}: the subject's toolchain has no `{name}`; cc, c++, rustc and cargo have"
        );
    }
    Ok(())
}
