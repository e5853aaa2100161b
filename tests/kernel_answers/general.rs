//! Calls, records, branches, recursion and searches, by tables, closed forms and the standard library.

use std::collections::BTreeSet;
use std::iter::successors;

use crate::array_loops::PRODUCT_UNIT;
use crate::call::{Call, Expected, count, dot, fractions, int, ints, wrap};

type Step = fn(i128, i128) -> i128;

/// The arms of op_dispatch, in plain arithmetic. The shorter tables are drawn from these.
const ARMS: [Step; 16] = [
    |acc, i| acc + i,
    |acc, i| acc ^ i,
    |acc, _| 3 * acc,
    |acc, i| acc - i,
    |acc, _| acc ^ (acc / 128),
    |acc, _| acc ^ (acc * 512),
    |acc, _| -1 - acc,
    |acc, _| acc + 40503,
    |acc, i| 5 * acc + i,
    |acc, _| acc ^ 23505,
    |acc, _| (acc as u64).rotate_left(13).into(),
    |acc, i| acc + 8 * i,
    |acc, i| i - acc,
    |acc, _| acc ^ (acc / 131_072),
    |acc, i| acc + i.pow(2),
    |acc, _| 9 * acc + 1,
];

pub fn answer(kernel: &str, call: &Call) -> Option<Vec<Expected>> {
    let only = match kernel {
        "call_indirect" => interpret(call, &[ARMS[0], ARMS[1], |acc, i| 3 * acc + i, ARMS[12]]),
        "call_direct" => int(base_five(&[vec![1], call.ints(0)].concat())),
        "rec_particle" => {
            let products = |particle: &[i128]| dot(&particle[..3], &particle[3..]);
            fractions([call.fixed(0).chunks(6).map(products).sum()], PRODUCT_UNIT)
        }
        "rec_update" => {
            let percent = call.int(2);
            ints(call.ints(0).chunks(5).flat_map(|order| priced(order, percent)))
        }
        "rec_return" => int(summary(&call.ints(0))),
        "list_walk" => int(walk_backwards(&call.ints(0))),
        "branch_dispatch" => interpret(call, &[ARMS[0], ARMS[1], ARMS[2], ARMS[4]]),
        "op_dispatch" => interpret(call, &ARMS),
        "sort_blocks" => {
            let mut values = call.ints(0);
            values.chunks_exact_mut(call.size(2)).for_each(<[i128]>::sort_unstable);
            ints(values)
        }
        "recurse_fib" => {
            let golden_ratio = (1.0 + 5_f64.sqrt()) / 2.0;
            int((golden_ratio.powi(call.int(0) as i32) / 5_f64.sqrt()).round() as i128)
        }
        // In storage order, which also shows that the root reaches every node once.
        "tree_sum" => int(call.ints(0).chunks(3).map(|node| node[2]).sum()),
        "str_search" => {
            let (text, needle) = (call.bytes(0), call.bytes(2));
            let mut matches =
                text.windows(needle.len()).filter(|window| *window == needle).peekable();
            assert!(matches.peek().is_some());
            count(matches)
        }
        "binsearch" => int(ranks(&call.ints(0), call.ints(2))),
        "parse_ints" => {
            let text = String::from_utf8(call.bytes(0)).unwrap();
            int(text.split_whitespace().map(|word| word.parse::<i128>().unwrap()).sum())
        }
        _ => return None,
    };
    Some(vec![only])
}

fn interpret(call: &Call, table: &[Step]) -> Expected {
    let ops = call.bytes(0);
    assert_eq!(BTreeSet::from_iter(&ops).len(), table.len(), "an arm is never taken");
    int(ops.iter().zip(0..).fold(1, |acc, (&op, i)| wrap(table[usize::from(op)](acc, i))))
}

/// Digits times powers, where the kernels use Horner's rule.
fn base_five(digits: &[i128]) -> i128 {
    let powers = successors(Some(1), |power| Some(wrap(5 * power)));
    wrap(digits.iter().rev().zip(powers).map(|(digit, power)| digit * power).sum())
}

fn priced(order: &[i128], percent: i128) -> [i128; 5] {
    let [quantity, price, discount, ..] = *order else { panic!("half an order") };
    let net = quantity * price - discount;
    [quantity, price, discount, net, ((net * percent) as f64 / 100.0).trunc() as i128]
}

/// One pass for each field.
fn summary(words: &[i128]) -> i128 {
    let parity = words.iter().fold(0, |parity, word| parity ^ word);
    let sum: i128 = words.iter().sum();
    words.len() as i128 ^ sum ^ wrap(dot(words, words)) ^ parity ^ base_five(words)
}

/// From the last step to the first, which works only if there is one cycle through node 0.
fn walk_backwards(next: &[i128]) -> i128 {
    let mut previous = vec![0; next.len()];
    for (node, &following) in next.iter().enumerate() {
        previous[following as usize] = node;
    }
    let nodes: Vec<_> =
        successors(Some(0), |&node| Some(previous[node]).filter(|&node| node != 0)).collect();
    assert_eq!(nodes.len(), next.len());
    nodes.iter().zip((0..next.len()).rev()).map(|(node, step)| (node ^ step) as i128).sum()
}

/// Counts the pairs of an element and a greater key by merging, with no search.
fn ranks(sorted: &[i128], mut keys: Vec<i128>) -> i128 {
    assert!(sorted.is_sorted());
    keys.sort_unstable();
    let mut greater = keys.into_iter().peekable();
    let pairs = sorted.iter().map(|element| {
        while greater.next_if(|key| key <= element).is_some() {}
        greater.len() as i128
    });
    pairs.sum()
}
