//! Counts user-space perf events on one thread.

use std::io;
use std::path::Path;

use perf_event::events::{self, Hardware, Software};
use perf_event::{Builder, CountAndTime, Counter};

use super::{Count, Counts, Usage};
use crate::arch::HYBRID_PMUS;
use crate::results::Event;

const DEVICES: &str = "/sys/bus/event_source/devices";
/// The bit position of the PMU type in a generic hardware event's config.
const PMU_TYPE_SHIFT: u32 = 32;

/// Each event is opened separately. A perf group counts nothing unless all of its events fit the
/// PMU at once, whereas single events are multiplexed and can be scaled.
pub(crate) struct Meter {
    events: Vec<(Event, Result<Vec<Counter>, String>)>,
    usage: Usage,
}

impl Meter {
    /// Opens the events on the main thread of `process`, or on this thread if that is `None`.
    pub fn open(process: Option<u32>) -> Self {
        let kinds: [(Event, events::Event); 5] = [
            (Event::PageFaults, Software::PAGE_FAULTS.into()),
            (Event::CacheMisses, Hardware::CACHE_MISSES.into()),
            (Event::BranchMisses, Hardware::BRANCH_MISSES.into()),
            (Event::Instructions, Hardware::INSTRUCTIONS.into()),
            (Event::Cycles, Hardware::CPU_CYCLES.into()),
        ];
        let hybrid = hybrid_pmu_types(DEVICES.as_ref());
        let open = |(event, kind): (Event, events::Event)| {
            let pmus = if event.is_hardware() && !hybrid.is_empty() { &hybrid[..] } else { &[0] };
            let on_pmu = |pmu: &u64| {
                let mut builder = Builder::new().kind(kind.clone());
                builder.attrs_mut().config |= pmu << PMU_TYPE_SHIFT;
                match process {
                    Some(process) => builder.observe_pid(process as i32).build(),
                    None => builder.build(),
                }
            };
            (event, pmus.iter().map(on_pmu).collect::<io::Result<_>>().map_err(|error| why(&error)))
        };
        Self { events: kinds.into_iter().map(open).collect(), usage: Usage::default() }
    }

    /// Counts during `work`, adding to what has been counted so far.
    pub fn count<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.switch(Counter::enable);
        let result = work();
        self.switch(Counter::disable);
        result
    }

    /// Adds `getrusage` counts. The perf event for context switches reads 0 without privileges.
    pub(crate) fn add_usage(&mut self, usage: Usage) {
        self.usage.page_faults += usage.page_faults;
        self.usage.context_switches += usage.context_switches;
    }

    pub fn read(self) -> Counts {
        let read = |(event, counters): (Event, Result<Vec<Counter>, String>)| {
            let count = counters.and_then(|mut counters| {
                let readings = counters.iter_mut().map(Counter::read_count_and_time);
                scaled(&readings.collect::<io::Result<Vec<_>>>().map_err(|error| why(&error))?)
            });
            (event, count)
        };
        let mut counts = Counts(self.events.into_iter().map(read).collect());
        let whole = |total: i64| Ok(Count { total: total as f64, is_scaled: false });
        counts.0.insert(Event::ContextSwitches, whole(self.usage.context_switches));
        if counts.0[&Event::PageFaults].is_err() {
            counts.0.insert(Event::PageFaults, whole(self.usage.page_faults));
        }
        counts
    }

    fn switch(&mut self, action: fn(&mut Counter) -> io::Result<()>) {
        for (_, counters) in &mut self.events {
            if let Ok(Err(error)) = counters.as_mut().map(|all| all.iter_mut().try_for_each(action))
            {
                *counters = Err(why(&error));
            }
        }
    }
}

/// Sums one event over its PMUs, and scales the sum up if the event was multiplexed.
fn scaled(readings: &[CountAndTime]) -> Result<Count, String> {
    let enabled = readings.iter().map(|reading| reading.time_enabled).min().unwrap_or(0);
    let running: u64 = readings.iter().map(|reading| reading.time_running).sum();
    if running == 0 {
        return Err("no counter was free for them; stop other profilers, or free one with \
                    `sysctl kernel.nmi_watchdog=0`"
            .to_owned());
    }
    let counted: u64 = readings.iter().map(|reading| reading.count).sum();
    let factor = (enabled as f64 / running as f64).max(1.0);
    Ok(Count { total: counted as f64 * factor, is_scaled: running < enabled })
}

fn hybrid_pmu_types(devices: &Path) -> Vec<u64> {
    let pmu_type =
        |name| std::fs::read_to_string(devices.join(name).join("type")).ok()?.trim().parse().ok();
    HYBRID_PMUS.iter().filter_map(pmu_type).collect()
}

/// Describes why perf events failed, and how to fix that.
fn why(error: &io::Error) -> String {
    match error.raw_os_error() {
        Some(libc::ENOENT | libc::EOPNOTSUPP | libc::ENODEV) => {
            "this machine exposes no PMU for them; use bare metal, or a virtual machine with its PMU turned on"
                .to_owned()
        }
        Some(libc::EACCES | libc::EPERM) => {
            "perf events are not permitted; run `sysctl kernel.perf_event_paranoid=2`, and give a \
             container CAP_PERFMON"
                .to_owned()
        }
        Some(libc::ENOSYS) => "this Linux kernel or sandbox has no perf events; use one that has".to_owned(),
        _ => format!("perf events failed: {error}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading(count: u64, time_running: u64) -> CountAndTime {
        CountAndTime { count, time_enabled: 100, time_running }
    }

    #[test]
    fn an_event_that_took_turns_is_scaled_and_says_so() {
        assert_eq!(scaled(&[reading(50, 25)]), Ok(Count { total: 200.0, is_scaled: true }));
        assert_eq!(scaled(&[reading(0, 100)]), Ok(Count { total: 0.0, is_scaled: false }));
    }

    #[test]
    fn an_event_that_never_ran_is_not_a_zero() {
        assert!(scaled(&[reading(0, 0)]).unwrap_err().contains("no counter was free"));
    }

    #[test]
    fn a_hybrid_cpus_kinds_of_core_add_up() {
        let whole = Ok(Count { total: 70.0, is_scaled: false });
        assert_eq!(scaled(&[reading(0, 0), reading(70, 100)]), whole);
        assert_eq!(scaled(&[reading(30, 40), reading(40, 60)]), whole);

        let devices = tempfile::tempdir().unwrap();
        for (name, pmu_type) in [("cpu_core", "4\n"), ("cpu_atom", "10\n"), ("software", "1\n")] {
            std::fs::create_dir(devices.path().join(name)).unwrap();
            std::fs::write(devices.path().join(name).join("type"), pmu_type).unwrap();
        }
        assert_eq!(hybrid_pmu_types(devices.path()), [4, 10]);
    }
}
