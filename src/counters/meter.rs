//! Counts user-space perf events in all the threads of a process.

use std::io;

use perf_event::events::{self, Hardware, Software};
use perf_event::{Builder, CountAndTime, Counter};
use rustix::process::Pid;
use rustix::thread::sched_getaffinity;

use super::{Count, Counts, Usage};
use crate::results::Event;
use crate::topology;

/// The bit position of the PMU type in a generic hardware event's config.
const PMU_TYPE_SHIFT: u32 = 32;

/// Each event is opened separately. A perf group counts nothing unless all of its events fit the
/// PMU at once, whereas single events are multiplexed and can be scaled.
pub(crate) struct Meter {
    events: Vec<(Event, Result<Vec<ThreadCounters>, String>)>,
    usage: Usage,
}

/// One event in one thread, with a counter for each kind of core that the thread may run on.
type ThreadCounters = Vec<Counter>;

impl Meter {
    /// Opens the events on the threads of `process`, and on any that they go on to start.
    pub fn open(process: u32) -> Self {
        let kinds: [(Event, events::Event); 5] = [
            (Event::PageFaults, Software::PAGE_FAULTS.into()),
            (Event::CacheMisses, Hardware::CACHE_MISSES.into()),
            (Event::BranchMisses, Hardware::BRANCH_MISSES.into()),
            (Event::Instructions, Hardware::INSTRUCTIONS.into()),
            (Event::Cycles, Hardware::CPU_CYCLES.into()),
        ];
        let threads = threads(process);
        let open = |(event, kind): (Event, events::Event)| {
            let on_thread = |(thread, pmus): &(i32, Vec<u64>)| {
                let on_pmu = |pmu: &u64| {
                    let mut builder = Builder::new().kind(kind.clone()).observe_pid(*thread);
                    builder.inherit(true).attrs_mut().config |= pmu << PMU_TYPE_SHIFT;
                    builder.build()
                };
                let pmus = if event.is_hardware() && !pmus.is_empty() { &pmus[..] } else { &[0] };
                pmus.iter().map(on_pmu).collect::<io::Result<ThreadCounters>>()
            };
            // A thread may have ended since it was listed.
            let is_alive = |opened: &io::Result<_>| {
                opened.as_ref().err().and_then(io::Error::raw_os_error) != Some(libc::ESRCH)
            };
            let opened: io::Result<_> = threads.iter().map(on_thread).filter(is_alive).collect();
            (event, opened.map_err(|error| why(&error)))
        };
        Self { events: kinds.into_iter().map(open).collect(), usage: Usage::default() }
    }

    /// Counts during `work`, adding to what has been counted so far.
    pub fn count<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.start();
        let result = work();
        self.stop();
        result
    }

    pub(crate) fn start(&mut self) {
        self.switch(Counter::enable);
    }

    pub(crate) fn stop(&mut self) {
        self.switch(Counter::disable);
    }

    /// Adds `getrusage` counts. The perf event for context switches reads 0 without privileges.
    pub(crate) fn add_usage(&mut self, usage: Usage) {
        self.usage.page_faults += usage.page_faults;
        self.usage.context_switches += usage.context_switches;
    }

    pub fn read(self) -> Counts {
        let read = |(event, threads): (Event, Result<Vec<ThreadCounters>, String>)| {
            let count = threads.and_then(|mut threads| {
                let of_thread = |counters: &mut ThreadCounters| {
                    counters.iter_mut().map(Counter::read_count_and_time).collect()
                };
                let readings: io::Result<Vec<_>> = threads.iter_mut().map(of_thread).collect();
                scaled(&readings.map_err(|error| why(&error))?)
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
        for (_, threads) in &mut self.events {
            let switched =
                threads.as_mut().map(|all| all.iter_mut().flatten().try_for_each(action));
            if let Ok(Err(error)) = switched {
                *threads = Err(why(&error));
            }
        }
    }
}

/// Each thread of a process, with the PMUs of a hybrid CPU whose cores it may run on. Opening any
/// other could fail, as it does when that PMU's cores are offline.
fn threads(process: u32) -> Vec<(i32, Vec<u64>)> {
    let pmus = topology::hybrid_pmus();
    let with_pmus = |thread: i32| {
        let allowed = sched_getaffinity(Pid::from_raw(thread)).ok()?;
        let usable = pmus.iter().filter(|pmu| pmu.cores.iter().any(|&id| allowed.is_set(id)));
        Some((thread, usable.map(|pmu| pmu.perf_type).collect()))
    };
    let listed = std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    listed.filter_map(|entry| with_pmus(entry.file_name().to_str()?.parse().ok()?)).collect()
}

/// Sums one event over its threads and their PMUs, and scales the sum up if it was multiplexed.
/// Both of a reading's times pass only while its thread runs.
fn scaled(threads: &[Vec<CountAndTime>]) -> Result<Count, String> {
    let enabled = |readings: &Vec<CountAndTime>| readings.iter().map(|it| it.time_enabled).min();
    let enabled: u64 = threads.iter().filter_map(enabled).sum();
    let running: u64 = threads.iter().flatten().map(|reading| reading.time_running).sum();
    if running == 0 {
        return Err("no counter was free for them; stop other profilers, or free one with \
                    `sysctl kernel.nmi_watchdog=0`"
            .to_owned());
    }
    let counted: u64 = threads.iter().flatten().map(|reading| reading.count).sum();
    let factor = (enabled as f64 / running as f64).max(1.0);
    Ok(Count { total: counted as f64 * factor, is_scaled: running < enabled })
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
        assert_eq!(scaled(&[vec![reading(50, 25)]]), Ok(Count { total: 200.0, is_scaled: true }));
        assert_eq!(scaled(&[vec![reading(0, 100)]]), Ok(Count { total: 0.0, is_scaled: false }));
    }

    #[test]
    fn an_event_that_never_ran_is_not_a_zero() {
        assert!(scaled(&[vec![reading(0, 0)]]).unwrap_err().contains("no counter was free"));
    }

    #[test]
    fn a_hybrid_cpus_kinds_of_core_add_up() {
        let whole = Ok(Count { total: 70.0, is_scaled: false });
        assert_eq!(scaled(&[vec![reading(0, 0), reading(70, 100)]]), whole);
        assert_eq!(scaled(&[vec![reading(30, 40), reading(40, 60)]]), whole);
    }

    #[test]
    fn threads_add_up_and_one_that_slept_changes_nothing() {
        let asleep = CountAndTime { count: 0, time_enabled: 0, time_running: 0 };
        let threads = [vec![reading(30, 100)], vec![asleep], vec![reading(40, 100)]];
        assert_eq!(scaled(&threads), Ok(Count { total: 70.0, is_scaled: false }));
    }
}
