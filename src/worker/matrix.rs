//! Python workers that each hold one configuration, and are held to it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::python::{Arguments, PythonCrew};
use super::{Answer, Cores, Countable, Crew, Launcher, Pacing, Placement, Sample};
use crate::counters::Counts;
use crate::results::matrix::ExcludedTimes;
use crate::suite::Row;
use crate::suite::matrix::{Boundary, Settings};

pub struct MatrixCrew<'a> {
    crew: PythonCrew<'a>,
    rows: &'a [Row],
    boundary: &'a Boundary,
    configurations: Vec<Configuration>,
    cores: Cores<'a>,
    placed: usize,
    /// By row and build.
    pub apart: HashMap<(usize, usize), ExcludedTimes>,
}

struct Configuration {
    settings: Settings,
    cache: PathBuf,
}

impl<'a> MatrixCrew<'a> {
    /// `settings` has an entry for each of the crew's builds, whose caches go under `work`.
    pub fn new(
        mut crew: PythonCrew<'a>,
        rows: &'a [Row],
        boundary: &'a Boundary,
        settings: Vec<Settings>,
        work: &Path,
        cores: Cores<'a>,
    ) -> Result<Self> {
        let mut configurations = Vec::new();
        for (build, (target, settings)) in crew.targets.iter_mut().zip(settings).enumerate() {
            let cache = work.join(build.to_string());
            fs_err::create_dir(&cache)?;
            target.built.env.insert("XDG_CACHE_HOME".to_owned(), cache.display().to_string());
            configurations.push(Configuration { settings, cache });
        }
        Ok(Self { crew, rows, boundary, configurations, cores, placed: 0, apart: HashMap::new() })
    }

    fn require_applied(&mut self, build: usize) -> Result<()> {
        let live: IndexMap<String, Value> = self.crew.call(build, "settings", &Arguments::new())?;
        for (name, asked) in &self.configurations[build].settings {
            let (found, asked) = (live.get(name), json!(asked));
            let found =
                found.with_context(|| format!("the adapter does not read back `{name}`"))?;
            ensure!(
                *found == asked
                    || found.as_f64().is_some_and(|found| Some(found) == asked.as_f64()),
                "the configuration was not applied: `{name}` is {found} on the live instance, not {asked}"
            );
        }
        Ok(())
    }

    fn apart(&mut self, build: usize) -> &mut ExcludedTimes {
        self.apart.entry((self.placed, build)).or_default()
    }
}

impl Crew for MatrixCrew<'_> {
    /// Each worker starts when it is first bound, on the cores that the row asks for.
    fn start(&mut self, _builds: &[usize]) -> Result<()> {
        self.crew.start(&[])
    }

    fn place(&mut self, placement: Placement) -> Result<()> {
        self.placed = placement.row;
        if self.cores.take(self.rows[placement.row].kernel.cores)? {
            self.crew.start(&[])?;
        }
        self.crew.place(placement)
    }

    fn bind(&mut self, build: usize) -> Result<usize> {
        let Configuration { settings, cache } = &self.configurations[build];
        if cache.exists() {
            fs_err::remove_dir_all(cache)?;
        }
        fs_err::create_dir(cache)?;
        let workload = &self.rows[self.placed].kernel.workload;
        self.crew.targets[build].arguments = serde_json::from_value(
            json!({ "workload": workload, "settings": settings, "cache": cache }),
        )?;
        let offsets = self.crew.bind(build)?;
        self.require_applied(build)?;
        if self.boundary.reset.is_none() {
            // No sample of a warm boundary may be an instance's first call.
            let first = self.crew.sample(build, 0, 1)?;
            let ns = if first.waited { first.wall_ns } else { first.cpu_ns };
            self.apart(build).first_call_ns.push(ns as f64);
        }
        Ok(offsets)
    }

    fn sample(&mut self, build: usize, offset: usize, calls: u64) -> Result<Sample> {
        self.crew.sample(build, offset, calls)
    }

    fn answer(&mut self, build: usize, offset: usize, poison: u8) -> Result<(Answer<'_>, Sample)> {
        self.crew.answer(build, offset, poison)
    }

    fn warming_calls(&self, build: usize) -> u64 {
        self.crew.warming_calls(build)
    }

    fn pacing(&self) -> Pacing {
        self.crew.pacing()
    }

    fn release(&mut self, build: usize) -> Result<()> {
        self.require_applied(build).context("after running")?;
        if let Some(function) = &self.boundary.split {
            let split: Option<IndexMap<String, f64>> =
                self.crew.call(build, function, &Arguments::new())?;
            for (phase, ns) in split.into_iter().flatten() {
                let phases = self.apart(build).split_ns.get_or_insert_default();
                phases.entry(phase).or_default().push(ns);
            }
        }
        self.crew.release(build)
    }
}

impl Countable for MatrixCrew<'_> {
    fn count(&mut self, build: usize, calls: u64, is_idle: bool) -> Result<Counts> {
        self.crew.count(build, calls, is_idle)
    }

    fn launcher(&mut self) -> &mut Launcher {
        self.crew.launcher()
    }
}
