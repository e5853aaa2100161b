//! Both clocks, read around calls and nothing else.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

use super::observe;
use crate::backend::worker::Sample;

/// Time that CPU time misses counts as waiting from this share of the sample.
const WAITING_SHARE: u64 = 100;

/// No other process gets a turn within a stretch this short.
const UNBROKEN: Duration = Duration::from_micros(10);

/// The CPU time of all other threads when the last sample ended.
static OTHERS_SO_FAR: AtomicU64 = AtomicU64::new(0);

pub(crate) struct Stopwatch {
    sample: Sample,
    usage: libc::rusage,
    process_ns: u64,
    thread_ns: u64,
    /// The latest time at which CPU time was read, and that reading.
    both: (Instant, u64),
    last_stop: Instant,
}

impl Stopwatch {
    pub fn new() -> Self {
        let (usage, thread_ns) = (usage(), cpu_ns(ClockId::ThreadCPUTime));
        let (process_ns, now) = (cpu_ns(ClockId::ProcessCPUTime), Instant::now());
        Self {
            sample: Sample::default(),
            usage,
            thread_ns,
            process_ns,
            both: (now, thread_ns),
            last_stop: now,
        }
    }

    /// Reading CPU time is a system call, which leaves the next few hundred nanoseconds slow. So it is
    /// read only after a stretch in which the thread may have lost the core.
    #[inline(always)]
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        if observe::is_observing() {
            return observe::calls(work);
        }
        if self.last_stop.elapsed() > UNBROKEN {
            self.lost_ns();
        }
        let start = Instant::now();
        let result = work();
        self.last_stop = Instant::now();
        let wall = self.last_stop - start;
        let wall_ns = wall.as_nanos() as u64;
        self.sample.cpu_ns +=
            wall_ns.saturating_sub(if wall > UNBROKEN { self.lost_ns() } else { 0 });
        self.sample.wall_ns += wall_ns;
        self.sample.readings += 1;
        result
    }

    /// How long the thread has been off the core since both clocks were last read together.
    fn lost_ns(&mut self) -> u64 {
        // The wall clock is innermost, so that the cost of the other does not count as lost.
        let (wall, cpu) = (self.both.0.elapsed(), cpu_ns(ClockId::ThreadCPUTime));
        let (_, earlier_cpu) = std::mem::replace(&mut self.both, (Instant::now(), cpu));
        (wall.as_nanos() as u64).saturating_sub(cpu - earlier_cpu)
    }

    pub(crate) fn finish(self) -> Sample {
        let Sample { wall_ns, cpu_ns: clocked_ns, .. } = self.sample;
        let [process_ns, thread_ns] = [ClockId::ProcessCPUTime, ClockId::ThreadCPUTime].map(cpu_ns);
        let others_ns = process_ns.saturating_sub(thread_ns);
        let (process_ns, thread_ns) = (process_ns - self.process_ns, thread_ns - self.thread_ns);
        let usage = usage();
        // These are the times that the thread gave up the core of its own accord.
        let asleep_ns = if usage.ru_nvcsw > self.usage.ru_nvcsw {
            wall_ns.saturating_sub(clocked_ns)
        } else {
            0
        };
        let missed_ns = asleep_ns.max(process_ns.saturating_sub(thread_ns));
        Sample {
            other_threads_ns: others_ns.saturating_sub(OTHERS_SO_FAR.fetch_max(others_ns, Relaxed)),
            unclocked_ns: thread_ns.saturating_sub(clocked_ns),
            page_faults: (usage.ru_minflt - self.usage.ru_minflt) as u64,
            waited: missed_ns > wall_ns / WAITING_SHARE,
            ..self.sample
        }
    }
}

fn cpu_ns(clock: ClockId) -> u64 {
    let time = clock_gettime(clock);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

fn usage() -> libc::rusage {
    // SAFETY: all zeros is a valid `rusage`, and getrusage only writes to it.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
        usage
    }
}
