//! Native kernels: the harness's own binary, as a child that loads a shared object.

mod arena;
pub mod child;
mod memory;
mod observing;
mod protocol;
mod store;

use std::path::PathBuf;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::de::DeserializeOwned;

use crate::suite::Kernel;
pub use crate::toolchain::NativeBuild as Target;
pub use observing::{Location, Profile};
use protocol::Code;
pub use protocol::Request;

use self::arena::Arena;
use self::memory::Memory;
use self::protocol::{Binding, Called};
use self::store::Store;
use super::{Answer, Crew, EmptyCall, Launcher, Moving, Part, Placement, Process, Sample};
use crate::inputs::{Fill, Stream};
use crate::suite::{Row, Source, Suite};

/// The argument that makes the harness's binary a worker.
pub const WORKER_FLAG: &str = "--native-worker";

pub struct NativeCrew<'a> {
    suite: &'a Suite,
    targets: Vec<Target>,
    /// The suite's first build, which generates inputs whether or not it is timed.
    generator: Option<Target>,
    program: PathBuf,
    launcher: Launcher,
    workers: Vec<Option<Process>>,
    store: Store,
    /// Pages for large outputs, reused because fresh ones cost more than the samples do.
    spare: Memory,
    placed: Option<(&'a Row, Arena)>,
    set: usize,
    /// For the places of arrays and of code.
    places: Stream,
    moving: Moving,
    /// One for all of a round's workers, so that the same code has the same luck.
    shift: u64,
}

impl<'a> NativeCrew<'a> {
    /// `program` is a binary that calls [`child::serve`] when given [`WORKER_FLAG`].
    pub fn new(
        suite: &'a Suite,
        targets: Vec<Target>,
        generator: Option<Target>,
        seed: u64,
        program: PathBuf,
        launcher: Launcher,
    ) -> Result<Self> {
        let workers = targets.iter().map(|_| None).collect();
        Ok(Self {
            suite,
            targets,
            generator,
            program,
            launcher,
            workers,
            store: Store::new(seed),
            spare: Memory::new()?,
            placed: None,
            set: 0,
            places: Stream::named(std::process::id().into(), "places"),
            shift: 0,
            moving: Moving::Nothing,
        })
    }

    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// An array's contents on the suite's own seed, once a row that reads it has been placed.
    pub fn input(&self, array: usize) -> Option<&[u8]> {
        self.store.get(array, 0).map(|stored| stored.bytes)
    }

    /// The SHA-256 of each input, by name, or by name and length where a sweep varies it.
    pub fn input_hashes(&self) -> IndexMap<String, String> {
        // Over the whole suite, so that a name means the same array in every shard and selection.
        let mut forms = IndexMap::<&str, usize>::new();
        self.suite.arrays.iter().for_each(|array| *forms.entry(&array.stream).or_default() += 1);
        let mut hashes = IndexMap::new();
        for (index, array) in self.suite.arrays.iter().enumerate() {
            let Some(bytes) = self.input(index) else { continue };
            let mut name = array.stream.clone();
            if forms[&*name] > 1 {
                name = format!("{name} ({} elements, {index})", array.len);
            }
            hashes.insert(name, crate::digest::of_bytes(bytes));
        }
        hashes
    }

    /// The process of a bound build.
    pub fn process_id(&self, build: usize) -> Option<u32> {
        self.workers[build].as_ref().map(Process::id)
    }

    /// After any failure the worker is dropped, since the kernel may have damaged it.
    pub fn request<T: DeserializeOwned>(&mut self, build: usize, request: &Request) -> Result<T> {
        let mut worker = match self.workers[build].take() {
            Some(worker) => worker,
            None => self.spawn(&self.targets[build])?,
        };
        let reply = worker.request(request)?;
        self.workers[build] = Some(worker);
        Ok(reply)
    }

    fn spawn(&self, target: &Target) -> Result<Process> {
        let mut command = self.launcher.command(&self.program);
        // A backtrace would push a panic's message out of the part that is kept.
        command
            .arg(WORKER_FLAG)
            .env("RUST_BACKTRACE", "0")
            .env("GOTRACEBACK", "none")
            .envs(target.environment()?);
        self.launcher.spawn(&mut command)
    }

    fn placed(&mut self) -> Result<(&'a Row, &mut Arena, &mut Memory)> {
        let (row, arena) = self.placed.as_mut().context("no row is placed")?;
        Ok((row, arena, &mut self.spare))
    }

