//! A row's first long run, which is not timed. It finds how long the timed ones must be.

use super::history::{History, Span, Trend};
use super::run::{Caller, ColumnPlan, RunPlan, busy_ns};
use crate::backend::Sample;
use crate::experiment::{Role, Visit};
use crate::measure::plan::{LONG_CALL_NS, Plan};
use crate::results::Clock;
use crate::stats;

/// The pilot's slices are short, to show where the time goes.
const PILOT_SLICE_NS: f64 = 2e6;
/// A timed slice is short enough that the columns meet the same machine, and long enough that
/// refilling the inner caches is a small part of it. It is lengthened for a kernel that starts colder.
const SLICE_NS: f64 = 8e6;
const MAX_SLICE_NS: f64 = 32e6;
/// The share of a slice that a cold start may cost.
const COLD_SHARE: f64 = 0.015;
/// The system spreads threads by each core's load over the last tens of milliseconds, so in a shorter
/// slice it would go by another column's.
const THREADED_SLICE_NS: f64 = 100e6;
/// A stateless kernel has no horizon to cover. Its run is one slice, after a lead-in.
const STATELESS_SLICE_NS: f64 = 4e6;
const LEAD_IN_NS: f64 = 4e6;
/// It is lengthened, up to this many times, until the calls take this share of the usual length.
const MAX_STATELESS_SLICES: f64 = 6.0;
const MIN_CLOCKED_SHARE: f64 = 0.1;
/// From this share of a worker's time, its other threads are stopped between its slices.
const OTHER_THREADS_SHARE: f64 = 0.005;
/// A run lasts this many times its largest periodic cost, so that one more or fewer matters little.
const RUN_OVER_SWING: f64 = 12.0;
/// A quarter of the pilot lasts this many times its largest burst, which could otherwise hide a trend.
const QUARTER_OVER_SWING: f64 = 24.0;
/// What is left of settling may add this share to a run.
const SLACK_SHARE: f64 = 0.01;
const MAX_RUN_HORIZONS: f64 = 8.0;
/// The pilot doubles up to this many horizons, and at least once.
const MAX_PILOT_HORIZONS: f64 = 64.0;
/// A kernel that is asleep for more than this share of its time is timed by the wall clock.
const ASLEEP_SHARE: f64 = 0.02;
/// Long calls run at the same time unless that makes one of them this much slower, every time.
const CROWDED: f64 = 1.1;
const TRIES: usize = 3;

struct Pilot<'v, 'a> {
    visit: &'v mut Visit<'a>,
    is_threaded: bool,
    /// The rest are by column.
    callers: Vec<Caller>,
    histories: Vec<History>,
    asleep_ns: Vec<f64>,
    other_threads_ns: Vec<f64>,
}

/// `plan` has the speed of each column's first calls.
pub(crate) fn pilot(visit: &mut Visit, plan: &Plan) -> RunPlan {
    let (columns, settings) = (plan.columns.len(), visit.experiment.settings);
    let is_threaded = visit.record.cores.is_some_and(|cores| cores > 1);
    let usual_slice_ns = match (is_threaded, plan.is_stateless) {
        (true, _) => THREADED_SLICE_NS,
        (false, true) => STATELESS_SLICE_NS,
        (false, false) => PILOT_SLICE_NS,
    };
    let first_calls =
        plan.columns.iter().map(|pace| ColumnPlan { cost_ns: pace.cost_ns, settling_calls: 0 });
    let mut run = RunPlan {
        columns: first_calls.collect(),
        horizon_ns: settings.horizon().as_nanos() as f64,
        run_ns: 0.0,
        min_slice_ns: settings.sample_ns.map_or(usual_slice_ns, |ns| ns as f64),
        clock: if is_threaded { Clock::Wall } else { Clock::Cpu },
        lead_in_ns: 0.0,
        has_other_threads: is_threaded,
        overlaps: false,
    };
    visit.stops_idle_workers = is_threaded;
    let mut pilot = Pilot {
        visit,
        callers: (0..columns).map(Caller::new).collect(),
        histories: (0..columns).map(|_| History::new()).collect(),
        is_threaded,
        asleep_ns: vec![0.0; columns],
        other_threads_ns: vec![0.0; columns],
    };
    if plan.is_stateless {
        // If restoring its data takes most of a slice, one interrupt could double the rest.
        let clocked_shares = plan.columns.iter().map(|pace| pace.call_ns / pace.cost_ns);
        let slices = (MIN_CLOCKED_SHARE / clocked_shares.fold(1.0, f64::min))
            .clamp(1.0, MAX_STATELESS_SLICES);
        run.min_slice_ns *= if settings.sample_ns.is_none() { slices } else { 1.0 };
        (run.horizon_ns, run.run_ns, run.lead_in_ns) = (0.0, run.min_slice_ns, LEAD_IN_NS);
    } else {
        pilot.settle(&mut run);
        if run.slice_ns() < LONG_CALL_NS && settings.sample_ns.is_none() {
            run.min_slice_ns =
                (pilot.cold_start_ns(&run) / COLD_SHARE).clamp(SLICE_NS, MAX_SLICE_NS);
        }
    }
    run.overlaps =
        run.clock == Clock::Cpu && run.slowest_ns() >= LONG_CALL_NS && pilot.can_overlap(&run);
    run
}

