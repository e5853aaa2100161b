//! Code that is not one flat loop: calls, records, branches, recursion and searches.

const float_mode = @import("yardstick").float_mode;

/// How many records a flat array of `len` scalars holds.
fn recordCount(comptime Record: type, comptime Scalar: type, len: usize) usize {
    return len / (@sizeOf(Record) / @sizeOf(Scalar));
}

fn stepAdd(acc: u64, i: u64) u64 {
    return acc +% i;
}

fn stepXor(acc: u64, i: u64) u64 {
    return acc ^ i;
}

fn stepScale(acc: u64, i: u64) u64 {
    return acc *% 3 +% i;
}

fn stepNegate(acc: u64, i: u64) u64 {
    return i -% acc;
}

const steps = [4]*const fn (u64, u64) u64{ stepAdd, stepXor, stepScale, stepNegate };

export fn call_indirect(ops: [*]const u8, n: usize) u64 {
    var acc: u64 = 1;
    for (ops[0..n], 0..) |op, i| acc = steps[op & 3](acc, i);
    return acc;
}

noinline fn absorb(acc: u64, word: u32) u64 {
    return acc *% 5 +% word;
}

export fn call_direct(words: [*]const u32, n: usize) u64 {
    var acc: u64 = 1;
    for (words[0..n]) |word| acc = absorb(acc, word);
    return acc;
}

const Particle = extern struct { x: f32, y: f32, z: f32, vx: f32, vy: f32, vz: f32 };

export fn rec_particle(particles: [*]const Particle, len: usize) f64 {
    @setFloatMode(float_mode);
    var sum: f64 = 0;
    for (particles[0..recordCount(Particle, f32, len)]) |*p| {
        sum += p.x * p.vx + p.y * p.vy + p.z * p.vz;
    }
    return sum;
}

const Order = extern struct { quantity: i32, price: i32, discount: i32, net: i32, tax: i32 };

export fn rec_update(orders: [*]Order, len: usize, percent: i32) void {
    for (orders[0..recordCount(Order, i32, len)]) |*order| {
        order.net = order.quantity * order.price - order.discount;
        order.tax = @divTrunc(order.net * percent, 100);
    }
}

const Summary = struct { count: u64, sum: u64, squares: u64, parity: u64, hash: u64 };

noinline fn summarise(old: Summary, value: u64) Summary {
    return .{
        .count = old.count + 1,
        .sum = old.sum + value,
        .squares = old.squares +% value * value,
        .parity = old.parity ^ value,
        .hash = old.hash *% 5 +% value,
    };
}

export fn rec_return(words: [*]const u32, n: usize) u64 {
    var all: Summary = .{ .count = 0, .sum = 0, .squares = 0, .parity = 0, .hash = 0 };
    for (words[0..n]) |word| all = summarise(all, word);
    return all.count ^ all.sum ^ all.squares ^ all.parity ^ all.hash;
}

export fn list_walk(next_ptr: [*]const u32, n: usize) u64 {
    const next = next_ptr[0..n];
    var sum: u64 = 0;
    var at: u32 = 0;
    for (0..n) |step| {
        at = next[at];
        sum += at ^ step;
    }
    return sum;
}

export fn branch_dispatch(ops: [*]const u8, n: usize) u64 {
    var acc: u64 = 1;
    for (ops[0..n], 0..) |op, i| {
        if (op == 0) {
            acc +%= i;
        } else if (op == 1) {
            acc ^= i;
        } else if (op == 2) {
            acc *%= 3;
        } else {
            acc ^= acc >> 7;
        }
    }
    return acc;
}

export fn op_dispatch(ops: [*]const u8, n: usize) u64 {
    var acc: u64 = 1;
    for (ops[0..n], 0..) |op, i| {
        if (op == 0) {
            acc +%= i;
        } else if (op == 1) {
            acc ^= i;
        } else if (op == 2) {
            acc *%= 3;
        } else if (op == 3) {
            acc -%= i;
        } else if (op == 4) {
            acc ^= acc >> 7;
        } else if (op == 5) {
            acc ^= acc << 9;
        } else if (op == 6) {
            acc = ~acc;
        } else if (op == 7) {
            acc +%= 0x9e37;
        } else if (op == 8) {
            acc = acc *% 5 +% i;
        } else if (op == 9) {
            acc ^= 0x5bd1;
        } else if (op == 10) {
            acc = (acc << 13) | (acc >> 51);
        } else if (op == 11) {
            acc +%= i << 3;
        } else if (op == 12) {
            acc = i -% acc;
        } else if (op == 13) {
            acc ^= acc >> 17;
        } else if (op == 14) {
            acc +%= i * i;
        } else {
            acc = acc *% 9 +% 1;
        }
    }
    return acc;
}

export fn sort_blocks(x_ptr: [*]i32, n: usize, block: usize) void {
    const x = x_ptr[0..n];
    var start: usize = 0;
    while (start + block <= n) : (start += block) {
        for (start + 1..start + block) |i| {
            const value = x[i];
            var j = i;
            while (j > start and x[j - 1] > value) : (j -= 1) x[j] = x[j - 1];
            x[j] = value;
        }
    }
}

fn fib(n: u32) u64 {
    if (n < 2) return n;
    return fib(n - 1) + fib(n - 2);
}

export fn recurse_fib(n: u32) u64 {
    return fib(n);
}

const no_child = 0xffff_ffff;
const Node = extern struct { left: u32, right: u32, value: u32 };

fn subtreeSum(nodes: []const Node, at: u32) u64 {
    if (at == no_child) return 0;
    const node = &nodes[at];
    return node.value + subtreeSum(nodes, node.left) + subtreeSum(nodes, node.right);
}

export fn tree_sum(nodes_ptr: [*]const Node, len: usize) u64 {
    const nodes = nodes_ptr[0..recordCount(Node, u32, len)];
    if (nodes.len == 0) return 0;
    return subtreeSum(nodes, 0);
}

export fn str_search(text_ptr: [*]const u8, n: usize, needle_ptr: [*]const u8, needle_len: usize) u64 {
    const text, const needle = .{ text_ptr[0..n], needle_ptr[0..needle_len] };
    var count: u64 = 0;
    var i: usize = 0;
    while (i + needle.len <= text.len) : (i += 1) {
        var j: usize = 0;
        while (j < needle.len and text[i + j] == needle[j]) j += 1;
        if (j == needle.len) count += 1;
    }
    return count;
}

export fn binsearch(sorted_ptr: [*]const u32, n: usize, keys: [*]const u32, key_count: usize) u64 {
    const sorted = sorted_ptr[0..n];
    var sum: u64 = 0;
    for (keys[0..key_count]) |key| {
        var low: usize = 0;
        var high = n;
        while (low < high) {
            const middle = low + (high - low) / 2;
            if (sorted[middle] < key) low = middle + 1 else high = middle;
        }
        sum += low;
    }
    return sum;
}

export fn parse_ints(text_ptr: [*]const u8, n: usize) i64 {
    const text = text_ptr[0..n];
    var sum: i64 = 0;
    var i: usize = 0;
    while (i < n) : (i += 1) {
        var sign: i64 = 1;
        var value: i64 = 0;
        if (text[i] == '-') {
            sign = -1;
            i += 1;
        }
        while (i < n and text[i] >= '0' and text[i] <= '9') : (i += 1) {
            value = value * 10 + (text[i] - '0');
        }
        sum += sign * value;
    }
    return sum;
}
