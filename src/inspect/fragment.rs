//! Hashes a function or a data object without its addresses, and records what those refer to.

use std::collections::BTreeMap;
use std::ops::Range;

use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use super::function::DecodedFunction;
use super::image::{ElfImage, POINTER_BYTES, Pointer};
use crate::arch::{Flow, Instruction, IsaLevel, Reference};

/// A kernel that reaches one of these may survive a panic, so its panics are part of its work.
const CATCHERS: [&str; 4] =
    ["panicking::try", "catch_unwind", "panic_cleanup", "runtime.gorecover"];

/// These imports reach code through tables that no instruction refers to.
const OPAQUE_IMPORTS: [&str; 2] = ["__cxa_begin_catch", "dlsym"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FragmentId<'data> {
    Code(Range<u64>),
    Data(Range<u64>),
    Import(&'data str),
}

pub(crate) struct Edge<'data> {
    pub to: FragmentId<'data>,
    /// False if the target is included only because the code might index into it.
    pub is_certain: bool,
}

#[derive(Default)]
pub(crate) struct Fragment<'data> {
    /// Covers the contents, and each edge's offset in this fragment and in its target.
    pub hash: u128,
    /// The hash of the instructions alone, if the fragment is code.
    pub instructions: u128,
    pub edges: Vec<Edge<'data>>,
    /// Whether it may reach code or data that its edges do not show.
    pub is_opaque: bool,
    pub is_variable: bool,
    pub code_bytes: u64,
    /// Each CPU feature above baseline, with its level and an instruction that needs it.
    pub extensions: BTreeMap<String, (IsaLevel, Instruction)>,
}

struct FragmentReader<'a, 'data> {
    image: &'a ElfImage<'data>,
    hasher: Xxh3Default,
    fragment: Fragment<'data>,
}

impl<'data> Fragment<'data> {
    pub fn read(image: &ElfImage<'data>, place: &FragmentId<'data>) -> Self {
        let mut reader =
            FragmentReader { image, hasher: Xxh3Default::new(), fragment: Self::default() };
        match place {
            FragmentId::Code(range) => reader.code(&image.decode(range.clone())),
            FragmentId::Data(range) => reader.data(range.clone()),
            FragmentId::Import(name) => {
                reader.fragment.is_opaque = OPAQUE_IMPORTS.contains(name);
                reader.hash(b'i', name);
            }
        }
        Self { hash: reader.hasher.digest128(), ..reader.fragment }
    }
}

