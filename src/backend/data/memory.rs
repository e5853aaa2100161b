//! Memory that the harness shares with its workers.

use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;

use anyhow::{Context, Result};
use memmap2::{MmapMut, MmapOptions, RemapOptions};
use rustix::fs::{MemfdFlags, memfd_create};

use super::layout::Region;

pub(crate) struct Memory {
    file: File,
    map: MmapMut,
}

pub(crate) fn whole_pages(bytes: usize) -> usize {
    bytes.next_multiple_of(rustix::param::page_size())
}

impl Memory {
    pub fn new() -> Result<Self> {
        Self::of(1)
    }

    /// At least `len` zero bytes, in fresh pages.
    pub fn of(len: usize) -> Result<Self> {
        let file = File::from(memfd_create("yardstick-data", MemfdFlags::CLOEXEC)?);
        file.set_len(whole_pages(len.max(1)) as u64)?;
        // SAFETY: only workers share the file, they never resize it, and they run only while the
        // harness is waiting for a reply and holds no reference into it.
        let map = unsafe { MmapOptions::new().populate().map_mut(&file) }
            .context("cannot map shared memory")?;
        Ok(Self { file, map })
    }

    pub(crate) fn grow_to(&mut self, len: usize) -> Result<()> {
        let (old, len) = (self.map.len(), whole_pages(len));
        if len > old {
            self.file.set_len(len as u64)?;
            // SAFETY: the file is now as long as the mapping.
            unsafe { self.map.remap(len, RemapOptions::new().may_move(true)) }
                .context("cannot map shared memory")?;
            // Only a saving, which older kernels lack: one call in place of a fault for each page.
            let _ = self.map.advise_range(memmap2::Advice::PopulateRead, old, len - old);
        }
        Ok(())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.map
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.map
    }

    /// How a worker finds the pages that hold `range`, which starts on a page.
    pub fn region(&self, name: &str, range: Range<usize>) -> Region {
        Region {
            name: name.to_owned(),
            file: format!("/proc/{}/fd/{}", std::process::id(), self.file.as_raw_fd()).into(),
            offset: range.start,
            len: whole_pages(range.len()),
        }
    }
}
