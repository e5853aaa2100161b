//! One column's slices since its process began, and what they show of periodic costs and settling.

use crate::backend::Sample;

/// About what a page fault costs.
const FAULT_NS: f64 = 1e3;
/// Speeds that differ by less than this are the same, given enough slices.
const TOLERANCE: f64 = 0.03;
/// How far a single slice may be from the next for no reason. The mean of many is that much closer.
const SLICE_NOISE: f64 = 0.15;
/// A change that all columns share is the machine's, unless it is this many times the tolerance.
const SHARED_CHANGE: f64 = 3.0;
/// The start of a run is searched for settling in steps that halve this many times.
const HALVINGS: i32 = 6;

/// Running totals at the end of a slice.
#[derive(Clone, Copy, Default)]
struct Totals {
    /// With any restoring between calls. Positions in a history are given in this time.
    elapsed_ns: f64,
    clocked_ns: f64,
    calls: f64,
    page_faults: f64,
}

pub(crate) struct History(Vec<Totals>);

/// A stretch of elapsed nanoseconds.
pub(crate) type Span = (f64, f64);

impl History {
    pub fn new() -> Self {
        Self(vec![Totals::default()])
    }

    pub fn add(&mut self, calls: u64, clocked_ns: f64, sample: &Sample) {
        let last = self.0[self.0.len() - 1];
        self.0.push(Totals {
            elapsed_ns: last.elapsed_ns + clocked_ns.max(1.0) + sample.unclocked_ns as f64,
            clocked_ns: last.clocked_ns + clocked_ns.max(1.0),
            calls: last.calls + calls as f64,
            page_faults: last.page_faults + sample.page_faults as f64,
        });
    }

    pub(crate) fn elapsed_ns(&self) -> f64 {
        self.0[self.0.len() - 1].elapsed_ns
    }

    /// The calls that fill about `slice_ns` at the latest speed. They at most double from slice to
    /// slice, since a few calls say little of the next thousand.
    pub(crate) fn next_calls(&self, slice_ns: f64) -> u64 {
        let [.., before, last] = self.0[..] else { return 1 };
        let growth = slice_ns / (last.elapsed_ns - before.elapsed_ns);
        (((last.calls - before.calls) * growth.min(2.0)).round() as u64).max(1)
    }

    /// The mean time of a call, with and without the restoring around it.
    pub(crate) fn cost_and_call_ns(&self, (from, to): Span) -> (f64, f64) {
        let (from, to) = (self.at(from), self.at(to));
        let calls = to.calls - from.calls;
        ((to.elapsed_ns - from.elapsed_ns) / calls, (to.clocked_ns - from.clocked_ns) / calls)
    }

    /// How far a run's total can be from its mean rate, depending on where it starts and ends. A flush
    /// that takes 10 ms gives 10 ms. There is a figure for each window of the span, largest first.
    pub(crate) fn swings_ns(&self, (from, to): Span, window_ns: f64) -> Vec<f64> {
        let swing = |window: usize| {
            let start = from + window as f64 * window_ns;
            let (first, last) = (self.at(start), self.at(start + window_ns));
            let clocked_ns = last.clocked_ns - first.clocked_ns;
            let ahead = |point: &Totals| {
                (point.clocked_ns - first.clocked_ns) / clocked_ns
                    - (point.calls - first.calls) / (last.calls - first.calls)
            };
            let inside = self.0[self.before(start) + 1..=self.before(start + window_ns)].iter();
            let (low, high) = inside
                .map(ahead)
                .fold((0.0, 0.0), |(low, high), it: f64| (it.min(low), it.max(high)));
            (high - low) * window_ns
        };
        let mut swings = Vec::from_iter((0..((to - from) / window_ns).round() as usize).map(swing));
        swings.sort_by(|a, b| b.total_cmp(a));
        swings
    }

