//! Calling a function of any signature under the System V x86-64 convention.
//!
//! Integers and floats take registers from separate lists and the caller clears the stack, so
//! one signature that fills every register fits every function of scalars and pointers.

use std::ffi::c_void;
use std::mem::transmute;

use crate::arch::Word;

const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;
const STACK_WORDS: usize = 20;

#[derive(Clone, Default)]
pub struct Arguments {
    integers: [u64; INTEGER_REGISTERS],
    floats: [f64; FLOAT_REGISTERS],
    stack: Option<Box<Stack>>,
}

/// The ABI passes a struct this large on the stack, laid out like that many further arguments.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Stack([u64; STACK_WORDS]);

/// Captures both return registers: this struct is returned in `rax` and `xmm0`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Returned {
    pub integer: u64,
    pub float: f64,
}

#[rustfmt::skip]
type InRegisters = unsafe extern "C" fn(
    u64, u64, u64, u64, u64, u64, f64, f64, f64, f64, f64, f64, f64, f64,
) -> Returned;
#[rustfmt::skip]
type WithStack = unsafe extern "C" fn(
    u64, u64, u64, u64, u64, u64, f64, f64, f64, f64, f64, f64, f64, f64, Stack,
) -> Returned;

impl Arguments {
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
        arguments
    }

    /// Calls `function` `calls` times, and returns the last result.
    ///
    /// # Safety
    /// `function` must be a C function that takes these arguments, or the first few of them.
    #[inline(never)]
    pub unsafe fn call(&self, function: *const c_void, calls: u64) -> Returned {
        // SAFETY: the caller's promise.
        (0..calls).fold(Returned::default(), |_, _| unsafe { self.call_once(function) })
    }

    /// Calls `function` once with each set of arguments.
    ///
    /// # Safety
    /// As for [`Self::call`].
    #[inline(never)]
    pub unsafe fn call_each(batch: &[Self], function: *const c_void) -> Returned {
        // SAFETY: the caller's promise.
        batch
            .iter()
            .fold(Returned::default(), |_, arguments| unsafe { arguments.call_once(function) })
    }

    #[inline(always)]
    #[rustfmt::skip]
    unsafe fn call_once(&self, function: *const c_void) -> Returned {
        let [a, b, c, d, e, f] = self.integers;
        let [s, t, u, v, w, x, y, z] = self.floats;
        match &self.stack {
            // SAFETY: the caller guarantees the signature; extra registers are ignored.
            None => unsafe {
                transmute::<*const c_void, InRegisters>(function)(a, b, c, d, e, f, s, t, u, v, w, x, y, z)
            },
            // SAFETY: as above; extra stack words are ignored too.
            Some(stack) => unsafe {
                transmute::<*const c_void, WithStack>(function)(a, b, c, d, e, f, s, t, u, v, w, x, y, z, **stack)
            },
        }
    }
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
        // SAFETY: the words match the function's parameters.
        let returned = unsafe { Arguments::new(words).call(digits as *const c_void, 2) };
        assert_eq!(returned.float, 1_234_567_891.0);
    }
}
