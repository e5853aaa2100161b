//! Which columns a run takes, and which of them are compared.

use anyhow::{Result, ensure};
use indexmap::IndexSet;

use super::Compilers;
use super::variants::{add_optimised, add_variants, require_optimised};
use crate::results::{CONTROL, Pair};
use crate::suite::recipe::Optimisation;
use crate::suite::{Build, Suite, unknown};
use crate::toolchain::{Column, Profile, Variant};

const C_TOOLCHAIN: &str = "cc";

/// How the manifest's builds become this run's columns.
#[derive(Clone, Debug, Default)]
pub struct ColumnSelection {
    pub with: Vec<String>,
    pub only: Vec<String>,
    pub compilers: Compilers,
    pub variants: Vec<Variant>,
    pub optimisations: Vec<Optimisation>,
    pub profile: Profile,
    pub subject: Option<String>,
    pub reference: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Lineup {
    /// The control comes last.
    pub columns: Vec<Column>,
    pub subject: String,
    pub reference: Option<String>,
    pub pairs: Vec<Pair>,
}

impl Lineup {
    /// A lineup for each suite that has any of the wanted builds.
    pub(crate) fn of_each(suites: &[Suite], wanted: &ColumnSelection) -> Result<Vec<Option<Self>>> {
        let mut known = IndexSet::new();
        let lineups: Vec<_> = suites
            .iter()
            .map(|suite| Self::of(suite, wanted, &mut known))
            .collect::<Result<_>>()?;
        let columns = || {
            lineups
                .iter()
                .flatten()
                .flat_map(|lineup| &lineup.columns)
                .filter(|column| column.name() != CONTROL)
        };
        for (option, names) in [("--with", &wanted.with), ("--build", &wanted.only)] {
            for name in names {
                ensure!(known.contains(name), "{option}: {}", unknown("build", name, &known));
            }
        }
        for (option, name) in [("--subject", &wanted.subject), ("--reference", &wanted.reference)] {
            if let Some(name) =
                name.as_ref().filter(|name| columns().all(|column| column.name() != *name))
            {
                anyhow::bail!("{option}: {}", unknown("build", name, columns().map(Column::name)));
            }
        }
        for variant in &wanted.variants {
            let option = variant.name().replace('_', "-");
            ensure!(
                columns().any(|column| column.variant == *variant),
                "--{option}: neither the subject nor a C build has such a variant"
            );
        }
        require_optimised(&Vec::from_iter(columns()), &wanted.optimisations)?;
        Ok(lineups)
    }

    /// Adds every name that `--build` could have given to `known`.
    fn of(
        suite: &Suite,
        wanted: &ColumnSelection,
        known: &mut IndexSet<String>,
    ) -> Result<Option<Self>> {
        let manifest = &suite.manifest;
        known.extend(manifest.build.iter().map(|build| build.name.clone()));
        let named = || {
            wanted
                .with
                .iter()
                .chain(&wanted.only)
                .chain(&wanted.subject)
                .chain(&wanted.reference)
                .chain(&manifest.subject)
        };
        let builds = manifest
            .build
            .iter()
            .filter(|build| !build.optional || named().any(|name| *name == build.name));
        let mut columns = Vec::from_iter(
            wanted.compilers.apply(builds.cloned().collect())?.into_iter().map(Column::new),
        );
        known.extend(columns.iter().map(|column| column.name().to_owned()));
        let c_column = columns.iter().find(|column| is_c(column)).cloned();
        let is_kept = |column: &Column| {
            wanted.only.is_empty()
                || wanted.only.iter().chain(&wanted.with).any(|name| name == column.name())
        };
        columns.retain(is_kept);

        let present = |name: &&String| columns.iter().any(|column| column.name() == *name);
        let mut candidates =
            wanted.subject.iter().chain(wanted.with.iter().rev()).chain(&manifest.subject);
        let Some(subject) = candidates
            .find(present)
            .cloned()
            .or(columns.last().map(|column| column.name().to_owned()))
        else {
            return Ok(None);
        };
        let studied = columns
            .iter_mut()
            .find(|column| column.name() == subject)
            .expect("the subject is present");
        ensure!(
            wanted.profile == Profile::Release || suite.recipe(&studied.build).is_some(),
            "--profile: `{subject}` is not compiled here, so it has no profiles"
        );
        studied.profile = wanted.profile;
        let studied = studied.clone();
        let mut variant_pairs =
            add_variants(&mut columns, suite, c_column.as_ref(), &studied, &wanted.variants);
        variant_pairs.extend(add_optimised(&mut columns, suite, &studied, &wanted.optimisations));
        known.extend(columns.iter().map(|column| column.name().to_owned()));
        let names: IndexSet<&str> = columns.iter().map(Column::name).collect();
        ensure!(
            names.len() == columns.len(),
            "two columns would have the same name; give each option's value once, and rename any build that clashes with one"
        );

        let reference = wanted
            .reference
            .iter()
            .chain(&manifest.reference)
            .find(|name| names.contains(name.as_str()))
            .cloned();
        let mut pairs: Vec<Pair> = Vec::new();
        if let Some(reference) = &reference {
            pairs.extend(
                names
                    .iter()
                    .filter(|name| *name != reference)
                    .map(|name| Pair::new(name, reference)),
            );
        }
        // Whoever names both a subject and a reference wants both views.
        let names_both = if wanted.reference.is_some() {
            wanted.subject.is_some()
        } else {
            manifest.subject.is_some()
        };
        if reference.is_none() || (names_both && reference.as_ref() != Some(&subject)) {
            let is_other = |name: &&&str| {
                **name != subject
                    && Some(**name) != reference.as_deref()
                    && variant_pairs.iter().all(|pair| pair.of != **name)
            };
            pairs.extend(names.iter().filter(is_other).map(|name| Pair::new(&subject, name)));
        }
        pairs.extend(variant_pairs.into_iter().filter(|pair| Some(&pair.to) != reference.as_ref()));
        columns.push(studied.control());
        Ok(Some(Self { columns, subject, reference, pairs }))
    }
}

pub(super) fn is_c(column: &Column) -> bool {
    column.build.toolchain.as_deref() == Some(C_TOOLCHAIN)
}

/// `column` under another name and optimisation level.
pub(super) fn at_level(column: &Column, name: String, level: &str) -> Column {
    Column::new(Build { name, ..column.build.clone().with_flags(vec![level.to_owned()]) })
}
