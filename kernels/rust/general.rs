//! Code that is not one flat loop: calls, records, branches, recursion and searches.

fn step_add(acc: u64, i: u64) -> u64 {
    acc.wrapping_add(i)
}

fn step_xor(acc: u64, i: u64) -> u64 {
    acc ^ i
}

fn step_scale(acc: u64, i: u64) -> u64 {
    acc.wrapping_mul(3).wrapping_add(i)
}

fn step_negate(acc: u64, i: u64) -> u64 {
    i.wrapping_sub(acc)
}

static STEPS: [fn(u64, u64) -> u64; 4] = [step_add, step_xor, step_scale, step_negate];

pub fn call_indirect(ops: &[u8]) -> u64 {
    let mut acc = 1;
    for i in 0..ops.len() {
        acc = STEPS[usize::from(ops[i] & 3)](acc, i as u64);
    }
    acc
}

#[inline(never)]
fn absorb(acc: u64, word: u32) -> u64 {
    acc.wrapping_mul(5).wrapping_add(u64::from(word))
}

pub fn call_direct(words: &[u32]) -> u64 {
    let mut acc = 1;
    for i in 0..words.len() {
        acc = absorb(acc, words[i]);
    }
    acc
}

#[repr(C)]
pub struct Particle {
    x: f32,
    y: f32,
    z: f32,
    vx: f32,
    vy: f32,
    vz: f32,
}

pub fn rec_particle(particles: &[Particle]) -> f64 {
    let mut sum = 0.0;
    for i in 0..particles.len() {
        let p = &particles[i];
        sum += f64::from(p.x * p.vx + p.y * p.vy + p.z * p.vz);
    }
    sum
}

#[repr(C)]
pub struct Order {
    quantity: i32,
    price: i32,
    discount: i32,
    net: i32,
    tax: i32,
}

pub fn rec_update(orders: &mut [Order], percent: i32) {
    for i in 0..orders.len() {
        let order = &mut orders[i];
        order.net = order.quantity * order.price - order.discount;
        order.tax = order.net * percent / 100;
    }
}

#[derive(Default)]
struct Summary {
    count: u64,
    sum: u64,
    squares: u64,
    parity: u64,
    hash: u64,
}

#[inline(never)]
fn summarise(old: Summary, value: u64) -> Summary {
    Summary {
        count: old.count + 1,
        sum: old.sum + value,
        squares: old.squares.wrapping_add(value * value),
        parity: old.parity ^ value,
        hash: old.hash.wrapping_mul(5).wrapping_add(value),
    }
}

pub fn rec_return(words: &[u32]) -> u64 {
    let mut all = Summary::default();
    for i in 0..words.len() {
        all = summarise(all, u64::from(words[i]));
    }
    all.count ^ all.sum ^ all.squares ^ all.parity ^ all.hash
}

pub fn list_walk(next: &[u32]) -> u64 {
    let mut sum = 0;
    let mut at = 0;
    for step in 0..next.len() {
        at = next[at as usize];
        sum += u64::from(at) ^ step as u64;
    }
    sum
}

pub fn branch_dispatch(ops: &[u8]) -> u64 {
    let mut acc: u64 = 1;
    for i in 0..ops.len() as u64 {
        let op = ops[i as usize];
        if op == 0 {
            acc = acc.wrapping_add(i);
        } else if op == 1 {
            acc ^= i;
        } else if op == 2 {
            acc = acc.wrapping_mul(3);
        } else {
            acc ^= acc >> 7;
        }
    }
    acc
}

pub fn op_dispatch(ops: &[u8]) -> u64 {
    let mut acc: u64 = 1;
    for i in 0..ops.len() as u64 {
        let op = ops[i as usize];
        if op == 0 {
            acc = acc.wrapping_add(i);
        } else if op == 1 {
            acc ^= i;
        } else if op == 2 {
            acc = acc.wrapping_mul(3);
        } else if op == 3 {
            acc = acc.wrapping_sub(i);
        } else if op == 4 {
            acc ^= acc >> 7;
        } else if op == 5 {
            acc ^= acc << 9;
        } else if op == 6 {
            acc = !acc;
        } else if op == 7 {
            acc = acc.wrapping_add(0x9e37);
        } else if op == 8 {
            acc = acc.wrapping_mul(5).wrapping_add(i);
        } else if op == 9 {
            acc ^= 0x5bd1;
        } else if op == 10 {
            acc = (acc << 13) | (acc >> 51);
        } else if op == 11 {
            acc = acc.wrapping_add(i << 3);
        } else if op == 12 {
            acc = i.wrapping_sub(acc);
        } else if op == 13 {
            acc ^= acc >> 17;
        } else if op == 14 {
            acc = acc.wrapping_add(i * i);
        } else {
            acc = acc.wrapping_mul(9).wrapping_add(1);
        }
    }
    acc
}

pub fn sort_blocks(x: &mut [i32], block: usize) {
    let mut start = 0;
    while start + block <= x.len() {
        for i in start + 1..start + block {
            let value = x[i];
            let mut j = i;
            while j > start && x[j - 1] > value {
                x[j] = x[j - 1];
                j -= 1;
            }
            x[j] = value;
        }
        start += block;
    }
}

pub fn fib(n: u32) -> u64 {
    if n < 2 {
        return u64::from(n);
    }
    fib(n - 1) + fib(n - 2)
}

const NO_CHILD: u32 = u32::MAX;

#[repr(C)]
pub struct Node {
    left: u32,
    right: u32,
    value: u32,
}

fn subtree_sum(nodes: &[Node], at: u32) -> u64 {
    if at == NO_CHILD {
        return 0;
    }
    let node = &nodes[at as usize];
    u64::from(node.value) + subtree_sum(nodes, node.left) + subtree_sum(nodes, node.right)
}

pub fn tree_sum(nodes: &[Node]) -> u64 {
    if nodes.is_empty() {
        return 0;
    }
    subtree_sum(nodes, 0)
}

pub fn str_search(text: &[u8], needle: &[u8]) -> u64 {
    let mut count = 0;
    let mut i = 0;
    while i + needle.len() <= text.len() {
        let mut j = 0;
        while j < needle.len() && text[i + j] == needle[j] {
            j += 1;
        }
        if j == needle.len() {
            count += 1;
        }
        i += 1;
    }
    count
}

pub fn binsearch(sorted: &[u32], keys: &[u32]) -> u64 {
    let mut sum = 0;
    for i in 0..keys.len() {
        let key = keys[i];
        let (mut low, mut high) = (0, sorted.len());
        while low < high {
            let middle = low + (high - low) / 2;
            if sorted[middle] < key {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        sum += low as u64;
    }
    sum
}

pub fn parse_ints(text: &[u8]) -> i64 {
    let mut sum = 0;
    let mut i = 0;
    while i < text.len() {
        let (mut sign, mut value) = (1, 0);
        if text[i] == b'-' {
            sign = -1;
            i += 1;
        }
        while i < text.len() && text[i] >= b'0' && text[i] <= b'9' {
            value = value * 10 + i64::from(text[i] - b'0');
            i += 1;
        }
        sum += sign * value;
        i += 1;
    }
    sum
}
