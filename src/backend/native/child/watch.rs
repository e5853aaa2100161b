//! Catching a kernel that does more than compute: a stray write, a fork, a changed float mode.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};

use anyhow::{Result, bail, ensure};

use crate::arch::{FloatMode, SignalContext};

/// A fault this near to an array is put down to it.
const NEAR: usize = 1 << 20;

static CHANNEL: AtomicI32 = AtomicI32::new(-1);
static HAS_FORKED: AtomicBool = AtomicBool::new(false);
static ARRAYS: Mutex<Vec<WatchedArray>> = Mutex::new(Vec::new());

/// The replies are made ahead, since a signal handler must not allocate.
struct WatchedArray {
    pages: Range<usize>,
    wrote_inside: String,
    wrote_outside: String,
    read_outside: String,
}

pub(crate) struct Watch {
    float_mode: FloatMode,
}

impl Watch {
    pub fn install(channel: &File) -> Result<Self> {
        CHANNEL.store(channel.as_raw_fd(), Ordering::Relaxed);
        // SAFETY: all zeros is a valid `sigaction`.
        let mut action: libc::sigaction = unsafe { std::mem::zeroed() };
        action.sa_sigaction = on_fault as *const () as usize;
        // After one call the default returns, so that any other fault is an ordinary crash.
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND;
        // SAFETY: the handlers do only what is safe in a signal handler or a forked child.
        let failed = unsafe {
            libc::sigaction(libc::SIGSEGV, &action, std::ptr::null_mut())
                | libc::pthread_atfork(Some(before_fork), None, Some(in_forked_child))
        };
        ensure!(failed == 0, "cannot install the worker's handlers");
        Ok(Self { float_mode: FloatMode::current() })
    }

    /// Call this after any of the build's code has run.
    pub fn check(&self) -> Result<()> {
        if let Some(changes) = self.float_mode.changes() {
            bail!("changed the floating-point mode ({changes})");
        }
        ensure!(
            !HAS_FORKED.load(Ordering::Relaxed),
            "forked, and another process's work cannot be timed or checked"
        );
        Ok(())
    }
}

pub(crate) fn add_array(name: &str, pages: Range<usize>) {
    let reply = |cause: String| serde_json::json!({ "Err": cause }).to_string() + "\n";
    ARRAYS.lock().expect("no holder panics").push(WatchedArray {
        pages,
        wrote_inside: reply(format!("wrote to its input `{name}`")),
        wrote_outside: reply(format!("wrote outside `{name}`")),
        read_outside: reply(format!("read outside `{name}`")),
    });
}

pub(crate) fn remove_array(start: usize) {
    ARRAYS.lock().expect("no holder panics").retain(|array| array.pages.start != start);
}

extern "C" fn on_fault(_signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: these are the arguments of an SA_SIGINFO handler for SIGSEGV.
    let (address, context) = unsafe { ((*info).si_addr() as usize, SignalContext::new(context)) };
    let Ok(arrays) = ARRAYS.try_lock() else { return };
    let distance = |array: &&WatchedArray| {
        address.abs_diff(address.clamp(array.pages.start, array.pages.end - 1))
    };
    let Some(array) = arrays.iter().min_by_key(distance).filter(|array| distance(array) < NEAR)
    else {
        return;
    };
    let reply = match (context.was_writing(), array.pages.contains(&address)) {
        (true, true) => &array.wrote_inside,
        (true, false) => &array.wrote_outside,
        (false, _) => &array.read_outside,
    };
    // SAFETY: both calls are safe in a signal handler, and the bytes are the reply's own.
    unsafe {
        libc::write(CHANNEL.load(Ordering::Relaxed), reply.as_ptr().cast(), reply.len());
        libc::_exit(1);
    }
}

extern "C" fn before_fork() {
    HAS_FORKED.store(true, Ordering::Relaxed);
}

/// A child that lived on would answer the harness too, and write to the next build's outputs.
extern "C" fn in_forked_child() {
    // SAFETY: `_exit` is safe in a forked child.
    unsafe { libc::_exit(0) }
}
