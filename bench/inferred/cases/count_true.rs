//! A count of booleans widens each one to 64 bits.

pub fn src(flags: &[bool]) -> usize {
    flags.iter().filter(|&&flag| flag).count()
}

pub fn tgt(flags: &[bool]) -> usize {
    let count = |chunk: &[bool]| chunk.iter().map(|&flag| u8::from(flag)).sum::<u8>();
    flags.chunks(128).map(|chunk| usize::from(count(chunk))).sum()
}
