//! A row's data as the worker has it mapped, and the arguments that point into it.

use anyhow::Result;

use super::mapping::{Addresses, Mapping};
use crate::arch::Word;
use crate::backend::data::{PlacedArray, RowData, Slot};
use crate::suite::Access;

pub(crate) struct Arrays {
    arrays: Vec<MappedArray>,
    slots: Vec<Slot>,
    pub copies: usize,
    pub sets: usize,
}

struct MappedArray {
    layout: PlacedArray,
    initial: Option<Mapping>,
    writable: Option<Mapping>,
}

impl Arrays {
    pub fn map(RowData { arrays, arguments, copies, sets, gap }: RowData) -> Result<Self> {
        let mut addresses = Addresses::with_gap(gap);
        let mut map = |region: &Option<_>, is_writable| {
            region
                .as_ref()
                .map(|region| Mapping::new(region, is_writable, &mut addresses))
                .transpose()
        };
        let array = |layout: PlacedArray| {
            Ok(MappedArray {
                initial: map(&layout.initial, false)?,
                writable: map(&layout.writable, true)?,
                layout,
            })
        };
        let arrays = Self {
            arrays: arrays.into_iter().map(array).collect::<Result<_>>()?,
            slots: arguments,
            copies,
            sets,
        };
        arrays.restore(Access::Scratch, 0, 0);
        Ok(arrays)
    }

    pub(crate) fn has_state(&self) -> bool {
        self.slots.contains(&Slot::State)
    }

    pub(crate) fn has_inout(&self) -> bool {
        self.arrays.iter().any(|array| array.layout.access == Access::Inout)
    }

    /// The kernel's arguments, without the state if none is given.
    pub fn words(&self, copy: usize, set: usize, state: Option<u64>) -> impl Iterator<Item = Word> {
        self.slots.iter().filter_map(move |slot| match *slot {
            Slot::Array(position) | Slot::End(position) => {
                let array = &self.arrays[position];
                let address = array.writable(copy).or(array.initial(set % self.sets))?;
                let past = if matches!(slot, Slot::End(_)) { array.layout.bytes } else { 0 };
                Some(Word::Integer((address as usize + past) as u64))
            }
            Slot::Value(array, kind) => {
                let first = self.arrays[array].initial(set % self.sets)?;
                // SAFETY: every set holds at least one element, and nothing writes to it.
                let bits = kind.widened(unsafe { std::slice::from_raw_parts(first, kind.size()) });
                Some(if kind.is_float() { Word::Float(bits) } else { Word::Integer(bits) })
            }
            Slot::Integer(bits) => Some(Word::Integer(bits)),
            Slot::Float(bits) => Some(Word::Float(bits)),
            Slot::State => state.map(Word::Integer),
        })
    }

    /// Gives one copy of each array of this kind its initial contents.
    pub fn restore(&self, access: Access, copy: usize, set: usize) {
        for array in self.arrays.iter().filter(|array| array.layout.access == access) {
            if let Some((to, from)) = array.writable(copy).zip(array.initial(set % self.sets)) {
                // SAFETY: the harness laid out both mappings to hold this many bytes at these places.
                unsafe { to.copy_from_nonoverlapping(from, array.layout.bytes) };
            }
        }
    }
}

impl MappedArray {
    fn initial(&self, set: usize) -> Option<*mut u8> {
        Some(
            self.initial
                .as_ref()?
                .address()
                .wrapping_add(set % self.layout.sets * self.layout.set_stride),
        )
    }

    fn writable(&self, copy: usize) -> Option<*mut u8> {
        Some(
            self.writable
                .as_ref()?
                .address()
                .wrapping_add(self.layout.start + copy * self.layout.stride),
        )
    }
}
