//! Rounding up to a multiple of a constant keeps a select.

pub fn src(x: u32) -> u64 {
    u64::from(x).next_multiple_of(24)
}

pub fn tgt(x: u32) -> u64 {
    (u64::from(x) + 23) / 24 * 24
}
