//! The two-stage rule on scripted timings: every verdict, and each edge.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::ensure;
use serde_json::json;
use yardstick::report::gate::latency_ns;
use yardstick::results::gate::CellVerdict::{self, Incomplete, Invalid, NotMet, Pass};
use yardstick::results::gate::{Evidence, GateRule, GateVerdict};
use yardstick::results::{Host, Results, Settings, Suite};
use yardstick::run::Request;
use yardstick::verdict::Outcome;
use yardstick::verdict::gate::judge;

use crate::common::Sandbox;
use crate::common::scripted::{Call, Scripted};

/// A call's items, chosen so that 18, 20 and 22 million a second are whole nanoseconds.
const ITEMS: f64 = 39_600.0;
const AT_18M: u64 = 2_200_000;
const AT_20M: u64 = 1_980_000;
const AT_22M: u64 = 1_800_000;
const FAST: u64 = 1_000_000;
const SLOW: u64 = 9_000_000;
const CALLS: u64 = 3;

/// `times` gives the time of a call, by row, run and call. Run 0 is the untimed pass, and call 0
/// the warm-up.
fn scripted(times: impl Fn(usize, usize, u64) -> u64 + 'static) -> Scripted {
    let mut runs = Runs::default();
    Scripted::new(move |call| {
        assert!(call.calls == 1 && call.made <= CALLS);
        times(call.row, runs.of(call), call.made) as f64
    })
}

/// The passes in which each row has been seen.
#[derive(Default)]
struct Runs(std::collections::HashMap<usize, indexmap::IndexSet<usize>>);

impl Runs {
    fn of(&mut self, call: Call) -> usize {
        self.0.entry(call.row).or_default().insert_full(call.pass).0
    }
}

/// Row `2 * cell` is a cell's first level, by the median, and the next its second, by the total.
fn gate(cells: usize, machine: &str) -> String {
    let kernel = |cell| {
        format!("[[kernel]]\nname = '{cell}'\nentry = 'm:f'\nsetup = true\nitems = {ITEMS}\n")
    };
    format!(
        "build = [{{ name = 'b', toolchain = 'cpython' }}]\n{}\
         [gate]\nthreshold = 20e6\ncalls = {CALLS}\ncheck = 'check'\n{machine}\n\
         level = {{ 0 = {{ statistic = 'median' }}, 1 = {{ statistic = 'total' }} }}",
        (0..cells).map(kernel).collect::<String>()
    )
}

fn through(script: &Scripted, manifest: String) -> Suite {
    script.run_in(&Sandbox::new(), &manifest, Request::default()).suites.remove(0)
}

fn host() -> Host {
    Host { cpu: Some("Acme M4 8-Core".into()), cores: 8, memory_bytes: 15 << 30, ..Host::default() }
}

/// Each cell's verdict, the gate's, and the exit code.
fn verdicts(suite: &Suite) -> (Vec<CellVerdict>, GateVerdict, u8) {
    let results = Results {
        format: 1,
        yardstick: String::new(),
        started: String::new(),
        hosts: vec![host()],
        settings: Settings::default(),
        suites: vec![suite.clone()],
        unfinished: Vec::new(),
    };
    let results = Results::parse(&results.to_json().unwrap()).unwrap();
    let judgement = judge(&results.suites[0], &results.hosts).remove(0);
    let cells = judgement.cells.iter().map(|cell| cell.verdict).collect();
    (cells, judgement.verdict, Outcome::of(&results).exit_code())
}

/// One cell whose first level takes these times, a run each. Gives its verdict and its runs.
fn decided(runs: &[&[u64]]) -> (CellVerdict, usize) {
    let runs = runs.concat();
    let times = move |row, run: usize, _| if row == 0 && run > 0 { runs[run - 1] } else { FAST };
    let suite = through(&scripted(times), gate(1, ""));
    (verdicts(&suite).0[0], suite.rows[0].series("b").unwrap().runs.len())
}

fn flaw(suite: &Suite, row: usize) -> String {
    let judgement = judge(suite, &[host()]).remove(0);
    judgement.cells[row / 2].levels[row % 2].flaw.clone().unwrap_or_default()
}

#[test]
fn the_band_includes_its_lower_edge_and_not_its_upper() {
    assert_eq!(decided(&[&[AT_22M; 5]]), (Pass, 5));
    assert_eq!(decided(&[&[AT_22M + 1; 25]]), (Pass, 25));
    assert_eq!(decided(&[&[AT_18M; 25]]), (NotMet, 25));
    assert_eq!(decided(&[&[AT_18M + 1; 5]]), (NotMet, 5));
}

