//! The ledger: what each compiler is known to leave interpreted, and to reject.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::build::{Failure, Program};
use crate::backend::interface::Context;
use crate::results::{Cell, CellStatus, write_atomically};
use crate::suite::Origin;
use crate::suite::recipe::Output;
use crate::toolchain::Column;

const HEADING: &str = "\
# What each compiler rejects, and what it leaves interpreted. A run fails if either changes;
# --update-ledger accepts the change and rewrites this file.

";

pub(crate) struct Ledger {
    path: PathBuf,
    /// By build, or by toolchain for a build that has no account of its own.
    accounts: BTreeMap<String, Account>,
    /// The accounts as this run found them to be, if changes are accepted.
    updated: Option<BTreeMap<String, Account>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Account {
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    rejects: BTreeSet<String>,
    /// The definitions, by program.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    interpreted: BTreeMap<String, BTreeSet<String>>,
}

/// The definitions that a compiler left interpreted, or `None` if it rejected the program.
type Interpreted = Option<BTreeSet<String>>;

/// Puts what became of one program under one build into its cell, held against the ledger.
pub(crate) fn settle(
    ledger: Option<&mut Ledger>,
    cell: &mut Cell,
    column: &Column,
    kernel: &str,
    outcome: &Result<Program, Failure>,
) {
    let interpreted = match outcome {
        Ok(program) => Some(program.declined.keys().cloned().collect()),
        Err(Failure::Rejected(_)) => None,
        Err(Failure::Refused(reason)) => return cell.refuse(reason.clone()),
    };
    let changes = ledger.map(|ledger| ledger.compare(column, kernel, interpreted));
    let is_expected = changes.as_ref().is_some_and(Vec::is_empty);
    let facts = cell.python.get_or_insert_default();
    facts.ledger_changes = changes.unwrap_or_default();
    match outcome {
        Ok(program) => facts.declined = program.declined.clone(),
        Err(_) if is_expected => {
            let reason = "the ledger says that the compiler rejects it";
            cell.withdraw(CellStatus::Absent, reason.to_owned());
        }
        Err(failure) => cell.refuse(failure.reason().to_owned()),
    }
}

impl Ledger {
    /// The suite's ledger, if it names one. One that has not been written yet is empty.
    pub fn open(context: &Context, columns: &[Column]) -> Result<Option<Self>> {
        let suite = context.suite;
        let compiles = |column: &Column| {
            suite.recipe(&column.build).is_some_and(|recipe| recipe.output == Output::Extension)
        };
        let updates = context.update_ledger && columns.iter().any(compiles);
        if updates {
            ensure!(
                !suite.folder().starts_with(context.workspace.embedded_root()),
                "--update-ledger: the built-in ledger is part of this binary. Run bench.sh in a checkout, \
                 or write a manifest with `extends = \"{}\"` and `ledger = \"ledger.toml\"`",
                suite.name
            );
            let (own, _): (toml::Table, _) = Origin::read(&suite.files[0])?;
            ensure!(
                own.contains_key("ledger"),
                "--update-ledger: {} has no ledger of its own; add `ledger = \"ledger.toml\"`",
                suite.files[0].display()
            );
        }
        let Some(path) = suite.manifest.ledger.clone() else { return Ok(None) };
        let accounts: BTreeMap<_, _> =
            if path.exists() { Origin::read(&path)?.0 } else { BTreeMap::new() };
        Ok(Some(Self { path, updated: updates.then(|| accounts.clone()), accounts }))
    }

    pub(crate) fn expects_rejection(&self, column: &Column, kernel: &str) -> bool {
        self.account(column).rejects.contains(kernel)
    }

    /// Rewrites the file if a change was accepted.
    pub fn save(self) -> Result<()> {
        let Some(updated) = self.updated.filter(|updated| *updated != self.accounts) else {
            return Ok(());
        };
        write_atomically(
            &self.path,
            format!("{HEADING}{}", toml::to_string(&updated)?).as_bytes(),
        )?;
        eprintln!("rewrote {}", self.path.display());
        Ok(())
    }

    /// The changes that are not accepted. An accepted one touches its own line alone, so that a
    /// filtered run leaves the rest as it was.
    fn compare(&mut self, column: &Column, kernel: &str, found: Interpreted) -> Vec<String> {
        let account = self.account(column);
        let known = (!account.rejects.contains(kernel))
            .then(|| account.interpreted.get(kernel).cloned().unwrap_or_default());
        let changes = changes(&known, &found);
        let Some(updated) = self.updated.as_mut().filter(|_| !changes.is_empty()) else {
            return changes;
        };
        let account = updated.entry(column.declared_as.clone()).or_insert(account);
        account.rejects.remove(kernel);
        account.interpreted.remove(kernel);
        match found {
            None => account.rejects.extend([kernel.to_owned()]),
            Some(names) => {
                account.interpreted.extend((!names.is_empty()).then(|| (kernel.to_owned(), names)))
            }
        }
        for change in changes {
            eprintln!("accepted: {kernel}, {}: {change}", column.name());
        }
        Vec::new()
    }

    fn account(&self, column: &Column) -> Account {
        let of_toolchain = || self.accounts.get(column.build.toolchain.as_ref()?);
        self.accounts.get(&column.declared_as).or_else(of_toolchain).cloned().unwrap_or_default()
    }
}

fn changes(known: &Interpreted, found: &Interpreted) -> Vec<String> {
    let Some(now) = found else {
        return known.iter().map(|_| "the compiler now rejects it".to_owned()).collect();
    };
    let before = known.clone().unwrap_or_default();
    let accepted = known.is_none().then(|| "the compiler no longer rejects it".to_owned());
    let gained = now.difference(&before).map(|name| format!("`{name}` is now left interpreted"));
    let lost = before.difference(now).map(|name| format!("`{name}` is no longer left interpreted"));
    accepted.into_iter().chain(gained).chain(lost).collect()
}
