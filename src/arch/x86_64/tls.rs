//! The thread-local accesses that a linker rewrites when it makes an executable.

use object::elf::{self, RelocationType};

/// Puts a module's number in a slot, for `__tls_get_addr`. The next slot has an offset in its block.
pub(crate) const TLS_MODULE: RelocationType = elf::R_X86_64_DTPMOD64;
/// Puts a block's distance from the thread pointer in a slot, and so makes the loader fix one.
pub(crate) const TLS_DISTANCE: RelocationType = elf::R_X86_64_TPOFF64;

/// `lea slot(%rip), %rdi`, before its 32-bit displacement.
const LEA: [u8; 3] = [0x48, 0x8d, 0x3d];
const PREFIX: u8 = 0x66;

/// Finds each call of `__tls_get_addr` in `code`, which is at `address`, in the forms that the ABI
/// lets a linker rewrite. Gives its position and the instructions to put there. `distance` says how
/// far from the thread pointer the call's result would be, given its slot's address.
pub(crate) fn direct_tls_accesses(
    code: &[u8],
    address: u64,
    distance: impl Fn(u64) -> Option<i32>,
) -> Vec<(usize, Vec<u8>)> {
    let access = |at: usize| {
        let (displacement, call) = code[at..].strip_prefix(&LEA)?.split_first_chunk()?;
        let slot =
            (address + at as u64 + 7).wrapping_add_signed(i32::from_le_bytes(*displacement).into());
        let distance = distance(slot)?.to_le_bytes();
        // `xor %eax, %eax; mov %fs:(%rax), %rax; add $distance, %rax`
        let short = [&[0x31, 0xc0, 0x64, 0x48, 0x8b, 0x00, 0x48, 0x05][..], &distance].concat();
        match call {
            [0xe8, ..] => Some((at, short)),
            [0xff, 0x15, ..] => Some((at, [short, vec![0x90]].concat())),
            [PREFIX, PREFIX, 0x48, 0xe8, ..] | [PREFIX, 0x48, 0xff, 0x15, ..] => {
                // `mov %fs:0, %rax; lea distance(%rax), %rax`
                let long = [0x64, 0x48, 0x8b, 0x04, 0x25, 0, 0, 0, 0, 0x48, 0x8d, 0x80];
                let start = at.checked_sub(1).filter(|&start| code[start] == PREFIX)?;
                Some((start, [&long[..], &distance].concat()))
            }
            _ => None,
        }
    };
    (0..code.len()).filter_map(access).collect()
}
