//! The types that every instruction set shares.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Flow {
    Next,
    Branch(u64),
    Jump(u64),
    Call(u64),
    IndirectJump,
    IndirectCall,
    Return,
    /// A trap, or bytes that do not decode.
    Trap,
}

/// A memory operand at a fixed address in the image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reference {
    pub address: u64,
    /// The bytes accessed, or `None` if only the address is taken.
    pub size: Option<u64>,
}

/// What a dynamic relocation stores in its slot.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Relocation {
    /// The load address plus the addend, or what the resolver at that address returns.
    Relative,
    /// A symbol's address plus the addend.
    Symbol,
    Other,
}

/// One argument of a native call.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Word {
    Integer(u64),
    /// The bits of an `f64`, or of an `f32` in the low half.
    Float(u64),
}

/// Does nothing, so timing it measures the call overhead.
pub(crate) extern "C" fn empty_function() {}
