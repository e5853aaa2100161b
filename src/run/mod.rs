//! Putting the stages in order. Only this module loops back.

mod command;
pub mod counters;
pub mod doctor;
mod document;
mod embedded;
mod executable;
pub mod gate;
pub mod init;
pub mod inspect;
pub mod kept;
mod ledger;
mod lineup;
mod matrix;
pub mod native;
pub mod pipeline;
pub mod python;
mod request;
mod select;
pub mod self_check;
mod visit;
mod workspace;

use std::cell::Cell;
use std::time::SystemTime;

use anyhow::Result;

pub use lineup::Lineup;
pub use request::{Columns, Request, Selection};
pub use workspace::Workspace;

use crate::results::{self, FORMAT, Host, Results};
use crate::suite::{self, Kind, Suite};
use crate::worker::Core;

/// What every stage of a run shares.
pub struct Run<'a> {
    pub request: &'a Request,
    pub workspace: &'a Workspace,
    /// The core that the first timed suite got, and that the others keep to.
    core: Cell<Option<usize>>,
    keeping: kept::Keeping,
}

/// A suite cut down to the rows that this run takes, with its columns.
#[derive(Clone)]
pub struct Chosen {
    pub suite: Suite,
    pub lineup: Lineup,
    /// The names of the selected rows, including those of other shards.
    pub selected: Vec<String>,
}

impl<'a> Run<'a> {
    pub fn new(request: &'a Request, workspace: &'a Workspace) -> Self {
        Self { request, workspace, core: Cell::new(None), keeping: kept::Keeping::default() }
    }

    /// Builds, checks and times every suite asked for.
    pub fn all(&self) -> Result<Results> {
        let started = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        Core::candidates(self.request.cpu)?;
        let mut results = Results {
            format: FORMAT,
            yardstick: env!("CARGO_PKG_VERSION").to_owned(),
            started,
            hosts: vec![Host::read(self.core.get())],
            settings: self.request.settings.clone(),
            suites: Vec::new(),
        };
        for chosen in self.choose()? {
            results.suites.push(self.one(chosen, &results)?);
            results.hosts = vec![Host::read(self.core.get())];
        }
        results.remove_private_paths()?;
        kept::conclude(self.request, &mut results)?;
        Ok(results)
    }

    /// Reads every suite before any is built, so that a mistake shows at once.
    pub fn choose(&self) -> Result<Vec<Chosen>> {
        let mut suites: Vec<Suite> = Vec::new();
        for name in self.request.suite_names() {
            let data = self.workspace.data_folder()?;
            let suite = suite::load(&suite::locate(name, ".".as_ref(), data)?, data)?;
            match suites.iter().find(|earlier| earlier.name == suite.name) {
                Some(earlier) if earlier.files == suite.files => {}
                Some(_) => {
                    anyhow::bail!("two suites are named `{}`; give one another `name`", suite.name)
                }
                None => suites.push(suite),
            }
        }
        let chosen = select::across(suites, self.request)?;
        let chosen = matrix::at_boundaries(chosen, &self.request.boundaries)?;
        self.request.comparing.require_fit(&chosen)?;
        inspect::check_options(self.request, &chosen)?;
        Ok(chosen)
    }

    /// Pins this thread, and so the workers that it starts. A check needs no core of its own.
    pub fn claim_core(&self) -> Result<Option<Core>> {
        if self.request.settings.check_only {
            return Ok(None);
        }
        let core = Core::claim(self.core.get().or(self.request.cpu))?;
        self.core.set(Some(core.id));
        Ok(Some(core))
    }

    fn one(&self, chosen: Chosen, so_far: &Results) -> Result<results::Suite> {
        if let Some(gate) = chosen.suite.manifest.gate.clone() {
            return gate::run(self, chosen, &gate, so_far);
        }
        if let Some(matrix) = &chosen.suite.manifest.matrix {
            return matrix::run(self, &chosen, matrix);
        }
        match chosen.suite.kind() {
            Kind::Native => native::run(self, &chosen),
            Kind::Executable => executable::run(self, chosen),
            Kind::Process => command::run(self, &chosen),
            Kind::Python => python::run(self, &chosen),
        }
    }
}
