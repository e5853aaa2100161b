//! A shared object as laid out in memory: its sections, symbols and relocated pointers.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use addr2line::gimli::{self, UnwindSection};
use anyhow::Result;
use object::read::elf::SectionHeader;
use object::{
    Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationFlags, RelocationTarget,
    SymbolKind, elf as format,
};

use super::function::DecodedFunction;
use crate::arch::{self, Instruction, Relocation};
use crate::elf;

pub(crate) const POINTER_BYTES: u64 = 8;

pub(crate) struct ElfImage<'data> {
    pub file: elf::File<'data>,
    pub sections: Vec<Section<'data>>,
    /// Functions by start address. Their ends come from symbol sizes or the unwind tables.
    functions: BTreeMap<u64, Symbol<'data>>,
    /// Data symbols that have a size, by start address.
    objects: BTreeMap<u64, Symbol<'data>>,
    addresses: HashMap<&'data str, u64>,
    pub pointers: BTreeMap<u64, Pointer<'data>>,
}

pub struct Section<'data> {
    pub name: &'data str,
    pub range: Range<u64>,
    /// Empty for a zero-filled section such as `.bss`.
    pub bytes: &'data [u8],
    pub is_code: bool,
    /// Whether the program itself, and not only the loader, may write to it.
    pub is_variable: bool,
}

#[derive(Clone, Copy, Default)]
struct Symbol<'data> {
    name: Option<&'data str>,
    end: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Pointer<'data> {
    Local(u64),
    Import(&'data str),
    /// Any other relocation, such as a thread-local variable's offset.
    Other,
}

impl<'data> ElfImage<'data> {
    pub fn parse(bytes: &'data [u8]) -> Result<Self> {
        let file = elf::parse(bytes)?;
        let mut image = Self {
            sections: sections(&file)?,
            file,
            functions: BTreeMap::new(),
            objects: BTreeMap::new(),
            addresses: HashMap::new(),
            pointers: BTreeMap::new(),
        };
        let labels = image.read_symbols()?;
        image.read_unwinding_tables();
        for (address, name) in labels {
            if image.is_new_function(address) {
                image.functions.entry(address).or_insert(Symbol { name: Some(name), end: None });
            }
        }
        image.read_pointers()?;
        Ok(image)
    }

    pub(crate) fn address_of(&self, symbol: &str) -> Option<u64> {
        self.addresses.get(symbol).copied()
    }