impl<'data> FragmentReader<'_, 'data> {
    fn code(&mut self, function: &DecodedFunction) {
        let image = self.image;
        let start = function.range.start;
        let name = image.name(start).unwrap_or_default();
        self.fragment.is_opaque = CATCHERS.iter().any(|catcher| name.contains(catcher));
        self.fragment.code_bytes = function.bytes();
        let tables = image.jump_tables(function);
        let panics = panics(image, function);
        let mut bytes = image.bytes(function.range.clone()).to_vec();
        for (instruction, will_panic) in function.instructions.iter().zip(panics) {
            let stays = instruction.target().is_some_and(|target| function.range.contains(&target));
            if stays || instruction.address_bytes().is_empty() {
                continue;
            }
            let offset = instruction.address() - start;
            bytes[offset as usize..][instruction.address_bytes()].fill(0);
            self.hash(b'@', offset.to_le_bytes());
            match (image.destination(instruction), instruction.reference()) {
                (Some(destination), _) => self.call(destination),
                // A kernel that returns never reads a panic's message or line number.
                _ if will_panic => {}
                (_, Some(reference)) => self.operand(instruction, reference, &tables),
                _ => {}
            }
        }
        let last = function.instructions.last();
        if last.is_some_and(|last| last.falls_through() && !last.is_call() && !last.is_padding()) {
            self.pointer(Pointer::Local(function.range.end), true);
        }
        self.fragment.instructions = xxh3_128(&bytes);
        self.hash(b'c', bytes);
        for instruction in runnable(function) {
            for (level, feature) in instruction.extensions() {
                self.fragment.extensions.entry(feature).or_insert((level, instruction.clone()));
            }
        }
    }

    fn data(&mut self, range: Range<u64>) {
        let image = self.image;
        self.fragment.is_variable = image.is_variable(range.start);
        let mut bytes = image.bytes(range.clone()).to_vec();
        for (&slot, &pointer) in image.pointers.range(range.clone()) {
            let offset = slot - range.start;
            let stored = bytes.iter_mut().skip(offset as usize).take(POINTER_BYTES as usize);
            stored.for_each(|byte| *byte = 0);
            self.hash(b'@', offset.to_le_bytes());
            self.pointer(pointer, true);
        }
        self.hash(b'l', (range.end - range.start).to_le_bytes());
        self.hash(b'd', bytes);
    }

    fn call(&mut self, destination: Pointer<'data>) {
        if let Pointer::Local(address) = destination
            && let Some(name) = self.image.name(address)
            && self.image.is_side_exit(destination)
        {
            return self.hash(b'p', name);
        }
        self.pointer(destination, true);
    }

    fn operand(&mut self, instruction: &Instruction, to: Reference, tables: &[(u64, Vec<u64>)]) {
        let (image, address) = (self.image, to.address);
        let table = tables.iter().find(|(start, _)| *start == address);
        let is_constant = !image.is_variable(address) && image.section(address).is_some();
        match (to.size, table) {
            (Some(POINTER_BYTES), _) if is_constant && image.pointers.contains_key(&address) => {
                self.call(image.pointers[&address]);
            }
            (Some(size), _) if is_constant => {
                self.add_edge(FragmentId::Data(address..address.saturating_add(size)), 0, true);
            }
            (Some(_), _) => match image.object(address) {
                Some(object) => {
                    self.add_edge(FragmentId::Data(object.clone()), address - object.start, true)
                }
                None => self.fragment.is_opaque = true,
            },
            (None, Some((_, cases))) if !image.is_named_object(address) => {
                cases.iter().for_each(|&case| self.pointer(Pointer::Local(case), true));
                // Without symbols, a case in the function's cold part looks like the table's end.
                if image.file.elf_symbol_table().is_empty() {
                    self.pointer_to_data(address);
                }
            }
            // Code that takes its own address goes on to compute others from it.
            (None, _) if address == instruction.address() => self.fragment.is_opaque = true,
            (None, _) => self.pointer(Pointer::Local(address), true),
        }
    }

    fn pointer(&mut self, pointer: Pointer<'data>, is_certain: bool) {
        match pointer {
            Pointer::Import(name) => self.add_edge(FragmentId::Import(name), 0, is_certain),
            Pointer::Local(address) => match self.image.function(address) {
                Some(code) => {
                    self.add_edge(FragmentId::Code(code.clone()), address - code.start, is_certain)
                }
                None => self.pointer_to_data(address),
            },
            Pointer::Other => self.fragment.is_opaque = true,
        }
    }

    /// A compiler may index an array from just past its end or from before its start, so the
    /// neighbouring objects are linked too, unless the address is clearly an object's start.
    fn pointer_to_data(&mut self, address: u64) {
        let image = self.image;
        let is_loaders = image.section(address).is_some_and(|found| found.name.starts_with(".got"));
        let Some(object) = image.object(address).filter(|_| !is_loaders) else {
            self.fragment.is_opaque = true;
            return;
        };
        let is_named = image.is_named_object(object.start);
        self.add_edge(FragmentId::Data(object.clone()), address - object.start, is_named);
        let before = (address == object.start).then(|| address.wrapping_sub(1));
        let after = (address != object.start || !is_named).then_some(object.end);
        for neighbour in before.into_iter().chain(after).filter_map(|at| image.object(at)) {
            if image.is_named_object(neighbour.start) {
                self.add_edge(FragmentId::Data(neighbour), 0, false);
            }
        }
        if !is_named {
            // The data may be an unnamed table of function pointers.
            let slots = (address..object.end).step_by(POINTER_BYTES as usize);
            let is_function = |pointer: &&Pointer| matches!(pointer, Pointer::Local(target) if image.is_code(*target));
            for &pointer in slots.map_while(|slot| image.pointers.get(&slot).filter(is_function)) {
                self.pointer(pointer, true);
            }
        }
    }

    fn add_edge(&mut self, to: FragmentId<'data>, offset: u64, is_certain: bool) {
        self.hash(b'+', offset.to_le_bytes());
        self.fragment.edges.push(Edge { to, is_certain });
    }

    fn hash(&mut self, kind: u8, bytes: impl AsRef<[u8]>) {
        self.hasher.update(&[kind]);
        self.hasher.update(&xxh3_128(bytes.as_ref()).to_le_bytes());
    }
}

/// For each instruction, whether it leads only to a panic.
fn panics(image: &ElfImage, function: &DecodedFunction) -> Vec<bool> {
    let mut panics = vec![false; function.instructions.len() + 1];
    // The second pass resolves backward jumps.
    for _ in 0..2 {
        for (position, instruction) in function.instructions.iter().enumerate().rev() {
            panics[position] = match instruction.flow() {
                Flow::Next => panics[position + 1],
                Flow::Jump(target) => function.position(target).is_some_and(|at| panics[at]),
                _ if instruction.is_call() => {
                    image.destination(instruction).is_some_and(|callee| image.is_panic(callee))
                }
                _ => false,
            };
        }
    }
    panics
}

/// The reachable instructions, so that constants embedded in the code are not read as code.
fn runnable(function: &DecodedFunction) -> impl Iterator<Item = &Instruction> {
    let instructions = &function.instructions;
    let has_table = instructions.iter().any(Instruction::is_computed_jump);
    let mut reached = vec![has_table; instructions.len()];
    let mut waiting = vec![0];
    while let Some(position) = waiting.pop() {
        if reached.get(position) == Some(&false) {
            reached[position] = true;
            let instruction = &instructions[position];
            waiting.extend(instruction.falls_through().then_some(position + 1));
            waiting.extend(instruction.target().and_then(|target| function.position(target)));
        }
    }
    instructions.iter().zip(reached).filter_map(|(found, reached)| reached.then_some(found))
}
