//! `--asm`: sampling where each native kernel runs, and reading the code that is found there.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context as _, Result};

use super::cells::{Observed, observe};
use crate::backend::Context;
use crate::experiment::{Experiment, Record, Role};
use crate::inspect::{self, AddressSamples, Explained};
use crate::results::CodeProfile;
use crate::results::comparison::{Change, Verdict};
use crate::toolchain::NativeBuild;
use crate::{parallel, progress};

/// Shared among a suite's cells, within these bounds for each. A sample takes about 50 µs.
const SAMPLES_IN_ALL: u64 = 12_000;
const MIN_SAMPLES: u64 = 150;
const MAX_SAMPLES: u64 = 2000;
const BASELINE_SAMPLES: u64 = 1000;

/// Samples every kernel, writes the listings, and checks the `vectorise` claims. It compiles on
/// every core, so it comes before one is claimed. `c_compilers` are those of `--cc`.
pub fn explain(
    experiment: &mut Experiment,
    context: &Context,
    c_compilers: &[String],
    records: &mut [Record],
) -> Result<()> {
    let Experiment { suite, lineup, .. } = *experiment;
    let claim = |row, column| claim(experiment, c_compilers, row, column);
    let cells = records.len() * experiment.shown().count();
    let samples = (SAMPLES_IN_ALL / cells.max(1) as u64).clamp(MIN_SAMPLES, MAX_SAMPLES);
    let sampled = sample(experiment, records, |row, column| {
        let is_shown = experiment.columns[column].role == Role::Shown;
        // A claim must not be decided by chance.
        is_shown.then(|| claim(row, column).map_or(samples, |_| MAX_SAMPLES))
    })?;
    let mut profiles = BTreeMap::<usize, Vec<_>>::new();
    for Observed { row, column, outcome } in sampled {
        match outcome {
            Ok(profile) => profiles.entry(column).or_default().push((row, profile)),
            Err(reason) => records[row].refuse(column, reason),
        }
    }

    let root = context.workspace.out().join("asm").join(inspect::safe_name(&suite.name));
    let mut folders = HashSet::new();
    let mut jobs = Vec::new();
    // The subject comes last and is often the slowest to compile, so it starts first.
    for (position, profiles) in profiles.into_iter().rev() {
        let (target, column) = (binary(experiment, position)?, &lineup.columns[position]);
        let mut folder = inspect::safe_name(column.name());
        while !folders.insert(folder.clone()) {
            folder.push('_');
        }
        let profiled = inspect::Profiled { suite, column, target, profiles };
        jobs.push((position, profiled, root.join(folder), context.workspace.new_folder()?));
    }
    let (timeout, bar) = (context.compile_timeout, progress::bar("listing", jobs.len()));
    let explained = parallel::map(jobs, |(column, profiled, folder, work)| {
        let explained = profiled.explain(&folder, &work, timeout);
        bar.inc(1);
        Ok((
            column,
            explained.with_context(|| format!("cannot list `{}`", profiled.column.name()))?,
        ))
    })?;

    let mut listings = Vec::new();
    for (column, (codes, listing)) in explained.into_iter().rev() {
        listings.push((column, listing));
        for (row, code) in codes {
            if let Some(reason) = claim(row, column).and_then(|must| broken_claim(must, &code)) {
                records[row].refuse(column, reason);
            }
            records[row].code.insert(experiment.columns[column].name.clone(), code);
        }
    }
    for (column, listing) in listings {
        experiment.columns[column].executor.description.listing = Some(listing);
    }
    Ok(())
}

/// Gives each kernel that got slower its baseline's hot loop, to show beside the current one. It is
/// sampled now, so it does not matter how the builds were saved.
pub fn add_baseline_loops(
    experiment: &Experiment,
    records: &[Record],
    changes: &mut [Change],
) -> Result<()> {
    let Experiment { suite, columns, .. } = experiment;
    let slower = |changes: &[Change], row: usize, column: usize| {
        let Role::Baseline { of } = columns[column].role else { return None };
        let cell = (&suite.rows[row].name, &columns[of].name);
        changes
            .iter()
            .position(|it| it.verdict == Verdict::Slower && (&it.kernel, &it.build) == cell)
    };
    let wanted = |row, column| slower(changes, row, column).map(|_| BASELINE_SAMPLES);
    for Observed { row, column, outcome } in sample(experiment, records, wanted)? {
        let code = outcome.map_err(anyhow::Error::msg).and_then(|profile| {
            let (binary, entry) = (binary(experiment, column)?, &suite.rows[row]);
            let (library, mut explained) = (binary.library(&entry.kernel)?, Explained::default());
            explained.add_library((binary, library), None, &[], &[(row, entry, &profile)])?;
            Ok(explained.codes.pop().context("nothing was sampled")?.1)
        });
        let Some(position) = slower(changes, row, column) else { continue };
        match code {
            Ok(code) => changes[position].old_code = Some(code),
            Err(error) => {
                let reason = format!("the kept build's hot loop was not found: {error:#}");
                changes[position].reason = Some(reason);
            }
        }
    }
    Ok(())
}

/// `samples` says how many a row and a column are to get, if any.
fn sample(
    experiment: &Experiment,
    records: &[Record],
    samples: impl Fn(usize, usize) -> Option<u64>,
) -> Result<Vec<Observed<AddressSamples>>> {
    let binaries = experiment.columns.iter().map(|column| column.executor.binary.as_deref());
    let imports: Vec<Option<Vec<String>>> =
        binaries.map(|binary| binary.map(inspect::imports).transpose()).collect::<Result<_>>()?;
    let wanted = |row, column: usize| samples(row, column).zip(imports[column].as_ref());
    let is_wanted = |row, column| wanted(row, column).is_some();
    observe("sampling", (experiment, &experiment.launcher), records, is_wanted, |bound, row, at| {
        let (samples, imports) = wanted(row, at).context("it is not to be sampled")?;
        bound.worker.profile(samples, imports)
    })
}

fn binary<'a>(experiment: &'a Experiment, column: usize) -> Result<&'a NativeBuild> {
    experiment.columns[column].executor.binary.as_deref().context("it has no machine code")
}

/// Whether a column must vectorise a row, or must not. One that `--cc` made takes on the claims
/// of the C build that it replaced, which is the one at its level of optimisation.
fn claim(experiment: &Experiment, compilers: &[String], row: usize, column: usize) -> Option<bool> {
    let (suite, name) = (experiment.suite, &experiment.columns[column].name);
    let claims = &suite.rows[row].kernel.vectorise;
    let replaced = || {
        let level = compilers.iter().find_map(|it| name.strip_prefix(it)?.strip_prefix(' '))?;
        let mut c_builds = suite.manifest.build.iter().filter(|build| {
            build.toolchain.as_deref() == Some("cc") && build.flags.iter().any(|flag| flag == level)
        });
        c_builds.find_map(|build| claims.get(&build.name))
    };
    claims.get(name).or_else(replaced).copied()
}

fn broken_claim(must_vectorise: bool, code: &CodeProfile) -> Option<String> {
    let claim = if must_vectorise { "must be vectorised" } else { "must not be vectorised" };
    if code.samples == 0 {
        return Some(format!("{claim}, but no sample landed in it; give it more work"));
    }
    (code.vectorised != must_vectorise)
        .then(|| format!("{claim}, but its hot code is {}", code.verdict()))
}
