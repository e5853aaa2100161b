//! `--len` and `--arg`: what the user says about the inferred data.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use crate::inputs::Number;
use crate::suite::unknown;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hints {
    pub lens: Vec<usize>,
    /// By parameter name.
    pub arguments: IndexMap<String, Given>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Given {
    Number(Number),
    /// Whole numbers, with both ends included.
    Range(i128, i128),
    File(PathBuf),
}

/// Hints that remember whether they were used, since one that was not is a mistake.
pub(super) struct TrackedHints<'a> {
    hints: &'a Hints,
    asked: RefCell<HashSet<String>>,
    has_used_lens: Cell<bool>,
}

impl Given {
    /// The value, if it is a whole number that is not negative.
    pub(super) fn count(&self) -> Option<usize> {
        let Self::Number(number) = self else { return None };
        number.whole()?.try_into().ok()
    }
}

impl std::str::FromStr for Given {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let whole = |text: &str| match text.trim().strip_prefix("0x") {
            Some(digits) => i128::from_str_radix(digits, 16).ok(),
            None => text.trim().parse().ok(),
        };
        let range = || {
            text.split_once("..")
                .and_then(|(low, high)| whole(low).zip(whole(high.trim_start_matches('='))))
        };
        let number = || match text {
            "true" | "false" => Some(Number::Int((text == "true").into())),
            _ => {
                whole(text).map(Number::Int).or_else(|| text.trim().parse().ok().map(Number::Float))
            }
        };
        (text.strip_prefix('@').map(|path| Self::File(path.into())))
            .or_else(|| range().map(|(low, high)| Self::Range(low, high)))
            .or_else(|| number().map(Self::Number))
            .ok_or_else(|| format!("expected a number, LOW..HIGH or @FILE, and found `{text}`"))
    }
}

impl<'a> TrackedHints<'a> {
    pub fn new(hints: &'a Hints) -> Self {
        Self { hints, asked: RefCell::default(), has_used_lens: Cell::new(false) }
    }

    pub fn argument(&self, name: &str) -> Option<&'a Given> {
        self.asked.borrow_mut().insert(name.to_owned());
        self.hints.arguments.get(name)
    }

    pub fn has_lens(&self) -> bool {
        !self.hints.lens.is_empty()
    }

    /// The lengths to sweep, or else `default`.
    pub fn lens(&self, default: usize) -> Vec<usize> {
        self.has_used_lens.set(true);
        if self.has_lens() { self.hints.lens.clone() } else { vec![default] }
    }

    pub fn require_used(&self) -> Result<()> {
        let asked = self.asked.borrow();
        let names =
            std::collections::BTreeSet::from_iter(asked.iter().filter(|name| !name.is_empty()));
        for name in self.hints.arguments.keys() {
            ensure!(asked.contains(name), "--arg: {}", unknown("inferred parameter", name, &names));
        }
        ensure!(
            self.has_used_lens.get() || !self.has_lens(),
            "--len sets the length of inferred arrays, and none here has a length to set"
        );
        Ok(())
    }
}
