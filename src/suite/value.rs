//! Values that a manifest may write in more than one way.

use std::fmt;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::inputs::Number;

/// A number, a word or a truth value. In a sweep, `"{axis}"` stands for that axis's value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, a string, true or false")]
pub enum Value {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Truth(bool),
    Text(String),
}

/// One value of an axis: plain, or a table of fields with a `label`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, a string, or a table of those with a label")]
pub enum AxisValue {
    Plain(Value),
    Fields(IndexMap<String, Value>),
}

/// A command: one string, split as a shell would unless it names a file, or a list of arguments.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a command, as a string or a list of strings")]
pub enum Command {
    Line(String),
    Words(Vec<String>),
}

impl Value {
    pub fn number(&self) -> Option<Number> {
        match *self {
            Self::Signed(value) => Some(Number::Int(value.into())),
            Self::Unsigned(value) => Some(Number::Int(value.into())),
            Self::Float(value) => Some(Number::Float(value)),
            Self::Truth(_) | Self::Text(_) => None,
        }
    }
}

impl AxisValue {
    pub fn field(&self, name: Option<&str>) -> Option<&Value> {
        match (self, name) {
            (Self::Plain(value), None) => Some(value),
            (Self::Plain(_), Some(_)) => None,
            (Self::Fields(fields), name) => fields.get(name.unwrap_or("label")),
        }
    }

    pub(crate) fn label(&self) -> String {
        self.field(None).map(Value::to_string).unwrap_or_default()
    }
}

impl Command {
    /// The words as they are written, unless a quote is left open.
    pub(crate) fn split(&self) -> Option<Vec<String>> {
        match self {
            Self::Line(line) => shlex::split(line),
            Self::Words(words) => Some(words.clone()),
        }
    }

    /// The command's words. A relative path to the program is resolved against `folder`.
    pub fn words(&self, folder: &std::path::Path) -> anyhow::Result<Vec<String>> {
        let words = match self {
            Self::Line(path) if folder.join(path).is_file() => vec![path.clone()],
            other => other.split().unwrap_or_default(),
        };
        anyhow::ensure!(!words.is_empty(), "the command {self:?} is empty or has an open quote");
        // A wrapper's compiler or an interpreter's script may be a relative path too.
        let anchor = |(position, word): (usize, &String)| {
            let word = word.replace("{dir}", &folder.display().to_string());
            let path = folder.join(&word);
            let is_path = word.contains('/') && (position == 0 || path.is_file());
            if is_path {
                path.components().collect::<std::path::PathBuf>().display().to_string()
            } else {
                word
            }
        };
        Ok(words.iter().enumerate().map(anchor).collect())
    }
}

impl fmt::Display for Command {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line(line) => line.fmt(formatter),
            Self::Words(words) => words.join(" ").fmt(formatter),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Signed(value) => value.fmt(formatter),
            Self::Unsigned(value) => value.fmt(formatter),
            Self::Float(value) => value.fmt(formatter),
            Self::Truth(value) => value.fmt(formatter),
            Self::Text(value) => value.fmt(formatter),
        }
    }
}
