//! A suite's ratios with their intervals, by group, on a logarithmic axis.

use maud::{Markup, html};

use super::axis::LogAxis;
use super::{GUTTER, KEY_LINE, colour, key, marker, percent, shortened, text};
use crate::report::ratios::{as_shown, overall_label};
use crate::report::units;
use crate::results::{Ratio, Row, RowStatus, Suite};

const MARK_HEIGHT: f64 = 12.0;
const LINE_GAP: f64 = 8.0;
const HEADING_HEIGHT: f64 = 28.0;
const AXIS_HEIGHT: f64 = 20.0;
const INDENT: f64 = 6.0;
const LONGEST_LABEL: usize = 36;
const CHARACTER_WIDTH: f64 = 6.8;

/// The axis spans the viewport that holds `drawing`, and the labels lie to the left of it.
pub(crate) struct Plot {
    pub drawing: Markup,
    pub labels_width: f64,
    pub height: f64,
}

enum Entry<'a> {
    Group(&'a str),
    Line(PlotLine<'a>),
}

struct PlotLine<'a> {
    label: String,
    /// `None` for a geomean.
    row: Option<&'a Row>,
    /// One for each of the suite's pairs, the way its table shows them.
    ratios: Vec<Option<Ratio>>,
    noise: Option<f64>,
}

/// `link` gives the address of a row's detail. A suite without ratios has no plot.
pub(crate) fn draw(suite: &Suite, link: impl Fn(&Row) -> Option<String>) -> Option<Plot> {
    suite.rows.iter().find(|row| !row.ratios.is_empty())?;
    let entries = entries(suite);
    let lines = || {
        entries.iter().filter_map(|entry| match entry {
            Entry::Line(line) => Some(line),
            Entry::Group(_) => None,
        })
    };
    let ratios = lines().flat_map(|line| line.ratios.iter().flatten());
    let ends = ratios.flat_map(|ratio| [ratio.low, Some(ratio.value), ratio.high]).flatten();
    let axis = LogAxis::holding(ends.chain([1.0]), 0.06);
    let longest = lines().map(|line| line.label.chars().count()).max().unwrap_or(0);
    let labels_width = (longest as f64 * CHARACTER_WIDTH).round() + INDENT + GUTTER;

    let names: Vec<String> =
        suite.pairs.iter().map(|pair| format!("{} vs {}", pair.of, pair.to)).collect();
    let key_height = KEY_LINE * (names.len() + 1) as f64;
    let top = key_height + 2.0 * AXIS_HEIGHT + 6.0;
    let line_height = MARK_HEIGHT * names.len() as f64 + LINE_GAP;
    let (mut body, mut bottom) = (Vec::new(), top);
    for entry in &entries {
        let (drawn, height) = match entry {
            Entry::Group(name) => (group(name, labels_width), HEADING_HEIGHT),
            Entry::Line(line) => {
                let label =
                    label(line, line.row.and_then(&link), INDENT - labels_width, line_height / 2.0);
                let band = band(labels_width, line_height);
                (html! { (band) (label) (marks(line, &names, &axis)) }, line_height)
            }
        };
        body.push(html! { g.entry transform={ "translate(0 " (bottom) ")" } { (drawn) } });
        bottom += height;
    }
    let legend = match lines().any(|line| line.noise.is_some()) {
        true => "Bars: 95% intervals. Hollow: not beyond the noise.",
        false => "Too few rounds for intervals, so no difference is sure.",
    };
    let drawing = html! {
        (key(&names, -labels_width, 0.0))
        text.quiet x=(-labels_width) y=(key_height - KEY_LINE / 2.0) { (legend) }
        (scale(suite, &axis, top, bottom))
        g { @for entry in body { (entry) } }
    };
    Some(Plot { drawing, labels_width, height: bottom + AXIS_HEIGHT })
}

