//! Work that each language writes in its own way: here error unions and `try`, `union(enum)`, and
//! `@Vector`.

const float_mode = @import("yardstick").float_mode;

fn stripMarker(word: u32) error{BadMarker}!u32 {
    if (word & 0xff == 0) return error.BadMarker;
    return word >> 8;
}

fn triple(value: u32) error{TooLarge}!u32 {
    if (value >= 0xff0000) return error.TooLarge;
    return value * 3;
}

fn deduct(value: u32) error{TooSmall}!u32 {
    if (value < 0x30000) return error.TooSmall;
    return value - 0x30000;
}

fn decode(word: u32) !u32 {
    const payload = try stripMarker(word);
    const tripled = try triple(payload);
    return deduct(tripled);
}

export fn result_chain(words: [*]const u32, n: usize) u64 {
    var sum: u64 = 0;
    for (words[0..n]) |word| {
        if (decode(word)) |value| {
            sum += value;
        } else |err| {
            sum ^= switch (err) {
                error.BadMarker => 1,
                error.TooLarge => 2,
                error.TooSmall => 3,
            };
        }
    }
    return sum;
}

/// A Zig error carries no payload, so its details travel in a diagnostics parameter.
const Diagnostics = struct { position: u64, found: u64, limit: u64 };

noinline fn headroom(position: u64, found: u64, limit: u64, details: *Diagnostics) error{TooLarge}!u64 {
    if (found > limit) {
        details.* = .{ .position = position, .found = found, .limit = limit };
        return error.TooLarge;
    }
    return limit - found;
}

fn bothHalves(position: u64, word: u32, details: *Diagnostics) !u64 {
    const low = try headroom(position, word & 0xffff, 0xfeff, details);
    const high = try headroom(position, word >> 16, 0xfdff, details);
    return low + high;
}

export fn result_wide(words: [*]const u32, n: usize) u64 {
    var sum: u64 = 0;
    var details: Diagnostics = undefined;
    for (words[0..n], 0..) |word, i| {
        if (bothHalves(i, word, &details)) |room| {
            sum += room;
        } else |_| {
            sum ^= details.position + details.found * details.limit;
        }
    }
    return sum;
}

const shape_count = 256;

const Shape = union(enum) {
    point,
    line: struct { length: u32 },
    rectangle: struct { width: u16, height: u16 },
    cuboid: struct { width: u8, height: u8, depth: u8 },
};

fn makeShape(index: usize, word: u32) Shape {
    return switch (index % 4) {
        0 => .point,
        1 => .{ .line = .{ .length = word } },
        2 => .{ .rectangle = .{ .width = @truncate(word), .height = @truncate(word >> 16) } },
        else => .{ .cuboid = .{
            .width = @truncate(word),
            .height = @truncate(word >> 8),
            .depth = @truncate(word >> 16),
        } },
    };
}

fn extent(shape: *const Shape) u64 {
    return switch (shape.*) {
        .point => 1,
        .line => |line| line.length,
        .rectangle => |rectangle| @as(u64, rectangle.width) * rectangle.height,
        .cuboid => |cuboid| @as(u64, cuboid.width) * cuboid.height * cuboid.depth,
    };
}

export fn tag_dispatch(words: [*]const u32, word_count: usize, picks: [*]const u8, n: usize) u64 {
    var shapes: [shape_count]Shape = @splat(.point);
    for (words[0..@min(shape_count, word_count)], 0..) |word, i| shapes[i] = makeShape(i, word);
    var sum: u64 = 0;
    for (picks[0..n]) |pick| sum += extent(&shapes[pick]);
    return sum;
}

const F32x4 = @Vector(4, f32);

export fn vec_saxpy(a: f32, x_ptr: [*]const f32, y_ptr: [*]const f32, noalias out_ptr: [*]f32, n: usize) void {
    @setFloatMode(float_mode);
    const x, const y, const out = .{ x_ptr[0..n], y_ptr[0..n], out_ptr[0..n] };
    const factor: F32x4 = @splat(a);
    var i: usize = 0;
    while (i + 4 <= n) : (i += 4) {
        out[i..][0..4].* = factor * @as(F32x4, x[i..][0..4].*) + @as(F32x4, y[i..][0..4].*);
    }
    while (i < n) : (i += 1) out[i] = a * x[i] + y[i];
}
