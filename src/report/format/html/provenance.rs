//! The page's section on the method and on each build's provenance.

use maud::{Markup, html};
use serde::Serialize;
use serde_json::Value;

use super::blocks;
use crate::report::Block;
use crate::report::format::plot::text;
use crate::results::{Results, Suite};

const METHOD: [&str; 3] = [
    "Answers are checked before any clock is read. A build whose answer is wrong is refused, and \
     gets a reason in place of a number.",
    "A round starts fresh workers and samples every build side by side, in shuffled order, at each \
     link offset. Per pair of samples it takes the logarithm of the quotient, per offset the median, \
     and then the mean over offsets. A ratio is the median over rounds, with an exact 95% interval \
     from nine rounds on. No sample is discarded.",
    "The control is the subject built a second time. A row's noise is the larger of the control's \
     distance from 1 and the row's widest half-interval. A difference counts when it exceeds the \
     noise and its interval excludes 1. Layout is how much slower a build is at its worst offset \
     than at its best. An interval describes this run's conditions.",
];

pub(crate) fn draw(results: &Results) -> Markup {
    html! {
        @if results.suites.iter().any(|suite| suite.gate.is_none()) {
            @for paragraph in METHOD { p.method { (paragraph) } }
        }
        h3 { "Provenance" }
        .folds {
            (record("settings", &results.settings))
            @for host in &results.hosts { (record(&format!("machine {}", host.id), host)) }
            @for suite in &results.suites {
                (record(&format!("{}: manifests and inputs", suite.name), &origin(suite)))
                @for build in &suite.builds { (record(&format!("{}: {}", suite.name, build.name), build)) }
            }
        }
    }
}

fn origin(suite: &Suite) -> Value {
    serde_json::json!({ "manifests": suite.manifests, "repository": suite.repository, "inputs": suite.inputs })
}

/// Every stored field that has a value, under the name that the results file gives it.
fn record(title: &str, record: &impl Serialize) -> Markup {
    let fields = serde_json::to_value(record).unwrap_or_default();
    let mut facts = Vec::new();
    for (name, value) in fields.as_object().into_iter().flatten() {
        let labels =
            std::iter::once(name.replace('_', " ")).chain(std::iter::repeat(String::new()));
        facts.extend(labels.zip(lines(value)));
    }
    html! { details.record { summary { (text(title)) } (blocks::draw(&[Block::Facts(facts)])) } }
}

fn lines(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::String(words) => vec![words.clone()],
        Value::Array(items) if items.is_empty() => Vec::new(),
        Value::Array(items) if items.iter().all(Value::is_string) => {
            vec![items.iter().flat_map(lines).collect::<Vec<_>>().join(" ")]
        }
        Value::Array(items) => items.iter().map(|item| lines(item).join(", ")).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, value)| format!("{name}: {}", lines(value).join(", ")))
            .collect(),
        Value::Bool(_) | Value::Number(_) => vec![value.to_string()],
    }
}
