//! Decodes and formats x86-64 instructions.

use std::ops::Range;

use iced_x86::{
    Decoder, DecoderOptions, FlowControl, Formatter, IntelFormatter, MemorySizeOptions, Mnemonic,
    SymbolResolver, SymbolResult,
};

use crate::arch::{Flow, Reference};

/// A decoded instruction, and the range of its bytes that encodes a relative address.
#[derive(Clone, Debug)]
pub struct Instruction(pub(super) iced_x86::Instruction, Range<u8>);

pub fn decode(bytes: &[u8], address: u64) -> impl Iterator<Item = Instruction> {
    let mut decoder = Decoder::with_ip(64, bytes, address, DecoderOptions::NONE);
    std::iter::from_fn(move || {
        let decoded = decoder.can_decode().then(|| decoder.decode())?;
        let mut instruction = Instruction(decoded, 0..0);
        let field = |start: usize, size: usize| start as u8..(start + size) as u8;
        if decoded.is_ip_rel_memory_operand() {
            let offsets = decoder.get_constant_offsets(&decoded);
            instruction.1 = field(offsets.displacement_offset(), offsets.displacement_size());
        } else if instruction.target().is_some() {
            let offsets = decoder.get_constant_offsets(&decoded);
            instruction.1 = field(offsets.immediate_offset(), offsets.immediate_size());
        }
        Some(instruction)
    })
}

impl Instruction {
    pub fn address(&self) -> u64 {
        self.0.ip()
    }

    pub fn end(&self) -> u64 {
        self.0.next_ip()
    }

    /// The bytes of the instruction that change when it or its target moves.
    pub(crate) fn address_bytes(&self) -> Range<usize> {
        self.1.start.into()..self.1.end.into()
    }

    pub(crate) fn flow(&self) -> Flow {
        let target = self.0.near_branch_target();
        match self.0.flow_control() {
            FlowControl::ConditionalBranch => Flow::Branch(target),
            FlowControl::UnconditionalBranch => Flow::Jump(target),
            FlowControl::Call if self.0.is_call_near() => Flow::Call(target),
            FlowControl::IndirectBranch => Flow::IndirectJump,
            FlowControl::IndirectCall => Flow::IndirectCall,
            FlowControl::Return => Flow::Return,
            FlowControl::Interrupt | FlowControl::Exception => Flow::Trap,
            _ if self.0.mnemonic() == Mnemonic::Hlt => Flow::Trap,
            _ => Flow::Next,
        }
    }

    /// The target of a direct jump or call.
    pub fn target(&self) -> Option<u64> {
        match self.flow() {
            Flow::Branch(target) | Flow::Jump(target) | Flow::Call(target) => Some(target),
            _ => None,
        }
    }

    pub(crate) fn is_call(&self) -> bool {
        matches!(self.flow(), Flow::Call(_) | Flow::IndirectCall)
    }

    /// Whether this jumps to a computed address, as a `switch` does.
    pub(crate) fn is_computed_jump(&self) -> bool {
        self.flow() == Flow::IndirectJump && self.reference().is_none()
    }

    pub(crate) fn falls_through(&self) -> bool {
        self.is_call() || matches!(self.flow(), Flow::Next | Flow::Branch(_))
    }

    pub fn reference(&self) -> Option<Reference> {
        (self.0.is_ip_rel_memory_operand() && !self.is_padding()).then(|| Reference {
            address: self.0.ip_rel_memory_address(),
            size: Some(self.0.memory_size().size() as u64).filter(|&size| size > 0),
        })
    }

    /// Whether this is the padding that is put between functions and before loops.
    pub(crate) fn is_padding(&self) -> bool {
        matches!(self.0.mnemonic(), Mnemonic::Nop | Mnemonic::Int3)
    }

    /// Formats in Intel syntax, with `name` in place of the address that it refers to.
    pub fn text(&self, name: Option<String>) -> String {
        let address = self.target().or(self.reference().map(|reference| reference.address));
        let resolver = Box::new(Named(address.zip(name)));
        let mut formatter = IntelFormatter::with_options(Some(resolver), None);
        let options = formatter.options_mut();
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        options.set_uppercase_hex(false);
        options.set_branch_leading_zeros(false);
        options.set_show_branch_size(false);
        options.set_space_after_operand_separator(true);
        options.set_memory_size_options(MemorySizeOptions::Minimal);
        let mut text = String::new();
        formatter.format(&self.0, &mut text);
        text
    }
}

struct Named(Option<(u64, String)>);

impl SymbolResolver for Named {
    fn symbol(
        &mut self,
        _: &iced_x86::Instruction,
        _: u32,
        _: Option<u32>,
        address: u64,
        _: u32,
    ) -> Option<SymbolResult<'_>> {
        let (_, name) = self.0.as_ref().filter(|(named, _)| *named == address)?;
        Some(SymbolResult::with_str(address, name))
    }
}
