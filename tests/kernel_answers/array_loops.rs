//! The array loops, in integers wide enough never to round or wrap.

use crate::bench::POISON;
use crate::call::{Call, Expected, count, dot, fractions, int, ints, wrap};

/// A product of two numbers of 256ths is in these.
pub const PRODUCT_UNIT: f64 = 65536.0;

pub fn answer(kernel: &str, call: &Call) -> Option<Vec<Expected>> {
    let only = match kernel {
        "f32_saxpy" => scaled_sum(call, 1, 2),
        "f64_dot" => fractions([dot(&call.fixed(0), &call.fixed(1))], PRODUCT_UNIT),
        "f32_norm" => Expected::Rounded {
            exact: dot(&call.fixed(0), &call.fixed(0)) as f64 / PRODUCT_UNIT,
            within: 1e-4,
        },
        "i32_madd" => int(dot(&call.ints(0), &call.ints(1))),
        "u8_count" => count(above(call.ints(0), call.int(2)).iter()),
        "u64_fnv1a" => int(fnv1a(&call.bytes(0))),
        "i32_filter_sum" => int(above(call.ints(0), call.int(2)).iter().sum()),
        "i64_prefix_sum" => ints(prefix_sums(&call.ints(0))),
        "f32_matmul" => product(&call.fixed(0), &call.fixed(1), call.size(3)),
        "stream_triad" => scaled_sum(call, 2, 1),
        "f32_stencil" => fractions(call.fixed(0).windows(3).map(|three| three.iter().sum()), 256.0),
        "u8_to_f32" => {
            let scale = call.fixed(0)[0];
            fractions(call.ints(1).iter().map(|byte| byte * scale), 256.0)
        }
        "u8_sum" => int(call.ints(0).iter().sum()),
        "bulk_copy" => ints(call.ints(0)),
        "bulk_fill" => ints(vec![call.int(0); call.size(2)]),
        "copy_short" => ints(last_copies(&call.bytes(0), &call.ints(2), call.size(5))),
        "limb_add" => return Some(wide_sum(&call.ints(0), &call.ints(1))),
        "hash_mix" => ints(call.ints(0).into_iter().map(|key| mix(key as u64).into())),
        _ => return None,
    };
    Some(vec![only])
}

/// The first argument times the array at `scaled`, plus the array at `added`.
pub fn scaled_sum(call: &Call, scaled: usize, added: usize) -> Expected {
    let factor = call.fixed(0)[0];
    let pairs = call.fixed(scaled).into_iter().zip(call.fixed(added));
    fractions(pairs.map(|(x, y)| factor * x + 256 * y), PRODUCT_UNIT)
}

/// The condition must hold about half the time, or it would be predictable.
fn above(mut values: Vec<i128>, threshold: i128) -> Vec<i128> {
    values.sort_unstable();
    let upper = values.split_off(values.partition_point(|&value| value <= threshold));
    assert!(upper.len().abs_diff(values.len()) < values.len() / 10);
    upper
}

/// The prime is 2^40 + 2^8 + 0xb3.
fn fnv1a(bytes: &[u8]) -> i128 {
    bytes.iter().fold(14_695_981_039_346_656_037, |hash, &byte| {
        let hash = hash ^ i128::from(byte);
        wrap((hash << 40) + (hash << 8) + hash * 0xb3)
    })
}

/// By divide and conquer.
fn prefix_sums(values: &[i128]) -> Vec<i128> {
    if values.len() < 2 {
        return values.to_vec();
    }
    let (left, right) = values.split_at(values.len() / 2);
    let total: i128 = left.iter().sum();
    let right = prefix_sums(right).into_iter().map(|sum| total + sum);
    prefix_sums(left).into_iter().chain(right).collect()
}

/// Rows against columns, where the kernel adds up scaled rows.
fn product(a: &[i128], b: &[i128], side: usize) -> Expected {
    let column = |j: usize| b[j..].iter().step_by(side).copied().collect();
    let columns: Vec<Vec<i128>> = (0..side).map(column).collect();
    let cells = a.chunks(side).flat_map(|row| columns.iter().map(|column| dot(row, column)));
    fractions(cells, PRODUCT_UNIT)
}

/// Backwards: each byte of the output comes from the last copy that covers it, if any does.
fn last_copies(lengths: &[u8], source: &[i128], out_len: usize) -> Vec<i128> {
    let ranges = |room: usize| -> Vec<_> {
        let place = |end: &mut usize, &length: &u8| {
            let start = if *end + usize::from(length) <= room { *end } else { 0 };
            *end = start + usize::from(length);
            Some(start..*end)
        };
        lengths.iter().scan(0, place).collect()
    };
    let copies: Vec<_> = ranges(source.len()).into_iter().zip(ranges(out_len)).collect();
    let byte = |at| {
        let last = copies.iter().rfind(|(_, to)| to.contains(&at));
        last.map_or(POISON.into(), |(from, to)| source[from.start + at - to.start])
    };
    (0..out_len).map(byte).collect()
}

/// The carry out, then the limbs. No comparison finds the carries.
fn wide_sum(x: &[i128], y: &[i128]) -> Vec<Expected> {
    let (mut carry, mut limbs, mut passed_through) = (0, Vec::new(), 0);
    for (x, y) in x.iter().zip(y) {
        let total = x + y + carry;
        passed_through += usize::from(carry == 1 && total == 1 << 64);
        limbs.push(wrap(total));
        carry = total >> 64;
    }
    assert!(passed_through > 0, "no carry passes through a limb");
    vec![int(carry), ints(limbs)]
}

fn mix(key: u64) -> u64 {
    let rounds = [(0x9e37_79b9_7f4a_7c15, 31), (0xd6e8_feb8_6659_fd93, 27)];
    key ^ rounds
        .iter()
        .fold(key, |hash, &(factor, bits)| hash.wrapping_mul(factor).rotate_left(bits))
}

#[test]
fn the_independent_hash_gives_the_published_value() {
    assert_eq!(fnv1a(b"foobar"), 0x8594_4171_f739_67e8);
}
