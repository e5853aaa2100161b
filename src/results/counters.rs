//! Hardware and operating system event counts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Cycles,
    Instructions,
    BranchMisses,
    CacheMisses,
    PageFaults,
    ContextSwitches,
}

/// One build's counts on one row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counters {
    /// An event that was not counted has no entry.
    pub per_call: BTreeMap<Event, f64>,
    /// Why each uncounted event is missing.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub missing: BTreeMap<Event, String>,
    /// The events that were multiplexed, and whose counts were scaled up.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scaled: Vec<Event>,
    /// The cache whose misses were counted, such as `L2`. It depends on the processor's maker.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache: Option<String>,
    /// Whether the instructions in `per_call` are Valgrind's count.
    pub valgrind: bool,
    /// Valgrind's count of instructions a call, where `per_call` has the processor's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valgrind_instructions: Option<f64>,
    /// Whether Valgrind gave the same count twice.
    pub exact: bool,
}

impl Event {
    pub const ALL: [Self; 6] = [
        Self::Cycles,
        Self::Instructions,
        Self::BranchMisses,
        Self::CacheMisses,
        Self::PageFaults,
        Self::ContextSwitches,
    ];

    pub(crate) fn is_hardware(self) -> bool {
        !matches!(self, Self::PageFaults | Self::ContextSwitches)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Cycles => "cycles",
            Self::Instructions => "instructions",
            Self::BranchMisses => "branch misses",
            Self::CacheMisses => "cache misses",
            Self::PageFaults => "page faults",
            Self::ContextSwitches => "context switches",
        }
    }
}

impl Counters {
    pub fn get(&self, event: Event) -> Option<f64> {
        self.per_call.get(&event).copied()
    }

    /// Instructions per cycle, if the processor counted both.
    pub(crate) fn ipc(&self) -> Option<f64> {
        let cycles = self.get(Event::Cycles).filter(|&cycles| cycles > 0.0 && !self.valgrind)?;
        Some(self.get(Event::Instructions)? / cycles)
    }

    /// Instructions per call, if the count is repeatable enough to gate on.
    pub(crate) fn exact_instructions(&self) -> Option<f64> {
        self.valgrind_instructions.or(self.get(Event::Instructions)).filter(|_| self.exact)
    }

    pub(crate) fn instructions_by_valgrind(&self) -> Option<f64> {
        self.valgrind_instructions.or(self.get(Event::Instructions).filter(|_| self.valgrind))
    }
}
