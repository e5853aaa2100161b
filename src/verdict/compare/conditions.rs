//! Finds the conditions that differed between two runs, such as the host or the flags.

use std::fmt::Display;

use indexmap::{IndexMap, IndexSet};

use super::Side;
use crate::results::comparison::{Basis, ChangedCondition};
use crate::results::{Build, FileHash, Host, IsaLevel, Row, RowStatus, Suite};

const NOTHING: &str = "none";

#[derive(Default)]
struct Conditions(IndexMap<String, String>);

pub(crate) fn differences(old: Side, new: Side, basis: Basis) -> Vec<ChangedCondition> {
    if old.suite.builds.is_empty() {
        return Vec::new();
    }
    let (before, after) = (Conditions::of(old, new, basis), Conditions::of(new, old, basis));
    let names: IndexSet<&String> = after.0.keys().chain(before.0.keys()).collect();
    let difference = |what: &String| {
        let [old, new] = [&before, &after]
            .map(|side| side.0.get(what).map_or(NOTHING, String::as_str).to_owned());
        (old != new).then(|| ChangedCondition { what: what.clone(), old, new })
    };
    names.into_iter().filter_map(difference).collect()
}

/// Compares compilers by hash, since one can be rebuilt without changing its name or version.
pub(crate) fn same_compilers(old: &Suite, new: &Suite) -> IndexMap<String, bool> {
    let same = |build: &Build| {
        let earlier = old.build(&build.name)?;
        let [before, after] = [earlier, build].map(|build| hashes(&build.compilation.compiler));
        (!before.is_empty() && !after.is_empty()).then(|| (build.name.clone(), before == after))
    };
    new.shown_builds().filter_map(same).collect()
}

/// The reason why the two runs cannot be compared at all, if there is one.
pub(crate) fn why_incomparable(old: &Suite, new: &Suite) -> Option<String> {
    let [was, is] = [old, new].map(|suite| suite.boundary.as_ref().map_or(NOTHING, |it| &it.name));
    if was != is {
        return Some(format!("the boundary was `{was}`, and is now `{is}`"));
    }
    let [was, is] = [old, new].map(|suite| suite.gate.as_ref().map(|gate| &gate.rule.workloads));
    (was != is).then(|| "they did not run under a gate with the same workloads".to_owned())
}

/// A build's ISA level over the rows in both runs, so that a filter does not seem to change it.
fn isa(suite: &Suite, other: &Suite, build: &str) -> Option<IsaLevel> {
    let shared: IndexSet<&String> = other.rows.iter().map(|row| &row.kernel).collect();
    let rows = suite.rows.iter().filter(|row| shared.contains(&row.kernel));
    rows.filter_map(|row| Some(row.machine_code(build)?.isa)).max()
}

fn hashes(files: &[FileHash]) -> IndexSet<&str> {
    files.iter().map(|file| &*file.sha256).collect()
}

/// Abbreviates a digest for display.
fn short(sha256: &str) -> String {
    sha256.chars().take(8).collect()
}

impl Conditions {
    fn of(side: Side, other: Side, basis: Basis) -> Self {
        let are_same_seed = side.results.settings.seed == other.results.settings.seed;
        let mut conditions = Self::default();
        // Baseline builds are timed again in this run, so their old host and method do not matter.
        if basis != Basis::SavedBuilds {
            conditions.add_hosts(&side.results.hosts, &other.results.hosts);
            conditions.add_method(side);
        }
        if basis != Basis::SavedBuilds && are_same_seed {
            let inputs =
                side.suite.inputs.iter().filter(|(name, _)| other.suite.inputs.contains_key(*name));
            inputs.for_each(|(name, sha256)| {
                conditions.add(format_args!("input {name}"), [short(sha256)])
            });
        }
        // Only a file from 0.2.0 lacks the digest of the later sets.
        let has_later = |row: &Row| row.builds.values().any(|cell| cell.later_answers.is_some());
        let with_sets: IndexSet<&String> =
            other.suite.rows.iter().filter(|row| has_later(row)).map(|row| &row.kernel).collect();
        let lacks_later = side.suite.rows.iter().any(|row| {
            row.status != RowStatus::Refused && with_sets.contains(&row.kernel) && !has_later(row)
        });
        if basis != Basis::SavedBuilds {
            let sets =
                if lacks_later { "on the first input set alone" } else { "on every input set" };
            conditions.add("answers stored", [sets]);
        }
        conditions.add("builds", side.suite.shown_builds().map(|build| &build.name));
        for build in side.suite.shown_builds() {
            if other.suite.build(&build.name).is_some() {
                conditions.add_build(build);
                conditions.add(
                    format_args!("{}: ISA level", build.name),
                    isa(side.suite, other.suite, &build.name),
                );
            }
        }
        conditions
    }

