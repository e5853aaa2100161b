//! A row's samples, packed for the page's script, which draws them when the row is opened.

use maud::{Markup, html};

use crate::report::format::plot::text;
use crate::results::{Results, Round, Row, Suite};
use crate::stats;

/// A sample takes about three bytes of the page.
const MAX_SAMPLES: usize = 500_000;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    EverySample,
    /// One point for each round and offset.
    Medians,
}

impl Detail {
    pub(crate) fn fitting(results: &Results) -> Self {
        let rounds = results.rows().flat_map(|(_, row)| &row.rounds);
        let samples =
            rounds.flat_map(|round| round.samples.values()).map(|samples| samples.offset.len());
        if samples.sum::<usize>() <= MAX_SAMPLES { Self::EverySample } else { Self::Medians }
    }
}

pub(crate) fn draw(suite: &Suite, row: &Row, detail: Detail) -> Markup {
    // The control has no time of its own, and is drawn around the subject's.
    let centre = |build: &str| row.time_ns.get(build).or(row.time_ns.get(&suite.subject)).copied();
    let names = suite.builds.iter().map(|build| &build.name);
    let builds = names.filter(|build| row.runs(build, &suite.subject));
    let timed: Vec<(&String, f64)> =
        builds.filter_map(|build| Some((build, centre(build)?))).collect();
    let offsets = |build: &str| -> Vec<String> {
        let cell = row.builds.get(build).or(row.builds.get(&suite.subject));
        cell.iter().flat_map(|cell| &cell.offsets).map(u64::to_string).collect()
    };
    html! {
        @if !timed.is_empty() && !row.rounds.is_empty() {
            h4 { "Samples by round and offset" }
            @if detail == Detail::Medians { p.quiet { "This run is large, so each point is the median of an offset's samples in a round." } }
            .cards.samples { @for (build, centre) in timed {
                @let rounds = row.rounds.iter().map(|round| packed(row, round, build, centre, detail));
                figure data-ns=(centre) data-offsets=(offsets(build).join(" ")) data-samples=(rounds.collect::<Vec<_>>().join(";")) { figcaption { (text(build)) } }
            } }
        }
    }
}

/// Commas separate offsets, and spaces separate samples. A sample is 1000 × ln(time / `centre`).
fn packed(row: &Row, round: &Round, build: &str, centre: f64, detail: Detail) -> String {
    let mut by_offset: Vec<Vec<f64>> = Vec::new();
    if let Some(samples) = round.samples.get(build) {
        for (&offset, ns) in samples.offset.iter().zip(samples.per_call(row.clock)) {
            by_offset.resize(by_offset.len().max(usize::from(offset) + 1), Vec::new());
            by_offset[usize::from(offset)].push(ns);
        }
    }
    let point = |ns: f64| ((1000.0 * (ns / centre).ln()).round() as i64).to_string();
    let points = |times: Vec<f64>| match detail {
        Detail::Medians if !times.is_empty() => point(stats::median(&times)),
        _ => times.into_iter().map(point).collect::<Vec<_>>().join(" "),
    };
    by_offset.into_iter().map(points).collect::<Vec<_>>().join(",")
}
