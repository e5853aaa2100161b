//! The ledger: what each compiler is known to leave interpreted, and to reject.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::results::write_atomically;
use crate::suite::Origin;
use crate::toolchain::Column;

const HEADING: &str = "# What each compiler rejects, and what it leaves interpreted. A run fails if either changes;\n\
                       # --update-ledger accepts the change and rewrites this file.\n\n";

/// By build, or by toolchain for the builds that have no account of their own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger(BTreeMap<String, Account>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Account {
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    rejects: BTreeSet<String>,
    /// The definitions, by program.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    interpreted: BTreeMap<String, BTreeSet<String>>,
}

/// What one compiler did with one program.
#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    Rejected,
    /// All but these definitions.
    Compiled(BTreeSet<String>),
}

impl Ledger {
    /// One that has not been written yet is empty.
    pub fn read(path: &Path) -> Result<Self> {
        if path.exists() { Ok(Origin::read(path)?.0) } else { Ok(Self::default()) }
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        write_atomically(path, format!("{HEADING}{}", toml::to_string(self)?).as_bytes())
    }

    pub fn standing(&self, column: &Column, program: &str) -> Standing {
        match self.account(column) {
            Some(account) if account.rejects.contains(program) => Standing::Rejected,
            account => Standing::Compiled(account.and_then(|account| account.interpreted.get(program)).cloned().unwrap_or_default()),
        }
    }

    /// Changes this one line, so that a filtered run leaves the rest as it was.
    pub fn enter(&mut self, column: &Column, program: &str, standing: Standing) {
        let mut account = self.account(column).cloned().unwrap_or_default();
        account.rejects.remove(program);
        account.interpreted.remove(program);
        match standing {
            Standing::Rejected => account.rejects.extend([program.to_owned()]),
            Standing::Compiled(names) => account.interpreted.extend((!names.is_empty()).then(|| (program.to_owned(), names))),
        }
        self.0.insert(column.declared_as.clone(), account);
    }

    fn account(&self, column: &Column) -> Option<&Account> {
        self.0.get(&column.declared_as).or_else(|| self.0.get(column.build.toolchain.as_ref()?))
    }
}

impl Standing {
    /// A line for each way in which this differs from what the ledger has.
    pub fn changes_from(&self, known: &Self) -> Vec<String> {
        let none = BTreeSet::new();
        let (before, now, mut lines) = match (known, self) {
            (Self::Rejected, Self::Rejected) => return Vec::new(),
            (Self::Compiled(_), Self::Rejected) => return vec!["+ is now rejected".to_owned()],
            (Self::Rejected, Self::Compiled(now)) => (&none, now, vec!["- is no longer rejected".to_owned()]),
            (Self::Compiled(before), Self::Compiled(now)) => (before, now, Vec::new()),
        };
        lines.extend(now.difference(before).map(|name| format!("+ `{name}` is now left interpreted")));
        lines.extend(before.difference(now).map(|name| format!("- `{name}` is no longer left interpreted")));
        lines
    }
}
