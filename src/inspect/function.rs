//! One function's decoded instructions.

use std::ops::Range;

use crate::arch::{Instruction, decode};

pub struct DecodedFunction {
    /// The function's addresses, without trailing padding.
    pub range: Range<u64>,
    pub instructions: Vec<Instruction>,
}

impl DecodedFunction {
    pub fn decode(bytes: &[u8], address: u64) -> Self {
        let mut instructions: Vec<Instruction> = decode(bytes, address).collect();
        let is_filler = |instruction: &&Instruction| {
            let rest = &bytes[instruction.address().wrapping_sub(address) as usize..];
            instruction.is_padding() || rest.iter().all(|&byte| byte == 0)
        };
        let code_len = instructions.len() - instructions.iter().rev().take_while(is_filler).count();
        // Padding that execution falls into is part of the code.
        if instructions[..code_len].last().is_some_and(|last| !last.falls_through()) {
            instructions.truncate(code_len);
        }
        Self { range: address..instructions.last().map_or(address, Instruction::end), instructions }
    }

    pub fn bytes(&self) -> u64 {
        self.range.end - self.range.start
    }

    pub(crate) fn has_frame_pointer(&self) -> bool {
        self.instructions.iter().any(Instruction::sets_frame_pointer)
    }

    /// The position of the instruction that starts at an address.
    pub fn position(&self, address: u64) -> Option<usize> {
        self.instructions.binary_search_by_key(&address, Instruction::address).ok()
    }
}
