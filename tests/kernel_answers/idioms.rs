//! The idioms' arithmetic, with no error propagation, union or vector.

use std::collections::BTreeSet;

use crate::array_loops::scaled_sum;
use crate::call::{Call, Expected, int};

pub fn answer(kernel: &str, call: &Call) -> Option<Vec<Expected>> {
    let only = match kernel {
        "result_chain" => int(decoded(&call.ints(0))),
        "result_wide" => int(headrooms(&call.ints(0))),
        "tag_dispatch" => int(extents(&call.ints(0), &call.bytes(2))),
        "vec_saxpy" => scaled_sum(call, 1, 2),
        _ => return None,
    };
    Some(vec![only])
}

/// The three steps as ranges of the word's top three bytes.
fn decoded(words: &[i128]) -> i128 {
    let status = |word: i128| match (word % 256, word / 256) {
        (0, _) => 1,
        (_, 0xff_0000..) => 2,
        (_, ..0x1_0000) => 3,
        _ => 0,
    };
    let statuses: BTreeSet<_> = words.iter().map(|&word| status(word)).collect();
    assert_eq!(statuses.len(), 4, "an error never occurs");
    words.iter().fold(0, |sum, &word| match status(word) {
        0 => sum + 3 * (word / 256 - 0x1_0000),
        error => sum ^ error,
    })
}

fn headrooms(words: &[i128]) -> i128 {
    let mut limits_passed = BTreeSet::new();
    let sum = words.iter().zip(0..).fold(0, |sum, (word, position)| {
        let halves = [(word % 65536, 0xfeff), (word / 65536, 0xfdff)];
        match halves.iter().find(|(found, limit)| found > limit) {
            Some(&(found, limit)) => {
                limits_passed.insert(limit);
                sum ^ (position + found * limit)
            }
            None => sum + halves.iter().map(|(found, limit)| limit - found).sum::<i128>(),
        }
    });
    assert_eq!(limits_passed.len(), 2, "an error never occurs");
    sum
}

/// A shape of n dimensions is the product of n equal fields of its word.
fn extents(words: &[i128], picks: &[u8]) -> i128 {
    let mut times_picked = [0; 256];
    picks.iter().for_each(|&pick| times_picked[usize::from(pick)] += 1);
    let extent = |shape: usize| -> i128 {
        let dimensions = shape % 4;
        let bits = [0, 32, 16, 8][dimensions];
        (0..dimensions).map(|field| (words[shape] >> (field * bits)) % (1 << bits)).product()
    };
    times_picked.iter().enumerate().map(|(shape, times)| times * extent(shape)).sum()
}
