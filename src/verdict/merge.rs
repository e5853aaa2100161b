//! Merges shards into the results of one run. Each ratio was paired within its shard and is left
//! unchanged; only figures that span rows are recomputed.

mod consistency;

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexSet;

pub(crate) use self::consistency::baseline_identity;
use crate::measure::estimate;
use crate::results::{Build, Results, Suite};

/// One shard's results, and its name for error messages.
pub struct ShardResults {
    pub name: String,
    pub results: Results,
}

pub fn merge(parts: Vec<ShardResults>) -> Result<Results> {
    let mut parts = in_order(parts)?.into_iter();
    let first = parts.next().context("no shard was given")?;
    let (mut whole, mut earlier) = (first.results, first.name.clone());
    whole.settings.shard = None;
    let mut sources = consistency::SourceHashes::default();
    whole.suites.iter().try_for_each(|suite| sources.add(suite))?;
    for ShardResults { name, mut results } in parts {
        results.settings.shard = None;
        consistency::require(&whole, &results)
            .and_then(|()| results.suites.iter().try_for_each(|suite| sources.add(suite)))
            .with_context(|| format!("{name} does not belong with {earlier}"))?;
        absorb(&mut whole, results);
        earlier = format!("{} to {name}", first.name);
    }
    for suite in &mut whole.suites {
        put_rows_in_order(suite).with_context(|| format!("in the suite `{}`", suite.name))?;
        put_changes_in_order(suite);
        suite.geomeans = estimate::geomeans(suite);
        super::gate::record(suite, &whole.hosts);
    }
    Ok(whole)
}

/// Sorts the shards, and checks that each of 1 to N appears exactly once.
fn in_order(parts: Vec<ShardResults>) -> Result<Vec<ShardResults>> {
    let mut numbered = Vec::new();
    for part in parts {
        ensure!(part.results.unfinished.is_empty(), "the run of {} did not finish", part.name);
        match part.results.settings.shard {
            Some(shard) if (1..=shard.count).contains(&shard.index) => numbered.push((shard, part)),
            _ => bail!("{} is not a shard; shards come from runs with --shard I/N", part.name),
        }
    }
    numbered.sort_by_key(|(shard, _)| shard.index);
    for [(one, earlier), (other, later)] in numbered.array_windows() {
        let (earlier, later, count) = (&earlier.name, &later.name, one.count);
        ensure!(
            count == other.count,
            "{earlier} is one of {count} shards, and {later} one of {}",
            other.count
        );
        ensure!(one != other, "{earlier} and {later} are both shard {}/{count}", one.index);
    }
    let count = numbered.first().map_or(0, |(shard, _)| shard.count);
    let is_given = |index: usize| numbered.get(index - 1).is_some_and(|(at, _)| at.index == index);
    if let Some(missing) = (1..=count).find(|&index| !is_given(index)) {
        bail!("shard {missing}/{count} is missing; only {} of them came", numbered.len());
    }
    Ok(numbered.into_iter().map(|(_, part)| part).collect())
}

fn absorb(whole: &mut Results, part: Results) {
    let earlier_hosts = whole.hosts.len();
    whole.hosts.extend(part.hosts);
    whole.started = part.started.min(whole.started.clone());
    for (suite, mut share) in whole.suites.iter_mut().zip(part.suites) {
        share.rows.iter_mut().for_each(|row| row.host += earlier_hosts);
        suite.rows.extend(share.rows);
        suite.inputs.extend(share.inputs);
        suite.measure_seconds += share.measure_seconds;
        for (comparison, more) in suite.comparisons.iter_mut().zip(share.comparisons) {
            // Each machine may store the baseline under a different name.
            if comparison.source.split(", ").all(|source| source != more.source) {
                comparison.source += &format!(", {}", more.source);
            }
            comparison.absorb(more);
        }
        for (build, more) in suite.builds.iter_mut().zip(share.builds) {
            absorb_build(build, more);
        }
    }
}

/// Merges provenance, since a kernel with its own sources is compiled only by its shard.
fn absorb_build(build: &mut Build, more: Build) {
    if !consistency::was_built(build) {
        *build = more;
        return;
    }
    if build.python.as_ref().is_some_and(|python| python.c_compiler.is_none()) {
        build.python = more.python;
    }
    let (mine, theirs) = (&mut build.compilation, more.compilation);
    mine.commands = IndexSet::<_>::from_iter(mine.commands.drain(..).chain(theirs.commands))
        .into_iter()
        .collect();
    for (files, more) in
        [(&mut mine.sources, theirs.sources), (&mut mine.artefacts, theirs.artefacts)]
    {
        let known: IndexSet<String> = files.iter().map(|file| file.sha256.clone()).collect();
        files.extend(more.into_iter().filter(|file| !known.contains(&file.sha256)));
    }
    mine.compile_seconds = mine.compile_seconds.max(theirs.compile_seconds);
    mine.compile_cpu_seconds =
        mine.compile_cpu_seconds.into_iter().chain(theirs.compile_cpu_seconds).reduce(f64::max);
    if let (Some(mine), Some(theirs)) = (&mut mine.training, theirs.training) {
        mine.on_timed_data.extend(theirs.on_timed_data);
    }
}

/// Sorts the rows into selection order, and checks that each selected row appears exactly once.
fn put_rows_in_order(suite: &mut Suite) -> Result<()> {
    let mut by_name = HashMap::new();
    for row in suite.rows.drain(..) {
        if let Some(twice) = by_name.insert(row.kernel.clone(), row) {
            bail!("the row `{}` is in two shards", twice.kernel);
        }
    }
    for name in &suite.selected {
        let row = by_name.remove(name).with_context(|| format!("no shard has the row `{name}`"))?;
        suite.rows.push(row);
    }
    match by_name.keys().min() {
        Some(extra) => bail!("the row `{extra}` is not among those selected"),
        None => Ok(()),
    }
}

/// Sorts the changes into selection order. Rows that only the baseline has come last.
fn put_changes_in_order(suite: &mut Suite) {
    let order: IndexSet<&String> = suite.selected.iter().collect();
    for comparison in &mut suite.comparisons {
        comparison
            .changes
            .sort_by_key(|change| order.get_index_of(&change.kernel).unwrap_or(usize::MAX));
    }
}
