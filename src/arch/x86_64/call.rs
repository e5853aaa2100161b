//! Calling a function of any signature under the System V x86-64 convention.
//!
//! Integers and floats take registers from separate lists and the caller clears the stack, so
//! one signature that fills every register fits every function of scalars and pointers.

use std::arch::naked_asm;
use std::ffi::c_void;
use std::mem::offset_of;

use crate::arch::Word;

const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;
const STACK_WORDS: usize = 20;

/// A whole function that does nothing.
pub(crate) const RETURN: &[u8] = &[0xC3];
/// `call r14`, with a `nop` that leaves room for a direct call in its place.
const INDIRECT_CALL: [u8; 5] = [0x41, 0xFF, 0xD6, 0x66, 0x90];
const DIRECT_CALL: u8 = 0xE8;
/// Two `ud2`.
const LOOP_END: [u8; 4] = [0x0F, 0x0B, 0x0F, 0x0B];
const LOOP_ALIGNMENT: usize = 64;

#[derive(Clone, Default)]
#[repr(C)]
pub(crate) struct Arguments {
    integers: [u64; INTEGER_REGISTERS],
    floats: [f64; FLOAT_REGISTERS],
    stack: Option<Box<Stack>>,
    /// How many integers and floats there are. What is on the stack counts among the integers.
    used: (usize, usize),
}

/// The arguments for which no register is left. Its size keeps the stack aligned.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Stack([u64; STACK_WORDS]);

/// Captures both return registers: this struct is returned in `rax` and `xmm0`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Returned {
    pub integer: u64,
    pub float: f64,
}

impl Arguments {
    /// Calls `function` once.
    ///
    /// # Safety
    /// As for [`CallLoop::run`].
    pub unsafe fn call(&self, function: *const c_void) -> Returned {
        // SAFETY: the caller's promise.
        unsafe { CallLoop::for_arguments(self).run(std::slice::from_ref(self), function, 1) }
    }

    /// Panics past 26 words, which the manifest's limit on arguments rules out.
    pub fn new(words: impl IntoIterator<Item = Word>) -> Self {
        let mut arguments = Self::default();
        let (mut integers, mut floats, mut spilled) = (0, 0, 0);
        for word in words {
            match word {
                Word::Integer(bits) if integers < INTEGER_REGISTERS => {
                    arguments.integers[integers] = bits;
                    integers += 1;
                }
                Word::Float(bits) if floats < FLOAT_REGISTERS => {
                    arguments.floats[floats] = f64::from_bits(bits);
                    floats += 1;
                }
                Word::Integer(bits) | Word::Float(bits) => {
                    arguments.stack.get_or_insert_default().0[spilled] = bits;
                    spilled += 1;
                }
            }
        }
        arguments.used = (integers + spilled, floats);
        arguments
    }
}

/// The address of a loop that calls a function over and over.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct CallLoop(usize);

impl CallLoop {
    /// The loop for calls with this signature, which calls through a register.
    pub fn for_arguments(arguments: &Arguments) -> Self {
        // Loading registers that the kernel never reads would add to a short one's time.
        let call_loop: LoopFunction = match arguments.used {
            (..=3, 0) => call_loop::<3, 0>,
            (..=INTEGER_REGISTERS, ..=2) => call_loop::<INTEGER_REGISTERS, 2>,
            _ => call_loop::<{ INTEGER_REGISTERS + STACK_WORDS }, FLOAT_REGISTERS>,
        };
        Self(call_loop as usize)
    }

    /// This loop's code with a direct call of `target`, and the address from `lowest` on that it must
    /// be put at. `None` if `target` is out of reach from there.
    pub fn calling_directly(self, target: usize, lowest: usize) -> Option<(usize, Vec<u8>)> {
        let mut code = Vec::new();
        while !code.ends_with(&LOOP_END) {
            // SAFETY: a loop's code is readable, and ends with that mark.
            code.push(unsafe { *((self.0 + code.len()) as *const u8) });
        }
        let address = lowest.next_multiple_of(LOOP_ALIGNMENT) + self.0 % LOOP_ALIGNMENT;
        let call = code.windows(INDIRECT_CALL.len()).position(|bytes| bytes == INDIRECT_CALL)?;
        let distance =
            i32::try_from(target as i64 - (address + call + INDIRECT_CALL.len()) as i64).ok()?;
        code[call] = DIRECT_CALL;
        code[call + 1..][..4].copy_from_slice(&distance.to_le_bytes());
        Some((address, code))
    }

