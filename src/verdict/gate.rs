//! Judges a throughput gate: applies the two-stage rule, and checks that the runs are valid.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::Outcome;
use crate::results::gate::{CellVerdict, Gate, GateRow, GateRule, GateVerdict, Machine, Series};
use crate::results::{Build, CellStatus, Host, Results, Row, Suite};
use crate::stats;

/// In a shorter call, reading the clock is a share that matters. It takes at most the second figure.
pub(crate) const SHORT_CALL_NS: f64 = 5e3;
const MAX_CLOCK_NS: f64 = 50.0;

/// The result of one stage, judged on its throughputs alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Pass,
    Miss,
    Borderline,
    Incomplete,
}

/// One build's result on one row, which is one level of a cell.
pub struct JudgedLevel<'a> {
    pub row: &'a Row,
    pub first: Stage,
    /// `None` unless the first stage was borderline.
    pub second: Option<Stage>,
    /// The throughput of each run in the deciding stage, or in the first if none has decided.
    pub rates: Vec<f64>,
    /// Why the result is invalid, if it is.
    pub flaw: Option<String>,
}

pub struct JudgedCell<'a> {
    pub name: &'a str,
    pub levels: Vec<JudgedLevel<'a>>,
    pub verdict: CellVerdict,
}

/// One build's result on the whole gate.
pub struct Judgement<'a> {
    pub build: &'a Build,
    pub cells: Vec<JudgedCell<'a>>,
    pub verdict: GateVerdict,
}

impl JudgedLevel<'_> {
    pub(crate) fn per_second(&self) -> Option<f64> {
        (!self.rates.is_empty()).then(|| stats::median(&self.rates))
    }

    pub fn verdict(&self) -> CellVerdict {
        match self.second.unwrap_or(self.first) {
            _ if self.flaw.is_some() => CellVerdict::Invalid,
            Stage::Pass => CellVerdict::Pass,
            Stage::Miss => CellVerdict::NotMet,
            Stage::Borderline | Stage::Incomplete => CellVerdict::Incomplete,
        }
    }
}

pub(crate) fn first_stage(rule: &GateRule, rates: &[f64]) -> Stage {
    if rates.len() < rule.runs.max(1) {
        return Stage::Incomplete;
    }
    match stats::median(rates) {
        median if median >= rule.band[1] => Stage::Pass,
        median if median < rule.band[0] => Stage::Miss,
        _ => Stage::Borderline,
    }
}

/// Judges the second stage alone. The first stage's runs were selected for being borderline.
pub fn second_stage(rule: &GateRule, rates: &[f64]) -> Stage {
    if rates.len() < rule.second_runs.max(1) {
        return Stage::Incomplete;
    }
    let passes = rates.iter().filter(|&&rate| rate >= rule.threshold).count();
    let holds = stats::median(rates) >= rule.threshold && passes >= rule.second_passes;
    if holds { Stage::Pass } else { Stage::Miss }
}

/// Judges each build. The list is empty if the suite has no gate.
pub fn judge<'a>(suite: &'a Suite, hosts: &[Host]) -> Vec<Judgement<'a>> {
    let Some(gate) = &suite.gate else { return Vec::new() };
    let is_intact = gate.rule.hash() == gate.hash;
    let is_off_machine = gate.rule.machine.as_ref().is_some_and(|machine| {
        suite.rows.iter().any(|row| !hosts.get(row.host).is_some_and(|host| fits(machine, host)))
    });
    let of_build = |build: &'a Build| {
        let mut cells = IndexMap::<&str, Vec<JudgedLevel>>::new();
        for (row, entry) in suite.rows.iter().filter_map(|row| Some((row, row.gate.as_ref()?))) {
            let mut level = level(gate, build, row, entry);
            if !is_intact || entry.rule != gate.hash {
                level.flaw = Some("it ran under another rule".to_owned());
            }
            cells.entry(&entry.cell).or_default().push(level);
        }
        let cells: Vec<JudgedCell> =
            cells.into_iter().map(|(name, levels)| cell(&gate.rule, name, levels)).collect();
        let count = |verdict| cells.iter().filter(|cell| cell.verdict == verdict).count();
        let verdict = match (count(CellVerdict::NotMet), count(CellVerdict::Pass)) {
            _ if is_off_machine => GateVerdict::OffMachine,
            (1.., _) => GateVerdict::NotMet,
            (_, passes) if passes == gate.rule.cells && passes == cells.len() => GateVerdict::Met,
            _ => GateVerdict::Inconclusive,
        };
        Judgement { build, cells, verdict }
    };
    suite.shown_builds().map(of_build).collect()
}

