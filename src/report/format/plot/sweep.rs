//! Curves for sweeps: each build's time along one axis, with the other axes fixed.

use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};

use super::axis::LogAxis;
use super::{KEY_LINE, colour, key, marker, percent, shortened, text};
use crate::report::units;
use crate::results::{Row, Suite, Throughput};
use crate::verdict::compare::kernel_of;

pub(crate) const LABELS_WIDTH: f64 = 72.0;
const HEIGHT: f64 = 200.0;
const MAX_LABELS: usize = 6;
/// Longer labels would overlap on a phone, so they alternate between two lines.
const LONGEST_IN_LINE: usize = 6;

pub(crate) struct Curve<'a> {
    /// The kernel's name, with the values of the fixed axes.
    pub title: String,
    axis: &'a str,
    rows: Vec<&'a Row>,
    /// Whether every row declares how much a call processes.
    has_work: bool,
}

/// Plots each swept kernel along its axis with the most values, preferring numeric axes.
pub(crate) fn curves(suite: &Suite) -> Vec<Curve<'_>> {
    let mut kernels = IndexMap::<&str, Vec<&Row>>::new();
    for row in suite.rows.iter().filter(|row| !row.time_ns.is_empty()) {
        kernels.entry(kernel_of(&row.kernel)).or_default().push(row);
    }
    let mut curves = IndexMap::<String, Curve>::new();
    for (kernel, rows) in kernels {
        let merit = |axis: &&String| {
            let values: IndexSet<&String> =
                rows.iter().filter_map(|row| row.axes.get(*axis)).collect();
            (values.len() > 1 && values.iter().all(|value| number(value).is_some()), values.len())
        };
        let Some(axis) = rows[0].axes.keys().max_by_key(merit) else { continue };
        let has_work = rows.iter().all(|row| work(row).is_some());
        for row in rows.iter().filter(|row| row.axes.contains_key(axis)) {
            let still = row.axes.iter().filter(|(other, _)| *other != axis);
            let title = still
                .fold(kernel.to_owned(), |title, (axis, value)| format!("{title}, {axis}={value}"));
            curves
                .entry(title.clone())
                .or_insert(Curve { title, axis, rows: Vec::new(), has_work })
                .rows
                .push(row);
        }
    }
    curves.into_values().filter(|curve| curve.rows.len() > 1).collect()
}

fn number(label: &str) -> Option<f64> {
    label.parse().ok().filter(|&number: &f64| number.is_normal() && number > 0.0)
}

impl Curve<'_> {
    /// The drawing, whose labels lie to the left of its viewport, and its height.
    pub(crate) fn draw(&self, suite: &Suite) -> (Markup, f64) {
        let builds: Vec<String> = suite.shown_builds().map(|build| build.name.clone()).collect();
        let points = self.points();
        let heights =
            self.rows.iter().flat_map(|row| row.time_ns.values().map(|&ns| self.height(row, ns)));
        let axis = LogAxis::holding(heights, 0.08);
        let y = |value: f64| (KEY_LINE + HEIGHT * (1.0 - axis.place(value))).round();
        let bottom = KEY_LINE + HEIGHT;
        let series = |series: usize, build: &str| {
            let placed = |&(x, row): &(f64, &Row)| {
                let value = self.height(row, *row.time_ns.get(build)?);
                Some((
                    percent(x),
                    y(value),
                    format!("{}, {build}: {}", row.kernel, self.worded(value)),
                ))
            };
            let placed: Vec<_> = points.iter().map(placed).collect();
            html! { g class=(colour(series)) {
                @for ends in placed.windows(2) {
                    @if let [Some((x1, y1, _)), Some((x2, y2, _))] = ends { line.curve x1=(x1) y1=(y1) x2=(x2) y2=(y2) {} }
                }
                @for (x, y, words) in placed.iter().flatten() { g { title { (text(words)) } (marker(series, x, *y)) } }
            } }
        };
        let mut labelled = f64::MIN;
        let labels = points.iter().filter(|(x, _)| {
            let is_clear = (x - labelled) * MAX_LABELS as f64 >= 0.9;
            labelled = if is_clear { *x } else { labelled };
            is_clear
        });
        let is_long = |row: &&Row| row.axes[self.axis].len() > LONGEST_IN_LINE;
        let stagger = if self.rows.iter().any(is_long) { 13.0 } else { 0.0 };
        let under_labels = bottom + stagger + 28.0;
        let drawing = html! {
            text.quiet x=(-LABELS_WIDTH) y="6" { (if self.unit().is_some() { "throughput" } else { "time a call" }) ", log scale" }
            @for tick in axis.ticks() {
                line.rule x2="100%" y1=(y(tick)) y2=(y(tick)) {}
                text.tick x="-6" y=(y(tick)) text-anchor="end" { (self.worded(tick)) }
            }
            @for ((x, row), drop) in labels.zip([0.0, stagger].into_iter().cycle()) {
                text.tick x=(percent(*x)) y=(bottom + 10.0 + drop) text-anchor="middle" { (shortened(&row.axes[self.axis], 10)) }
            }
            text.quiet x="50%" y=(under_labels) text-anchor="middle" { (text(self.axis)) }
            @for (number, build) in builds.iter().enumerate() { (series(number, build)) }
            (key(&builds, 0.0, under_labels + 10.0))
        };
        (drawing, under_labels + 10.0 + KEY_LINE * builds.len() as f64)
    }

    /// Each row's x position. Numbers use a log scale, and other values are spaced evenly.
    fn points(&self) -> Vec<(f64, &Row)> {
        let numbers: Option<Vec<f64>> =
            self.rows.iter().map(|row| number(&row.axes[self.axis])).collect();
        let places: Vec<f64> = match numbers {
            Some(numbers) => {
                let axis = LogAxis::holding(numbers.iter().copied(), 0.08);
                numbers.iter().map(|&number| axis.place(number)).collect()
            }
            None => {
                (0..self.rows.len()).map(|at| (at as f64 + 0.5) / self.rows.len() as f64).collect()
            }
        };
        let mut points: Vec<(f64, &Row)> =
            places.into_iter().zip(self.rows.iter().copied()).collect();
        points.sort_by(|one, other| one.0.total_cmp(&other.0));
        points
    }

    /// Throughput is plotted if every row declares its work, since times would just grow with it.
    fn unit(&self) -> Option<Throughput> {
        self.rows[0].throughput.filter(|_| self.has_work)
    }

    fn height(&self, row: &Row, ns: f64) -> f64 {
        work(row).filter(|_| self.has_work).map_or(ns, |work| work / ns)
    }

    fn worded(&self, height: f64) -> String {
        match self.unit() {
            Some(Throughput::Items(_)) => units::throughput(Throughput::Items(height), 1.0),
            Some(Throughput::Bytes(_)) => units::throughput(Throughput::Bytes(height), 1.0),
            None => units::duration(height),
        }
    }
}

fn work(row: &Row) -> Option<f64> {
    row.work().filter(|work| (1e-20..1e20).contains(work))
}
