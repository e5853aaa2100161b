//! Loops over arrays: vectorisation, reductions and loop idioms.

const float_mode = @import("yardstick").float_mode;

export fn f32_saxpy(a: f32, x: [*]const f32, y: [*]const f32, noalias out: [*]f32, n: usize) void {
    @setFloatMode(float_mode);
    for (out[0..n], x[0..n], y[0..n]) |*result, xi, yi| result.* = a * xi + yi;
}

export fn f64_dot(x: [*]const f64, y: [*]const f64, n: usize) f64 {
    @setFloatMode(float_mode);
    var sum: f64 = 0;
    for (x[0..n], y[0..n]) |xi, yi| sum += xi * yi;
    return sum;
}

export fn f32_norm(x: [*]const f32, n: usize) f32 {
    @setFloatMode(float_mode);
    var sum: f32 = 0;
    for (x[0..n]) |xi| sum += xi * xi;
    return sum;
}

export fn i32_madd(x: [*]const i32, y: [*]const i32, n: usize) i32 {
    var sum: i32 = 0;
    for (x[0..n], y[0..n]) |xi, yi| sum += xi * yi;
    return sum;
}

export fn u8_count(bytes: [*]const u8, n: usize, threshold: u8) u32 {
    var count: u32 = 0;
    for (bytes[0..n]) |byte| {
        if (byte > threshold) count += 1;
    }
    return count;
}

export fn u64_fnv1a(bytes: [*]const u8, n: usize) u64 {
    var hash: u64 = 0xcbf29ce484222325;
    for (bytes[0..n]) |byte| hash = (hash ^ byte) *% 0x100000001b3;
    return hash;
}

export fn i32_filter_sum(x: [*]const i32, n: usize, threshold: i32) i64 {
    var sum: i64 = 0;
    for (x[0..n]) |xi| {
        if (xi > threshold) sum += xi;
    }
    return sum;
}

export fn i64_prefix_sum(x: [*]const i64, noalias out: [*]i64, n: usize) void {
    var sum: i64 = 0;
    for (out[0..n], x[0..n]) |*result, xi| {
        sum += xi;
        result.* = sum;
    }
}

export fn f32_matmul(a_ptr: [*]const f32, b_ptr: [*]const f32, noalias out_ptr: [*]f32, side: usize) void {
    @setFloatMode(float_mode);
    const n = side * side;
    const a, const b, const out = .{ a_ptr[0..n], b_ptr[0..n], out_ptr[0..n] };
    for (0..side) |i| {
        for (0..side) |j| out[i * side + j] = 0;
        for (0..side) |k| {
            const factor = a[i * side + k];
            for (0..side) |j| out[i * side + j] += factor * b[k * side + j];
        }
    }
}

export fn stream_triad(a: f64, x: [*]const f64, y: [*]const f64, noalias out: [*]f64, n: usize) void {
    @setFloatMode(float_mode);
    for (out[0..n], x[0..n], y[0..n]) |*result, xi, yi| result.* = xi + a * yi;
}

export fn f32_stencil(x_ptr: [*]const f32, noalias out: [*]f32, n: usize) void {
    @setFloatMode(float_mode);
    const x = x_ptr[0 .. n + 2];
    for (out[0..n], 0..) |*result, i| result.* = x[i] + x[i + 1] + x[i + 2];
}

export fn u8_to_f32(scale: f32, bytes: [*]const u8, noalias out: [*]f32, n: usize) void {
    @setFloatMode(float_mode);
    for (out[0..n], bytes[0..n]) |*result, byte| result.* = @as(f32, @floatFromInt(byte)) * scale;
}

export fn u8_sum(bytes: [*]const u8, n: usize) u64 {
    var sum: u64 = 0;
    for (bytes[0..n]) |byte| sum += byte;
    return sum;
}

export fn bulk_copy(bytes: [*]const u8, noalias out: [*]u8, n: usize) void {
    for (out[0..n], bytes[0..n]) |*result, byte| result.* = byte;
}

export fn bulk_fill(value: u8, noalias out: [*]u8, n: usize) void {
    for (out[0..n]) |*result| result.* = value;
}

export fn copy_short(
    lengths: [*]const u8,
    n: usize,
    source_ptr: [*]const u8,
    source_len: usize,
    noalias out_ptr: [*]u8,
    out_len: usize,
) void {
    const source, const out = .{ source_ptr[0..source_len], out_ptr[0..out_len] };
    var from: usize = 0;
    var to: usize = 0;
    for (lengths[0..n]) |length| {
        if (from + length > source.len) from = 0;
        if (to + length > out.len) to = 0;
        for (0..length) |j| out[to + j] = source[from + j];
        from += length;
        to += length;
    }
}

export fn limb_add(x: [*]const u64, y: [*]const u64, noalias out: [*]u64, n: usize) u64 {
    var carry: u64 = 0;
    for (out[0..n], x[0..n], y[0..n]) |*result, xi, yi| {
        const partial = xi +% yi;
        const sum = partial +% carry;
        carry = @as(u64, @intFromBool(partial < xi)) + @intFromBool(sum < partial);
        result.* = sum;
    }
    return carry;
}

export fn hash_mix(keys: [*]const u64, noalias out: [*]u64, n: usize) void {
    for (out[0..n], keys[0..n]) |*result, key| {
        var hash = key *% 0x9e3779b97f4a7c15;
        hash = (hash << 31) | (hash >> 33);
        hash *%= 0xd6e8feb86659fd93;
        hash = (hash << 27) | (hash >> 37);
        result.* = hash ^ key;
    }
}
