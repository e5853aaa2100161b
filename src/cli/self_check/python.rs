//! The faults of Python programs and builds.

use anyhow::Result;

use super::trials::{Trial, fixture};
use crate::results::{Cell, Settings};
use crate::run::{Request, Run};
use crate::workspace::Workspace;

/// An interpreter has to start within this too.
const HANG_SECONDS: f64 = 4.0;

/// Each row of the suite of wrong programs, and words that its refusal must hold.
const PROGRAMS: [(&str, Option<&str>); 14] = [
    ("prints", None),
    ("returns None", Some("returns None")),
    ("changes", Some("its answer changes between calls")),
    ("raises", Some("raised ValueError")),
    ("crashes", Some("crashed")),
    ("hangs", Some("hung")),
    ("absent setup", Some("has no function `setup`")),
    ("undeclared setup", Some("does not declare")),
    ("idle setup", Some("makes no difference when withheld")),
    ("absent", Some("is listed, but is not there")),
    ("twin", Some("as both .py and .by")),
    ("no import", Some("importing `no_import` raised")),
    ("no transpile", Some("did not transpile")),
    ("unlisted.py", Some("no [[kernel]] lists it")),
];

/// The same for each column of the suite of wrong builds.
const BUILDS: [(&str, Option<&str>); 9] = [
    ("cpython", None),
    ("no extension", Some("really interpreted: the build left no extension")),
    ("embeds its source", Some("really interpreted: its extension hands")),
    ("secretly compiled", Some("really compiled")),
    ("stale", Some("not made from this build's source")),
    ("wrong value", Some("result is 48")),
    ("wrong type", Some("is of type float")),
    ("no compile", Some("did not compile")),
    ("off the ledger", Some("no longer left interpreted")),
];

pub fn trials(request: &Request, workspace: &Workspace) -> Result<Vec<Trial>> {
    let rows = |name: &str| -> Result<_> {
        let settings =
            Settings { check_only: true, timeout_seconds: HANG_SECONDS, ..Settings::default() };
        let request =
            fixture(format!("python/{name}/yardstick.toml"), request, workspace, settings)?;
        Ok(Run::new(&request, workspace).all()?.suites.remove(0).rows)
    };
    let (programs, builds) = (rows("programs")?, rows("builds")?);
    let of_programs = PROGRAMS.map(|(name, expected)| {
        let row = programs.iter().find(|row| row.kernel == name);
        trial(format!("program: {name}"), expected, row.and_then(|row| row.builds.get("cpython")))
    });
    let of_builds = BUILDS.map(|(name, expected)| {
        trial(format!("build: {name}"), expected, builds[0].builds.get(name))
    });
    Ok(of_programs.into_iter().chain(of_builds).collect())
}

fn trial(fault: String, expected: Option<&str>, cell: Option<&Cell>) -> Trial {
    let refusal = match cell {
        Some(cell) => cell
            .reason
            .as_ref()
            .or(cell.python.as_ref().and_then(|facts| facts.ledger_changes.first())),
        None => Some(&"it was not run".to_owned()),
    };
    // What follows the first line is a compiler's own output.
    let refusal = refusal.and_then(|reason| reason.lines().next()).map(str::to_owned);
    Trial { fault, expected: expected.map(str::to_owned), refusal }
}
