//! The bounds checks are not moved out of the loop.

#[unsafe(no_mangle)]
pub fn src(out: &mut [i32], a: &[i32], b: &[i32]) {
    for i in 0..out.len() {
        out[i] = a[i].wrapping_add(b[i]);
    }
}

#[unsafe(no_mangle)]
pub fn tgt(out: &mut [i32], a: &[i32], b: &[i32]) {
    let (a, b) = (&a[..out.len()], &b[..out.len()]);
    for ((out, a), b) in out.iter_mut().zip(a).zip(b) {
        *out = a.wrapping_add(*b);
    }
}
