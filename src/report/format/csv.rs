//! CSV output, for a spreadsheet or a data frame.

use anyhow::Result;
use indexmap::IndexSet;
use serde::Serialize;

use crate::measure::estimate;
use crate::report::terminal::printable;
use crate::results::{Cell, Pair, Results, Row, Suite};
use crate::stats;

/// One field. Text gets in only through [`Field::text`], so none can be taken for a formula.
#[derive(Clone, Default)]
pub struct Field(String);

impl Field {
    /// Puts an apostrophe before any sign that starts a formula. That includes signs after a
    /// semicolon, on which spreadsheets in many locales split fields.
    pub fn text(text: impl AsRef<str>) -> Self {
        let defused = |part: &str| {
            let visible = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
            let is_formula = visible.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
            format!("{}{part}", if is_formula { "'" } else { "" })
        };
        Self(printable(text.as_ref()).split_inclusive(';').map(defused).collect())
    }

    /// A number, or an empty field for `None`.
    pub fn number(value: impl Into<Option<f64>>) -> Self {
        Self(value.into().map(|value| value.to_string()).unwrap_or_default())
    }

    pub fn whole(value: impl Into<u64>) -> Self {
        Self(value.into().to_string())
    }

    /// A word as the results file spells it, such as a status.
    pub fn word(value: impl Serialize) -> Self {
        Self::text(serde_json::to_value(value).unwrap_or_default().as_str().unwrap_or_default())
    }
}

pub fn write(
    headings: impl IntoIterator<Item = impl AsRef<str>>,
    lines: impl IntoIterator<Item = Vec<Field>>,
) -> Result<String> {
    let mut writer = ::csv::Writer::from_writer(Vec::new());
    for line in std::iter::once(headings.into_iter().map(Field::text).collect()).chain(lines) {
        writer.write_record(line.iter().map(|field| &field.0))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

pub(super) fn summary(results: &Results) -> Result<String> {
    let pairs = results.suites.iter().flat_map(|suite| &suite.pairs);
    let others: IndexSet<&str> = pairs.map(|pair| &*pair.to).collect();
    let fixed = "suite group kernel build status reason host clock rounds median_ns mean_ns \
        stddev_ns noise row_status";
    let of_ratio = |to: &&str| ["ratio", "low", "high"].map(|figure| format!("{figure} vs {to}"));
    let headings = fixed.split(' ').map(str::to_owned).chain(others.iter().flat_map(of_ratio));
    let has_boundaries = results.suites.iter().any(|suite| suite.boundary.is_some());
    let headings = headings.chain(has_boundaries.then(|| "boundary".to_owned()));
    let has_sizes = results.settings.inspecting.size;
    let of_size = ["code_bytes", "compile_cpu_seconds"].map(str::to_owned);
    let headings = headings.chain(of_size.into_iter().filter(|_| has_sizes));

    let line = |suite: &Suite, row: &Row, build: &str, cell: &Cell| {
        let median = row.time_ns.get(build).copied();
        // A refused build may have samples, but it gets no number.
        let times =
            median.map_or(Vec::new(), |_| estimate::round_times(&row.rounds, build, row.clock));
        let mut fields = vec![
            Field::text(&suite.name),
            Field::word(&row.group),
            Field::text(&row.kernel),
            Field::text(build),
            Field::word(cell.status),
            Field::word(&cell.reason),
            Field::word(results.hosts.get(row.host).map(|host| &host.id)),
            Field::word(median.map(|_| row.clock)),
            Field::whole(times.len() as u64),
            Field::number(median),
            Field::number((!times.is_empty()).then(|| stats::mean(&times))),
            Field::number(stats::standard_deviation(&times)),
            Field::number(row.noise),
            Field::word(row.status),
        ];
        for to in &others {
            let ratio = row.ratio(&Pair::new(build, to));
            let figures = ratio.map(|ratio| [Some(ratio.value), ratio.low, ratio.high]);
            fields.extend(figures.unwrap_or_default().map(Field::number));
        }
        let boundary = suite.boundary.as_ref().map(|boundary| &boundary.name);
        fields.extend(has_boundaries.then(|| Field::word(boundary)));
        if has_sizes {
            let compile_time = suite.build(build).and_then(|it| it.compilation.compile_cpu_seconds);
            fields.push(row.code_bytes(build).map(Field::whole).unwrap_or_default());
            fields.push(Field::number(compile_time));
        }
        fields
    };
    let lines = results.rows().flat_map(|(suite, row)| {
        row.builds.iter().map(move |(build, cell)| line(suite, row, build, cell))
    });
    write(headings, lines)
}

pub(super) fn samples(results: &Results) -> Result<String> {
    let headings = "suite kernel build round sample offset calls wall_ns cpu_ns clock ns_per_call";
    let lines = results.rows().flat_map(|(suite, row)| samples_of(suite, row));
    write(headings.split(' '), lines)
}

fn samples_of(suite: &Suite, row: &Row) -> Vec<Vec<Field>> {
    let mut lines = Vec::new();
    let clock = Field::word(row.clock);
    for (round, number) in row.rounds.iter().zip(1_u64..) {
        let standing = round.samples.iter().filter(|(build, _)| row.runs(build, &suite.subject));
        for (build, samples) in standing {
            let names = [&suite.name, &row.kernel, build].map(Field::text);
            for (at, (&offset, ns)) in
                samples.offset.iter().zip(samples.per_call(row.clock)).enumerate()
            {
                let total =
                    |totals: &[u64]| totals.get(at).copied().map(Field::whole).unwrap_or_default();
                let place = [number, at as u64 + 1, offset.into(), samples.calls].map(Field::whole);
                let times = [
                    total(&samples.wall_ns),
                    total(&samples.cpu_ns),
                    clock.clone(),
                    Field::number(ns),
                ];
                lines.push(names.iter().cloned().chain(place).chain(times).collect());
            }
        }
    }
    lines
}