    /// # Safety
    /// The code from [`Self::calling_directly`] must be at `address`, and executable.
    pub unsafe fn at(address: usize) -> Self {
        Self(address)
    }

    /// Calls `function` `calls` times, taking the arguments of `turn` in rotation, and returns the
    /// last result.
    ///
    /// # Safety
    /// `function` must be a C function that takes these arguments, or the first few of them. `turn`
    /// has this loop's signature throughout, and may be empty only if `calls` is 0.
    #[inline(always)]
    pub unsafe fn run(self, turn: &[Arguments], function: *const c_void, calls: u64) -> Returned {
        // SAFETY: the address is a loop's, and the rest is the caller's promise.
        unsafe {
            let call_loop = std::mem::transmute::<usize, LoopFunction>(self.0);
            call_loop(turn.as_ptr(), turn.as_ptr().add(turn.len()), function, calls)
        }
    }
}

type LoopFunction =
    unsafe extern "C" fn(*const Arguments, *const Arguments, *const c_void, u64) -> Returned;

/// The timed loop is assembly, so that its cost and alignment do not depend on how the harness was
/// compiled.
#[unsafe(naked)]
unsafe extern "C" fn call_loop<const INTEGERS: usize, const FLOATS: usize>(
    first: *const Arguments,
    end: *const Arguments,
    function: *const c_void,
    calls: u64,
) -> Returned {
    naked_asm!(
        "push rbx; push r12; push r13; push r14; push r15",
        "sub rsp, {stack_bytes}",
        "mov rbx, rdi; mov r12, rdi; mov r13, rsi; mov r14, rdx; mov r15, rcx",
        "test r15, r15; jz 4f",
        ".p2align 6",
        "2:",
        ".if {integers} > 6",
        "mov rsi, [rbx + {stack}]; test rsi, rsi; jnz 5f",
        ".endif",
        "3: mov rdi, [rbx]; mov rsi, [rbx + 8]; mov rdx, [rbx + 16]",
        ".if {integers} > 3",
        "mov rcx, [rbx + 24]; mov r8, [rbx + 32]; mov r9, [rbx + 40]",
        ".endif",
        ".if {floats} > 0",
        "movsd xmm0, [rbx + 48]; movsd xmm1, [rbx + 56]",
        ".endif",
        ".if {floats} > 2",
        "movsd xmm2, [rbx + 64]; movsd xmm3, [rbx + 72]; movsd xmm4, [rbx + 80]",
        "movsd xmm5, [rbx + 88]; movsd xmm6, [rbx + 96]; movsd xmm7, [rbx + 104]",
        ".endif",
        "call r14; .byte 0x66, 0x90",
        "add rbx, {size}; cmp rbx, r13; cmove rbx, r12",
        "dec r15; jnz 2b",
        "4: add rsp, {stack_bytes}",
        "pop r15; pop r14; pop r13; pop r12; pop rbx; ret",
        // The callee may overwrite its stack arguments, so they are copied for every call.
        "5: xor ecx, ecx",
        "6: movups xmm0, [rsi + rcx]; movups [rsp + rcx], xmm0",
        "add ecx, 16; cmp ecx, {stack_bytes}; jb 6b",
        "jmp 3b",
        "ud2; ud2",
        integers = const INTEGERS,
        floats = const FLOATS,
        stack = const offset_of!(Arguments, stack),
        size = const size_of::<Arguments>(),
        stack_bytes = const size_of::<Stack>(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rustfmt::skip]
    extern "C" fn digits(
        a: u8, x: f32, b: i32, c: u64, d: u64, e: u64, f: u64, g: u16, y: f64, h: i64,
    ) -> f64 {
        let all = [a.into(), x.into(), b.into(), c as f64, d as f64, e as f64, f as f64, g.into(), y, h as f64];
        all.iter().fold(0.0, |number, digit| number * 10.0 + digit)
    }

    #[test]
    fn mixed_arguments_arrive_in_order_past_the_registers() {
        let mut words = [1, 0, 3, 4, 5, 6, 7, 8, 0, 1].map(Word::Integer);
        words[1] = Word::Float(2f32.to_bits().into());
        words[8] = Word::Float(9f64.to_bits());
        let turn = [Arguments::new(words)];
        // SAFETY: the words match the function's parameters.
        let returned =
            unsafe { CallLoop::for_arguments(&turn[0]).run(&turn, digits as *const c_void, 2) };
        assert_eq!(returned.float, 1_234_567_891.0);
    }
}
