//! Source lines, from a library's debug information.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian, SectionId};
use object::{CompressionFormat, Object, ObjectSection};

use super::image::ElfImage;
use crate::toolchain::MIRROR;

#[derive(Clone, PartialEq)]
pub(crate) struct SourceLine {
    file: PathBuf,
    number: u32,
}

pub(crate) struct LineTable<'data> {
    context: addr2line::Context<EndianSlice<'data, LittleEndian>>,
    sources: Vec<PathBuf>,
}

/// The lines of each source file that has been read so far.
#[derive(Default)]
pub(crate) struct SourceCache(HashMap<PathBuf, Vec<String>>);

impl<'data> LineTable<'data> {
    pub fn of(image: &ElfImage<'data>, sources: &[PathBuf]) -> Option<Self> {
        let section = |id: SectionId| {
            let data = image.file.section_by_name(id.name())?.compressed_data().ok()?;
            (data.format == CompressionFormat::None).then_some(data.data)
        };
        section(SectionId::DebugLine)?;
        let load =
            |id| Ok::<_, ()>(EndianSlice::new(section(id).unwrap_or_default(), LittleEndian));
        let context = addr2line::Context::from_dwarf(Dwarf::load(load).ok()?).ok()?;
        Some(Self { context, sources: sources.to_vec() })
    }

    /// The source line of `address`. For inlined library code, this is the build's calling line.
    pub fn at(&self, address: u64) -> Option<SourceLine> {
        let mut frames = self.context.find_frames(address).skip_all_loads().ok()?;
        let mut innermost = None;
        while let Ok(Some(frame)) = frames.next() {
            let place = frame.location.and_then(|place| place.file.zip(place.line));
            let Some((file, number)) = place else { continue };
            let file = Path::new(file);
            // Some toolchains compile a copy of the source, and record a relative path to it.
            let is_copy = file.is_relative() || file.iter().any(|part| part == MIRROR);
            let original = self
                .sources
                .iter()
                .find(|source| is_copy && source.file_name() == file.file_name());
            let line =
                SourceLine { file: original.map_or(file, PathBuf::as_path).to_owned(), number };
            let mut folders = self.sources.iter().filter_map(|source| source.parent());
            if folders.any(|folder| line.file.starts_with(folder)) {
                return Some(line);
            }
            innermost.get_or_insert(line);
        }
        innermost
    }
}

impl SourceCache {
    pub fn get(&mut self, line: &SourceLine) -> &str {
        let read = || {
            let text = line.file.is_file().then(|| std::fs::read_to_string(&line.file).ok());
            text.flatten().unwrap_or_default().lines().map(|text| text.trim().to_owned()).collect()
        };
        let lines = self.0.entry(line.file.clone()).or_insert_with(read);
        lines.get((line.number as usize).wrapping_sub(1)).map_or("", String::as_str)
    }
}

impl std::fmt::Display for SourceLine {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.file.file_name().unwrap_or_default().display(), self.number)
    }
}
