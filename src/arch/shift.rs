//! Shifts a linked library to another offset within its pages.
//!
//! The dynamic linker chooses only the page, so a loop that straddles two pages, or collides with
//! another in the branch predictor, does so in every process. Position-independent code does not
//! mind where it is, provided that the whole library moves as one and its tables say so.

use std::fs::File;
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result, anyhow, bail, ensure};
use object::elf::{self as format, Dyn64, FileHeader64, ProgramHeader64, Rela64, Sym64};
use object::pod::{self, Pod};
use object::read::elf::SectionHeader;
use object::{Endianness, U64};

use super::{PAGE_BYTES as PAGE, Relocation};
use crate::elf;

const ENDIAN: Endianness = Endianness::Little;
/// The smallest shift, because compilers assume this alignment without declaring it.
const MIN_STEP: u64 = 16;
const LARGEST_IMAGE: u64 = 1 << 30;
const ADDRESS_TAGS: [format::DynamicTag; 14] = [
    format::DT_PLTGOT,
    format::DT_HASH,
    format::DT_GNU_HASH,
    format::DT_STRTAB,
    format::DT_SYMTAB,
    format::DT_RELA,
    format::DT_JMPREL,
    format::DT_INIT,
    format::DT_FINI,
    format::DT_INIT_ARRAY,
    format::DT_FINI_ARRAY,
    format::DT_VERSYM,
    format::DT_VERDEF,
    format::DT_VERNEED,
];
/// The sections that hold addresses.
const TABLES: [format::SectionType; 5] =
    [format::SHT_DYNAMIC, format::SHT_DYNSYM, format::SHT_RELA, format::SHT_REL, format::SHT_RELR];

type Segment = ProgramHeader64<Endianness>;

/// Writes `library` to the empty file `new`, shifted to the page offset that `choice` picks. The
/// copy keeps every section's alignment. It has no section headers, so it is only fit for loading.
/// Returns the distance added to every address, which is then also its offset in the file.
///
/// The pieces go straight to the file: in a fresh worker, a buffer's page faults cost more than the
/// samples of a round.
pub fn write_shifted(library: &[u8], choice: u64, new: &File) -> Result<u64> {
    let file = elf::parse(library)?;
    let sections = file.elf_section_table();
    let loaded =
        || sections.iter().filter(|section| section.sh_flags(ENDIAN).contains(format::SHF_ALLOC));
    let step =
        loaded().map(|section| section.sh_addralign(ENDIAN)).max().context("it has no sections")?;
    ensure!(step < PAGE, "it is aligned to pages");
    // The first page is for the new headers.
    let distance = PAGE + choice.wrapping_mul(step.max(MIN_STEP)) % PAGE;

    let mut segments: Vec<Segment> = file.elf_program_headers().to_vec();
    segments.retain(|segment| {
        use format::{PT_DYNAMIC, PT_GNU_EH_FRAME, PT_GNU_STACK, PT_LOAD, PT_TLS};
        [PT_LOAD, PT_DYNAMIC, PT_TLS, PT_GNU_EH_FRAME, PT_GNU_STACK]
            .contains(&segment.p_type.get(ENDIAN))
    });
    lay_out(library, &mut segments, distance, new)?;
    for section in loaded().filter(|section| TABLES.contains(&section.sh_type(ENDIAN))) {
        let mut table = section.data(ENDIAN, library)?.to_vec();
        adjust_table(section.sh_type(ENDIAN), &mut table, distance)?;
        new.write_all_at(&table, section.sh_addr(ENDIAN) + distance)?;
    }

    // The dynamic linker takes a first address other than 0 as the place to load at. Identical
    // builds would then share addresses, and each would train the branch predictor for the other.
    let first = segments
        .iter_mut()
        .find(|segment| segment.p_type.get(ENDIAN) == format::PT_LOAD)
        .context("it has no segments")?;
    let start = first.p_vaddr.get(ENDIAN);
    [&mut first.p_filesz, &mut first.p_memsz].into_iter().for_each(|size| add(size, start));
    [&mut first.p_offset, &mut first.p_vaddr, &mut first.p_paddr]
        .into_iter()
        .for_each(|place| place.set(ENDIAN, 0));

    let mut header = *file.elf_header();
    header.e_phoff.set(ENDIAN, size_of::<FileHeader64<Endianness>>() as u64);
    header.e_phnum.set(ENDIAN, segments.len() as u16);
    header.e_shoff.set(ENDIAN, 0);
    header.e_shnum.set(ENDIAN, 0);
    let headers = [pod::bytes_of(&header), pod::bytes_of_slice(&segments)].concat();
    ensure!(headers.len() as u64 <= PAGE, "it has too many segments");
    new.write_all_at(&headers, 0)?;
    Ok(distance)
}

