//! Reads functions from the DWARF in an object file, an archive or a shared library.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use addr2line::gimli::{self, AttributeValue, DwAt, EndianSlice, LittleEndian, UnitOffset};
use anyhow::Result;
use object::read::archive::ArchiveFile;
use object::{CompressionFormat, Object, ObjectSection, ObjectSymbol, RelocationMap};

use super::{Function, Parameter, Type};
use crate::elf;
use crate::inputs::Scalar;

/// In these a parameter is passed as it is described. Fortran's, for one, go by reference.
const LANGUAGES: [gimli::DwLang; 13] = [
    gimli::DW_LANG_C,
    gimli::DW_LANG_C89,
    gimli::DW_LANG_C99,
    gimli::DW_LANG_C11,
    gimli::DW_LANG_C17,
    gimli::DW_LANG_C_plus_plus,
    gimli::DW_LANG_C_plus_plus_03,
    gimli::DW_LANG_C_plus_plus_11,
    gimli::DW_LANG_C_plus_plus_14,
    gimli::DW_LANG_C_plus_plus_17,
    gimli::DW_LANG_C_plus_plus_20,
    gimli::DW_LANG_Rust,
    gimli::DW_LANG_Zig,
];
/// Types and references are followed this deep, so that a malformed file cannot loop.
const MAX_DEPTH: usize = 32;

type Reader<'a> = gimli::RelocateReader<EndianSlice<'a, LittleEndian>, Relocations<'a>>;
type Entry<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;

#[derive(Clone, Copy, Debug)]
struct Relocations<'a>(&'a RelocationMap);

impl gimli::Relocate for Relocations<'_> {
    fn relocate_address(&self, offset: usize, value: u64) -> gimli::Result<u64> {
        Ok(self.0.relocate(offset as u64, value))
    }

    fn relocate_offset(&self, offset: usize, value: usize) -> gimli::Result<usize> {
        Ok(self.0.relocate(offset as u64, value as u64) as usize)
    }
}