    fn generate(&mut self, row: &Row, array: usize, seed_step: u64) -> Result<()> {
        let entry = &self.suite.arrays[array];
        let Some(stream) = self.store.add(array, entry, seed_step)? else { return Ok(()) };
        let Source::Generate(function) = &entry.source else { return Ok(()) };
        let generator =
            self.generator.as_ref().context("the suite's first build was not compiled")?;
        let request = Request::Generate {
            library: generator.library(&row.kernel)?.images[0].clone(),
            symbol: generator.build.hook_symbol(function).to_owned(),
            region: self
                .store
                .get(array, seed_step)
                .context("it was just added")?
                .region(&entry.name),
            len: entry.len,
            sets: (0..entry.sets).map(|set| set * entry.set_stride()).collect(),
            stream,
        };
        let outcome = self.spawn(generator).and_then(|mut worker| worker.request(&request));
        outcome
            .with_context(|| format!("`{function}`, generating `{}`", entry.name))
            .inspect_err(|_| self.store.remove(array, seed_step))
    }
}

impl Crew for NativeCrew<'_> {
    fn start(&mut self, builds: &[usize]) -> Result<()> {
        self.workers.fill_with(|| None);
        self.shift = self.places.bits();
        for &build in builds {
            self.workers[build] = Some(self.spawn(&self.targets[build])?);
        }
        Ok(())
    }

    fn place(&mut self, placement: Placement) -> Result<()> {
        let row = &self.suite.rows[placement.row];
        self.store.keep_only(placement.seed_step);
        for (array, _) in row.arrays().filter(|(_, access)| access.has_contents()) {
            self.generate(row, array, placement.seed_step)?;
        }
        // The last row's pages are freed only now, or the kernel would hand the same ones back.
        let arena = Arena::place(
            row,
            &self.suite.arrays,
            placement,
            &self.store,
            &mut self.spare,
            &mut self.places,
        )?;
        (self.placed, self.set) = (Some((row, arena)), 0);
        Ok(())
    }

    fn bind(&mut self, build: usize) -> Result<usize> {
        let (row, arena) = self.placed.as_ref().context("no row is placed")?;
        let code = self.targets[build].code(&row.kernel)?;
        let offsets = code.images.len();
        let moves =
            self.moving == Moving::Everything || (self.moving == Moving::Linked && offsets > 1);
        let binding =
            Binding { code, data: arena.data.clone(), shift: moves.then_some(self.shift) };
        self.request::<()>(build, &Request::Bind(Box::new(binding)))?;
        Ok(offsets)
    }

    fn sample(&mut self, build: usize, offset: usize, calls: u64) -> Result<Sample> {
        self.request(build, &Request::Sample { offset, calls, set: self.set })
    }

    fn answer(&mut self, build: usize, offset: usize, poison: u8) -> Result<(Answer<'_>, Sample)> {
        let (row, arena, spare) = self.placed()?;
        arena.poison(poison, spare);
        let Called { sample, integer, float } =
            self.request(build, &Request::Answer { offset, set: self.set })?;
        let (_, arena, spare) = self.placed()?;
        arena.check_margins(spare)?;
        let returned = row.kernel.returns.map(|kind| {
            Part::scalar("the return value", kind, if kind.is_float() { float } else { integer })
        });
        Ok((Answer { parts: returned.into_iter().chain(arena.outputs(spare)).collect() }, sample))
    }

    fn release(&mut self, build: usize) -> Result<()> {
        self.request(build, &Request::Release)
    }

    fn sample_empty(&mut self, build: usize, calls: u64) -> Result<Option<EmptyCall>> {
        let (sample, is_foreign) = self.request(build, &Request::SampleEmpty { calls })?;
        Ok(Some(EmptyCall { sample, is_foreign }))
    }

    fn sets(&self) -> usize {
        self.placed.as_ref().map_or(1, |(_, arena)| arena.data.sets)
    }

    fn choose_set(&mut self, set: usize) {
        self.set = set;
    }

    fn move_code(&mut self, which: Moving) -> bool {
        self.moving = which;
        true
    }

    fn has_seeded_data(&self, row: usize) -> bool {
        self.suite.rows[row].arrays().any(|(array, access)| {
            let is_fixed = matches!(
                self.suite.arrays[array].source,
                Source::File(_) | Source::Fill(Fill::Zeros | Fill::Ramp)
            );
            access.has_contents() && !is_fixed
        })
    }
}
impl Target {
    pub(super) fn code(&self, kernel: &Kernel) -> Result<Code> {
        let symbol = self.build.symbol(kernel);
        let [setup, reset, answer, teardown] =
            kernel.hooks().map(|hook| Some(self.build.hook_symbol(hook?).to_owned()));
        Ok(Code {
            images: self.library(kernel)?.images.clone(),
            providers: self.build.libraries.clone(),
            repeat: self.recipe.repeat_symbol(symbol),
            empty: self.recipe.empty.clone(),
            symbol: symbol.to_owned(),
            setup,
            reset,
            answer,
            teardown,
        })
    }
}
