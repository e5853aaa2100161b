//! Divides a function into its loops, and weighs each by its samples. Nothing here reads a file.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::function::DecodedFunction;
use crate::arch::{self, Flow, Instruction};

/// Outside a loop, code counts as packed if one instruction in this many is packed arithmetic.
/// Sparser uses are usually two fields of a struct that were added together.
const SPARSEST_OUTSIDE_A_LOOP: usize = 8;

/// The number of samples at each address.
pub type AddressCounts = BTreeMap<u64, u64>;

/// Control flow that cannot be read from a function's instructions alone.
#[derive(Default)]
pub struct FlowHints {
    /// The possible targets of its computed jumps.
    pub cases: Vec<u64>,
    /// The addresses of the calls that do not return.
    pub dead_ends: BTreeSet<u64>,
}

/// A loop without its inner loops, or all of a function's code that is in no loop.
#[derive(Debug)]
pub struct CodeRegion {
    pub is_loop: bool,
    pub blocks: Vec<BasicBlock>,
}

/// A run of instructions with no jump into or out of its middle.
#[derive(Debug)]
pub struct BasicBlock {
    /// Indices into the function's instructions.
    pub instructions: Range<usize>,
    pub samples: u64,
    /// The width of its packed arithmetic.
    pub packed_bits: Option<u32>,
    /// The width of its loads and stores, if they are mostly of whole vectors.
    pub wide_bits: Option<u32>,
}

impl CodeRegion {
    pub fn samples(&self) -> u64 {
        self.blocks.iter().map(|block| block.samples).sum()
    }

    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.blocks.iter().flat_map(|block| block.instructions.clone())
    }
}

/// Splits a function into regions. Every instruction is in exactly one region.
pub fn regions(
    function: &DecodedFunction,
    hints: &FlowHints,
    samples: &AddressCounts,
) -> Vec<CodeRegion> {
    let blocks = blocks(function, hints);
    let innermost = innermost_loops(&successors(function, &blocks, hints));
    let has_frame_pointer = function.has_frame_pointer();
    let mut regions = BTreeMap::<Option<usize>, Vec<BasicBlock>>::new();
    for (instructions, header) in blocks.into_iter().zip(innermost) {
        let code = &function.instructions[instructions.clone()];
        let packed = arch::packed_arithmetic(code, has_frame_pointer);
        let counts = header.is_some() || packed.len() * SPARSEST_OUTSIDE_A_LOOP >= code.len();
        regions.entry(header).or_default().push(BasicBlock {
            instructions,
            samples: code.iter().filter_map(|found| samples.get(&found.address())).sum(),
            packed_bits: packed.into_iter().max().filter(|_| counts),
            wide_bits: arch::wide_access_bits(code, has_frame_pointer),
        });
    }
    regions
        .into_iter()
        .map(|(header, blocks)| CodeRegion { is_loop: header.is_some(), blocks })
        .collect()
}

fn continues(instruction: &Instruction, hints: &FlowHints) -> bool {
    instruction.falls_through() && !hints.dead_ends.contains(&instruction.address())
}

fn blocks(function: &DecodedFunction, hints: &FlowHints) -> Vec<Range<usize>> {
    let mut starts = BTreeSet::from([0, function.instructions.len()]);
    starts.extend(hints.cases.iter().filter_map(|&case| function.position(case)));
    for (position, instruction) in function.instructions.iter().enumerate() {
        starts.extend(instruction.target().and_then(|target| function.position(target)));
        if matches!(instruction.flow(), Flow::Branch(_)) || !continues(instruction, hints) {
            starts.insert(position + 1);
        }
    }
    starts.iter().zip(starts.iter().skip(1)).map(|(&start, &end)| start..end).collect()
}

fn successors(
    function: &DecodedFunction,
    blocks: &[Range<usize>],
    hints: &FlowHints,
) -> Vec<Vec<usize>> {
    let block_at = |address: u64| {
        blocks.binary_search_by_key(&function.position(address)?, |block| block.start).ok()
    };
    let last = |block: &Range<usize>| &function.instructions[block.end - 1];
    let direct = |block: &Range<usize>| {
        let last = last(block);
        let jump = last.target().filter(|_| !last.is_call());
        let next = continues(last, hints).then(|| last.end());
        next.into_iter().chain(jump).filter_map(block_at).collect::<Vec<usize>>()
    };
    let mut successors: Vec<Vec<usize>> = blocks.iter().map(direct).collect();

    let mut cases: BTreeSet<usize> = hints.cases.iter().copied().filter_map(block_at).collect();
    if cases.is_empty() {
        // Without a jump table, assume that a computed jump leads to every unreached block.
        let is_padding = |block: usize| {
            function.instructions[blocks[block].clone()].iter().all(Instruction::is_padding)
        };
        let real = (0..blocks.len()).filter(|&block| !is_padding(block));
        let entered: BTreeSet<usize> =
            real.clone().flat_map(|from| successors[from].clone()).collect();
        cases = real.filter(|block| *block > 0 && !entered.contains(block)).collect();
    }
    for (block, successors) in blocks.iter().zip(&mut successors) {
        if last(block).is_computed_jump() {
            successors.extend(&cases);
        }
    }
    successors
}

/// For each block, the header of its innermost loop. A loop is a header and those of its
/// depth-first descendants that lead back to it, which also covers loops with two entries.
fn innermost_loops(successors: &[Vec<usize>]) -> Vec<Option<usize>> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (from, targets) in successors.iter().enumerate() {
        targets.iter().for_each(|&to| predecessors[to].push(from));
    }
    let (order, descendants) = depth_first(successors);
    let mut innermost = vec![None; successors.len()];
    // Outer headers are found first, so inner ones overwrite them.
    for header in order {
        let is_below = |block: &&usize| descendants[header].contains(&descendants[**block].start);
        let mut waiting: Vec<usize> =
            predecessors[header].iter().filter(is_below).copied().collect();
        if !waiting.is_empty() {
            innermost[header] = Some(header);
        }
        while let Some(block) = waiting.pop() {
            if innermost[block].replace(header) != Some(header) {
                waiting.extend(predecessors[block].iter().filter(is_below));
            }
        }
    }
    innermost
}

/// Returns the blocks in preorder, and for each block the range that its subtree has in that order.
fn depth_first(successors: &[Vec<usize>]) -> (Vec<usize>, Vec<Range<usize>>) {
    let mut order = Vec::new();
    let mut spans = vec![0..0; successors.len()];
    for root in 0..successors.len() {
        let mut path = Vec::new();
        let mut next = Some(root);
        loop {
            if let Some(block) = next.filter(|&block| spans[block].is_empty()) {
                spans[block] = order.len()..order.len() + 1;
                order.push(block);
                path.push((block, successors[block].iter()));
            }
            let Some((block, rest)) = path.last_mut() else { break };
            next = rest.next().copied();
            if next.is_none() {
                spans[*block].end = order.len();
                path.pop();
            }
        }
    }
    (order, spans)
}