#[test]
fn a_miss_that_a_shared_core_could_explain_is_invalid() {
    for (ns, expected) in [(FAST, Pass), (AT_18M * 3 / 2, Invalid), (SLOW, NotMet)] {
        let mut suite = through(&scripted(move |_, _, _| ns), gate(1, ""));
        suite.rows.iter_mut().for_each(|row| row.waiting = Some(0.5));
        assert_eq!(verdicts(&suite).0, [expected]);
    }
}

#[test]
fn the_first_stage_goes_by_the_median_run() {
    assert_eq!(decided(&[&[SLOW, AT_22M, SLOW, AT_22M, AT_22M]]), (Pass, 5));
    assert_eq!(decided(&[&[SLOW, FAST, SLOW, FAST, SLOW]]), (NotMet, 5));
}

#[test]
fn the_second_stage_needs_eighteen_of_its_own_twenty() {
    assert_eq!(decided(&[&[AT_18M; 5], &[AT_20M; 20]]), (Pass, 25));
    assert_eq!(decided(&[&[AT_20M; 5], &[AT_20M + 1; 20]]), (NotMet, 25));
    assert_eq!(decided(&[&[AT_18M; 5], &[SLOW; 2], &[AT_20M; 18]]), (Pass, 25));
    // It goes on to the twentieth run although the third has settled the matter.
    assert_eq!(decided(&[&[AT_20M; 5], &[AT_20M + 1; 3], &[FAST; 17]]), (NotMet, 25));
}

#[test]
fn the_second_stage_needs_its_median_too() {
    use yardstick::verdict::gate::{Stage, second_stage};
    let rule =
        GateRule { threshold: 20.0, second_runs: 4, second_passes: 2, ..GateRule::default() };
    assert_eq!(second_stage(&rule, &[1.0, 19.0, 21.0, 99.0]), Stage::Pass);
    assert_eq!(second_stage(&rule, &[1.0, 18.9, 21.0, 99.0]), Stage::Miss);
}

#[test]
fn each_run_is_a_process_for_one_level_and_only_borderline_rows_run_again() {
    let script = scripted(|row, _, _| if row == 3 { AT_20M } else { FAST });
    let suite = through(&script, gate(2, ""));
    let mut expected = vec![vec![vec![0, 2], vec![1, 3]]; 6].concat();
    expected.extend(vec![vec![3]; 20]);
    assert_eq!(script.0.borrow().held, expected);
    assert_eq!(verdicts(&suite), (vec![Pass, Pass], GateVerdict::Met, 0));
}

#[test]
fn one_slow_call_counts_in_a_total_but_not_in_a_median_and_a_warm_up_in_neither() {
    let slow_call = |slow_row, slow| {
        let times = move |row, _, call| if (row, call) == (slow_row, slow) { SLOW } else { FAST };
        through(&scripted(times), gate(2, ""))
    };
    assert_eq!(verdicts(&slow_call(1, 2)), (vec![NotMet, Pass], GateVerdict::NotMet, 1));
    assert_eq!(verdicts(&slow_call(1, 0)).1, GateVerdict::Met);
    let suite = slow_call(0, 2);
    assert_eq!(verdicts(&suite).1, GateVerdict::Met);
    // Of the 15 calls, rank 10 is the last fast one.
    let latency = |percent| latency_ns(suite.rows[0].series("b").unwrap(), percent).unwrap() as u64;
    assert_eq!([50.0, 66.6, 66.7, 99.0].map(latency), [FAST, FAST, SLOW, SLOW]);
}

#[test]
fn at_every_point_of_interruption_no_unfinished_cell_passes() {
    let (sandbox, seen) = (Sandbox::new(), Rc::new(RefCell::new(Vec::new())));
    let (file, saved) = (sandbox.path("saved.json"), seen.clone());
    let request = Request { result_files: vec![file.clone()], ..Request::default() };
    let look = move || {
        let results = file.exists().then(|| Results::load(&file).unwrap());
        saved.borrow_mut().extend(results.map(|results| verdicts(&results.suites[0])));
    };
    let before_each_run = look.clone();
    let script = scripted(|row, _, _| if row == 1 { AT_20M } else { FAST }).with(|script| {
        script.on_bind = Box::new(move |_| {
            before_each_run();
            0
        })
    });
    script.run_in(&sandbox, &gate(1, ""), request);
    look();
    let mut seen = seen.take();
    assert_eq!(seen.pop(), Some((vec![Pass], GateVerdict::Met, 0)));
    assert_eq!(seen, vec![(vec![Incomplete], GateVerdict::Inconclusive, 3); 31]);
}

