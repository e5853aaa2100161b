//! A search with an early exit is not vectorised.

pub fn src(haystack: []const u8, needle: u8) bool {
    for (haystack) |byte| {
        if (byte == needle) return true;
    }
    return false;
}

pub fn tgt(haystack: []const u8, needle: u8) bool {
    const Block = @Vector(16, u8);
    var i: usize = 0;
    while (i + 16 <= haystack.len) : (i += 16) {
        const block: Block = haystack[i..][0..16].*;
        if (@reduce(.Or, block == @as(Block, @splat(needle)))) return true;
    }
    for (haystack[i..]) |byte| {
        if (byte == needle) return true;
    }
    return false;
}
