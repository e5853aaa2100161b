//! Finding where a kernel runs, with a timer whose signal records the instruction pointer.

use std::collections::BTreeMap;
use std::ffi::{CString, c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicPtr, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::kernel::BoundKernel;
use super::{loader, observe};
use crate::arch::SignalContext;
use crate::backend::worker::Calls;
use crate::inspect::{AddressSamples, Location};

const SHORTEST_INTERVAL_NS: u64 = 40_000;
/// A long call is sampled this many times, evenly, so that each of its phases is seen.
const SAMPLES_OF_A_LONG_CALL: u64 = 1000;
/// Each request for calls lasts about this many intervals.
const INTERVALS_A_STEP: u64 = 25;
/// For a kernel so short that few signals land in it.
const MAX_SIGNALS: usize = 10_000;
/// For a kernel that blocks the signal.
const PATIENCE: Duration = Duration::from_secs(3);

static ADDRESSES: [AtomicU64; MAX_SIGNALS] = [const { AtomicU64::new(0) }; MAX_SIGNALS];
static SIGNALS: AtomicUsize = AtomicUsize::new(0);
static TIMER: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
static INTERVAL_NS: AtomicI64 = AtomicI64::new(0);

/// Calls the kernel until about `wanted` samples have landed in it, and finds `imports` too.
pub fn profile(
    kernel: &mut BoundKernel,
    wanted: u64,
    call_ns: u64,
    imports: &[String],
) -> Result<AddressSamples> {
    let interval_ns = SHORTEST_INTERVAL_NS.max(call_ns / SAMPLES_OF_A_LONG_CALL);
    let mut samples = BTreeMap::<u64, (Option<Location>, u64)>::new();
    let (mut calls, mut read, mut found) = (1, 0, 0);
    let timer = Timer::start(interval_ns)?;
    let started = Instant::now();
    while found < wanted && read < MAX_SIGNALS && started.elapsed() < PATIENCE {
        let step = Instant::now();
        observe::watch(|| kernel.sample(Calls::first(calls)));
        if step.elapsed() < Duration::from_nanos(INTERVALS_A_STEP * interval_ns / 2) {
            calls *= 2;
        }
        let signals = SIGNALS.load(Relaxed).min(MAX_SIGNALS);
        for address in ADDRESSES[read..signals].iter().map(|address| address.load(Relaxed)) {
            let (location, count) = samples.entry(address).or_insert_with(|| (locate(address), 0));
            *count += 1;
            found += u64::from(location.is_some());
        }
        read = signals;
    }
    drop(timer);

    let import = |name: &String| {
        let symbol = CString::new(name.as_str()).ok()?;
        // SAFETY: the name is a C string, and the address is only looked up.
        let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, symbol.as_ptr()) };
        Some((name.clone(), locate(address as u64)?))
    };
    Ok(AddressSamples {
        samples: samples.into_values().filter_map(|(at, count)| Some((at?, count))).collect(),
        imports: imports.iter().filter_map(import).collect(),
    })
}

/// `None` for address 0, which stands for a signal between calls, and for the harness's own code.
fn locate(address: u64) -> Option<Location> {
    let harness = loader::file_holding(locate as *const c_void).map(|(_, base)| base);
    match loader::file_holding(address as *const c_void) {
        Some((_, base)) if Some(base) == harness => None,
        Some((file, base)) => Some(Location {
            library: (!file.starts_with("/proc/self/fd")).then_some(file),
            address: address - base,
        }),
        None => {
            (address != 0).then(|| Location { library: Some("generated code".into()), address })
        }
    }
}

struct Timer;

impl Timer {
    /// Signals this thread alone, on the alternate stack, since a goroutine's own is too small.
    fn start(interval_ns: u64) -> Result<Self> {
        // SAFETY: all zeros is valid for both.
        let (mut action, mut event): (libc::sigaction, libc::sigevent) =
            unsafe { std::mem::zeroed() };
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        event.sigev_notify = libc::SIGEV_THREAD_ID;
        // SIGPROF is Go's, and runtimes take real-time signals from the low end.
        event.sigev_signo = libc::SIGRTMAX() - 2;
        event.sigev_notify_thread_id = rustix::thread::gettid().as_raw_pid();
        // SAFETY: the handler does only what a handler may, and each pointer outlives its call.
        let failed = unsafe {
            libc::sigaction(event.sigev_signo, &action, std::ptr::null_mut())
                | libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, TIMER.as_ptr())
        };
        ensure!(failed == 0, "cannot start a timer: {}", std::io::Error::last_os_error());
        SIGNALS.store(0, Relaxed);
        INTERVAL_NS.store(interval_ns as i64, Relaxed);
        arm();
        Ok(Self)
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        SIGNALS.store(MAX_SIGNALS, Relaxed);
        // SAFETY: `start` made this timer, and the handler no longer sets it.
        unsafe { libc::timer_delete(TIMER.load(Relaxed)) };
    }
}

/// One shot at a time, so that the kernel gets its turn however slow signals are.
fn arm() {
    const SECOND: i64 = 1_000_000_000;
    let ns = INTERVAL_NS.load(Relaxed);
    let once = libc::itimerspec {
        it_interval: libc::timespec { tv_sec: 0, tv_nsec: 0 },
        it_value: libc::timespec { tv_sec: ns / SECOND, tv_nsec: ns % SECOND },
    };
    // SAFETY: the timer exists, and a signal handler may set one.
    unsafe { libc::timer_settime(TIMER.load(Relaxed), 0, &once, std::ptr::null_mut()) };
}

extern "C" fn on_signal(_signal: c_int, _info: *mut libc::siginfo_t, context: *mut c_void) {
    if let Some(slot) = ADDRESSES.get(SIGNALS.fetch_add(1, Relaxed)) {
        // SAFETY: this is an SA_SIGINFO handler.
        let address = unsafe { SignalContext::new(context) }.instruction_pointer();
        slot.store(if observe::is_in_calls() { address } else { 0 }, Relaxed);
        arm();
    }
}
