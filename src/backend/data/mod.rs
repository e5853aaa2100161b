//! The kernels' arrays, in memory that the harness shares with the workers of every backend.

mod arena;
mod layout;
mod memory;
mod store;

use anyhow::{Context, Result};
use indexmap::IndexMap;

pub use arena::{Arena, Placement};
pub use layout::{PlacedArray, Region, RowData, Slot};

use self::memory::Memory;
use self::store::Store;
use super::child::Launcher;
use crate::inputs::{Fill, Stream};
use crate::suite::{Array, Row, Source};

/// Calls a function of the suite's own to fill an array.
pub(crate) type Generator = Box<dyn Fn(&Launcher, Generation) -> Result<()>>;

pub struct Generation<'a> {
    pub row: &'a Row,
    pub function: &'a str,
    pub region: Region,
    pub len: usize,
    /// Where each set begins in the region.
    pub sets: Vec<usize>,
    pub stream: Stream,
}

/// A suite's input arrays, generated when a row first needs them.
pub struct Inputs {
    arrays: Vec<Array>,
    generator: Option<Generator>,
    store: Store,
    /// Pages for large outputs, reused because fresh ones cost more than the samples do.
    spare: Vec<Memory>,
    /// The last row's pages. Freed sooner, they would be handed straight back for the next row.
    retired: Option<Memory>,
}

impl Inputs {
    pub fn new(arrays: Vec<Array>, generator: Option<Generator>, seed: u64) -> Self {
        Self { arrays, generator, store: Store::new(seed), spare: Vec::new(), retired: None }
    }

    /// Lays out a row's data afresh.
    pub fn place(&mut self, row: &Row, placement: Placement, launcher: &Launcher) -> Result<Arena> {
        self.store.keep_only(placement.seed_step);
        for (array, _) in row.arrays().filter(|(_, access)| access.has_contents()) {
            self.generate(row, array, placement.seed_step, launcher)?;
        }
        let spare = self.spare.pop().map_or_else(Memory::new, Ok)?;
        Arena::place(row, &self.arrays, placement, &self.store, spare)
    }

    pub(crate) fn recycle(&mut self, arena: Arena) {
        let [own, spare] = arena.into_memory();
        self.retired = Some(own);
        self.spare.push(spare);
    }

    /// An array's contents on the suite's own seed, once a row that reads it has been placed.
    pub fn contents(&self, array: usize) -> Option<&[u8]> {
        self.store.get(array, 0).map(|stored| stored.bytes)
    }

    /// Whether a row's data depends on the seed, so that a second seed is worth checking.
    pub(crate) fn is_seeded(&self, row: &Row) -> bool {
        row.arrays().any(|(array, access)| {
            let is_fixed = matches!(
                self.arrays[array].source,
                Source::File(_) | Source::Fill(Fill::Zeros | Fill::Ramp)
            );
            access.has_contents() && !is_fixed
        })
    }

    /// The SHA-256 of each input, by name, or by name and length where a sweep varies it.
    pub(crate) fn hashes(&self) -> IndexMap<String, String> {
        // Over the whole suite, so that a name means the same array in every shard and selection.
        let mut forms = IndexMap::<&str, usize>::new();
        self.arrays.iter().for_each(|array| *forms.entry(&array.stream).or_default() += 1);
        let mut hashes = IndexMap::new();
        for (index, array) in self.arrays.iter().enumerate() {
            let Some(bytes) = self.contents(index) else { continue };
            let mut name = array.stream.clone();
            if forms[&*name] > 1 {
                name = format!("{name} ({} elements, {index})", array.len);
            }
            hashes.insert(name, crate::digest::of_bytes(bytes));
        }
        hashes
    }

    fn generate(
        &mut self,
        row: &Row,
        array: usize,
        seed_step: u64,
        launcher: &Launcher,
    ) -> Result<()> {
        let entry = &self.arrays[array];
        let Some(stream) = self.store.add(array, entry, seed_step)? else { return Ok(()) };
        let Source::Generate(function) = &entry.source else { return Ok(()) };
        let generator =
            self.generator.as_ref().context("the suite's first build was not compiled")?;
        let region =
            self.store.get(array, seed_step).context("it was just added")?.region(&entry.name);
        let sets = (0..entry.sets).map(|set| set * entry.set_stride()).collect();
        generator(launcher, Generation { row, function, region, len: entry.len, sets, stream })
            .with_context(|| format!("`{function}`, generating `{}`", entry.name))
            .inspect_err(|_| self.store.remove(array, seed_step))
    }
}