    /// Records the distinct values of a condition, unless there are none.
    fn add<T: Display>(&mut self, what: impl Display, values: impl IntoIterator<Item = T>) {
        let values: IndexSet<String> = values.into_iter().map(|value| value.to_string()).collect();
        let text = Vec::from_iter(values).join(", ");
        if !text.is_empty() {
            self.0.insert(what.to_string(), text);
        }
    }

    fn add_hosts(&mut self, hosts: &[Host], others: &[Host]) {
        let is_new = |host: &&Host| !others.iter().any(|other| other.is_same_machine(host));
        self.add("host", hosts.iter().filter(is_new).map(|host| &host.id));
        self.add("CPU", hosts.iter().flat_map(|host| &host.cpu));
        self.add("cores", hosts.iter().map(|host| host.cores));
        self.add("Linux", hosts.iter().map(|host| &host.kernel));
        self.add("governor", hosts.iter().flat_map(|host| &host.governor));
        self.add(
            "boost",
            hosts.iter().flat_map(|host| host.boost).map(|on| if on { "on" } else { "off" }),
        );
    }

    fn add_method(&mut self, Side { results, suite }: Side) {
        let settings = &results.settings;
        let or_chosen = |fixed: Option<String>| [fixed.unwrap_or_else(|| "automatic".to_owned())];
        self.add("yardstick", [&results.yardstick]);
        self.add("timed", [if settings.check_only { "no" } else { "yes" }]);
        self.add("seed (so answers are not compared)", [settings.seed]);
        self.add("rounds", or_chosen(settings.rounds.map(|rounds| rounds.to_string())));
        self.add("reps", or_chosen(settings.reps.map(|reps| reps.to_string())));
        let sample_time =
            settings.sample_ns.map(|ns| format!("{:?}", std::time::Duration::from_nanos(ns)));
        self.add("sample time", or_chosen(sample_time));
        self.add("horizon", [format!("{:?}", settings.horizon())]);
        self.add("noise limit", [format!("{:.1}%", 100.0 * settings.noise_limit)]);
        self.add("subject", [&suite.subject]);
        self.add("reference", &suite.reference);
        self.add("gate rule", suite.gate.as_ref().map(|gate| short(&gate.hash)));
    }

    fn add_build(&mut self, build: &Build) {
        let (name, compilation) = (&build.name, &build.compilation);
        self.add(format_args!("{name}: toolchain"), [&compilation.toolchain]);
        self.add(format_args!("{name}: version"), &compilation.version);
        self.add(format_args!("{name}: flags"), [compilation.flags.join(" ")]);
        self.add(format_args!("{name}: profile"), &build.profile);
        let settings = build.settings.iter().map(|(name, value)| format!("{name}={value}"));
        self.add(format_args!("{name}: settings"), settings);
        if let Some(python) = &build.python {
            let interpreter =
                format!("Python {} ({})", python.version, short(&python.interpreter.sha256));
            self.add(format_args!("{name}: interpreter"), [interpreter]);
            self.add(format_args!("{name}: packages"), &python.packages);
            self.add(format_args!("{name}: C compiler"), &python.c_compiler);
            self.add(format_args!("{name}: C flags"), [python.c_flags.join(" ")]);
        }
        let variables = compilation.env.iter().map(|(name, value)| format!("{name}={value}"));
        self.add(format_args!("{name}: environment"), variables);
    }
}
