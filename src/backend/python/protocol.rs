//! What the harness and the worker script say to each other.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::backend::answer::{Part, PartValue};
use crate::inputs::Scalar;

/// A function's keyword arguments.
pub(crate) type Keywords = serde_json::Map<String, serde_json::Value>;

#[derive(Serialize)]
#[serde(tag = "request", rename_all = "snake_case")]
pub(crate) enum PythonRequest<'a> {
    /// Answered once the interpreter has started.
    Ready,
    Bind(Box<PythonBinding<'a>>),
    Sample {
        calls: u64,
    },
    TimeEach {
        calls: u64,
    },
    Answer,
    Probe {
        forwarder: Option<String>,
    },
    SampleModules {
        library: &'a Path,
    },
    SampleEmpty {
        calls: u64,
    },
    PeakMemory,
    Reset,
    Count {
        calls: u64,
    },
    Call {
        function: &'a str,
    },
    Unbind,
}

#[derive(Serialize)]
pub(crate) struct PythonBinding<'a> {
    pub folder: PathBuf,
    /// Each is imported from the folder, and proved to be what `compiled` and `stamp` say.
    pub modules: Vec<String>,
    pub compiled: bool,
    pub stamp: String,
    pub module: String,
    pub function: String,
    /// The name of each function that the entry declares, by its role.
    pub hooks: IndexMap<&'a str, &'a str>,
    /// For `setup`.
    pub arguments: Keywords,
    pub unchecked: bool,
    pub withhold_setup: bool,
    pub collect_garbage: bool,
}

/// What the interpreter did during one untimed call.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(crate) struct Probe {
    pub calls: u64,
    pub entry_is_interpreted: bool,
}

/// A module outside the program's sources, and its share of the program's CPU time.
#[derive(Deserialize)]
pub(crate) struct SampledModule {
    pub is_standard: bool,
    /// A standard module's name, or any other's file.
    pub name: String,
    pub share: f64,
}

/// A name, a type and shape, a form, and the bytes in hexadecimal.
#[derive(Deserialize)]
pub struct SentPart(String, String, Form, String);

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Form {
    Text,
    One(Scalar),
    Many(Scalar),
}

impl SentPart {
    pub fn decode(self) -> Result<Part<'static>> {
        let Self(name, shape, form, hexadecimal) = self;
        let bytes = hex::decode(hexadecimal)?;
        let value = match form {
            Form::Text => PartValue::Text(String::from_utf8(bytes)?),
            Form::One(element) => PartValue::Scalar(
                element,
                bytes.try_into().ok().context("a scalar is not 8 bytes")?,
            ),
            Form::Many(element) => PartValue::Array { element, bytes: bytes.into(), poison: None },
        };
        Ok(Part { name, shape, value })
    }
}