/// The functions that a file defines. Of an archive, only members that define a wanted symbol are
/// read, since the rest are a language's own library. What is not ELF with DWARF gives none.
pub(crate) fn read(path: &Path, is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Function>> {
    let bytes = fs_err::read(path)?;
    let Ok(archive) = ArchiveFile::parse(&*bytes) else {
        return Ok(in_object(&bytes, &|_| true).unwrap_or_default());
    };
    // A member need not be aligned as ELF's structures must be.
    let members =
        archive.members().filter_map(|member| Some(member.ok()?.data(&*bytes).ok()?.to_vec()));
    Ok(members.filter_map(|member| in_object(&member, is_wanted).ok()).flatten().collect())
}

fn in_object(bytes: &[u8], is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Function>> {
    let file = elf::parse(bytes)?;
    let mut functions = Vec::new();
    if !file.symbols().any(|symbol| symbol.is_definition() && symbol.name().is_ok_and(is_wanted)) {
        return Ok(functions);
    }
    let sections = gimli::DwarfSections::load(|id| -> Result<_> {
        let Some(section) = file.section_by_name(id.name()) else { return Ok(Default::default()) };
        let data = section.compressed_data()?;
        anyhow::ensure!(data.format == CompressionFormat::None, "it is compressed");
        // Other kinds of relocation are in the locations of variables, which are not read.
        let mut relocations = RelocationMap::default();
        for (offset, relocation) in section.relocations() {
            let _ = relocations.add(&file, offset, relocation);
        }
        Ok((data.data, relocations))
    })?;
    let dwarf = sections.borrow(|(data, relocations): &(&[u8], _)| {
        Reader::new(EndianSlice::new(data, LittleEndian), Relocations(relocations))
    });
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        functions.extend(Unit(dwarf.unit(header)?.unit_ref(&dwarf)).functions()?);
    }
    // Zig describes an export under a private name, whose symbol, if it has one, has the same address.
    let defined = file.symbols().filter(ObjectSymbol::is_definition);
    let places: HashMap<&str, _> = defined
        .filter_map(|it| Some((it.name().ok()?, (it.section_index(), it.address()))))
        .collect();
    for function in functions.iter_mut().filter(|it| it.symbol != it.name) {
        let is_same = |at| match places.get(&*function.symbol) {
            Some(own) => own == at,
            None => function.may_omit_parameters,
        };
        if places.get(&*function.name).is_some_and(is_same) {
            (function.symbol, function.is_external) = (function.name.clone(), true);
        }
    }
    Ok(functions)
}

#[derive(Clone, Copy)]
struct Unit<'u, 'a>(gimli::UnitRef<'u, Reader<'a>>);

impl<'a> Unit<'_, 'a> {
    fn functions(self) -> Result<Vec<Function>> {
        let mut entries = self.0.entries();
        let Some(root) = entries.next_dfs()? else { return Ok(Vec::new()) };
        let language = root.attr_value(gimli::DW_AT_language);
        let is_zig =
            self.text(root, gimli::DW_AT_producer).is_some_and(|it| it.starts_with("zig "));
        if !matches!(language, Some(AttributeValue::Language(it)) if LANGUAGES.contains(&it)) {
            return Ok(Vec::new());
        }
        // A definition may stand apart from its declaration, which is what is in a namespace.
        let (mut scopes, mut definitions) = (HashMap::new(), Vec::new());
        let mut around: Vec<Option<String>> = Vec::new();
        while let Some(entry) = entries.next_dfs()? {
            around.truncate((entry.depth() - 1).max(0) as usize);
            if entry.tag() == gimli::DW_TAG_subprogram {
                // Methods and local functions have no scope that a caller could name.
                scopes.insert(entry.offset(), around.iter().cloned().collect::<Option<Vec<_>>>());
                let has_code =
                    entry.has_attr(gimli::DW_AT_low_pc) || entry.has_attr(gimli::DW_AT_ranges);
                definitions.extend(has_code.then(|| entry.clone()));
            }
            let is_namespace = entry.tag() == gimli::DW_TAG_namespace;
            around.push(
                is_namespace.then(|| self.text(entry, gimli::DW_AT_name).unwrap_or_default()),
            );
        }
        let function = |entry: &Entry<'a>| {
            let declaration = self.origins(entry).last()?.offset();
            let function = self.function(entry, scopes.get(&declaration)?.clone()?)?;
            Some(Function { may_omit_parameters: is_zig, ..function })
        };
        Ok(definitions.iter().filter_map(function).collect())
    }

    fn function(self, entry: &Entry<'a>, scope: Vec<String>) -> Option<Function> {
        let name = self.text(entry, gimli::DW_AT_name)?;
        // Optimised code may list only some parameters, and refer to an entry that has them all.
        let origins = self.origins(entry);
        let whole = origins.iter().find(|it| !it.has_attr(gimli::DW_AT_abstract_origin))?;
        let parameter = |entry: &Entry<'a>| {
            let name = self.text(entry, gimli::DW_AT_name).unwrap_or_default();
            Some(Parameter { name, kind: self.type_of(entry, 0)?.0 })
        };
        let parameters = self.children(whole, gimli::DW_TAG_formal_parameter);
        Some(Function {
            symbol: self.text(entry, gimli::DW_AT_linkage_name).unwrap_or_else(|| name.clone()),
            name,
            scope,
            is_external: matches!(
                self.value(entry, gimli::DW_AT_external),
                Some(AttributeValue::Flag(true))
            ),
            file: self.file(entry).unwrap_or_default(),
            line: self.number(entry, gimli::DW_AT_decl_line).unwrap_or_default(),
            parameters: parameters.iter().map(parameter).collect::<Option<_>>()?,
            returns: self.type_of(entry, 0)?.0,
            may_omit_parameters: false,
        })
    }

    /// The type that an entry refers to, and whether it is `const`.
    fn type_of(self, entry: &Entry<'a>, depth: usize) -> Option<(Type, bool)> {
        let target = match self.value(entry, gimli::DW_AT_type) {
            None => return Some((Type::Void, false)),
            Some(AttributeValue::UnitRef(offset)) if depth < MAX_DEPTH => {
                self.0.entry(offset).ok()?
            }
            Some(_) => return None,
        };
        let name = self.text(&target, gimli::DW_AT_name).unwrap_or_default();
        let bytes = self.number(&target, gimli::DW_AT_byte_size).unwrap_or_default();
        let inner = || self.type_of(&target, depth + 1);
        let known = match target.tag() {
            gimli::DW_TAG_const_type => return Some((inner()?.0, true)),
            gimli::DW_TAG_typedef | gimli::DW_TAG_volatile_type | gimli::DW_TAG_restrict_type => {
                return Some(match inner()? {
                    (Type::Other { bytes, .. }, is_const) if !name.is_empty() => {
                        (Type::Other { name, bytes }, is_const)
                    }
                    other => other,
                });
            }
            gimli::DW_TAG_base_type => {
                base_type(&name, target.attr_value(gimli::DW_AT_encoding)?, bytes)
            }
            gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type => {
                let (to, is_const) = inner()?;
                Some(Type::Pointer {
                    to: to.into(),
                    is_const: is_const || is_named_const(&name),
                    is_reference: target.tag() == gimli::DW_TAG_reference_type
                        || name.starts_with('&'),
                })
            }
            gimli::DW_TAG_array_type if !target.has_attr(gimli::DW_AT_GNU_vector) => {
                let (element, is_const) = inner()?;
                let dimensions =
                    self.children(&target, gimli::DW_TAG_subrange_type).into_iter().rev();
                let array =
                    |of: Type, range| Type::Array { of: of.into(), len: self.count(&range) };
                return Some((dimensions.fold(element, array), is_const));
            }
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type => {
                self.slice(&target, &name, depth)
            }
            _ => None,
        };
        Some((known.unwrap_or(Type::Other { name, bytes }), false))
    }

    /// A slice of Rust's or Zig's, a C++ span whose length is not fixed, or a view of a string.
    fn slice(self, entry: &Entry<'a>, name: &str, depth: usize) -> Option<Type> {
        let first = |tag| self.type_of(self.children(entry, tag).first()?, depth + 1);
        let is_dynamic =
            self.number(entry, gimli::DW_AT_byte_size) == Some(2 * size_of::<usize>() as u64);
        let (of, is_const) = if name.starts_with("span<") && is_dynamic {
            first(gimli::DW_TAG_template_type_parameter)?
        } else if name == "&str" || (name.starts_with("basic_string_view<char,") && is_dynamic) {
            (Type::Char, true)
        } else if ["&[", "&mut [", "[]"].iter().any(|prefix| name.starts_with(prefix)) {
            let (Type::Pointer { to, .. }, _) = first(gimli::DW_TAG_member)? else { return None };
            (*to, is_named_const(name))
        } else {
            return None;
        };
        Some(Type::Slice { of: of.into(), is_const })
    }

    fn count(self, range: &Entry<'a>) -> Option<usize> {
        let count = self.number(range, gimli::DW_AT_count);
        Some(count.or_else(|| self.number(range, gimli::DW_AT_upper_bound)?.checked_add(1))?
            as usize)
    }

    fn file(self, entry: &Entry<'a>) -> Option<PathBuf> {
        let AttributeValue::FileIndex(index) = self.value(entry, gimli::DW_AT_decl_file)? else {
            return None;
        };
        let header = self.0.line_program.as_ref()?.header();
        let file = header.file(index)?;
        let folder = self.0.comp_dir.clone().map(AttributeValue::String);
        let parts = [folder, file.directory(header), Some(file.path_name())];
        Some(parts.into_iter().flatten().filter_map(|part| self.string(part)).collect())
    }

    fn children(self, entry: &Entry<'a>, tag: gimli::DwTag) -> Vec<Entry<'a>> {
        let read = |offset: UnitOffset| -> gimli::Result<_> {
            let mut tree = self.0.entries_tree(Some(offset))?;
            let (mut children, mut found) = (tree.root()?.children(), Vec::new());
            while let Some(child) = children.next()? {
                found.extend((child.entry().tag() == tag).then(|| child.entry().clone()));
            }
            Ok(found)
        };
        read(entry.offset()).unwrap_or_default()
    }

    /// An entry, and then those that it completes.
    fn origins(self, entry: &Entry<'a>) -> Vec<Entry<'a>> {
        let origin = |entry: &Entry<'a>| {
            let reference = entry.attr_value(gimli::DW_AT_abstract_origin);
            match reference.or(entry.attr_value(gimli::DW_AT_specification))? {
                AttributeValue::UnitRef(offset) => self.0.entry(offset).ok(),
                _ => None,
            }
        };
        std::iter::successors(Some(entry.clone()), origin).take(MAX_DEPTH).collect()
    }

    fn value(self, entry: &Entry<'a>, name: DwAt) -> Option<AttributeValue<Reader<'a>>> {
        entry
            .attr_value(name)
            .or_else(|| self.origins(entry).iter().find_map(|it| it.attr_value(name)))
    }

    fn number(self, entry: &Entry<'a>, name: DwAt) -> Option<u64> {
        self.value(entry, name)?.udata_value()
    }

    fn text(self, entry: &Entry<'a>, name: DwAt) -> Option<String> {
        self.string(self.value(entry, name)?)
    }

    fn string(self, value: AttributeValue<Reader<'a>>) -> Option<String> {
        Some(self.0.attr_string(value).ok()?.inner().to_string_lossy().into_owned())
    }
}

/// Rust says this only in the name of a pointer's or a slice's type.
fn is_named_const(name: &str) -> bool {
    (name.starts_with('&') && !name.starts_with("&mut ")) || name.starts_with("*const ")
}

fn base_type(name: &str, encoding: AttributeValue<Reader>, bytes: u64) -> Option<Type> {
    use Scalar::*;
    let AttributeValue::Encoding(encoding) = encoding else { return None };
    let sized = |kinds: &[Scalar]| {
        kinds.iter().find(|it| it.size() as u64 == bytes).map(|&it| Type::Scalar(it))
    };
    match encoding {
        _ if name == "char" && bytes == 1 => Some(Type::Char),
        _ if ["void", "()"].contains(&name) => Some(Type::Void),
        gimli::DW_ATE_boolean if bytes == 1 => Some(Type::Bool),
        gimli::DW_ATE_float => sized(&[F32, F64]),
        gimli::DW_ATE_signed | gimli::DW_ATE_signed_char => sized(&[I8, I16, I32, I64]),
        gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char => sized(&[U8, U16, U32, U64]),
        _ => None,
    }
}