fn adjust_table(kind: format::SectionType, table: &mut [u8], distance: u64) -> Result<()> {
    match kind {
        format::SHT_DYNAMIC => {
            let entries = entries::<Dyn64<Endianness>>(table)?.iter_mut();
            for entry in entries.filter(|entry| ADDRESS_TAGS.contains(&entry.d_tag.get(ENDIAN))) {
                add(&mut entry.d_val, distance);
            }
        }
        format::SHT_DYNSYM => {
            for symbol in entries::<Sym64<Endianness>>(table)? {
                let has_place =
                    ![format::SHN_UNDEF, format::SHN_ABS].contains(&symbol.st_shndx.get(ENDIAN));
                if has_place && symbol.st_type() != format::STT_TLS {
                    add(&mut symbol.st_value, distance);
                }
            }
        }
        format::SHT_RELA => {
            for relocation in entries::<Rela64<Endianness>>(table)? {
                add(&mut relocation.r_offset, distance);
                if super::relocation(relocation.r_type(ENDIAN, false)) == Relocation::Relative {
                    let addend = &mut relocation.r_addend;
                    addend.set(ENDIAN, addend.get(ENDIAN).wrapping_add(distance as i64));
                }
            }
        }
        _ => bail!("its relocations are packed"),
    }
    Ok(())
}

/// Writes each segment at a file offset equal to its new address, so that segments which now share
/// a page agree on its contents. The later segment's permissions apply to that page.
fn lay_out(old: &[u8], segments: &mut [Segment], distance: u64, new: &File) -> Result<()> {
    let (mut end, mut code_end) = (PAGE, 0);
    for segment in segments {
        let (from, size) = (segment.p_offset.get(ENDIAN) as usize, segment.p_filesz.get(ENDIAN));
        add(&mut segment.p_vaddr, distance);
        (segment.p_offset, segment.p_paddr) = (segment.p_vaddr, segment.p_vaddr);
        if segment.p_type.get(ENDIAN) != format::PT_LOAD {
            continue;
        }
        let (start, flags) = (segment.p_vaddr.get(ENDIAN), segment.p_flags.get(ENDIAN));
        ensure!(
            start >= end && start + size <= LARGEST_IMAGE,
            "its segments are out of order or too large"
        );
        end = start + size;
        new.write_all_at(old.get(from..from + size as usize).context("it is cut short")?, start)?;
        segment.p_align.set(ENDIAN, PAGE);
        if flags.contains(format::PF_X) {
            code_end = end;
        } else if start / PAGE * PAGE < code_end {
            ensure!(!flags.contains(format::PF_W), "its code and its variables would share a page");
            segment.p_flags.set(ENDIAN, flags | format::PF_X);
        }
    }
    // A last segment of only zeros may still share a page with the file.
    Ok(new.set_len(end)?)
}

fn entries<T: Pod>(table: &mut [u8]) -> Result<&mut [T]> {
    pod::slice_from_all_bytes_mut(table).map_err(|()| anyhow!("a table of its is not whole"))
}

fn add(address: &mut U64<Endianness>, distance: u64) {
    address.set(ENDIAN, address.get(ENDIAN).wrapping_add(distance));
}
