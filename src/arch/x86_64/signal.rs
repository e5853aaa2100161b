//! Reads the processor's state in a signal handler.

use std::ffi::c_void;

pub(crate) struct SignalContext<'a>(&'a libc::ucontext_t);

impl SignalContext<'_> {
    /// # Safety
    /// `context` must be the third argument of a running `SA_SIGINFO` handler.
    pub unsafe fn new(context: *mut c_void) -> Self {
        // SAFETY: the kernel passes such a handler a valid `ucontext_t`.
        Self(unsafe { &*context.cast() })
    }

    pub(crate) fn instruction_pointer(&self) -> u64 {
        self.0.uc_mcontext.gregs[libc::REG_RIP as usize] as u64
    }

    /// Whether a page fault came from a store.
    pub(crate) fn was_writing(&self) -> bool {
        const WRITE: i64 = 2;
        self.0.uc_mcontext.gregs[libc::REG_ERR as usize] & WRITE != 0
    }
}