fn entries(suite: &Suite) -> Vec<Entry<'_>> {
    let shown = |ratio: Option<&Ratio>| ratio.map(|ratio| as_shown(suite, ratio));
    let geomean = |group: Option<&str>, label: &str| {
        let means = || suite.pairs.iter().map(|pair| suite.geomean(group, pair));
        let label = match means().flatten().min_by_key(|mean| mean.rows)? {
            mean if mean.rows < mean.of_rows => {
                format!("{label}, {} of {}", mean.rows, mean.of_rows)
            }
            _ => label.to_owned(),
        };
        Some(Entry::Line(PlotLine {
            label: shortened(&label, LONGEST_LABEL),
            row: None,
            ratios: means().map(|mean| shown(mean.map(|mean| &mean.ratio))).collect(),
            noise: means().flatten().filter_map(|mean| mean.ratio.half_width()).reduce(f64::max),
        }))
    };
    let mut entries = Vec::new();
    let groups = suite.groups();
    for (&group, rows) in &groups {
        entries.extend(group.or((groups.len() > 1).then_some("ungrouped")).map(Entry::Group));
        for &row in rows {
            let sign = match row.status {
                RowStatus::Ok => "",
                RowStatus::Noisy => " (noisy)",
                RowStatus::Refused => " (refused)",
            };
            entries.push(Entry::Line(PlotLine {
                label: shortened(&row.kernel, LONGEST_LABEL) + sign,
                row: Some(row),
                ratios: suite.pairs.iter().map(|pair| shown(row.ratio(pair))).collect(),
                noise: row.noise,
            }));
        }
        entries.extend(group.and_then(|_| geomean(group, "geomean")));
    }
    if let Some(overall) = geomean(None, &overall_label(suite)) {
        entries.extend(groups.keys().any(Option::is_some).then_some(Entry::Group("overall")));
        entries.push(overall);
    }
    entries
}

fn group(name: &str, labels_width: f64) -> Markup {
    html! { text.group x=(-labels_width) y=(HEADING_HEIGHT - 10.0) { (shortened(name, LONGEST_LABEL)) } }
}

/// A line's background. It takes three rectangles, since a length cannot mix pixels and percent.
fn band(labels_width: f64, height: f64) -> Markup {
    html! {
        g.band {
            rect x=(-labels_width) width=(labels_width) height=(height) {}
            rect width="100%" height=(height) {}
            rect x="100%" width=(GUTTER) height=(height) {}
        }
    }
}

fn label(line: &PlotLine, link: Option<String>, x: f64, y: f64) -> Markup {
    let label = html! {
        text.label.mean[line.row.is_none()] x=(x) y=(y) {
            @if let Some(row) = line.row { title { (text(&row.kernel)) } }
            (line.label)
        }
    };
    html! { @if let Some(link) = link { a href=(link) { (label) } } @else { (label) } }
}

fn marks(line: &PlotLine, names: &[String], axis: &LogAxis) -> Markup {
    let at = |value: f64| percent(axis.place(value));
    let mark = |series: usize, ratio: &Ratio| {
        let y = LINE_GAP / 2.0 + MARK_HEIGHT * (series as f64 + 0.5);
        let (low, high) = ratio.interval().unwrap_or((ratio.value, ratio.value));
        let (end, side, anchor) =
            if ratio.value < 1.0 { (low, -8, "end") } else { (high, 8, "start") };
        let hollow = if ratio.differs(line.noise) { "" } else { " hollow" };
        html! {
            g class={ (colour(series)) (hollow) } {
                title { (text(&names[series])) ": " (with_interval(ratio)) }
                line.stem x1=(at(1.0)) x2=(at(ratio.value)) y1=(y) y2=(y) {}
                line.interval x1=(at(low)) x2=(at(high)) y1=(y) y2=(y) {}
                (marker(series, &at(ratio.value), y))
                text.value x=(at(end)) dx=(side) y=(y) text-anchor=(anchor) { (units::ratio(ratio.value)) }
            }
        }
    };
    html! { @for (series, ratio) in line.ratios.iter().enumerate() { @if let Some(ratio) = ratio { (mark(series, ratio)) } } }
}

/// Formats with one more digit than the table, so that a narrow interval's ends stay distinct.
pub(crate) fn with_interval(ratio: &Ratio) -> String {
    let decimals = (3.0 - ratio.value.log10().floor()).clamp(0.0, 12.0) as usize;
    let ends =
        ratio.interval().map(|(low, high)| format!(" ({low:.decimals$} to {high:.decimals$})"));
    format!("{:.decimals$}x{}", ratio.value, ends.unwrap_or_default())
}

fn scale(suite: &Suite, axis: &LogAxis, top: f64, bottom: f64) -> Markup {
    let (left, right) = if suite.speedups { ("slower", "faster") } else { ("faster", "slower") };
    let words = top - 1.5 * AXIS_HEIGHT;
    html! {
        text.quiet y=(words) { "← " (left) }
        text.quiet x="100%" y=(words) text-anchor="end" { (right) " →" }
        @for tick in axis.ticks() {
            @let x = percent(axis.place(tick));
            line.rule.parity[tick == 1.0] x1=(x) x2=(x) y1=(top) y2=(bottom) {}
            @for y in [top - AXIS_HEIGHT / 2.0, bottom + AXIS_HEIGHT / 2.0] {
                text.tick x=(x) y=(y) text-anchor="middle" { (tick as f32) "x" }
            }
        }
    }
}

pub(crate) fn caption(suite: &Suite) -> String {
    format!("{}: {}", suite.name, if suite.speedups { "speedups" } else { "time ratios" })
}
