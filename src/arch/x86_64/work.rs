//! Classifies instructions: divisions, stack accesses, packed arithmetic and so on.

use iced_x86::{Mnemonic, OpKind, Register};

use super::Instruction;

/// The mnemonic prefixes of packed floating-point arithmetic, after any `v`.
const FLOAT_ARITHMETIC: [&str; 17] = [
    "add", "sub", "mul", "div", "min", "max", "sqrt", "rcp", "rsqrt", "fm", "fnm", "hadd", "hsub",
    "dp", "round", "rndscale", "cmp",
];
/// Logic, shuffles, shifts and conversions are left out, since scalar code uses their packed forms.
const INTEGER_ARITHMETIC: [&str; 17] = [
    "padd", "psub", "pmul", "pmadd", "pmin", "pmax", "pavg", "pabs", "psad", "pcmp", "phadd",
    "pdp", "popcnt", "plzcnt", "pro", "pgather", "gather",
];
const NARROWEST_VECTOR: u32 = 128;
/// What reports call a conditional move, in the singular and the plural.
pub(crate) const CONDITIONAL_MOVE_NAMES: [&str; 2] = ["cmov", "cmovs"];

impl Instruction {
    pub(crate) fn is_conditional_move(&self) -> bool {
        self.name().starts_with("cmov")
    }

    pub(crate) fn is_division(&self) -> bool {
        let name = self.name();
        name.starts_with("div") || name == "idiv"
    }

    pub(crate) fn is_string_operation(&self) -> bool {
        self.0.is_string_instruction() && (self.0.has_rep_prefix() || self.0.has_repne_prefix())
    }

    pub(crate) fn sets_frame_pointer(&self) -> bool {
        self.0.mnemonic() == Mnemonic::Mov
            && (self.0.op0_register(), self.0.op1_register()) == (Register::RBP, Register::RSP)
    }

    /// Whether this reads or writes the stack. A call's push of its return address does not count.
    pub(crate) fn accesses_stack(&self, has_frame_pointer: bool) -> bool {
        let base = self.0.memory_base();
        let is_stack = base == Register::RSP || (base == Register::RBP && has_frame_pointer);
        matches!(self.0.mnemonic(), Mnemonic::Push | Mnemonic::Pop)
            || (is_stack && self.accesses_memory())
    }

    /// The width of this access to the kernel's data. Constants and spills give `None`.
    fn data_bits(&self, has_frame_pointer: bool) -> Option<u32> {
        let is_spill =
            self.accesses_stack(has_frame_pointer) && self.0.memory_index() == Register::None;
        (self.accesses_memory() && !is_spill && !self.0.is_ip_rel_memory_operand())
            .then(|| 8 * self.0.memory_size().size() as u32)
    }

    /// The register width, if this is arithmetic on several numbers at once.
    fn packed_bits(&self) -> Option<u32> {
        let operands = self.0.op_count();
        let registers = (0..operands).map(|operand| self.0.op_register(operand));
        let widest = registers.filter(|register| register.is_vector_register()).map(Register::size);
        let bits = 8 * widest.max()? as u32;
        let name = self.name();
        let begins = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        let is_packed_float = ["ps", "pd", "ph"].iter().any(|end| name.ends_with(end));
        // Comparing a register with itself, or subtracting it from itself, only makes a constant.
        let makes_constant = begins(&["pcmp", "psub"])
            && self.0.op_register(operands - 1) == self.0.op_register(operands.checked_sub(2)?);
        let is_arithmetic =
            begins(&INTEGER_ARITHMETIC) || (is_packed_float && begins(&FLOAT_ARITHMETIC));
        (is_arithmetic && !makes_constant).then_some(bits)
    }

    fn accesses_memory(&self) -> bool {
        self.0.op_kinds().any(|kind| kind == OpKind::Memory)
            && !matches!(self.0.mnemonic(), Mnemonic::Lea | Mnemonic::Nop)
    }

    /// The mnemonic, without the `v` of its AVX form.
    fn name(&self) -> String {
        format!("{:?}", self.0.mnemonic()).trim_start_matches('V').to_lowercase()
    }
}

/// The register width of each packed arithmetic instruction in a basic block.
pub(crate) fn packed_arithmetic(block: &[Instruction], has_frame_pointer: bool) -> Vec<u32> {
    // LLVM converts one unsigned 64-bit integer to a double by splitting it over two lanes.
    let converts_one_integer = block.iter().any(|found| found.name() == "punpckldq")
        && wide_access_bits(block, has_frame_pointer).is_none();
    let is_conversion =
        |found: &Instruction| converts_one_integer && ["subpd", "haddpd"].contains(&&*found.name());
    block
        .iter()
        .filter(|found| !is_conversion(found))
        .filter_map(Instruction::packed_bits)
        .collect()
}

/// The width of a basic block's widest vector load or store, if at least half of its data accesses
/// are of whole vectors.
pub(crate) fn wide_access_bits(block: &[Instruction], has_frame_pointer: bool) -> Option<u32> {
    let accesses = block.iter().filter_map(|found| found.data_bits(has_frame_pointer));
    let (wide, narrow): (Vec<u32>, Vec<u32>) = accesses.partition(|&bits| bits >= NARROWEST_VECTOR);
    wide.iter().copied().max().filter(|_| wide.len() >= narrow.len())
}