    /// Whether it was still growing into its memory in `span`, at a cost of over `slack_ns`. Unlike a
    /// time, a count of page faults shows that through any noise.
    pub fn is_growing(&self, span: Span, settled: Span, slack_ns: f64) -> bool {
        let faults_and_calls = |(from, to): Span| {
            let (from, to) = (self.at(from), self.at(to));
            (to.page_faults - from.page_faults, to.calls - from.calls)
        };
        let ((faults, calls), (later_faults, later_calls)) =
            (faults_and_calls(span), faults_and_calls(settled));
        (faults - 2.0 * later_faults * calls / later_calls) * FAULT_NS > slack_ns
    }

    /// The calls after which it runs as it does in `settled`, judged from the part of the history
    /// before `end_ns`. An excess of up to `slack_ns`, beyond its swing, does not count.
    pub(crate) fn calls_to_settle(
        &self,
        end_ns: f64,
        settled: Span,
        swing_ns: f64,
        slack_ns: f64,
    ) -> u64 {
        let settled_ns = self.cost_and_call_ns(settled).1;
        let is_unsettled = |&halvings: &i32| {
            let end_ns = end_ns / 2f64.powi(halvings);
            let span = (if halvings < HALVINGS { end_ns / 2.0 } else { 0.0 }, end_ns);
            let (from, to) = (self.at(span.0), self.at(span.1));
            let took_ns = to.clocked_ns - from.clocked_ns;
            let excess_ns = (took_ns - (to.calls - from.calls) * settled_ns).abs();
            excess_ns > TOLERANCE * took_ns + swing_ns + slack_ns
                || self.is_growing(span, settled, slack_ns)
        };
        let last = (0..=HALVINGS).find(is_unsettled);
        last.map_or(0, |halvings| self.at(end_ns / 2f64.powi(halvings)).calls.ceil() as u64)
    }

    fn at(&self, elapsed_ns: f64) -> Totals {
        let position = self.before(elapsed_ns).min(self.0.len() - 2);
        let (from, to) = (self.0[position], self.0[position + 1]);
        let share = (elapsed_ns - from.elapsed_ns) / (to.elapsed_ns - from.elapsed_ns);
        Totals {
            elapsed_ns,
            clocked_ns: from.clocked_ns + share * (to.clocked_ns - from.clocked_ns),
            calls: from.calls + share * (to.calls - from.calls),
            page_faults: from.page_faults + share * (to.page_faults - from.page_faults),
        }
    }

    /// The last point that is not after this time.
    fn before(&self, elapsed_ns: f64) -> usize {
        self.0.partition_point(|point| point.elapsed_ns <= elapsed_ns) - 1
    }
}

/// Compares the columns' speeds between spans of one length.
pub(crate) struct Trend<'a> {
    /// Each column's history, with its swing in nanoseconds.
    pub columns: Vec<(&'a History, f64)>,
    pub slice_ns: f64,
}

impl Trend<'_> {
    /// The position of a column whose speed differs between two spans by more than `scale` times
    /// what noise and periodic costs explain. It is the one that changed most.
    pub fn changed(&self, earlier: Span, later: Span, scale: f64) -> Option<usize> {
        let length = later.1 - later.0;
        let tolerance = scale * (TOLERANCE + SLICE_NOISE / (length / self.slice_ns).sqrt());
        // The range in which each column's change lies, wherever its periodic costs fell.
        let range = |&(history, swing_ns): &(&History, f64)| {
            let [earlier, later] = [earlier, later].map(|span| history.cost_and_call_ns(span).1);
            [-swing_ns, swing_ns].map(|ns| (later / earlier).ln() + ns / length)
        };
        let ranges: Vec<[f64; 2]> = self.columns.iter().map(range).collect();
        let highest_low = ranges.iter().map(|range| range[0]).fold(f64::MIN, f64::max);
        let lowest_high = ranges.iter().map(|range| range[1]).fold(f64::MAX, f64::min);
        let have_parted = highest_low - lowest_high > tolerance;
        let have_moved = highest_low.max(-lowest_high) > SHARED_CHANGE * tolerance;
        let size = |position: usize| (ranges[position][0] + ranges[position][1]).abs();
        let most = (0..ranges.len()).max_by(|&a, &b| size(a).total_cmp(&size(b)));
        most.filter(|_| have_parted || have_moved)
    }
}
