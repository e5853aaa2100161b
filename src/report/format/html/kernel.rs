//! The details of each row, in a collapsible section under its name.

use maud::{Markup, html};

use super::samples::{self, Detail};
use super::{blocks, code};
use crate::report::format::plot::ratios::with_interval;
use crate::report::format::plot::text;
use crate::report::header::describe_host;
use crate::report::ratios::as_shown;
use crate::report::units::{self, counted};
use crate::report::{Block, Grid, GridCell, Line, Tone};
use crate::results::{self, Clock, Results, Row, RowStatus, Suite};

/// A row's anchor. It uses indices, since a name can be any text.
pub fn id(suite: usize, row: usize) -> String {
    format!("kernel-{suite}-{row}")
}

pub fn all(results: &Results, number: usize, suite: &Suite, detail: Detail) -> Markup {
    html! {
        h3 { (text(&suite.name)) }
        .folds { @for (position, row) in suite.rows.iter().enumerate() {
            details id=(id(number, position)) {
                summary {
                    code { (text(&row.kernel)) }
                    @match row.status {
                        RowStatus::Ok => {},
                        RowStatus::Noisy => span.warning { "noisy" },
                        RowStatus::Refused => span.bad { "refused" },
                    }
                    @if let Some(group) = &row.group { span.quiet { (text(group)) } }
                }
                (blocks::draw(&[facts(results, suite, row), builds(row)]))
                (samples::draw(suite, row, detail))
                (code::counters(row))
                (code::hot_loops(row))
            }
        } }
    }
}

fn facts(results: &Results, suite: &Suite, row: &Row) -> Block {
    let mut facts = Vec::new();
    for ratio in &row.ratios {
        facts.push((
            format!("{} vs {}", ratio.of, ratio.to),
            with_interval(&as_shown(suite, ratio)),
        ));
    }
    facts.extend(row.control.as_ref().map(|ratio| ("control".to_owned(), with_interval(ratio))));
    if !row.rounds.is_empty() {
        let clock = if row.clock == Clock::Cpu { "CPU time" } else { "wall clock" };
        let of = if row.has_long_runs() { " of long runs" } else { "" };
        let mut words = format!("{}{of}, {clock}", counted(row.rounds.len(), "round"));
        words.extend(row.noise.map(|noise| format!(", noise {}", units::percent(noise))));
        words.extend(row.load().map(|load| format!(", load up to {load:.2}")));
        facts.push(("measured".to_owned(), words));
    }
    if let Some(host) = results.hosts.get(row.host).filter(|_| results.hosts.len() > 1) {
        facts.push(("machine".to_owned(), format!("{} ({})", describe_host(host), host.id)));
    }
    Block::Facts(facts)
}

fn builds(row: &Row) -> Block {
    let line = |(build, cell): (&String, &results::Cell)| {
        let or_dash =
            |figure: Option<String>| GridCell::from(figure.unwrap_or_else(|| "-".to_owned()));
        let offsets: Vec<String> = cell.offsets.iter().map(u64::to_string).collect();
        let answer = match (&cell.reason, cell.check) {
            (Some(reason), Some(results::Check::Wrong)) => {
                Tone::Bad.cell(format!("refused: {reason}"))
            }
            (Some(reason), _) => Tone::Quiet.cell(reason),
            (None, Some(results::Check::Identical)) => "identical".into(),
            (None, Some(_)) => "within tolerance".into(),
            (None, None) => Tone::Warning.cell("unchecked"),
        };
        Line::Cells(vec![
            build.into(),
            or_dash(row.time_ns.get(build).copied().map(units::duration)),
            or_dash((!offsets.is_empty()).then(|| offsets.join(", "))),
            or_dash(cell.layout.map(units::percent)),
            answer,
        ])
    };
    let headings = ["build", "time", "offsets", "layout", "answer"].map(str::to_owned).to_vec();
    Block::Grid(Grid { headings, prose: vec![4], lines: row.builds.iter().map(line).collect() })
}
