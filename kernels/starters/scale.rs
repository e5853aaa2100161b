use std::slice;

/// # Safety
/// `x` and `y` are separate arrays of `n` elements.
#[no_mangle]
pub unsafe extern "C" fn scale(a: f32, x: *const f32, y: *mut f32, n: usize) {
    // SAFETY: the caller's promise.
    let (x, y) = unsafe { (slice::from_raw_parts(x, n), slice::from_raw_parts_mut(y, n)) };
    for (x, y) in x.iter().zip(y) {
        *y = a * x;
    }
}
