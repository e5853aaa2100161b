//! The loop is not recognised as a reversal of bits.

export fn src(x: u32) u32 {
    var rest = x;
    var result: u32 = 0;
    for (0..32) |_| {
        result = (result << 1) | (rest & 1);
        rest >>= 1;
    }
    return result;
}

export fn tgt(x: u32) u32 {
    return @bitReverse(x);
}
