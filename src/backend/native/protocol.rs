//! What the harness and a native worker say to each other. Both are the same binary.
//!
//! A sample is asked for and given in a frame of words, since a run takes a hundred thousand.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::backend::data::{Region, RowData};
use crate::backend::worker::{Calls, Sample};
use crate::inputs::Stream;

/// The argument that makes the harness's binary a worker.
pub(crate) const WORKER_FLAG: &str = "--native-worker";

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum NativeRequest {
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
    Bind(Box<NativeBinding>),
    /// Answered with a [`Sample`], and whether the empty function was the build's own.
    SampleEmpty {
        calls: u64,
    },
    /// One call and the `answer` hook. Answered with [`Called`].
    Answer {
        offset: usize,
        set: usize,
    },
    /// Answered with `AddressSamples`.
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
pub(crate) struct NativeBinding {
    pub symbols: Symbols,
    pub data: RowData,
    /// Picks where in its pages each image goes, if it is to be moved.
    pub shift: Option<u64>,
    /// Whether to reach thread-local variables as an executable does.
    pub as_executable: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Symbols {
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
    /// Whether `answer` returns what is compared, in place of the kernel.
    pub is_checksum: bool,
    pub teardown: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Called {
    pub sample: Sample,
    /// The bits of both return registers.
    pub integer: u64,
    pub float: u64,
    /// What the call met, if its floating-point numbers left their normal range.
    pub range_error: Option<String>,
}

pub(crate) fn calls_words(Calls { offset, first_set, count }: Calls) -> [u64; 3] {
    [offset as u64, first_set as u64, count]
}

pub(crate) fn calls_from([offset, first_set, count]: [u64; 3]) -> Calls {
    Calls { offset: offset as usize, first_set: first_set as usize, count }
}

pub(crate) fn sample_words(sample: Sample) -> [u64; 7] {
    let Sample { wall_ns, cpu_ns, other_threads_ns, unclocked_ns, page_faults, readings, waited } =
        sample;
    [wall_ns, cpu_ns, other_threads_ns, unclocked_ns, page_faults, readings, waited.into()]
}

pub(crate) fn sample_from(words: [u64; 7]) -> Sample {
    let [wall_ns, cpu_ns, other_threads_ns, unclocked_ns, page_faults, readings, waited] = words;
    Sample {
        wall_ns,
        cpu_ns,
        other_threads_ns,
        unclocked_ns,
        page_faults,
        readings,
        waited: waited != 0,
    }
}
