//! The floating-point control state, which a kernel must leave as it found it.

use std::arch::asm;

/// The low six bits of MXCSR are sticky exception flags, which ordinary arithmetic sets.
const CONTROL_BITS: u32 = !0x3F;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct FloatMode {
    mxcsr: u32,
    x87: u16,
}

impl FloatMode {
    pub fn current() -> Self {
        let (mut mxcsr, mut x87) = (0u32, 0u16);
        // SAFETY: both instructions only store to the locals that they are given.
        unsafe { asm!("stmxcsr [{}]", "fnstcw [{}]", in(reg) &mut mxcsr, in(reg) &mut x87) };
        Self { mxcsr: mxcsr & CONTROL_BITS, x87 }
    }

    /// Names any sign of numbers out of range since the last call, and forgets it.
    pub fn take_range_error() -> Option<&'static str> {
        let mut mxcsr = 0u32;
        // SAFETY: this only stores to the local that it is given.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut mxcsr) };
        // SAFETY: the control bits stay as they are, and no code relies on the flags.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &(mxcsr & CONTROL_BITS)) };
        let signs = [(0x08, "an overflow"), (0x12, "a denormal number")];
        signs.into_iter().find(|(bits, _)| mxcsr & bits != 0).map(|(_, name)| name)
    }

    /// Names what has changed since `self` was read.
    pub fn changes(self) -> Option<String> {
        let now = Self::current();
        let differs = |bits: u32| (now.mxcsr ^ self.mxcsr) & bits != 0;
        let parts = [
            (differs(0x8000), "flush-to-zero"),
            (differs(0x0040), "denormals-are-zero"),
            (differs(0x6000), "rounding"),
            (differs(0x1F80), "exception masks"),
            (now.x87 != self.x87, "x87 control word"),
        ];
        let changed = parts.iter().filter(|(changed, _)| *changed).map(|(_, name)| *name);
        (now != self).then(|| changed.collect::<Vec<_>>().join(", "))
    }
}
