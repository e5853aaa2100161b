//! Follows jumps and calls through an image: PLT stubs, jump tables, panics and traps.

use std::ops::Range;

use super::function::DecodedFunction;
use super::image::{ElfImage, POINTER_BYTES, Pointer};
use super::loops::FlowHints;
use crate::arch::{self, Flow, Instruction, Reference, decode};

/// The name prefixes of functions that report a failure and never return.
const PANICS: [&str; 20] = [
    "core::panicking::",
    "core::option::unwrap_failed",
    "core::option::expect_failed",
    "core::result::unwrap_failed",
    "core::slice::index::slice_index_fail",
    "core::slice::index::slice_index_order_fail",
    "core::slice::index::slice_start_index_len_fail",
    "core::slice::index::slice_end_index_len_fail",
    "core::slice::copy_from_slice_impl::len_mismatch_fail",
    "core::str::slice_error_fail",
    "core::cell::panic_",
    "alloc::alloc::handle_alloc_error",
    "alloc::raw_vec::handle_error",
    "alloc::raw_vec::capacity_overflow",
    "std::process::abort",
    "runtime.panic",
    "runtime.goPanic",
    "runtime.gopanic",
    "debug.FullPanic(",
    "debug.defaultPanic",
];
const IMPORTED_PANICS: [&str; 5] =
    ["abort", "__assert_fail", "__stack_chk_fail", "__ubsan_handle_", "_ZSt24__throw_out_of_range"];
/// How many instructions are followed in search of a trap.
const MAX_STEPS_TO_A_TRAP: usize = 48;

impl<'data> ElfImage<'data> {
    /// The final destination of a jump or call, after following PLT stubs and GOT slots.
    pub(crate) fn destination(&self, instruction: &Instruction) -> Option<Pointer<'data>> {
        let through_slot = |instruction: &Instruction| {
            let is_indirect = matches!(instruction.flow(), Flow::IndirectJump | Flow::IndirectCall);
            let slot = instruction.reference().filter(|_| is_indirect)?.address;
            self.pointers.get(&slot).copied().filter(|_| !self.is_variable(slot))
        };
        let Some(target) = instruction.target() else { return through_slot(instruction) };
        if self.section(target).is_some_and(|section| section.name.starts_with(".plt")) {
            let mut stub = self.instructions_from(target).take(arch::PLT_STUB_INSTRUCTIONS);
            return Some(stub.find_map(|jump| through_slot(&jump)).unwrap_or(Pointer::Other));
        }
        Some(Pointer::Local(target))
    }

    pub(crate) fn is_panic(&self, destination: Pointer) -> bool {
        match destination {
            Pointer::Import(name) => IMPORTED_PANICS
                .iter()
                .any(|panic| name == *panic || (panic.starts_with('_') && name.starts_with(panic))),
            Pointer::Local(address) => self
                .name(address)
                .is_some_and(|name| PANICS.iter().any(|panic| name.starts_with(panic))),
            Pointer::Other => false,
        }
    }

    /// Whether a call to `destination` is outside the kernel's work: a panic, or Go's stack growth.
    pub(crate) fn is_side_exit(&self, destination: Pointer) -> bool {
        let grows_stack = |name: String| name.starts_with("runtime.morestack");
        self.is_panic(destination) || self.pointer_name(destination).is_some_and(grows_stack)
    }

    pub fn hints(&self, function: &DecodedFunction) -> FlowHints {
        let ends = |call: &&Instruction| {
            call.is_call() && self.destination(call).is_some_and(|to| self.is_side_exit(to))
        };
        let dead_ends = function.instructions.iter().filter(ends).map(Instruction::address);
        FlowHints {
            cases: self.jump_tables(function).into_iter().flat_map(|(_, cases)| cases).collect(),
            dead_ends: dead_ends.collect(),
        }
    }

    /// Whether the code at `address` reaches a panic or a trap unconditionally.
    pub(crate) fn leads_to_trap(&self, address: u64) -> bool {
        self.reaches_trap(address, &mut { MAX_STEPS_TO_A_TRAP })
    }

    fn reaches_trap(&self, address: u64, steps: &mut usize) -> bool {
        for instruction in self.instructions_from(address) {
            let Some(left) = steps.checked_sub(1) else { return false };
            *steps = left;
            let arrives_at_trap = match self.destination(&instruction) {
                _ if matches!(instruction.flow(), Flow::Branch(_)) => return false,
                Some(destination) if self.is_panic(destination) => true,
                Some(Pointer::Local(target)) => self.reaches_trap(target, steps),
                _ => instruction.flow() == Flow::Trap,
            };
            if arrives_at_trap || !instruction.falls_through() {
                return arrives_at_trap;
            }
        }
        false
    }

    /// The address and the targets of each of the function's jump tables.
    pub(crate) fn jump_tables(&self, function: &DecodedFunction) -> Vec<(u64, Vec<u64>)> {
        let instructions = function.instructions.iter();
        if !instructions.clone().any(Instruction::is_computed_jump) {
            return Vec::new();
        }
        let mut starts: Vec<u64> = (instructions.filter_map(Instruction::reference))
            .filter_map(|Reference { address, size }| size.is_none().then_some(address))
            .collect();
        starts.sort_unstable();
        starts.dedup();
        let ends = starts.iter().skip(1).copied().chain([u64::MAX]);
        let tables = starts
            .iter()
            .zip(ends)
            .map(|(&start, end)| (start, self.table_entries(function, start..end)));
        tables.filter(|(_, entries)| entries.len() > 1).collect()
    }

    /// A table holds pointers or offsets. Its length is not recorded, so it is assumed to end at
    /// the first entry that points outside the function.
    fn table_entries(&self, function: &DecodedFunction, table: Range<u64>) -> Vec<u64> {
        let is_case = |&target: &u64| {
            let is_in_cold_part = || {
                let name = self.function(target).and_then(|part| self.name(part.start));
                name.is_some_and(|name| name.contains(".cold"))
            };
            function.position(target).is_some() || target == function.range.end || is_in_cold_part()
        };
        let start = table.start;
        if self.pointers.contains_key(&start) {
            let slots = table.step_by(POINTER_BYTES as usize);
            let local = |slot| match self.pointers.get(&slot) {
                Some(&Pointer::Local(target)) => Some(target),
                _ => None,
            };
            return slots.map_while(local).take_while(is_case).collect();
        }
        arch::jump_table_targets(self.bytes(table), start).take_while(is_case).collect()
    }

    fn instructions_from(&self, address: u64) -> impl Iterator<Item = Instruction> {
        let end = self.function(address).map_or(address, |function| function.end);
        decode(self.bytes(address..end), address)
    }
}