/// The outcome of all gates. A failed check is not counted here, since it refuses its row.
pub fn outcome(results: &Results) -> Outcome {
    let of_suite = |suite: &Suite| {
        let of_one = |judgement: &Judgement| match judgement.verdict {
            _ if results.settings.check_only => {
                let mut levels = judgement.cells.iter().flat_map(|cell| &cell.levels);
                let is_flawed = levels.any(|level| level.flaw.is_some());
                if is_flawed { Outcome::Inconclusive } else { Outcome::Clean }
            }
            GateVerdict::Met => Outcome::Clean,
            GateVerdict::NotMet => Outcome::Finding,
            GateVerdict::Inconclusive | GateVerdict::OffMachine => Outcome::Inconclusive,
        };
        judge(suite, &results.hosts).iter().map(of_one).max()
    };
    results.suites.iter().filter_map(of_suite).max().unwrap_or_default()
}

/// Writes the verdicts and the deciding figures into the document.
pub fn record(suite: &mut Suite, hosts: &[Host]) {
    let mut by_row = IndexMap::new();
    let mut verdicts = IndexMap::new();
    for Judgement { build, cells, verdict } in judge(suite, hosts) {
        verdicts.insert(build.name.clone(), verdict);
        for cell in &cells {
            for level in &cell.levels {
                let found = (level.per_second(), Some(level.verdict()), Some(cell.verdict));
                by_row.insert((level.row.kernel.clone(), build.name.clone()), found);
            }
        }
    }
    for row in &mut suite.rows {
        let work = row.work();
        for (build, series) in row.gate.iter_mut().flat_map(|entry| &mut entry.builds) {
            let Some(&found) = by_row.get(&(row.kernel.clone(), build.clone())) else { continue };
            (series.per_second, series.level_verdict, series.cell_verdict) = found;
            match work.zip(series.per_second) {
                Some((work, rate)) => row.time_ns.insert(build.clone(), work * 1e9 / rate),
                None => row.time_ns.shift_remove(build),
            };
        }
    }
    if let Some(gate) = &mut suite.gate {
        gate.verdicts = verdicts;
    }
}

fn cell<'a>(rule: &GateRule, name: &'a str, levels: Vec<JudgedLevel<'a>>) -> JudgedCell<'a> {
    let has_all = levels.len() == rule.levels.len().max(1);
    let least = if has_all { CellVerdict::Pass } else { CellVerdict::Incomplete };
    JudgedCell {
        name,
        verdict: levels.iter().map(JudgedLevel::verdict).fold(least, Ord::max),
        levels,
    }
}

