//! Where an entry was written, so that an error can give its file and line.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Error, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use toml::de::DeValue;

const LARGEST_MANIFEST: u64 = 16 << 20;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origin {
    file: Arc<TomlFile>,
    /// The table keys and list indices that lead from the file's root to the entry.
    keys: Vec<String>,
}

#[derive(Debug, Default, PartialEq)]
struct TomlFile {
    path: PathBuf,
    text: String,
    is_generated: bool,
}

impl Origin {
    /// Reads a TOML file, and returns its contents and the origin of its root table.
    pub fn read<T: DeserializeOwned>(path: &Path) -> Result<(T, Self)> {
        ensure!(
            fs_err::metadata(path)?.len() <= LARGEST_MANIFEST,
            "{} is over the limit of 16 MiB for a manifest",
            path.display()
        );
        let (text, path) = (fs_err::read_to_string(path)?, fs_err::canonicalize(path)?);
        Self::parse(TomlFile { text, path, is_generated: false })
    }

    /// As [`Self::read`], for text that stands for a file in `folder`. Its errors name no line.
    pub(super) fn generated<T: DeserializeOwned>(text: String, folder: &Path) -> Result<(T, Self)> {
        Self::parse(TomlFile { text, path: folder.join("yardstick.toml"), is_generated: true })
    }

    /// The whole file, with only the keys that are written in it.
    pub(super) fn table(&self) -> Result<toml::Table> {
        Ok(self.file.text.parse()?)
    }

    fn parse<T: DeserializeOwned>(file: TomlFile) -> Result<(T, Self)> {
        let top = Self { file: Arc::new(file), keys: Vec::new() };
        match toml::from_str(&top.file.text) {
            Ok(contents) => Ok((contents, top)),
            Err(error) => {
                let written = error.span().and_then(|span| top.file.text.get(span));
                let message = match written.is_some_and(is_percentage) {
                    true => "write a percentage as a fraction, such as 0.05 for 5%".to_owned(),
                    false => with_suggestion(error.message()),
                };
                Err(top.error_at(error.span(), message))
            }
        }
    }

    pub fn at(&self, key: impl Display) -> Self {
        let mut inner = self.clone();
        inner.keys.push(key.to_string());
        inner
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    /// The folder that the entry's paths are relative to.
    pub fn folder(&self) -> &Path {
        self.file.path.parent().unwrap_or(Path::new("/"))
    }

    /// An error at this key's line, or at its nearest parent's if the file lacks the key.
    pub fn error(&self, message: impl Display) -> Error {
        let span = toml::de::DeTable::parse(&self.file.text).ok().and_then(|top| {
            let top = DeValue::Table(top.into_inner());
            let (mut value, mut span) = (&top, None);
            for key in &self.keys {
                let by_position = || value.get(key.parse::<usize>().ok()?);
                let Some(inner) = value.get(key.as_str()).or_else(by_position) else { break };
                (value, span) = (inner.get_ref(), Some(inner.span()));
            }
            span
        });
        self.error_at(span, message)
    }

    /// Fails at this key unless `holds`.
    pub(crate) fn require(&self, holds: bool, message: impl Display) -> Result<()> {
        if holds { Ok(()) } else { Err(self.error(message)) }
    }

    fn error_at(&self, span: Option<Range<usize>>, message: impl Display) -> Error {
        let TomlFile { path, text, is_generated } = &*self.file;
        if *is_generated {
            return anyhow!("{message}");
        }
        let Some(span) = span else { return anyhow!("{}: {message}", path.display()) };
        let number = text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1;
        let line: String =
            text.lines().nth(number - 1).unwrap_or_default().chars().take(200).collect();
        anyhow!("{}:{number}: {message}\n{number:>5} | {line}", path.display())
    }
}

/// Formats an "unknown `what`" message for `name`, with a suggestion from `known`.
pub(crate) fn unknown<T: AsRef<str>>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = T>,
) -> String {
    let known: Vec<String> = known.into_iter().map(|name| name.as_ref().to_owned()).collect();
    let hint = match closest(name, &known) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if known.is_empty() => "there are none".to_owned(),
        None if known.len() > 16 => format!("there are {}, such as `{}`", known.len(), known[0]),
        None => format!("the choices are `{}`", known.join("`, `")),
    };
    format!("unknown {what} `{name}`; {hint}")
}

fn closest<'a>(name: &str, known: &'a [String]) -> Option<&'a String> {
    let similarity = |other: &String| strsim::jaro(&name.to_lowercase(), &other.to_lowercase());
    known
        .iter()
        .max_by(|a, b| similarity(a).total_cmp(&similarity(b)))
        .filter(|best| similarity(best) > 0.75)
}

fn is_percentage(written: &str) -> bool {
    let number = written.trim_matches(['"', '\'', ' ']).strip_suffix('%');
    number.is_some_and(|number| number.trim().parse::<f64>().is_ok())
}

/// Adds a suggestion to serde's "unknown field `a`, expected one of `b`, `c`".
fn with_suggestion(message: &str) -> String {
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    match quoted.split_first() {
        Some((name, known)) if message.starts_with("unknown field") => unknown("key", name, known),
        Some((name, known)) if message.starts_with("unknown variant") => {
            unknown("word", name, known)
        }
        _ => message.to_owned(),
    }
}
