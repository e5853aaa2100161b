//! What x86-64 compilers and linkers put in a shared object.

use object::elf::{self, RelocationType};

use crate::arch::Relocation;

pub(crate) const TARGET_TRIPLE: &str = "x86_64-unknown-linux-gnu";
pub(crate) const PAGE_BYTES: u64 = 4096;
/// A PLT stub jumps through its slot within this many instructions: `endbr64`, then `jmp`.
pub(crate) const PLT_STUB_INSTRUCTIONS: usize = 2;

pub(crate) fn relocation(r_type: RelocationType) -> Relocation {
    match r_type {
        elf::R_X86_64_RELATIVE | elf::R_X86_64_IRELATIVE => Relocation::Relative,
        elf::R_X86_64_64 | elf::R_X86_64_GLOB_DAT | elf::R_X86_64_JUMP_SLOT => Relocation::Symbol,
        _ => Relocation::Other,
    }
}

/// The targets of the jump table at `start`, whose entries are 32-bit offsets from there.
pub(crate) fn jump_table_targets(table: &[u8], start: u64) -> impl Iterator<Item = u64> {
    let offsets = table.as_chunks().0.iter().map(|&entry| i32::from_le_bytes(entry));
    offsets.map(move |offset| start.wrapping_add_signed(offset.into()))
}
