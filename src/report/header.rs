//! A report's header: the builds, the machine and the method.

use std::collections::BTreeSet;

use super::Block;
use super::units::{counted, duration, some_of};
use crate::results::provenance::Training;
use crate::results::{Build, Clock, Compilation, Host, Results, Suite};
use crate::stats::FEWEST_FOR_INTERVAL;
use crate::verdict::compare::kernel_of;

pub fn blocks(results: &Results, suite: &Suite) -> [Block; 2] {
    let mut facts: Vec<(String, String)> = suite
        .shown_builds()
        .map(|build| (build.name.clone(), describe_build(suite, build)))
        .collect();
    let is_shown = |kernel: &str| suite.rows.iter().any(|row| kernel_of(&row.kernel) == kernel);
    let inferred = suite.inferred.iter().filter(|(kernel, _)| is_shown(kernel));
    facts.extend(
        inferred.map(|(kernel, signature)| ("inferred".to_owned(), format!("{kernel}{signature}"))),
    );
    let machines: indexmap::IndexSet<String> = results.hosts.iter().map(describe_host).collect();
    facts.extend(machines.into_iter().map(|machine| ("machine".to_owned(), machine)));
    let waiting = suite.rows.iter().filter_map(|row| row.waiting).reduce(f64::max);
    facts.extend(waiting.map(|share| {
        let text = format!("shared with other work, which took up to {:.0}% of it", 100.0 * share);
        ("core".to_owned(), text)
    }));
    facts.extend(super::matrix::boundary(suite));
    match &suite.gate {
        Some(gate) => facts.extend(super::gate::facts(results, suite, gate)),
        None => facts.push(("method".to_owned(), describe_method(results, suite))),
    }

    let mut title = format!("{}: {}", suite.name, super::gate::size(suite));
    if let Some(shard) = results.settings.shard {
        title += &format!(", shard {} of {}", shard.index, shard.count);
    }
    if suite.builds.iter().any(|build| build.embedded) {
        title += ", compiled at install";
    }
    [Block::Heading(title), Block::Facts(facts)]
}

fn describe_build(suite: &Suite, build: &Build) -> String {
    let compilation = &build.compilation;
    let mut parts =
        vec![compilation.version.clone().unwrap_or_else(|| compilation.toolchain.clone())];
    parts.extend((!compilation.flags.is_empty()).then(|| compilation.flags.join(" ")));
    let alike =
        || suite.shown_builds().filter(|it| it.compilation.toolchain == compilation.toolchain);
    let own = details(build)
        .filter(|detail| !alike().all(|other| details(other).any(|it| it == *detail)));
    parts.extend(own);
    parts.extend(compilation.training.as_ref().map(|training| describe_training(suite, training)));
    parts.extend(build.python.iter().flat_map(super::python::describe));
    parts.extend(suite.isa(&build.name).map(|isa| format!("ISA {isa}")));
    parts.extend(build.caveat.as_ref().map(|caveat| format!("not like for like: {caveat}")));
    super::matrix::describe(suite, build, parts.join("; "))
}

fn describe_training(suite: &Suite, Training { seed, on_timed_data }: &Training) -> String {
    match &Vec::from_iter(on_timed_data.iter().map(String::as_str))[..] {
        [] => format!("trained on seed {seed}"),
        rows if rows.len() == suite.rows.len() => "trained on the timed data".to_owned(),
        rows => format!("trained on seed {seed}, but on the timed data for {}", some_of(rows)),
    }
}

/// What may tell a build from another of its toolchain, when their compilers and flags do not.
fn details(build: &Build) -> impl Iterator<Item = String> {
    let Compilation { called_as, env, .. } = &build.compilation;
    let leading = called_as.iter().filter(|word| word.starts_with('-')).cloned();
    let declared = build.declared.iter().map(|(key, value)| format!("{key} {value}"));
    leading.chain(declared).chain(env.iter().map(|(name, value)| format!("{name}={value}")))
}

pub(crate) fn describe_host(host: &Host) -> String {
    let mut parts = vec![host.cpu.clone().unwrap_or_else(|| "unknown CPU".to_owned())];
    parts.push(match host.core {
        Some(core) => format!("pinned to core {core} of {}", host.cores),
        None => counted(host.cores, "core"),
    });
    parts.extend(host.core_kind.map(|kind| format!("{} core", kind.name())));
    parts.push(format!("Linux {}", host.kernel));
    parts.extend(host.governor.as_ref().map(|governor| format!("governor {governor}")));
    parts.extend(host.boost.map(|boost| format!("boost {}", if boost { "on" } else { "off" })));
    parts.join(", ")
}

fn describe_method(results: &Results, suite: &Suite) -> String {
    let seed = results.settings.seed;
    let timed = || suite.rows.iter().filter(|row| !row.time_ns.is_empty());
    let Some((fewest, most)) =
        timed().map(|row| row.rounds.len()).min().zip(timed().map(|row| row.rounds.len()).max())
    else {
        return format!("answers checked, nothing timed; seed {seed}");
    };
    let rounds =
        if fewest == most { counted(most, "round") } else { format!("{fewest} to {most} rounds") };
    // A compiler that aligns a function keeps it from some of the offsets that it was linked at.
    let cells =
        timed().flat_map(|row| row.time_ns.keys().filter_map(|build| row.builds.get(build)));
    let reached: BTreeSet<usize> = cells.map(|cell| cell.offsets_reached().max(1)).collect();
    let offsets = match (reached.first().unwrap_or(&1), reached.last().unwrap_or(&1)) {
        (fewest, most) if fewest < most => format!("{fewest} to {most} link offsets"),
        (_, &most) => counted(most, "link offset"),
    };
    let on_cpu_time = timed().filter(|row| row.clock == Clock::Cpu).count();
    let clock = match on_cpu_time {
        0 => "wall clock".to_owned(),
        all if all == timed().count() => "CPU time".to_owned(),
        some => format!("wall clock ({} on CPU time)", counted(some, "row")),
    };
    let intervals = match fewest < FEWEST_FOR_INTERVAL {
        true => format!("no intervals under {FEWEST_FOR_INTERVAL} rounds"),
        false => "95% intervals".to_owned(),
    };
    let long_runs = format!("long runs with a horizon of {:?}", results.settings.horizon());
    let estimates = match timed().filter(|row| row.has_long_runs()).count() {
        0 => "paired medians".to_owned(),
        all if all == timed().count() => long_runs,
        some => format!("paired medians ({} by {long_runs})", counted(some, "row")),
    };
    let took = duration(suite.measure_seconds * 1e9);
    format!(
        "{rounds} of fresh workers, {offsets}, {estimates}, {intervals}, {clock}, seed {seed}, {took}"
    )
}