#[test]
fn part_of_a_gate_never_meets_it() {
    let mut suite = through(&scripted(|_, _, _| FAST), gate(2, ""));
    suite.rows.pop();
    assert_eq!(verdicts(&suite), (vec![Pass, Incomplete], GateVerdict::Inconclusive, 3));
    suite.rows.pop();
    assert_eq!(verdicts(&suite), (vec![Pass], GateVerdict::Inconclusive, 3));
}

#[test]
fn a_suspend_spoils_every_row_of_its_process_and_no_other() {
    let mut runs = Runs::default();
    let sleeps = move |call: Call| i128::from((call.row, runs.of(call)) == (2, 3)) * 1000;
    let script = scripted(|_, _, _| FAST).with(|script| script.on_bind = Box::new(sleeps));
    let suite = through(&script, gate(3, ""));
    assert_eq!(verdicts(&suite), (vec![Invalid; 3], GateVerdict::Inconclusive, 3));
    let slept = |row| flaw(&suite, row).contains("suspended");
    assert_eq!([0, 1, 2, 3, 4, 5].map(slept), [true, false, true, false, true, false]);
    assert_eq!(script.0.borrow().held.len(), 12, "no run is repeated");
}

#[test]
fn a_failed_check_or_other_inputs_in_one_run_make_a_cell_invalid() {
    let mut runs = Runs::default();
    let evidence = move |call: Call| {
        let (row, run) = (call.row, runs.of(call));
        ensure!((row, run) != (0, 2), "the frame is wrong");
        let inputs = Some(if (row, run) == (2, 5) { "other" } else { "usual" }.to_owned());
        let runtime = [("gil".to_owned(), json!((row, run) == (4, 1)))].into();
        Ok(Evidence { inputs, runtime })
    };
    let script = scripted(|_, _, _| FAST).with(|script| script.evidence = Box::new(evidence));
    let suite = through(&script, gate(4, ""));
    assert_eq!(
        verdicts(&suite),
        (vec![Invalid, Invalid, Invalid, Pass], GateVerdict::Inconclusive, 1)
    );
    assert_eq!(
        [0, 2, 4].map(|row| flaw(&suite, row)),
        [
            "the frame is wrong",
            "its runs were fed different inputs",
            "its runtime changed between runs"
        ]
    );
}

#[test]
fn runs_are_judged_only_by_the_rule_that_they_ran_under() {
    let missed = through(&scripted(|_, _, _| SLOW), gate(1, ""));
    let mut edited = missed.clone();
    let gate = edited.gate.as_mut().unwrap();
    (gate.rule.threshold, gate.rule.band) = (1.0, [1.0, 1.0]);
    assert_eq!(verdicts(&edited), (vec![Invalid], GateVerdict::Inconclusive, 3));
    let gate = edited.gate.as_mut().unwrap();
    gate.hash = gate.rule.hash();
    assert_eq!(flaw(&edited, 0), "it ran under another rule");

    let mut padded = missed;
    let runs = &mut padded.rows[0].gate.as_mut().unwrap().builds[0].runs;
    runs.push(runs[0].clone());
    assert_eq!(flaw(&padded, 0), "it has more runs than the rule allows");
}

#[test]
fn off_the_reference_machine_cells_are_judged_and_the_gate_is_not() {
    let on = |cpu: &str, cores: Option<usize>, memory_gib: Option<f64>, ns| {
        let mut machine = format!("machine.cpu = '{cpu}'");
        machine.extend(cores.map(|cores| format!("\nmachine.cores = {cores}")));
        machine.extend(memory_gib.map(|gib| format!("\nmachine.memory_gib = {gib}")));
        verdicts(&through(&scripted(move |_, _, _| ns), gate(1, &machine)))
    };
    assert_eq!(on("Acme M4", Some(8), Some(16.0), FAST), (vec![Pass], GateVerdict::Met, 0));
    assert_eq!(on("Acme M", None, None, FAST), (vec![Pass], GateVerdict::OffMachine, 3));
    assert_eq!(on("Acme M4", Some(4), None, SLOW), (vec![NotMet], GateVerdict::OffMachine, 3));
    assert_eq!(on("Acme M4", None, Some(32.0), FAST).1, GateVerdict::OffMachine);
    assert_eq!(on("Acme M4", None, Some(8.0), FAST).1, GateVerdict::OffMachine);
}