impl Pilot<'_, '_> {
    /// Runs until the last three quarters agree, and plans from the last half.
    fn settle(&mut self, run: &mut RunPlan) {
        let warmed = self.warm(run);
        // A costly input is a periodic cost too, and must come round in every window.
        let window_ns = run.horizon_ns.max(run.slowest_ns() * self.visit.sets() as f64);
        let limit_ns = (MAX_PILOT_HORIZONS * run.horizon_ns / 4.0).max(2.0 * window_ns);
        let mut quarter_ns = window_ns;
        let (columns, swings_ns, settled_by_ns) = loop {
            self.run_until(4.0 * quarter_ns, run.slice_ns());
            let quarter =
                |number: f64| -> Span { ((number - 1.0) * quarter_ns, number * quarter_ns) };
            let columns = self.visit.columns();
            let histories = || columns.iter().map(|&column| &self.histories[column]);
            let all: Vec<Vec<f64>> = histories()
                .map(|it| it.swings_ns((quarter_ns, 4.0 * quarter_ns), window_ns))
                .collect();
            let largest_ns = all.iter().map(|swings| swings[0]).fold(0.0, f64::max);
            // A cost that came only once is no periodic one.
            let swings_ns: Vec<f64> = all.iter().map(|swings| swings[1]).collect();
            let wanted_ns = RUN_OVER_SWING * swings_ns.iter().copied().fold(0.0, f64::max);
            run.run_ns = wanted_ns.min(MAX_RUN_HORIZONS * run.horizon_ns).max(window_ns);

            let trend = Trend {
                columns: histories().zip(swings_ns.clone()).collect(),
                slice_ns: run.slice_ns(),
            };
            let changed = |from, to, scale| trend.changed(quarter(from), quarter(to), scale);
            let is_steady = changed(2.0, 4.0, 1.0).or(changed(3.0, 4.0, 1.0)).is_none();
            let is_growing =
                |it: &History| it.is_growing(quarter(2.0), quarter(4.0), SLACK_SHARE * run.run_ns);
            let is_clear =
                quarter_ns >= QUARTER_OVER_SWING * largest_ns && !histories().any(is_growing);
            if is_steady && (is_clear || 2.0 * quarter_ns > limit_ns) {
                break (columns, swings_ns, quarter_ns);
            }
            if 2.0 * quarter_ns > limit_ns {
                // A steady drift changes less in each quarter than in the one before.
                let drifting =
                    changed(3.0, 4.0, 1.0).or(changed(2.0, 3.0, 1.0).and(changed(3.0, 4.0, 0.5)));
                self.visit.record.unsettled = drifting.map(|at| self.shown_name(columns[at]));
                break (
                    columns,
                    swings_ns,
                    if drifting.is_some() { 0.0 } else { 2.0 * quarter_ns },
                );
            }
            quarter_ns *= 2.0;
        };
        // A row that never settles is timed from its start, so it is planned from there too.
        let settled = if settled_by_ns > 0.0 {
            (2.0 * quarter_ns, 4.0 * quarter_ns)
        } else {
            (0.0, run.run_ns)
        };
        for (column, swing_ns) in columns.into_iter().zip(swings_ns) {
            let (history, slack_ns) = (&self.histories[column], SLACK_SHARE * run.run_ns);
            let calls = history.calls_to_settle(settled_by_ns, settled, swing_ns, slack_ns);
            let cost_ns = history.cost_and_call_ns(settled).0;
            run.columns[column] = ColumnPlan { cost_ns, settling_calls: warmed[column] + calls };
            if self.asleep_ns[column] > ASLEEP_SHARE * history.elapsed_ns() {
                run.clock = Clock::Wall;
            }
            run.has_other_threads |=
                self.other_threads_ns[column] > OTHER_THREADS_SHARE * history.elapsed_ns();
        }
    }