    pub fn section(&self, address: u64) -> Option<&Section<'data>> {
        self.sections.iter().find(|section| section.range.contains(&address))
    }

    pub(crate) fn is_code(&self, address: u64) -> bool {
        self.section(address).is_some_and(|section| section.is_code)
    }

    pub(crate) fn is_variable(&self, address: u64) -> bool {
        self.section(address).is_some_and(|section| section.is_variable)
    }

    pub fn decode(&self, range: Range<u64>) -> DecodedFunction {
        DecodedFunction::decode(self.bytes(range.clone()), range.start)
    }

    /// The bytes of `range`, cut off where its section's data ends.
    pub fn bytes(&self, range: Range<u64>) -> &'data [u8] {
        let Some(section) = self.section(range.start) else { return &[] };
        let position = |address: u64| {
            (address.saturating_sub(section.range.start) as usize).min(section.bytes.len())
        };
        &section.bytes[position(range.start)..position(range.end.max(range.start))]
    }

    /// The function that contains `address`. A function without a size ends at the next one.
    pub fn function(&self, address: u64) -> Option<Range<u64>> {
        let section = self.section(address).filter(|section| section.is_code)?;
        let range = span(&self.functions, &section.range, address);
        Some(range.start..range.end.min(section.range.end))
    }

    /// The named object that contains `address`, or else the gap between the objects around it.
    pub fn object(&self, address: u64) -> Option<Range<u64>> {
        Some(span(&self.objects, &self.section(address)?.range, address))
    }

    /// The demangled name of the symbol that starts at `address`.
    pub fn name(&self, address: u64) -> Option<String> {
        let symbol = self.functions.get(&address).or(self.objects.get(&address))?;
        symbol.name.map(demangled)
    }

    /// The name of the function that contains `address`, or its start address if it has none.
    pub(crate) fn function_name(&self, address: u64) -> String {
        let start = self.function(address).map_or(address, |function| function.start);
        self.name(start).unwrap_or_else(|| format!("{start:#x}"))
    }

    /// Names an address by symbol and offset, such as "table+0x10".
    pub(crate) fn address_name(&self, address: u64) -> Option<String> {
        let start = self.function(address).or(self.object(address))?.start;
        Some(match address - start {
            0 => self.name(start)?,
            offset => format!("{}+{offset:#x}", self.name(start)?),
        })
    }

    pub(crate) fn pointer_name(&self, pointer: Pointer) -> Option<String> {
        match pointer {
            Pointer::Local(address) => self.address_name(address),
            Pointer::Import(name) => Some(demangled(name)),
            Pointer::Other => None,
        }
    }

    pub(crate) fn is_named_object(&self, start: u64) -> bool {
        self.objects.contains_key(&start)
    }

    /// Assembly may mark a function with only a label. Earlier code cannot reach such a label.
    fn is_new_function(&self, label: u64) -> bool {
        let Some(around) = self.function(label) else { return false };
        if self.functions.get(&around.start).is_some_and(|function| function.end.is_some()) {
            return false;
        }
        let before = self.decode(around.start..label).instructions;
        let jumps_past = |jump: &Instruction| {
            let is_past = |target| (label..around.end).contains(&target);
            jump.is_computed_jump() || (!jump.is_call() && jump.target().is_some_and(is_past))
        };
        let is_padding = self.bytes(around.start..label).iter().all(|&byte| byte == 0);
        is_padding
            || !(before.iter().any(jumps_past)
                || before.last().is_some_and(Instruction::falls_through))
    }

    /// Records functions and objects, and returns the code labels not marked as functions.
    fn read_symbols(&mut self) -> Result<BTreeMap<u64, &'data str>> {
        let mut labels = BTreeMap::new();
        // Exports come first, so that a function with several names gets its exported one.
        for symbol in self.file.dynamic_symbols().chain(self.file.symbols()) {
            let address = symbol.address();
            let is_placed = symbol.section_index().is_some() && symbol.kind() != SymbolKind::Tls;
            let Some(section) = self.section(address).filter(|_| is_placed) else { continue };
            let name = symbol.name()?;
            let end = (symbol.size() > 0).then(|| address.saturating_add(symbol.size()));
            let known = match section.is_code {
                true if symbol.kind() == SymbolKind::Text || symbol.is_global() => {
                    &mut self.functions
                }
                true => {
                    labels.insert(address, name);
                    continue;
                }
                false if end.is_some() => &mut self.objects,
                _ => continue,
            };
            let entry = known.entry(address).or_default();
            (entry.name, entry.end) = (entry.name.or(Some(name)), entry.end.max(end));
            self.addresses.entry(name).or_insert(address);
        }
        Ok(labels)
    }

    /// Finds functions through `.eh_frame`, which even a stripped library has.
    fn read_unwinding_tables(&mut self) {
        let Some(section) = self.sections.iter().find(|section| section.name == ".eh_frame") else {
            return;
        };
        let frames = gimli::EhFrame::new(section.bytes, gimli::LittleEndian);
        let bases = gimli::BaseAddresses::default().set_eh_frame(section.range.start);
        let mut entries = frames.entries(&bases);
        while let Ok(Some(entry)) = entries.next() {
            if let gimli::CieOrFde::Fde(partial) = entry
                && let Ok(frame) = partial.parse(gimli::EhFrame::cie_from_offset)
            {
                let start = frame.initial_address();
                let before = self.functions.range(..start).next_back();
                if before.is_none_or(|(_, function)| function.end <= Some(start)) {
                    self.functions.entry(start).or_default().end.get_or_insert(frame.end_address());
                }
            }
        }
    }

    fn read_pointers(&mut self) -> Result<()> {
        let symbols = self.file.dynamic_symbol_table();
        for (slot, relocation) in self.file.dynamic_relocations().into_iter().flatten() {
            let RelocationFlags::Elf { r_type } = relocation.flags() else { continue };
            let addend = relocation.addend() as u64;
            let pointer = match (arch::relocation(r_type), relocation.target(), &symbols) {
                (Relocation::Relative, ..) => Pointer::Local(addend),
                (Relocation::Symbol, RelocationTarget::Symbol(index), Some(symbols)) => {
                    match symbols.symbol_by_index(index)? {
                        symbol if !symbol.is_undefined() => {
                            Pointer::Local(symbol.address().wrapping_add(addend))
                        }
                        symbol if addend == 0 => Pointer::Import(symbol.name()?),
                        _ => Pointer::Other,
                    }
                }
                _ => Pointer::Other,
            };
            self.pointers.insert(slot, pointer);
        }
        for header in self.file.elf_section_table().iter() {
            for slot in header.relr(self.file.endian(), self.file.data())?.into_iter().flatten() {
                let stored = self.bytes(slot..slot.saturating_add(POINTER_BYTES)).try_into();
                let pointer = stored.map(u64::from_le_bytes).map_or(Pointer::Other, Pointer::Local);
                self.pointers.insert(slot, pointer);
            }
        }
        Ok(())
    }
}

fn sections<'data>(file: &elf::File<'data>) -> Result<Vec<Section<'data>>> {
    let mut sections = Vec::new();
    for section in file.sections() {
        let flags = section.elf_section_header().sh_flags(file.endian());
        let name = section.name()?;
        // `.tbss` takes no room in the image, and its addresses overlap another section's.
        if flags.contains(format::SHF_ALLOC) && name != ".tbss" {
            let only_loader_writes = name.starts_with(".got") || name.starts_with(".data.rel.ro");
            sections.push(Section {
                name,
                range: section.address()..section.address().saturating_add(section.size()),
                bytes: section.data()?,
                is_code: flags.contains(format::SHF_EXECINSTR),
                is_variable: flags.contains(format::SHF_WRITE) && !only_loader_writes,
            });
        }
    }
    Ok(sections)
}

/// The symbol around an address, or else the gap between symbols.
fn span(symbols: &BTreeMap<u64, Symbol>, section: &Range<u64>, address: u64) -> Range<u64> {
    let next = symbols.range(address + 1..section.end).next();
    let next = next.map_or(section.end, |(&start, _)| start);
    match symbols.range(section.start..=address).next_back() {
        Some((&start, symbol)) => match symbol.end {
            Some(end) if end <= address => end..next,
            end => start..end.unwrap_or(next),
        },
        None => section.start..next,
    }
}

pub(crate) fn demangled(name: &str) -> String {
    if let Ok(rust) = rustc_demangle::try_demangle(name) {
        return format!("{rust:#}");
    }
    let cpp = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()?.demangle().ok());
    cpp.flatten().unwrap_or_else(|| name.to_owned())
}
