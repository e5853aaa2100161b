//! Counts events in a process, with perf events or else with `getrusage` and Valgrind.

mod meter;
pub(crate) mod valgrind;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) use meter::Meter;

use crate::results::{Counters, Event};
use crate::{arch, topology};

/// Each event's total, or why it has none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Counts(pub BTreeMap<Event, Result<Count, String>>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Count {
    pub total: f64,
    /// Whether the event was multiplexed, so that `total` is an estimate.
    pub is_scaled: bool,
}

/// The `getrusage` counts of a thread, which need no permission.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub(crate) struct Usage {
    page_faults: i64,
    context_switches: i64,
}

impl Counts {
    /// Divides by `calls`, after subtracting `idle`: the hardware counts of switching the counters
    /// on and off. The calling loop stays in, as it does in a time, since its cycles overlap the
    /// kernel's.
    pub fn per_call(self, idle: &Self, calls: u64) -> Counters {
        let mut counters = Counters::default();
        for (event, count) in self.0 {
            match count {
                Ok(count) => {
                    let idle = idle.0.get(&event).filter(|_| event.is_hardware());
                    let idle =
                        idle.and_then(|idle| idle.as_ref().ok()).map_or(0.0, |idle| idle.total);
                    counters.per_call.insert(event, (count.total - idle).max(0.0) / calls as f64);
                    counters.scaled.extend(count.is_scaled.then_some(event));
                }
                Err(reason) => drop(counters.missing.insert(event, reason)),
            }
        }
        counters.cache = counters.get(Event::CacheMisses).and_then(|_| counted_cache());
        counters
    }
}

fn counted_cache() -> Option<String> {
    let vendor = topology::cpuinfo(arch::CPUINFO_VENDOR_KEY)?;
    let (_, cache) = arch::COUNTED_CACHES.iter().find(|(name, _)| *name == vendor)?;
    Some((*cache).to_owned())
}

impl Usage {
    pub(crate) fn of_this_thread() -> Self {
        // SAFETY: all zeros is a valid `rusage`, and getrusage only writes to it.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
            usage
        };
        Self {
            page_faults: usage.ru_minflt + usage.ru_majflt,
            context_switches: usage.ru_nvcsw + usage.ru_nivcsw,
        }
    }

    pub(crate) fn since(self, before: Self) -> Self {
        Self {
            page_faults: self.page_faults - before.page_faults,
            context_switches: self.context_switches - before.context_switches,
        }
    }
}
