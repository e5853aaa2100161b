//! Finds a kernel's hot code from its samples, and decides whether that code is vectorised.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};

use super::function::DecodedFunction;
use super::image::{ElfImage, Pointer};
use super::loops::{self, AddressCounts, CodeRegion};
use crate::arch::{Flow, Instruction};
use crate::results::CodeCounts;

/// A loop is vectorised if its packed blocks have this share of its samples. It is under a half
/// because a sample lands after the slow instruction, which may be in the next block.
const PACKED_SHARE: f64 = 0.25;

/// A function, with the samples that fell in it.
pub(crate) struct SampledFunction<'a> {
    pub image: &'a ElfImage<'a>,
    /// The library's file name, or `None` for the build's own library.
    pub library: Option<String>,
    pub samples: &'a AddressCounts,
    pub function: DecodedFunction,
    regions: Vec<CodeRegion>,
}

/// A region of code. A loop also counts the samples of the loop-free code that it calls.
pub(crate) struct Hotspot<'a> {
    pub within: &'a SampledFunction<'a>,
    pub region: &'a CodeRegion,
    pub samples: u64,
    pub vector_bits: Option<u32>,
}

/// The index of a function, and the index of one of its regions.
type Key = (usize, usize);

impl<'a> SampledFunction<'a> {
    /// Decodes every function that contains a sample or one of the addresses in `others`.
    pub(crate) fn all_in(
        image: &'a ElfImage<'a>,
        library: Option<String>,
        samples: &'a AddressCounts,
        others: impl Iterator<Item = u64>,
    ) -> Vec<Self> {
        let ranges = others.chain(samples.keys().copied()).filter_map(|at| image.function(at));
        let ends: IndexMap<u64, u64> = ranges.map(|range| (range.start, range.end)).collect();
        let sampled = |(start, end): (u64, u64)| {
            let function = image.decode(start..end);
            let regions = loops::regions(&function, &image.hints(&function), samples);
            Self { image, library: library.clone(), samples, function, regions }
        };
        ends.into_iter().map(sampled).collect()
    }

    pub fn name(&self) -> String {
        self.image.function_name(self.function.range.start)
    }

    fn instructions(&self, region: &CodeRegion) -> impl Iterator<Item = &Instruction> {
        region.positions().map(|position| &self.function.instructions[position])
    }

    fn may_call(&self, region: &CodeRegion, callee: &Self) -> bool {
        let is_own = std::ptr::eq(self, callee);
        self.instructions(region).any(|instruction| match self.image.destination(instruction) {
            Some(Pointer::Local(target)) => {
                (instruction.is_call() || !is_own)
                    && self.library == callee.library
                    && callee.function.range.contains(&target)
            }
            Some(Pointer::Import(_)) => self.library != callee.library,
            _ => instruction.is_call() && !is_own,
        })
    }
}

/// Divides the samples among hotspots, hottest first. The loop in `repeater` replaces the harness's
/// timing loop, so it is not credited with the samples of the kernel that it calls.
pub(crate) fn hotspots<'a>(
    functions: &'a [SampledFunction<'a>],
    repeater: Option<u64>,
) -> Vec<Hotspot<'a>> {
    let region = |(function, region): Key| &functions[function].regions[region];
    let keys =
        (0..functions.len()).flat_map(|f| (0..functions[f].regions.len()).map(move |r| (f, r)));
    // A loop around a slow call may get no sample of its own.
    let mut left: BTreeSet<Key> =
        keys.filter(|&key| region(key).samples() > 0 || region(key).is_loop).collect();
    let with_callees = |key: Key| {
        let within = &functions[key.0];
        let repeats = within.library.is_none() && Some(within.function.range.start) == repeater;
        let mut members = vec![key];
        let mut done = 0;
        while let Some(&caller) = members.get(done).filter(|_| region(key).is_loop && !repeats) {
            for &other in left.iter().filter(|&&other| !region(other).is_loop) {
                if !members.contains(&other)
                    && functions[caller.0].may_call(region(caller), &functions[other.0])
                {
                    members.push(other);
                }
            }
            done += 1;
        }
        members
    };
    let mut candidates: Vec<Vec<Key>> = left.iter().copied().map(with_callees).collect();
    let total = |members: &[Key]| members.iter().map(|&key| region(key).samples()).sum::<u64>();

    candidates.retain(|members| total(members) > 0);

    let mut hotspots = Vec::new();
    while let Some(members) = candidates
        .iter()
        .max_by_key(|members| (total(members), region(members[0]).is_loop, total(&members[..1])))
    {
        let within = &functions[members[0].0];
        let regions: Vec<&CodeRegion> = members.iter().copied().map(region).collect();
        let has_calls = within.instructions(regions[0]).any(Instruction::is_call);
        let vector_bits = vector_bits(&regions, has_calls);
        hotspots.push(Hotspot { within, region: regions[0], samples: total(members), vector_bits });
        left.retain(|key| !members.contains(key));
        candidates.retain(|members| left.contains(&members[0]));
        candidates.iter_mut().for_each(|members| members.retain(|key| left.contains(key)));
        candidates.retain(|members| total(members) > 0);
    }
    hotspots
}

/// In a loop with calls, vector loads and stores are ignored: they only copy arguments or results.
fn vector_bits(regions: &[&CodeRegion], has_calls: bool) -> Option<u32> {
    let blocks = regions.iter().flat_map(|region| &region.blocks);
    let mut by_width = BTreeMap::<u32, u64>::new();
    for block in blocks.clone() {
        if let Some(bits) = block.packed_bits.or(block.wide_bits.filter(|_| !has_calls)) {
            *by_width.entry(bits).or_default() += block.samples;
        }
    }
    let all: u64 = blocks.map(|block| block.samples).sum();
    let is_packed = by_width.values().sum::<u64>() as f64 >= PACKED_SHARE * all as f64;
    let (bits, _) = by_width.into_iter().max_by_key(|&(_, samples)| samples)?;
    is_packed.then_some(bits)
}

impl Hotspot<'_> {
    /// The region's instructions, without padding that never runs.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        (self.within.instructions(self.region))
            .filter(|instruction| self.region.is_loop || !instruction.is_padding())
    }

    pub fn tally(&self) -> CodeCounts {
        let SampledFunction { image, function, .. } = self.within;
        let has_frame_pointer = function.has_frame_pointer();
        let count = |is_one: &dyn Fn(&Instruction) -> bool| {
            self.instructions().filter(|instruction| is_one(instruction)).count() as u32
        };
        CodeCounts {
            instructions: count(&|_| true),
            branches: count(&|jump| matches!(jump.flow(), Flow::Branch(_) | Flow::IndirectJump)),
            calls: count(&Instruction::is_call),
            stack_accesses: count(&|instruction| instruction.accesses_stack(has_frame_pointer)),
            trap_exits: count(&|branch| match branch.flow() {
                Flow::Branch(target) => {
                    image.leads_to_trap(target) || image.leads_to_trap(branch.end())
                }
                _ => false,
            }),
            conditional_moves: count(&Instruction::is_conditional_move),
            divisions: count(&Instruction::is_division),
            string_operations: count(&Instruction::is_string_operation),
        }
    }

    pub(crate) fn callees(&self) -> Vec<String> {
        let calls = self.instructions().filter(|instruction| instruction.is_call());
        let image = self.within.image;
        let names: IndexSet<String> =
            calls.filter_map(|call| image.pointer_name(image.destination(call)?)).collect();
        names.into_iter().collect()
    }
}
