export fn scale(a: f32, x: [*]const f32, y: [*]f32, n: usize) void {
    for (x[0..n], y[0..n]) |value, *scaled| scaled.* = a * value;
}
