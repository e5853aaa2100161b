//! A gated suite: check and weigh, the first stage, then the second for borderline cells.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Chosen, Run, counters, inspect, native, pipeline, python};
use crate::measure::fixed::{GateCrew, Pass, rows_by_level};
use crate::progress;
use crate::results::gate::{Gate, GateRow, GateRule, Machine, Series, Statistic};
use crate::results::{self, CONTROL, Repository, Results, write_atomically};
use crate::suite::{self, Kind, Suite};
use crate::verdict::gate::{Stage, first_stage, record};

/// The most work that an interruption can lose, beside the row in hand.
const KEEP_EVERY: Duration = Duration::from_secs(2);

/// `so_far` is the run without this suite, which is saved with it as the gate goes on.
pub fn run(
    run: &Run,
    mut chosen: Chosen,
    declared: &suite::gate::Gate,
    so_far: &Results,
) -> Result<results::Suite> {
    let settings = &run.request.settings;
    if settings.rounds.is_some() || settings.reps.is_some() || settings.sample_ns.is_some() {
        let name = &chosen.suite.name;
        eprintln!(
            "the gate of `{name}` fixes its own runs, whatever --rounds, --reps and --sample-time say"
        );
    }
    chosen.lineup.columns.retain(|column| column.name() != CONTROL);
    chosen.lineup.pairs.clear();
    let course = Course { run, chosen: &chosen, declared, so_far };
    if chosen.suite.kind() == Kind::Python {
        let (built, document) = python::compile(run, &chosen)?;
        let _core = run.claim_core()?;
        let mut crew = python::crew(run, &chosen.suite, built)?;
        crew.targets.iter_mut().for_each(|target| target.collect_garbage = false);
        let mut document = course.follow(&mut crew, document)?;
        // A kernel with a check of its own can take no calls beyond its run's.
        if declared.check.is_none() {
            counters::count(run, &mut crew, &mut document)?;
        }
        Ok(document)
    } else {
        let compiled = native::compile(run, &chosen)?;
        let mut document = native::begin(run, &chosen, &compiled)?;
        let mut crew = native::crew(run, &chosen.suite, compiled)?;
        inspect::explain(run, &chosen, &mut crew, &mut document)?;
        let _core = run.claim_core()?;
        let mut document = course.follow(&mut crew, document)?;
        counters::count(run, &mut crew, &mut document)?;
        Ok(results::Suite { inputs: crew.input_hashes(), ..document })
    }
}

/// The untimed pass and, unless `check_only`, both stages. `progress` is called after each
/// row, and again with `true` at the end of its process.
pub fn stages(
    crew: &mut dyn GateCrew,
    document: &mut results::Suite,
    check: Option<&str>,
    check_only: bool,
    progress: &mut dyn FnMut(&results::Suite, bool),
) -> Result<()> {
    let rule = document.gate.as_ref().map(|gate| gate.rule.clone()).unwrap_or_default();
    let stages = [
        (None, 1, "checking"),
        (Some(1), rule.runs, "stage 1"),
        (Some(2), rule.second_runs, "stage 2"),
    ];
    for (stage, runs, doing) in stages.into_iter().take(if check_only { 1 } else { 3 }) {
        let mut processes = Vec::new();
        for rows in rows_by_level(document) {
            for (build, entry) in document.builds.iter().enumerate() {
                let is_due = |&row: &usize| {
                    let rates = document.rows[row].rates(&entry.name, 1);
                    stage != Some(2) || first_stage(&rule, &rates) == Stage::Borderline
                };
                processes.push((build, rows.iter().copied().filter(is_due).collect::<Vec<_>>()));
            }
        }
        processes.retain(|(_, rows)| !rows.is_empty());
        let bar = progress::bar(
            doing,
            runs * processes.iter().map(|(_, rows)| rows.len()).sum::<usize>(),
        );
        // Levels and builds take turns, so that a drift in the machine falls on all alike.
        for (build, rows) in (0..runs).flat_map(|_| &processes) {
            Pass { build: *build, rows, stage, check }.run(
                crew,
                document,
                &mut |document, row| {
                    bar.set_message(document.rows[row].kernel.clone());
                    bar.inc(1);
                    progress(document, false);
                },
            )?;
            progress(document, true);
        }
    }
    Ok(())
}

struct Course<'a> {
    run: &'a Run<'a>,
    chosen: &'a Chosen,
    declared: &'a suite::gate::Gate,
    so_far: &'a Results,
}

