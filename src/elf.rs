//! Reads symbols and dependencies from shared objects.

use std::collections::HashMap;

use anyhow::{Context, Result};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol};

pub type File<'data> = ElfFile64<'data, Endianness>;

pub fn parse(bytes: &[u8]) -> Result<File<'_>> {
    File::parse(bytes).context("it is not a 64-bit ELF file")
}

/// The address of every symbol that the library defines and exports.
pub fn exports(bytes: &[u8]) -> Result<HashMap<String, u64>> {
    addresses(parse(bytes)?.dynamic_symbols())
}

/// The address of every defined symbol, exported or not.
pub fn symbols(bytes: &[u8]) -> Result<HashMap<String, u64>> {
    addresses(parse(bytes)?.symbols())
}

/// Whether the library refers to a symbol of this name that it does not define.
pub(crate) fn imports(bytes: &[u8], name: &str) -> Result<bool> {
    Ok(parse(bytes)?.dynamic_symbols().any(|it| it.is_undefined() && it.name() == Ok(name)))
}

/// The size and alignment of the library's block of thread-local variables.
pub(crate) fn thread_locals(bytes: &[u8]) -> Result<(u64, u64)> {
    let file = parse(bytes)?;
    let (endian, mut segments) = (file.endian(), file.elf_program_headers().iter());
    let block = segments.find(|segment| segment.p_type.get(endian) == object::elf::PT_TLS);
    Ok(block.map_or((0, 0), |block| (block.p_memsz.get(endian), block.p_align.get(endian))))
}

fn addresses<'data>(
    symbols: impl Iterator<Item = impl ObjectSymbol<'data>>,
) -> Result<HashMap<String, u64>> {
    let defined = symbols.filter(|symbol| !symbol.is_undefined());
    defined.map(|symbol| Ok((symbol.name()?.to_owned(), symbol.address()))).collect()
}

/// The shared libraries that must be loaded with this one.
pub(crate) fn needed(bytes: &[u8]) -> Result<Vec<String>> {
    dynamic_strings(bytes, &[object::elf::DT_NEEDED])
}

/// The folders in which the loader searches for the library's dependencies.
pub(crate) fn run_path(bytes: &[u8]) -> Result<Vec<String>> {
    let lists = dynamic_strings(bytes, &[object::elf::DT_RUNPATH, object::elf::DT_RPATH])?;
    Ok(lists.iter().flat_map(|list| list.split(':')).map(str::to_owned).collect())
}

fn dynamic_strings(bytes: &[u8], tags: &[object::elf::DynamicTag]) -> Result<Vec<String>> {
    let table = parse(bytes)?.elf_dynamic_table()?;
    let entries = table.iter().filter(|entry| tags.contains(&entry.tag));
    entries.map(|entry| Ok(String::from_utf8_lossy(table.string(entry)?).into_owned())).collect()
}
