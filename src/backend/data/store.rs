//! Each input array's contents, generated once, when a row first needs them.

use std::collections::hash_map::{Entry, HashMap};
use std::ops::Range;

use anyhow::Result;

use super::layout::Region;
use super::memory::{Memory, whole_pages};
use crate::inputs::{self, Stream};
use crate::suite::{Array, Source};

pub(crate) struct Store {
    seed: u64,
    /// By what is added to the seed.
    by_seed: HashMap<u64, SeedData>,
}

struct SeedData {
    memory: Memory,
    used: usize,
    arrays: HashMap<usize, Range<usize>>,
}

pub(crate) struct Stored<'a> {
    pub bytes: &'a [u8],
    memory: &'a Memory,
    range: Range<usize>,
}

impl Stored<'_> {
    pub fn region(&self, name: &str) -> Region {
        self.memory.region(name, self.range.clone())
    }
}

impl Store {
    pub fn new(seed: u64) -> Self {
        Self { seed, by_seed: HashMap::new() }
    }

    pub fn get(&self, array: usize, seed_step: u64) -> Option<Stored<'_>> {
        let SeedData { memory, arrays, .. } = self.by_seed.get(&seed_step)?;
        let range = arrays.get(&array)?.clone();
        Some(Stored { bytes: &memory.bytes()[range.clone()], memory, range })
    }

    /// Makes the array if it is new, and then gives its stream, for a generator to draw on.
    pub fn add(&mut self, index: usize, array: &Array, seed_step: u64) -> Result<Option<Stream>> {
        let data = match self.by_seed.entry(seed_step) {
            Entry::Occupied(data) => data.into_mut(),
            Entry::Vacant(place) => {
                place.insert(SeedData { memory: Memory::new()?, used: 0, arrays: HashMap::new() })
            }
        };
        if data.arrays.contains_key(&index) {
            return Ok(None);
        }
        let range = data.used..data.used + array.stored_bytes();
        data.used = whole_pages(range.end);
        data.memory.grow_to(data.used)?;
        let bytes = &mut data.memory.bytes_mut()[range.clone()];
        let mut stream = Stream::named(self.seed.wrapping_add(seed_step), &array.stream);
        match &array.source {
            Source::Fill(fill) => {
                for set in bytes.chunks_mut(array.set_stride()) {
                    inputs::fill(&mut set[..array.bytes()], array.element, *fill, &mut stream);
                }
            }
            // A terminating zero is what the file leaves unfilled.
            Source::File(path) => {
                std::io::copy(&mut fs_err::File::open(path)?, &mut &mut *bytes)?;
            }
            Source::Generate(_) => {}
        }
        data.arrays.insert(index, range);
        Ok(Some(stream))
    }

    pub fn remove(&mut self, array: usize, seed_step: u64) {
        if let Some(data) = self.by_seed.get_mut(&seed_step) {
            data.arrays.remove(&array);
        }
    }

    /// Frees the other seeds' data, which serves one check. The suite's own seed always stays.
    pub(crate) fn keep_only(&mut self, seed_step: u64) {
        self.by_seed.retain(|&step, _| step == 0 || step == seed_step);
    }
}
