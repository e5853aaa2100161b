//! What the harness and a native worker say to each other. Both are the same binary.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::inputs::Stream;
use crate::suite::Access;
use crate::worker::Sample;

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Fills a region by calling a build's generator.
    Generate {
        library: PathBuf,
        symbol: String,
        region: Region,
        len: usize,
        /// Where each set begins in the region.
        sets: Vec<usize>,
        stream: Stream,
    },
    Bind(Box<Binding>),
    /// Answered with a [`Sample`].
    Sample {
        offset: usize,
        calls: u64,
        set: usize,
    },
    /// Answered with a [`Sample`], and whether the empty function was the build's own.
    SampleEmpty {
        calls: u64,
    },
    /// One call and the `answer` hook. Answered with [`Called`].
    Answer {
        offset: usize,
        set: usize,
    },
    /// Answered with a `Profile`.
    Profile {
        samples: u64,
        /// About how long one call takes.
        call_ns: u64,
        imports: Vec<String>,
    },
    /// Answered with `Counts`.
    Count {
        calls: u64,
        is_idle: bool,
    },
    Release,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Binding {
    pub code: Code,
    pub data: Data,
    /// Picks where in its pages each image goes, if it is to be moved.
    pub shift: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Code {
    /// The library at each link offset.
    pub images: Vec<PathBuf>,
    /// The linked libraries that may define a symbol in the build's place.
    pub providers: Vec<String>,
    pub symbol: String,
    pub repeat: Option<String>,
    pub empty: Option<String>,
    pub setup: Option<String>,
    pub reset: Option<String>,
    pub answer: Option<String>,
    pub teardown: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Data {
    pub arrays: Vec<Array>,
    pub arguments: Vec<Slot>,
    /// How many copies each `inout` array has, and so how many calls one batch may hold.
    pub copies: usize,
    /// How many different inputs the calls take in turn.
    pub sets: usize,
    /// The bytes to leave unmapped between arrays.
    pub gap: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Array {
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
    Integer(u64),
    Float(u64),
    State,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Called {
    pub sample: Sample,
    /// The bits of both return registers.
    pub integer: u64,
    pub float: u64,
}
