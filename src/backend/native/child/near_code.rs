//! Copies of the timed loop that call their kernel directly, as an ordinary program's loop does.
//!
//! A call through a register costs about a nanosecond more, during which a short kernel's own work
//! is free. Two functions that took 1.6 and 1.1 ns both read 1.8.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::FileExt;

use memmap2::{Mmap, MmapOptions};
use rustix::fs::{MemfdFlags, memfd_create};

use super::loader::Function;
use crate::arch::{CallLoop, RETURN, empty_function};

/// Room for the loops of about a thousand kernels. Later ones are called through a register.
const BYTES: u64 = 512 << 10;

/// The loops for one library. A call over more than about a megabyte costs another cycle, so this
/// must be made just before the library is loaded, and the system then maps the two side by side.
pub(super) struct NearCode {
    file: File,
    code: Mmap,
    used: usize,
    copies: HashMap<(CallLoop, Function), CallLoop>,
}

impl NearCode {
    /// It lives as long as the process, as a library does.
    pub fn new() -> std::io::Result<&'static RefCell<Self>> {
        let file = File::from(memfd_create("yardstick-loops", MemfdFlags::CLOEXEC)?);
        file.set_len(BYTES)?;
        // The harness's own empty function is too far away.
        file.write_all_at(RETURN, 0)?;
        // SAFETY: only this type writes to the file, and only to bytes that have never been run.
        let code = unsafe { MmapOptions::new().map_exec(&file) }?;
        Ok(Box::leak(Box::new(
            Self { file, code, used: RETURN.len(), copies: HashMap::new() }.into(),
        )))
    }

    /// A copy of `general` that calls `function` directly, if there is room and it is within reach.
    pub fn direct_loop(&mut self, general: CallLoop, function: Function) -> Option<CallLoop> {
        if let Some(&copy) = self.copies.get(&(general, function)) {
            return Some(copy);
        }
        let base = self.code.as_ptr() as usize;
        let target = if function == empty_function as Function { base } else { function as usize };
        let (address, bytes) = general.calling_directly(target, base + self.used)?;
        let start = address - base;
        let place = self.code.get(start..start + bytes.len())?;
        self.file.write_all_at(&bytes, start as u64).ok()?;
        // This takes the page faults, which would otherwise fall in a sample.
        std::hint::black_box([place[0], place[bytes.len() - 1], self.code[0]]);
        self.used = start + bytes.len();
        // SAFETY: those are the bytes for that address, and they stay mapped for good.
        let copy = unsafe { CallLoop::at(address) };
        Some(*self.copies.entry((general, function)).or_insert(copy))
    }
}
