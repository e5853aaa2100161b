//! Compiles a suite's sources to shared objects. The build script uses this module for the stock
//! builds, so it must not import from later stages of the pipeline.

mod column;
mod compile;
mod compiler;
mod flags;
mod group;
mod link;
mod mirror;
mod native_build;
mod optimisations;
mod runner;
pub mod sources;
mod template;
mod warnings;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub use column::{Column, Profile, Variant};
pub(crate) use compile::{Job, Prepared};
pub(crate) use compiler::Compiler;
pub use group::ProcessGroup;
pub(crate) use link::{OFFSETS, TLS_MARKER};
pub(crate) use mirror::MIRROR;
pub use native_build::NativeBuild;
pub(crate) use optimisations::{Optimisations, TrainingFiles};
pub(crate) use runner::Runner;
pub(crate) use template::Placeholders;

use crate::results::provenance::Compilation;
use crate::suite::{Kernel, Suite};

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// A compiled column, ready to load.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Built {
    pub compilation: Compilation,
    pub libraries: Vec<Library>,
    /// Those of its column, for compiling it again.
    #[serde(skip)]
    pub(crate) optimisations: Optimisations,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Library {
    /// The one kernel that it was built for, or `None` for the build's shared library.
    pub kernel: Option<String>,
    /// The same code at each link offset.
    pub images: Vec<PathBuf>,
    /// The folders of its dependencies, resolved here because a copy in memory has no `$ORIGIN`.
    pub search_path: Vec<PathBuf>,
    /// Objects, archives or libraries whose debug information may describe its functions.
    #[serde(skip)]
    pub described_in: Vec<PathBuf>,
    /// A warning which shows that it was not built as its flags asked.
    #[serde(default)]
    pub fatal_warning: Option<String>,
    /// The symbols of the kernels that were to be compiled with a profile, and were not.
    #[serde(skip)]
    pub without_profile: Vec<String>,
}

impl Built {
    pub fn library(&self, kernel: &Kernel) -> Option<&Library> {
        let named = |name: Option<&str>| {
            self.libraries.iter().find(|library| library.kernel.as_deref() == name)
        };
        named(Some(&kernel.name)).or_else(|| named(None))
    }

    fn absorb(&mut self, other: Self) {
        if self.libraries.is_empty() {
            *self = other;
            return;
        }
        let (mine, theirs) = (&mut self.compilation, other.compilation);
        mine.commands.extend(theirs.commands);
        mine.warnings.extend(theirs.warnings);
        mine.artefacts.extend(theirs.artefacts);
        mine.compile_seconds += theirs.compile_seconds;
        mine.compile_cpu_seconds = mine
            .compile_cpu_seconds
            .zip(theirs.compile_cpu_seconds)
            .map(|(one, other)| one + other);
        for source in theirs.sources {
            if !mine.sources.contains(&source) {
                mine.sources.push(source);
            }
        }
        self.libraries.extend(other.libraries);
    }
}

/// One job for each library that the suite's rows need, each with its column's index.
pub(crate) fn jobs<'a>(suite: &'a Suite, columns: &'a [Column]) -> Vec<(usize, Job<'a>)> {
    let mut jobs = Vec::new();
    for (position, column) in columns.iter().enumerate() {
        let is_compiled = column.build.toolchain.is_some();
        let own = |kernel: &'a Kernel| (is_compiled && kernel.has_own_library()).then_some(kernel);
        let mut wanted: Vec<Option<&Kernel>> =
            suite.rows.iter().map(|row| own(&row.kernel)).collect();
        wanted.retain(|kernel| {
            kernel.is_none_or(|kernel| !column.build.skip.contains_key(&kernel.name))
        });
        wanted.sort_by_key(|kernel| kernel.map(|kernel| &kernel.name));
        wanted.dedup_by_key(|kernel| kernel.map(|kernel| &kernel.name));
        jobs.extend(wanted.into_iter().map(|kernel| (position, Job { suite, column, kernel })));
    }
    jobs
}

/// Compiles and links in parallel, each job in an empty folder of its own below `work`.
pub(crate) fn build_all(
    suite: &Suite,
    columns: &[Column],
    work: &Path,
    timeout: Duration,
    on_each: impl Fn() + Sync,
) -> Result<Vec<Built>> {
    // The subject and its control come last and are often the slowest, so they start first.
    let jobs = jobs(suite, columns).into_iter().enumerate().rev().collect();
    let done = crate::parallel::map(jobs, |(number, (position, job))| {
        let built = job.run(&work.join(number.to_string()), timeout);
        on_each();
        Ok((position, built.with_context(|| format!("cannot build `{}`", job.column.declared_as))?))
    })?;
    let mut built = vec![Built::default(); columns.len()];
    for (position, part) in done.into_iter().rev() {
        built[position].absorb(part);
    }
    Ok(built)
}