impl Course<'_> {
    fn follow(
        &self,
        crew: &mut dyn GateCrew,
        mut document: results::Suite,
    ) -> Result<results::Suite> {
        self.declare(&mut document)?;
        let (started, check) = (Instant::now(), self.declared.check.as_deref());
        if check.is_none() {
            pipeline::verify_all(crew, &self.chosen.suite.rows, &mut document)?;
        }
        let (mut kept_at, mut has_warned) = (started, false);
        let check_only = self.run.request.settings.check_only;
        let saved_in = self.run.request.result_files.first().filter(|_| !check_only);
        if let Some(file) = saved_in {
            eprintln!("each run of the gate is saved in {} as it ends", file.display());
            if document.rows.iter().flat_map(|row| &row.gate).any(|entry| entry.dirty) {
                eprintln!(
                    "the working tree has uncommitted changes, so every cell will be INVALID"
                );
            }
        }
        stages(crew, &mut document, check, check_only, &mut |document, process_ended| {
            if saved_in.is_some() && (process_ended || kept_at.elapsed() >= KEEP_EVERY) {
                // A full disk should not end a run that may yet be saved, and will be printed.
                if let Err(error) = self.keep(document, started)
                    && !std::mem::replace(&mut has_warned, true)
                {
                    eprintln!("an interruption would lose this run: {error:#}");
                }
                kept_at = Instant::now();
            }
        })?;
        Ok(self.concluded(document, started))
    }

    fn concluded(&self, mut document: results::Suite, started: Instant) -> results::Suite {
        document.measure_seconds = started.elapsed().as_secs_f64();
        record(&mut document, &self.so_far.hosts);
        document
    }

    /// Saves as it goes, since nothing can be done on SIGKILL.
    fn keep(&self, document: &results::Suite, started: Instant) -> Result<()> {
        let mut results = self.so_far.clone();
        results.hosts.iter_mut().for_each(|host| host.core = self.run.core.get());
        results.suites.push(self.concluded(document.clone(), started));
        results.remove_private_paths()?;
        let (json, last) = (results.to_json()?, self.run.workspace.out().join("last.json"));
        // With --overwrite, an earlier result gives way only to one that holds a time.
        let has_times = document.rows.iter().any(|row| !row.rounds.is_empty());
        let may_write = |file: &&PathBuf| has_times || **file == last || !file.exists();
        let files = self.run.request.result_files.iter();
        files.filter(may_write).try_for_each(|file| write_atomically(file, json.as_bytes()))
    }

    /// Puts the rule into the document, before anything is measured.
    fn declare(&self, document: &mut results::Suite) -> Result<()> {
        let (declared, Chosen { suite, lineup, .. }) = (self.declared, self.chosen);
        let rule = rule(suite, declared, self.run.request.settings.seed)?;
        let hash = rule.hash();
        let dirty = self.is_dirty(document);
        for (row, entry) in document.rows.iter_mut().zip(&suite.rows) {
            row.gate = Some(GateRow {
                cell: declared.cell_name(entry),
                level: declared.level_name(entry),
                statistic: match declared.statistic(entry) {
                    suite::gate::Statistic::Median => Statistic::Median,
                    suite::gate::Statistic::Total => Statistic::Total,
                },
                calls: declared.calls(entry)?,
                rule: hash.clone(),
                dirty,
                builds: row.builds.keys().map(|name| (name.clone(), Series::default())).collect(),
            });
        }
        let counts_items = suite.manifest.kernel[0].items.is_some();
        let unit = if counts_items { "items" } else { "bytes" };
        let mut gate = Gate {
            rule,
            hash,
            unit: declared.unit.clone().unwrap_or(unit.to_owned()),
            caveat: declared.caveat.clone(),
            ..Gate::default()
        };
        for column in &lineup.columns {
            let facts = serde_json::from_value(serde_json::to_value(&column.build.runtime)?)?;
            gate.runtimes.insert(column.name().to_owned(), facts);
        }
        document.gate = Some(gate);
        Ok(())
    }

    /// A manifest that is extended has as much say in the rule as the one that extends it.
    fn is_dirty(&self, document: &results::Suite) -> bool {
        let inherited = self.chosen.suite.files.iter().skip(1);
        let on_disk =
            inherited.filter(|file| !file.starts_with(self.run.workspace.embedded_root()));
        let theirs = on_disk.filter_map(|file| Repository::holding(file.parent()?));
        theirs.chain(document.repository.clone()).any(|repository| repository.dirty)
    }
}

fn rule(suite: &Suite, gate: &suite::gate::Gate, seed: u64) -> Result<GateRule> {
    let (cells, workloads) = suite::gate::workloads(&suite.manifest, gate, seed)?;
    let machine =
        |suite::gate::Machine { cpu, cores, memory_gib }| Machine { cpu, cores, memory_gib };
    Ok(GateRule {
        threshold: gate.threshold(),
        band: gate.band(),
        runs: gate.runs(),
        second_runs: gate.second_runs(),
        second_passes: gate.second_passes(),
        warmup_calls: gate.warmup_calls(),
        levels: gate.level.keys().cloned().collect(),
        machine: gate.machine.clone().map(machine),
        cells,
        workloads,
    })
}
