//! This machine's cores: their kinds, as Linux lists them, and sets of them.

use std::path::Path;

use rustix::thread::CpuSet;
use serde::{Deserialize, Serialize};

use crate::arch::{HYBRID_PMUS, PERFORMANCE_PMU};

const PMUS: &str = "/sys/bus/event_source/devices";
const CPUS: &str = "/sys/devices/system/cpu";
/// A core whose top clock rate is under this share of the fastest one's is an efficiency core.
/// Cores of one design differ by up to a tenth.
const EFFICIENCY_RATE: f64 = 0.8;

/// Ordered from the most preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CoreKind {
    Performance,
    Efficiency,
}

/// The performance monitoring unit of one kind of core in a hybrid CPU.
pub(crate) struct HybridPmu {
    /// The number by which perf events name it.
    pub perf_type: u64,
    /// Empty if they are all offline.
    pub cores: Vec<usize>,
    kind: CoreKind,
}

/// The kind of each core. It is empty if all cores are alike.
pub(crate) struct CoreKinds(Vec<(usize, CoreKind)>);

impl CoreKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Performance => "performance",
            Self::Efficiency => "efficiency",
        }
    }

    fn new(is_performance: bool) -> Self {
        if is_performance { Self::Performance } else { Self::Efficiency }
    }
}

impl CoreKinds {
    pub fn read() -> Self {
        let pmus = hybrid_pmus();
        if !pmus.is_empty() {
            let kinds = pmus.iter().flat_map(|pmu| pmu.cores.iter().map(|&id| (id, pmu.kind)));
            return Self(kinds.collect());
        }
        // AMD's compact cores have the same PMU as the others, and show only by their clock rate.
        let top_rate = |id| {
            Some((id, read(format!("{CPUS}/cpu{id}/cpufreq/cpuinfo_max_freq"))?.parse().ok()?))
        };
        let online = core_list(&read(format!("{CPUS}/online")).unwrap_or_default());
        Self::by_clock_rate(&Vec::from_iter(online.into_iter().filter_map(top_rate)))
    }

    pub fn of(&self, core: usize) -> Option<CoreKind> {
        self.0.iter().find(|&&(id, _)| id == core).map(|&(_, kind)| kind)
    }

    fn by_clock_rate(rates: &[(usize, f64)]) -> Self {
        let limit = EFFICIENCY_RATE * rates.iter().map(|&(_, rate)| rate).fold(0.0, f64::max);
        let is_mixed = rates.iter().any(|&(_, rate)| rate < limit);
        let kinds = rates.iter().map(|&(id, rate)| (id, CoreKind::new(rate >= limit)));
        Self(kinds.filter(|_| is_mixed).collect())
    }
}

/// Empty unless the CPU has a PMU for each kind of core.
pub(crate) fn hybrid_pmus() -> Vec<HybridPmu> {
    let pmu = |&name: &&str| {
        Some(HybridPmu {
            perf_type: read(format!("{PMUS}/{name}/type"))?.parse().ok()?,
            cores: core_list(&read(format!("{PMUS}/{name}/cpus"))?),
            kind: CoreKind::new(name == PERFORMANCE_PMU),
        })
    };
    HYBRID_PMUS.iter().filter_map(pmu).collect()
}

/// The first core's value for a key of /proc/cpuinfo.
pub(crate) fn cpuinfo(key: &str) -> Option<String> {
    let info = read("/proc/cpuinfo")?;
    let line = info.lines().find(|line| line.starts_with(key))?;
    Some(line.split_once(':')?.1.trim().to_owned())
}

/// Reads a file of /proc or /sys, without its line end.
pub(crate) fn read(path: impl AsRef<Path>) -> Option<String> {
    Some(std::fs::read_to_string(path).ok()?.trim().to_owned())
}

/// Parses a list such as `0-3,8`.
fn core_list(text: &str) -> Vec<usize> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse::<usize>().ok()?..=last.parse().ok()?)
    };
    text.split(',').filter_map(range).flatten().collect()
}

pub(crate) fn members(set: CpuSet) -> impl Iterator<Item = usize> {
    (0..CpuSet::MAX_CPU).filter(move |&id| set.is_set(id))
}

pub(crate) fn set_of(cores: impl IntoIterator<Item = usize>) -> CpuSet {
    let mut set = CpuSet::new();
    cores.into_iter().for_each(|id| set.set(id));
    set
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_have_ranges_and_may_be_empty() {
        assert_eq!(core_list("0-2,8,10-11"), [0, 1, 2, 8, 10, 11]);
        assert!(core_list("").is_empty());
    }

    #[test]
    fn compact_cores_are_told_by_their_clock_rate_and_favoured_cores_are_not() {
        let mixed = CoreKinds::by_clock_rate(&[(0, 5.1), (1, 3.3)]);
        assert_eq!(mixed.of(0), Some(CoreKind::Performance));
        assert_eq!(mixed.of(1), Some(CoreKind::Efficiency));
        assert_eq!(CoreKinds::by_clock_rate(&[(0, 5.75), (1, 5.25)]).of(1), None);
    }
}