fn level<'a>(gate: &Gate, build: &Build, row: &'a Row, entry: &GateRow) -> JudgedLevel<'a> {
    let (first_rates, second_rates) = (row.rates(&build.name, 1), row.rates(&build.name, 2));
    let first = first_stage(&gate.rule, &first_rates);
    let second = (first == Stage::Borderline).then(|| second_stage(&gate.rule, &second_rates));
    let most_second_runs = second.map_or(0, |_| gate.rule.second_runs);
    let is_repeated = first_rates.len() > gate.rule.runs || second_rates.len() > most_second_runs;
    let mut rates = match second {
        Some(Stage::Pass | Stage::Miss) => second_rates,
        _ => first_rates,
    };
    let refused = row.builds.get(&build.name).filter(|cell| cell.status == CellStatus::Refused);
    let flaw = match refused {
        Some(cell) => {
            // A build with a wrong answer gets no throughput.
            rates.clear();
            Some(cell.reason.clone().unwrap_or_default())
        }
        None if is_repeated => Some("it has more runs than the rule allows".to_owned()),
        None => entry.builds.get(&build.name).and_then(|series| flaw(gate, build, entry, series)),
    };
    // Waiting for the core and reading the clock only lower a throughput, so a pass stands, and so
    // does a wide miss.
    let explains_miss = |share: f64| {
        second.unwrap_or(first) == Stage::Miss
            && stats::median(&rates) >= gate.rule.band[0] * (1.0 - share)
    };
    let is_excused = flaw.is_none() && row.waiting.is_some_and(explains_miss);
    let flaw = flaw.or(is_excused.then(|| "other work shared its core".to_owned()));
    // A file from 0.2.0 has no method, and keeps the verdict that it was given.
    let call_ns =
        row.time_ns.get(&build.name).filter(|&&ns| ns < SHORT_CALL_NS && row.method.is_some());
    let is_too_short = flaw.is_none() && call_ns.is_some_and(|ns| explains_miss(MAX_CLOCK_NS / ns));
    let flaw = flaw.or(is_too_short
        .then(|| "reading the clock may explain its miss; give each call more work".to_owned()));
    JudgedLevel { row, first, second, rates, flaw }
}

fn flaw(gate: &Gate, build: &Build, entry: &GateRow, series: &Series) -> Option<String> {
    let runs = &series.runs;
    let inputs: IndexSet<_> = series.evidence().map(|seen| &seen.inputs).collect();
    let flaws = [
        (entry.dirty && !runs.is_empty(), "the working tree has uncommitted changes"),
        (runs.iter().any(|run| run.suspended), "the machine was suspended during a run"),
        (inputs.len() > 1, "its runs were fed different inputs"),
        (
            runs.iter().any(|run| run.call_ns.len() as u64 != entry.calls),
            "a run has another number of calls than the rule gives",
        ),
    ];
    let found = flaws.iter().find(|(applies, _)| *applies).map(|(_, why)| (*why).to_owned());
    wrong_runtime(gate, build, series).or(found)
}

fn wrong_runtime(gate: &Gate, build: &Build, series: &Series) -> Option<String> {
    let first = series.evidence().next()?;
    if series.evidence().any(|seen| seen.runtime != first.runtime) {
        return Some("its runtime changed between runs".to_owned());
    }
    let facts = build.runtime_facts(Some(first));
    gate.runtimes.get(&build.name)?.iter().find_map(|(name, wanted)| {
        let found = facts.get(name);
        let is_right = match (wanted, found) {
            (Value::String(wanted), Some(Value::String(found))) => has_words(found, wanted, "."),
            _ => found == Some(wanted),
        };
        let found = found.map_or("unknown".to_owned(), Value::to_string);
        (!is_right).then(|| format!("the runtime is wrong: `{name}` is {found}, not {wanted}"))
    })
}

/// Whether `text` has `words` after a space and before a space or `end`, so that "3.1" fits
/// "3.1.4" but not "3.14".
fn has_words(text: &str, words: &str, end: &str) -> bool {
    let text = format!(" {text} ");
    [" ", end].iter().any(|end| text.contains(&format!(" {words}{end}")))
}

fn fits(machine: &Machine, host: &Host) -> bool {
    let gib = host.memory_bytes as f64 / f64::from(1 << 30);
    host.cpu.as_ref().is_some_and(|cpu| has_words(cpu, &machine.cpu, " "))
        && machine.cores.is_none_or(|cores| cores == host.cores)
        && machine.memory_gib.is_none_or(|installed| (0.9 * installed..=installed).contains(&gib))
}
