//! The codegen suite in Rust: the C kernels statement for statement, on slices.
//!
//! This file turns the C arguments into slices; the kernels are safe code, but for the loads and
//! stores of explicit vectors. They must compile with rustc 1.75, since people compare its versions.

// The suite measures what the compiler makes of the loops as the C writes them.
#![allow(
    clippy::needless_range_loop,
    clippy::manual_memcpy,
    clippy::manual_slice_fill,
    clippy::manual_rotate
)]

mod array_loops;
mod general;
mod idioms;

use array_loops as loops;
use std::mem::size_of;
use std::slice::{from_raw_parts as input, from_raw_parts_mut as output};

/// Exports each function under its own name, with the C calling convention.
macro_rules! export {
    ($(fn $name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)? $body:block)*) => {$(
        // recurse_fib takes no arrays.
        #[allow(unused_unsafe)]
        #[no_mangle]
        unsafe extern "C" fn $name($($arg: $type),*) $(-> $result)? {
            // SAFETY: the caller passes aligned arrays of the lengths that the manifest declares,
            // and an array that is written overlaps no other.
            unsafe { $body }
        }
    )*};
}

/// Views a flat array of scalars as the whole records that it holds.
fn records<Scalar, Record>(flat: *const Scalar, len: usize) -> *mut [Record] {
    let count = len / (size_of::<Record>() / size_of::<Scalar>());
    std::ptr::slice_from_raw_parts_mut(flat.cast_mut().cast(), count)
}

export! {
    fn f32_saxpy(a: f32, x: *const f32, y: *const f32, out: *mut f32, n: usize) {
        loops::f32_saxpy(a, input(x, n), input(y, n), output(out, n))
    }
    fn f64_dot(x: *const f64, y: *const f64, n: usize) -> f64 {
        loops::f64_dot(input(x, n), input(y, n))
    }
    fn f32_norm(x: *const f32, n: usize) -> f32 { loops::f32_norm(input(x, n)) }
    fn i32_madd(x: *const i32, y: *const i32, n: usize) -> i32 {
        loops::i32_madd(input(x, n), input(y, n))
    }
    fn u8_count(bytes: *const u8, n: usize, threshold: u8) -> u32 {
        loops::u8_count(input(bytes, n), threshold)
    }
    fn u64_fnv1a(bytes: *const u8, n: usize) -> u64 { loops::u64_fnv1a(input(bytes, n)) }
    fn i32_filter_sum(x: *const i32, n: usize, threshold: i32) -> i64 {
        loops::i32_filter_sum(input(x, n), threshold)
    }
    fn i64_prefix_sum(x: *const i64, out: *mut i64, n: usize) {
        loops::i64_prefix_sum(input(x, n), output(out, n))
    }
    fn f32_matmul(a: *const f32, b: *const f32, out: *mut f32, side: usize) {
        let n = side * side;
        loops::f32_matmul(input(a, n), input(b, n), output(out, n), side)
    }
    fn stream_triad(a: f64, x: *const f64, y: *const f64, out: *mut f64, n: usize) {
        loops::stream_triad(a, input(x, n), input(y, n), output(out, n))
    }
    fn f32_stencil(x: *const f32, out: *mut f32, n: usize) {
        loops::f32_stencil(input(x, n + 2), output(out, n))
    }
    fn u8_to_f32(scale: f32, bytes: *const u8, out: *mut f32, n: usize) {
        loops::u8_to_f32(scale, input(bytes, n), output(out, n))
    }
    fn u8_sum(bytes: *const u8, n: usize) -> u64 { loops::u8_sum(input(bytes, n)) }
    fn bulk_copy(bytes: *const u8, out: *mut u8, n: usize) {
        loops::bulk_copy(input(bytes, n), output(out, n))
    }
    fn bulk_fill(value: u8, out: *mut u8, n: usize) { loops::bulk_fill(value, output(out, n)) }
    fn copy_short(
        lengths: *const u8, n: usize, source: *const u8, source_len: usize,
        out: *mut u8, out_len: usize
    ) {
        loops::copy_short(input(lengths, n), input(source, source_len), output(out, out_len))
    }
    fn limb_add(x: *const u64, y: *const u64, out: *mut u64, n: usize) -> u64 {
        loops::limb_add(input(x, n), input(y, n), output(out, n))
    }
    fn hash_mix(keys: *const u64, out: *mut u64, n: usize) {
        loops::hash_mix(input(keys, n), output(out, n))
    }

    fn call_indirect(ops: *const u8, n: usize) -> u64 { general::call_indirect(input(ops, n)) }
    fn call_direct(words: *const u32, n: usize) -> u64 { general::call_direct(input(words, n)) }
    fn rec_particle(flat: *const f32, len: usize) -> f64 {
        general::rec_particle(&*records(flat, len))
    }
    fn rec_update(flat: *mut i32, len: usize, percent: i32) {
        general::rec_update(&mut *records(flat, len), percent)
    }
    fn rec_return(words: *const u32, n: usize) -> u64 { general::rec_return(input(words, n)) }
    fn list_walk(next: *const u32, n: usize) -> u64 { general::list_walk(input(next, n)) }
    fn branch_dispatch(ops: *const u8, n: usize) -> u64 { general::branch_dispatch(input(ops, n)) }
    fn op_dispatch(ops: *const u8, n: usize) -> u64 { general::op_dispatch(input(ops, n)) }
    fn sort_blocks(x: *mut i32, n: usize, block: usize) {
        general::sort_blocks(output(x, n), block)
    }
    fn recurse_fib(n: u32) -> u64 { general::fib(n) }
    fn tree_sum(flat: *const u32, len: usize) -> u64 { general::tree_sum(&*records(flat, len)) }
    fn str_search(text: *const u8, n: usize, needle: *const u8, needle_len: usize) -> u64 {
        general::str_search(input(text, n), input(needle, needle_len))
    }
    fn binsearch(sorted: *const u32, n: usize, keys: *const u32, key_count: usize) -> u64 {
        general::binsearch(input(sorted, n), input(keys, key_count))
    }
    fn parse_ints(text: *const u8, n: usize) -> i64 { general::parse_ints(input(text, n)) }

    fn result_chain(words: *const u32, n: usize) -> u64 { idioms::result_chain(input(words, n)) }
    fn result_wide(words: *const u32, n: usize) -> u64 { idioms::result_wide(input(words, n)) }
    fn tag_dispatch(words: *const u32, word_count: usize, picks: *const u8, n: usize) -> u64 {
        idioms::tag_dispatch(input(words, word_count), input(picks, n))
    }
    fn vec_saxpy(a: f32, x: *const f32, y: *const f32, out: *mut f32, n: usize) {
        idioms::vec_saxpy(a, input(x, n), input(y, n), output(out, n))
    }
}
