//! One row's data, placed for one round: the harness's side of the shared memory.

use std::ops::Range;

use anyhow::{Context, Result, bail};

use super::layout::{PlacedArray, RowData, Slot};
use super::memory::{Memory, whole_pages};
use super::store::Store;
use crate::backend::answer::{Part, PartValue};
use crate::inputs::Scalar;
use crate::suite::{Access, Argument, Array, Row};

/// From this size an array keeps its pages between rounds: there are so many that any set of them
/// falls on the caches alike, and fresh ones would cost more than the samples.
const LARGE: usize = 512 << 10;
/// Outputs start half a page from inputs, so that a store and the next load never share their low
/// twelve address bits, which would make the load wait.
const OUTPUT_START: usize = 2048;
const MIN_GAP: usize = 32 << 10;
const LINE: usize = 64;
/// The copies in a batch stay within a first-level cache, as a single one would.
const MAX_BATCH_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Placement {
    /// Added to the suite's seed.
    pub seed_step: u64,
    /// How many calls should share one reading of the clock, for a kernel whose data must be
    /// restored between calls. Each of those calls needs a copy of its own.
    pub batch: usize,
    /// Random bits that pick the distance between arrays, so that no unlucky one holds in every round.
    pub spacing: u64,
    /// Whether inputs get margins as outputs do, and every array ends at the end of its pages.
    pub is_guarded: bool,
}

pub struct Arena {
    memory: Memory,
    /// Holds the large outputs.
    spare: Memory,
    writable: Vec<Writable>,
    poison: u8,
    pub data: RowData,
}

struct Writable {
    name: String,
    element: Scalar,
    access: Access,
    is_in_spare: bool,
    /// Its pages. Whatever is not in a copy is margin, which no kernel may change.
    pages: Range<usize>,
    copies: Vec<Range<usize>>,
}

impl Arena {
    pub(super) fn place(
        row: &Row,
        arrays: &[Array],
        placement: Placement,
        store: &Store,
        mut spare: Memory,
    ) -> Result<Self> {
        let restored: usize = row
            .arrays()
            .filter(|(_, access)| *access == Access::Inout)
            .map(|(array, _)| arrays[array].bytes() + LINE)
            .sum();
        let copies = placement.batch.min(MAX_BATCH_BYTES / restored.max(1)).max(1);

        // Sizes first, since a mapping is cheapest made whole.
        let mut used = [0, 0];
        let mut take = |is_in_spare: bool, bytes: usize| {
            let start = used[usize::from(is_in_spare)];
            used[usize::from(is_in_spare)] += whole_pages(bytes);
            start..start + whole_pages(bytes)
        };
        let mut layout = Vec::new();
        for (index, access) in row.arrays() {
            let array = &arrays[index];
            let access =
                if placement.is_guarded && access == Access::In { Access::Inout } else { access };
            let is_large = array.stored_bytes() >= LARGE;
            let initial =
                (access.has_contents() && !is_large).then(|| take(false, array.stored_bytes()));
            let count = if access == Access::Inout { copies } else { 1 };
            let stride = array.bytes().next_multiple_of(LINE) + LINE;
            let writable = (access != Access::In).then(|| {
                let pages = take(is_large, OUTPUT_START + count * stride);
                let first = match placement.is_guarded {
                    true => pages.end + LINE - count * stride,
                    false => pages.start + OUTPUT_START,
                };
                let starts = (0..count).map(|copy| first + copy * stride);
                let copies = starts.map(|start| start..start + array.bytes()).collect();
                Writable {
                    name: array.name.clone(),
                    element: array.element,
                    access,
                    is_in_spare: is_large,
                    pages,
                    copies,
                }
            });
            layout.push((index, access, initial, writable, if count > 1 { stride } else { 0 }));
        }
        let mut memory = Memory::of(used[0])?;
        spare.grow_to(used[1])?;

        let gap = whole_pages(MIN_GAP + placement.spacing as usize % (2 * MIN_GAP));
        let mut data = RowData {
            gap,
            arrays: Vec::new(),
            arguments: slots(row, arrays),
            copies,
            sets: row.sets(arrays),
        };
        let mut all_writable = Vec::new();
        for (index, access, initial, writable, stride) in layout {
            let name = &arrays[index].name;
            let stored =
                || store.get(index, placement.seed_step).context("an input was not generated");
            let initial = match initial {
                Some(pages) => {
                    memory.bytes_mut()[pages.start..][..arrays[index].stored_bytes()]
                        .copy_from_slice(stored()?.bytes);
                    Some(memory.region(name, pages))
                }
                None if access.has_contents() => Some(stored()?.region(name)),
                None => None,
            };
            let region = writable.as_ref().map(|writable| {
                writable.home(&memory, &spare).region(name, writable.pages.clone())
            });
            data.arrays.push(PlacedArray {
                access,
                bytes: arrays[index].bytes(),
                sets: arrays[index].sets,
                set_stride: arrays[index].set_stride(),
                initial,
                writable: region,
                start: writable.as_ref().map_or(0, |it| it.copies[0].start - it.pages.start),
                stride,
            });
            all_writable.extend(writable);
        }
        Ok(Self { memory, spare, writable: all_writable, poison: 0, data })
    }

