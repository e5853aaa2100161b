//! The worker's view of shared memory.

use std::ffi::c_void;

use anyhow::{Context, Result};
use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};

use super::watch;
use crate::backend::data::Region;

/// Where arrays go. Every worker maps an array at the same address, and close to the others: AMD's
/// first-level cache finds a line by a hash of its virtual address, so it must learn the data again
/// when the address changes, and streams that lie megabytes apart can evict each other.
pub(crate) struct Addresses {
    next: usize,
    /// Unmapped bytes between arrays, where a stray access faults.
    gap: usize,
}

impl Addresses {
    pub(crate) fn with_gap(gap: usize) -> Self {
        Self { next: 0x10_0000_0000, gap }
    }
}

pub(crate) struct Mapping {
    address: *mut c_void,
    len: usize,
}

impl Mapping {
    pub fn new(region: &Region, is_writable: bool, addresses: &mut Addresses) -> Result<Self> {
        let file = fs_err::OpenOptions::new().read(true).write(is_writable).open(&region.file)?;
        let protection =
            if is_writable { ProtFlags::READ | ProtFlags::WRITE } else { ProtFlags::READ };
        let wanted = addresses.next as *mut c_void;
        addresses.next += region.len + addresses.gap;
        // SAFETY: without MAP_FIXED the address is a hint, and nothing that exists is replaced.
        let address = unsafe {
            mmap(
                wanted,
                region.len,
                protection,
                MapFlags::SHARED | MapFlags::POPULATE,
                &file,
                region.offset as u64,
            )
        };
        let address = address.with_context(|| format!("cannot map `{}`", region.name))?;
        watch::add_array(&region.name, address as usize..address as usize + region.len);
        Ok(Self { address, len: region.len })
    }

    pub fn address(&self) -> *mut u8 {
        self.address.cast()
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        watch::remove_array(self.address as usize);
        // SAFETY: this is the whole of a mapping that `new` made, and no reference points into it.
        let _ = unsafe { munmap(self.address, self.len) };
    }
}
