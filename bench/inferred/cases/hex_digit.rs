//! Three range tests could be two, with no branch.

#[unsafe(no_mangle)]
pub fn src(c: u8) -> bool {
    matches!(c, b'0'..=b'9' | b'a'..=b'f' | b'A'..=b'F')
}

#[unsafe(no_mangle)]
pub fn tgt(c: u8) -> bool {
    (c.wrapping_sub(b'0') < 10) | ((c | 0x20).wrapping_sub(b'a') < 6)
}