    /// Makes the first call, which is unlike the rest, and any more that a runtime asks for. Gives
    /// each column's count.
    fn warm(&mut self, run: &RunPlan) -> Vec<u64> {
        let mut made = vec![0; self.callers.len()];
        for column in self.visit.columns() {
            made[column] = self.visit.warming_calls(column, run.columns[column].cost_ns).max(1);
            self.callers[column].slice(self.visit, made[column]);
        }
        made
    }

    /// The column that has run least goes next, so that all reach each time together.
    fn run_until(&mut self, end_ns: f64, slice_ns: f64) {
        loop {
            let elapsed_ns = |column: usize| self.histories[column].elapsed_ns();
            let due = self.visit.columns().into_iter().filter(|&it| elapsed_ns(it) < end_ns);
            let Some(column) = due.min_by(|&a, &b| elapsed_ns(a).total_cmp(&elapsed_ns(b))) else {
                return;
            };
            let calls = self.histories[column].next_calls(slice_ns);
            let Some(sample) = self.callers[column].slice(self.visit, calls) else { continue };
            let took_ns = self.took_ns(&sample);
            self.asleep_ns[column] += took_ns - busy_ns(&sample) as f64;
            self.other_threads_ns[column] += sample.other_threads_ns as f64;
            self.histories[column].add(calls, took_ns, &sample);
        }
    }

    /// The most that the others' turns cost a column, whose caches they empty. A slice that follows
    /// them is compared with one late in an unbroken run.
    fn cold_start_ns(&mut self, run: &RunPlan) -> f64 {
        let mut excess = vec![Vec::new(); self.callers.len()];
        for column in (0..TRIES).flat_map(|_| self.visit.columns()).collect::<Vec<_>>() {
            let calls = run.columns[column].calls_in(run.slice_ns());
            let slices = (MAX_SLICE_NS / run.slice_ns()).max(2.0) as usize;
            let samples = (0..slices).map(|_| self.callers[column].slice(self.visit, calls));
            let Some(samples) = samples.collect::<Option<Vec<Sample>>>() else { continue };
            let times: Vec<f64> = samples.iter().map(|sample| self.took_ns(sample)).collect();
            let warm_ns = stats::median(&times[slices / 2..]);
            excess[column].push(times[0] - warm_ns);
        }
        // A periodic cost or an interrupt does not fall on the first slice of every try.
        let least = excess.iter().filter_map(|tries| tries.iter().copied().reduce(f64::min));
        least.fold(0.0, f64::max)
    }

    /// Whether long calls are as quick when the system shares the core among them as when alone.
    fn can_overlap(&mut self, run: &RunPlan) -> bool {
        let mut crowded = self.visit.columns();
        for _ in 0..TRIES {
            let calls = |column: usize| run.columns[column].calls_in(run.slice_ns());
            let due = self.visit.columns().into_iter();
            let due: Vec<_> =
                due.map(|it| (it, self.callers[it].next(self.visit, calls(it)))).collect();
            for (column, sample) in self.visit.sample_together(&due) {
                let alone_ns = calls(column) as f64 * run.columns[column].cost_ns;
                if (busy_ns(&sample) + sample.unclocked_ns) as f64 <= CROWDED * alone_ns {
                    crowded.retain(|&it| it != column);
                }
            }
            if crowded.is_empty() {
                break;
            }
        }
        crowded.is_empty()
    }

    /// The wall time where CPU time would miss some of it.
    fn took_ns(&self, sample: &Sample) -> f64 {
        match (self.is_threaded, sample.waited) {
            (true, _) => sample.wall_ns as f64,
            (false, true) => sample.wall_ns.max(busy_ns(sample)) as f64,
            (false, false) => busy_ns(sample) as f64,
        }
    }

    /// A control goes by its subject's name.
    fn shown_name(&self, column: usize) -> String {
        match self.visit.experiment.columns[column].role {
            Role::Control { of } => self.visit.name(of).to_owned(),
            Role::Shown | Role::Baseline { .. } => self.visit.name(column).to_owned(),
        }
    }
}
