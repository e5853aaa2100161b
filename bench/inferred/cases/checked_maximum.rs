//! A maximum of references is not vectorised, though a maximum of values is.

pub fn src(values: &[i16]) -> Option<i16> {
    values.iter().max().copied()
}

pub fn tgt(values: &[i16]) -> Option<i16> {
    values.iter().copied().reduce(i16::max)
}
