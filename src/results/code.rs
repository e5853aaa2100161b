//! The results of inspecting the timed binaries.

use serde::{Deserialize, Serialize};

use super::{CellStatus, Pair, Row, Suite};
pub use crate::arch::IsaLevel;

/// A kernel that is not vectorised is "partly packed" if packed code has this share of its samples.
const PARTLY: f64 = 0.25;

/// The options that inspect a run's code and counters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Inspecting {
    pub asm: bool,
    pub counters: bool,
    /// Whether code size and compile time are shown.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub size: bool,
    /// Whether hot loops are shown side by side.
    pub loops: bool,
    /// Two builds whose code is compared, to list the kernels that differ.
    pub changed_code: Option<Pair>,
}

/// A summary of the code that a kernel can reach. Every native run records this.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MachineCode {
    /// Equal only for the same code and constants, ignoring addresses. `None` if the kernel calls a
    /// library whose code the fingerprint does not cover.
    pub fingerprint: Option<String>,
    pub isa: IsaLevel,
    /// The CPU features above baseline that its instructions need.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extensions: Vec<String>,
    /// The size of the kernel and its callees, without the language's runtime.
    pub bytes: u64,
}

/// Where a kernel's time goes, by sampling. Shares are fractions of `samples`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CodeProfile {
    /// Whether packed code has half of the samples, or a third and the hottest loop.
    pub vectorised: bool,
    /// The width of the hot code's vector registers, or 0 for scalar code.
    pub vector_bits: u32,
    pub vector_share: f64,
    pub bytes: u64,
    pub samples: u64,
    /// `None` if nearly all the time is in a routine such as memcpy.
    pub hot: Option<HotCode>,
    /// Time outside the build's own library, largest first.
    pub elsewhere: Vec<ExternalTime>,
}

/// The hottest loop without its inner loops, or a function's body if no loop is hotter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HotCode {
    pub function: String,
    /// The library's file name, or `None` for the build's own library.
    pub library: Option<String>,
    pub is_loop: bool,
    /// Its share of the samples, including those of the loop-free functions that it calls.
    pub share: f64,
    #[serde(flatten)]
    pub tally: CodeCounts,
    /// The functions that it calls directly.
    pub callees: Vec<String>,
    pub lines: Vec<CodeLine>,
}

/// Static counts: each instruction counts once, however often it runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CodeCounts {
    pub instructions: u32,
    /// Conditional and indirect jumps.
    pub branches: u32,
    pub calls: u32,
    pub stack_accesses: u32,
    /// Branches that lead to a panic or a trap, such as bounds checks.
    pub trap_exits: u32,
    pub conditional_moves: u32,
    pub divisions: u32,
    /// Repeated string instructions, which copy, fill or scan memory.
    pub string_operations: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CodeLine {
    /// Such as ".L2", if a jump leads here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    pub text: String,
    pub share: f64,
    /// Such as "general.c:41".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExternalTime {
    pub library: String,
    pub function: Option<String>,
    pub share: f64,
}

/// The files that `--asm` wrote for one build.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Listing {
    pub path: String,
    /// The compiler's own assembly and remarks.
    pub beside: Vec<String>,
    /// Why source lines or the compiler's own output are missing.
    pub lacks: Option<String>,
}

impl Inspecting {
    pub(crate) fn is_off(&self) -> bool {
        *self == Self::default()
    }
}

impl MachineCode {
    /// Returns false if either fingerprint is unknown.
    pub(crate) fn is_identical(&self, other: &Self) -> bool {
        self.fingerprint.is_some() && self.fingerprint == other.fingerprint
    }
}

impl std::fmt::Display for ExternalTime {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.function {
            Some(function) => write!(formatter, "{function} of {}", self.library),
            None => write!(formatter, "{}", self.library),
        }
    }
}

impl CodeProfile {
    /// Such as "128-bit packed", "scalar" or "memcpy".
    pub fn verdict(&self) -> String {
        let was_read = self.hot.as_ref().is_some_and(|hot| hot.library.is_some());
        match self.mostly_elsewhere().filter(|_| !was_read) {
            _ if self.samples == 0 => "too short to sample".to_owned(),
            _ if self.vectorised => format!("{}-bit packed", self.vector_bits),
            Some(place) => place.function.as_ref().unwrap_or(&place.library).clone(),
            None if self.vector_share >= PARTLY => "partly packed".to_owned(),
            None => "scalar".to_owned(),
        }
    }

    /// Where most of the time goes, if that is outside the build's own library.
    pub(crate) fn mostly_elsewhere(&self) -> Option<&ExternalTime> {
        let share: f64 = self.elsewhere.iter().map(|place| place.share).sum();
        self.elsewhere.first().filter(|_| share >= 0.5)
    }
}

impl Row {
    /// The size of a build's code. A build that was refused gets no number.
    pub(crate) fn code_bytes(&self, build: &str) -> Option<u64> {
        let cell = self.builds.get(build).filter(|cell| cell.status == CellStatus::Ok)?;
        cell.machine_code.as_ref().map(|code| code.bytes).filter(|&bytes| bytes > 0)
    }

    pub(crate) fn machine_code(&self, build: &str) -> Option<&MachineCode> {
        self.builds.get(build)?.machine_code.as_ref()
    }

    /// Whether two builds are known to have the same code for this kernel, ignoring addresses.
    pub(crate) fn has_identical_code(&self, one: &str, other: &str) -> bool {
        let both = self.machine_code(one).zip(self.machine_code(other));
        both.is_some_and(|(one, other)| one.is_identical(other))
    }
}

impl Suite {
    /// The highest ISA level that any of a build's kernels needs.
    pub(crate) fn isa(&self, build: &str) -> Option<IsaLevel> {
        self.rows.iter().filter_map(|row| Some(row.machine_code(build)?.isa)).max()
    }
}
