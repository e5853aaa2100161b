//! Finds the time that a program spends outside its sources, where no build's compiler can help.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, anyhow};
use indexmap::IndexMap;

use super::build::{Folders, InstalledPackage};
use super::launch::PythonColumn;
use super::protocol::SampledModule;
use super::worker::PythonWorker;
use crate::backend::interface::{Context, Executor};
use crate::results::CellStatus;
use crate::suite::Row;

/// With this share of the time in a requirement, no compiler could show more than 1.33x.
const SHARE_THAT_REFUSES: f64 = 0.75;

pub(crate) struct TimeOutside<'a> {
    columns: &'a [Rc<PythonColumn>],
    /// The suite's `from_source`.
    chosen: &'a IndexMap<String, bool>,
    /// The library that records native stacks, or why there is none.
    library: Result<PathBuf>,
}

impl<'a> TimeOutside<'a> {
    /// `None` unless the run compares a compiled build with another.
    pub(crate) fn new(
        context: &Context<'a>,
        columns: &'a [Rc<PythonColumn>],
    ) -> Result<Option<Self>> {
        let manifest = &context.suite.manifest;
        let c_compiler = columns.iter().find_map(|column| column.built.c_compiler.as_ref());
        let Some(c_compiler) = c_compiler.filter(|_| columns.len() > 1 && manifest.gate.is_none())
        else {
            return Ok(None);
        };
        let folders = Folders::open(context.workspace, context.compile_timeout)?;
        let library =
            folders.compile_library(c_compiler, include_str!("yardstick_worker/stacks.c"));
        Ok(Some(Self { columns, chosen: &manifest.from_source, library }))
    }

    /// Samples one build of a row, an interpreted one if it can. Refuses the compiled builds if the
    /// time goes to Python that they could have compiled. `start` gives a column's fresh worker.
    pub(crate) fn check(
        &self,
        row: &Row,
        executors: &mut [Executor],
        start: impl FnOnce(usize) -> Result<PythonWorker>,
    ) -> Result<()> {
        let is_sound = |&at: &usize| {
            self.columns[at].built.programs.contains_key(&row.kernel.name)
                && executors[at].cell(&row.name).status == CellStatus::Ok
        };
        let (compiled, interpreted): (Vec<usize>, Vec<usize>) = (0..self.columns.len())
            .filter(is_sound)
            .partition(|&at| self.columns[at].built.runtime.compiled);
        let Some(first_compiled) = compiled.first() else { return Ok(()) };
        let sampled = *interpreted.first().unwrap_or(first_compiled);
        let modules = match &self.library {
            Ok(library) => start(sampled)?.sample_modules(row, library),
            Err(error) => Err(anyhow!("{error:#}")),
        };

        let packages = &self.columns[sampled].built.packages;
        let facts = executors[sampled].cell(&row.name).python.get_or_insert_default();
        match modules {
            Ok(modules) => facts.time_outside = shares_by_owner(&modules, packages),
            Err(error) => facts.not_sampled = Some(format!("{error:#}")),
        }
        if let Some(reason) = refusal(&facts.time_outside, packages, self.chosen) {
            for at in compiled {
                executors[at].cell(&row.name).refuse(reason.clone());
            }
        }
        Ok(())
    }
}

/// The shares by package, standard module or stray file, with the largest first.
fn shares_by_owner(
    modules: &[SampledModule],
    packages: &[InstalledPackage],
) -> IndexMap<String, f64> {
    let mut shares = IndexMap::<String, f64>::new();
    for SampledModule { is_standard, name, share } in modules {
        let owner = if *is_standard {
            format!("the standard library's {name}")
        } else {
            let file = Path::new(name).canonicalize().unwrap_or_else(|_| name.into());
            let file_name = || file.file_name().unwrap_or_default().display().to_string();
            let package = packages.iter().find(|package| package.holds(&file));
            package.map_or_else(file_name, |package| package.label.clone())
        };
        *shares.entry(owner).or_default() += share;
    }
    shares.sort_by(|_, one, _, other| other.total_cmp(one));
    shares
}

/// A package with native code of its own, such as NumPy, never refuses a row. No build could
/// compile that code, so a speedup of 1 is the true one.
fn refusal(
    shares: &IndexMap<String, f64>,
    packages: &[InstalledPackage],
    chosen: &IndexMap<String, bool>,
) -> Option<String> {
    let could_be_compiled = |(owner, share): (&String, &f64)| {
        let package = packages.iter().find(|package| package.label == *owner)?;
        let is_chosen = chosen.keys().any(|name| package.is_named(name));
        (package.is_written_in_python() && !is_chosen).then_some((package, *share))
    };
    let (missed, shares): (Vec<_>, Vec<f64>) = shares.iter().filter_map(could_be_compiled).unzip();
    let share: f64 = shares.iter().sum();
    let largest = missed.first().filter(|_| share >= SHARE_THAT_REFUSES)?;
    let names: Vec<&str> = missed.iter().map(|package| package.name()).collect();
    let choice = |is_compiled: bool| {
        let each: Vec<String> =
            names.iter().map(|name| format!("{name} = {is_compiled}")).collect();
        format!("`from_source = {{ {} }}`", each.join(", "))
    };
    let to_compile = match largest.checkout {
        Some(_) => "list its package's folder in `sources`".to_owned(),
        None => format!("give the suite {}", choice(true)),
    };
    Some(format!(
        "about {:.0}% of its time is in {}, which this build did not compile. To compile that too, \
         {to_compile}. To time it as installed, give the suite {}",
        100.0 * share,
        names.join(" and "),
        choice(false)
    ))
}
