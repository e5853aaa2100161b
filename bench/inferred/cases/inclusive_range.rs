//! An inclusive range makes a slower loop than an exclusive one.

pub fn src(n: u32) -> u64 {
    (1..=n).map(|i| u64::from(i ^ (i >> 1))).sum()
}

pub fn tgt(n: u32) -> u64 {
    (0..n).map(|i| u64::from((i + 1) ^ ((i + 1) >> 1))).sum()
}
