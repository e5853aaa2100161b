//! Untimed passes that watch exactly the stretches that the clock would.

use std::cell::RefCell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crate::counters::{Meter, Usage, valgrind};

static IS_OBSERVING: AtomicBool = AtomicBool::new(false);
static IS_IN_CALLS: AtomicBool = AtomicBool::new(false);
thread_local!(static METER: RefCell<Option<Meter>> = const { RefCell::new(None) });

/// Runs `pass` with the stopwatch handing its stretches to [`calls`], and gives the meter back.
pub fn with<T>(meter: Option<Meter>, pass: impl FnOnce() -> T) -> Option<Meter> {
    METER.set(meter);
    IS_OBSERVING.store(true, Relaxed);
    pass();
    IS_OBSERVING.store(false, Relaxed);
    METER.take()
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
        let result = meter.count(|| valgrind::between_marks(work));
        meter.add_usage(Usage::of_this_thread().since(before));
        result
    })
}
