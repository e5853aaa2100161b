//! A row's data as a worker is told of it: which shared pages to map, and the kernel's arguments.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::inputs::Scalar;
use crate::suite::Access;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RowData {
    pub arrays: Vec<PlacedArray>,
    pub arguments: Vec<Slot>,
    /// How many copies each `inout` array has, and so how many calls one batch may hold.
    pub copies: usize,
    /// How many different inputs the calls take in turn.
    pub sets: usize,
    /// The bytes to leave unmapped between arrays.
    pub gap: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlacedArray {
    pub access: Access,
    pub bytes: usize,
    /// What the array holds before a call. Every kind but `out` has this, read-only.
    pub initial: Option<Region>,
    /// How many sets the initial region holds, and how far apart.
    pub sets: usize,
    pub set_stride: usize,
    /// Where the kernel may write. Every kind but `in` has this.
    pub writable: Option<Region>,
    /// Where the first copy begins in the writable region, and how far apart copies are.
    pub start: usize,
    pub stride: usize,
}

/// Whole pages of shared memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Region {
    /// The array's name, for messages.
    pub name: String,
    pub file: PathBuf,
    pub offset: usize,
    pub len: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Slot {
    /// A position in [`Data::arrays`].
    Array(usize),
    /// The address just past that array.
    End(usize),
    /// That array's first element.
    Value(usize, Scalar),
    Integer(u64),
    Float(u64),
    State,
}
