//! Making a library reach its thread-local variables as an executable would.
//!
//! In a shared object each access calls `__tls_get_addr`. An executable's linker replaces that call
//! with an offset from the thread pointer, and this does the same once the library is loaded.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result};
use object::elf::{PF_X, PT_LOAD, Rela64, SHT_RELA};
use object::read::elf::{ProgramHeader, SectionHeader, Sym};
use object::{Endianness, Object, ObjectSegment, SymbolIndex};

use crate::arch::{TLS_DISTANCE, TLS_MODULE, direct_tls_accesses};
use crate::elf;
use crate::toolchain::TLS_MARKER;

const ENDIAN: Endianness = Endianness::Little;

pub(crate) struct ThreadLocals {
    /// The address of the word in which the loader will put the block's distance.
    marker: u64,
    /// By the address of its slot, each variable's offset in the block.
    offsets: HashMap<u64, i64>,
}

impl ThreadLocals {
    /// Has `library` ask the loader for a block at a fixed distance from every thread's pointer, by
    /// changing the marker's relocation. `None` if it calls for no thread-local variables.
    pub fn prepare(library: &mut [u8]) -> Result<Option<Self>> {
        let file = elf::parse(library)?;
        let (mut marker, mut offsets) = (None, HashMap::new());
        for section in file.elf_section_table().iter().filter(|it| it.sh_type(ENDIAN) == SHT_RELA) {
            let relocations: &[Rela64<Endianness>] = section.data_as_array(ENDIAN, file.data())?;
            for (index, relocation) in relocations.iter().enumerate() {
                let (slot, symbol) =
                    (relocation.r_offset.get(ENDIAN), relocation.r_sym(ENDIAN, false));
                let symbols = file.elf_dynamic_symbol_table();
                let name = symbols
                    .symbol(SymbolIndex(symbol as usize))
                    .and_then(|it| it.name(ENDIAN, symbols.strings()));
                if name == Ok(TLS_MARKER.as_bytes()) {
                    let position =
                        section.sh_offset(ENDIAN) as usize + index * size_of_val(relocation);
                    marker = Some((position, *relocation));
                } else if symbol == 0 && relocation.r_type(ENDIAN, false) == TLS_MODULE {
                    let word = file.segments().find_map(|it| it.data_range(slot + 8, 8).ok()?);
                    offsets.insert(
                        slot,
                        i64::from_le_bytes(word.context("a slot is not stored")?.try_into()?),
                    );
                }
            }
        }
        let Some((position, mut relocation)) = marker.filter(|_| !offsets.is_empty()) else {
            return Ok(None);
        };
        relocation.set_r_info(ENDIAN, false, 0, TLS_DISTANCE);
        library[position..][..size_of_val(&relocation)]
            .copy_from_slice(object::bytes_of(&relocation));
        Ok(Some(Self { marker: relocation.r_offset.get(ENDIAN), offsets }))
    }

    /// Rewrites the accesses in `copy`, the file that was loaded, whose code pages are still shared
    /// with it. `base` is where the library's address 0 is, and `shift` is how far `copy` moved it.
    pub(crate) fn rewrite(
        &self,
        library: &[u8],
        copy: &File,
        base: u64,
        shift: Option<u64>,
    ) -> Result<()> {
        // SAFETY: the marker is a word of the loaded library's data.
        let block = unsafe { ((base + self.marker) as *const i64).read() };
        let distance = |slot| i32::try_from(block + self.offsets.get(&slot)?).ok();
        for segment in elf::parse(library)?.elf_program_headers() {
            if segment.p_type(ENDIAN) == PT_LOAD && segment.p_flags(ENDIAN).contains(PF_X) {
                let address = segment.p_vaddr(ENDIAN);
                let code = segment.data(ENDIAN, library).ok().context("it is cut short")?;
                let start = shift.map_or(segment.p_offset(ENDIAN), |shift| address + shift);
                for (position, instructions) in direct_tls_accesses(code, address, distance) {
                    copy.write_all_at(&instructions, start + position as u64)?;
                }
            }
        }
        Ok(())
    }
}
