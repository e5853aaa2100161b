//! The order of two short arrays is found by a call to memcmp.

#[inline(never)]
pub fn src(a: &[u8; 16], b: &[u8; 16]) -> bool {
    a < b
}

#[inline(never)]
pub fn tgt(a: &[u8; 16], b: &[u8; 16]) -> bool {
    u128::from_be_bytes(*a) < u128::from_be_bytes(*b)
}
