//! Untimed passes that watch exactly the stretches that the clock would.

use std::cell::RefCell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crate::counters::{Counts, Meter, Usage, valgrind};

static IS_OBSERVING: AtomicBool = AtomicBool::new(false);
static IS_IDLE: AtomicBool = AtomicBool::new(false);
static IS_IN_CALLS: AtomicBool = AtomicBool::new(false);
thread_local!(static METER: RefCell<Option<Meter>> = const { RefCell::new(None) });

/// Runs `pass` with the stopwatch handing its stretches to [`calls`].
pub(crate) fn watch<T>(pass: impl FnOnce() -> T) {
    IS_OBSERVING.store(true, Relaxed);
    pass();
    IS_OBSERVING.store(false, Relaxed);
}

/// Counts the stretches of `pass`. If `is_idle`, the meter is only switched on and off for each,
/// while Valgrind still sees the stretch itself.
pub(crate) fn count<T>(is_idle: bool, pass: impl FnOnce() -> T) -> Counts {
    METER.set(Some(Meter::open(std::process::id())));
    IS_IDLE.store(is_idle, Relaxed);
    watch(pass);
    METER.take().map(Meter::read).unwrap_or_default()
}

pub(crate) fn is_observing() -> bool {
    IS_OBSERVING.load(Relaxed)
}

pub(crate) fn is_in_calls() -> bool {
    IS_IN_CALLS.load(SeqCst)
}

#[cold]
pub fn calls<T>(work: impl FnOnce() -> T) -> T {
    METER.with_borrow_mut(|meter| {
        let Some(meter) = meter else {
            IS_IN_CALLS.store(true, SeqCst);
            let result = work();
            IS_IN_CALLS.store(false, SeqCst);
            return result;
        };
        let before = Usage::of_this_thread();
        let is_idle = IS_IDLE.load(Relaxed);
        meter.start();
        if is_idle {
            meter.stop();
        }
        // One copy of this code serves both cases, so that Valgrind's two counts differ only by `work`.
        let result = valgrind::between_marks(work);
        meter.stop();
        meter.add_usage(Usage::of_this_thread().since(before));
        result
    })
}