    /// Fills outputs and margins, so that one build cannot pass on what another wrote.
    pub fn poison(&mut self, poison: u8) {
        self.poison = poison;
        for writable in &self.writable {
            let home = if writable.is_in_spare { &mut self.spare } else { &mut self.memory };
            let outputs =
                writable.copies.iter().filter(|_| writable.access == Access::Out).cloned();
            writable
                .margins()
                .chain(outputs)
                .for_each(|range| home.bytes_mut()[range].fill(poison));
        }
    }

    pub(crate) fn check_margins(&self) -> Result<()> {
        for writable in &self.writable {
            let bytes = writable.home(&self.memory, &self.spare).bytes();
            for margin in writable.margins() {
                let Some(changed) =
                    bytes[margin.clone()].iter().position(|&byte| byte != self.poison)
                else {
                    continue;
                };
                let from_start =
                    (margin.start + changed) as isize - writable.copies[0].start as isize;
                let (name, size) = (&writable.name, writable.element.size());
                let (index, len) =
                    (from_start.div_euclid(size as isize), writable.copies[0].len() / size);
                bail!(
                    "wrote outside its output: {name}[{index}], where `{name}` has {len} elements"
                );
            }
        }
        Ok(())
    }

    pub(super) fn into_memory(self) -> [Memory; 2] {
        [self.memory, self.spare]
    }

    pub(crate) fn outputs(&self) -> impl Iterator<Item = Part<'_>> {
        self.writable.iter().filter(|writable| writable.access != Access::Scratch).map(|writable| {
            let bytes =
                writable.home(&self.memory, &self.spare).bytes()[writable.copies[0].clone()].into();
            let poison = (writable.access == Access::Out).then_some(self.poison);
            let element = writable.element;
            Part {
                name: writable.name.clone(),
                shape: element.to_string(),
                value: PartValue::Array { element, bytes, poison },
            }
        })
    }
}

impl Writable {
    fn home<'a>(&self, own: &'a Memory, spare: &'a Memory) -> &'a Memory {
        if self.is_in_spare { spare } else { own }
    }

    fn margins(&self) -> impl Iterator<Item = Range<usize>> {
        let starts =
            std::iter::once(self.pages.start).chain(self.copies.iter().map(|copy| copy.end));
        let ends = self.copies.iter().map(|copy| copy.start).chain([self.pages.end]);
        starts.zip(ends).map(|(start, end)| start..end)
    }
}

fn slots(row: &Row, arrays: &[Array]) -> Vec<Slot> {
    let position = |array| row.arrays().take_while(|(other, _)| *other != array).count();
    let slot = |argument: &Argument| match *argument {
        Argument::Array(array, _) => Slot::Array(position(array)),
        Argument::End(array) => Slot::End(position(array)),
        Argument::Value(array) => Slot::Value(position(array), arrays[array].element),
        Argument::Scalar(kind, bits) if kind.is_float() => Slot::Float(bits),
        Argument::Scalar(_, bits) => Slot::Integer(bits),
        Argument::Length(len) => Slot::Integer(len as u64),
        Argument::State => Slot::State,
    };
    row.arguments.iter().map(slot).collect()
}
