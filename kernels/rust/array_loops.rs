//! Loops over arrays: vectorisation, reductions and loop idioms.

pub fn f32_saxpy(a: f32, x: &[f32], y: &[f32], out: &mut [f32]) {
    for i in 0..out.len() {
        out[i] = a * x[i] + y[i];
    }
}

pub fn f64_dot(x: &[f64], y: &[f64]) -> f64 {
    let mut sum = 0.0;
    for i in 0..x.len() {
        sum += x[i] * y[i];
    }
    sum
}

pub fn f32_norm(x: &[f32]) -> f32 {
    let mut sum = 0.0;
    for i in 0..x.len() {
        sum += x[i] * x[i];
    }
    sum
}

pub fn i32_madd(x: &[i32], y: &[i32]) -> i32 {
    let mut sum = 0;
    for i in 0..x.len() {
        sum += x[i] * y[i];
    }
    sum
}

pub fn u8_count(bytes: &[u8], threshold: u8) -> u32 {
    let mut count = 0;
    for i in 0..bytes.len() {
        if bytes[i] > threshold {
            count += 1;
        }
    }
    count
}

pub fn u64_fnv1a(bytes: &[u8]) -> u64 {
    let mut hash = 0xcbf29ce484222325;
    for i in 0..bytes.len() {
        hash = (hash ^ u64::from(bytes[i])).wrapping_mul(0x100000001b3);
    }
    hash
}

pub fn i32_filter_sum(x: &[i32], threshold: i32) -> i64 {
    let mut sum = 0;
    for i in 0..x.len() {
        if x[i] > threshold {
            sum += i64::from(x[i]);
        }
    }
    sum
}

pub fn i64_prefix_sum(x: &[i64], out: &mut [i64]) {
    let mut sum = 0;
    for i in 0..out.len() {
        sum += x[i];
        out[i] = sum;
    }
}

pub fn f32_matmul(a: &[f32], b: &[f32], out: &mut [f32], side: usize) {
    for i in 0..side {
        for j in 0..side {
            out[i * side + j] = 0.0;
        }
        for k in 0..side {
            let factor = a[i * side + k];
            for j in 0..side {
                out[i * side + j] += factor * b[k * side + j];
            }
        }
    }
}

pub fn stream_triad(a: f64, x: &[f64], y: &[f64], out: &mut [f64]) {
    for i in 0..out.len() {
        out[i] = x[i] + a * y[i];
    }
}

pub fn f32_stencil(x: &[f32], out: &mut [f32]) {
    for i in 0..out.len() {
        out[i] = x[i] + x[i + 1] + x[i + 2];
    }
}

pub fn u8_to_f32(scale: f32, bytes: &[u8], out: &mut [f32]) {
    for i in 0..out.len() {
        out[i] = f32::from(bytes[i]) * scale;
    }
}

pub fn u8_sum(bytes: &[u8]) -> u64 {
    let mut sum = 0;
    for i in 0..bytes.len() {
        sum += u64::from(bytes[i]);
    }
    sum
}

pub fn bulk_copy(bytes: &[u8], out: &mut [u8]) {
    for i in 0..out.len() {
        out[i] = bytes[i];
    }
}

pub fn bulk_fill(value: u8, out: &mut [u8]) {
    for i in 0..out.len() {
        out[i] = value;
    }
}

pub fn copy_short(lengths: &[u8], source: &[u8], out: &mut [u8]) {
    let (mut from, mut to) = (0, 0);
    for i in 0..lengths.len() {
        let length = usize::from(lengths[i]);
        if from + length > source.len() {
            from = 0;
        }
        if to + length > out.len() {
            to = 0;
        }
        for j in 0..length {
            out[to + j] = source[from + j];
        }
        from += length;
        to += length;
    }
}

pub fn limb_add(x: &[u64], y: &[u64], out: &mut [u64]) -> u64 {
    let mut carry = 0;
    for i in 0..out.len() {
        let partial = x[i].wrapping_add(y[i]);
        let sum = partial.wrapping_add(carry);
        carry = u64::from(partial < x[i]) + u64::from(sum < partial);
        out[i] = sum;
    }
    carry
}

pub fn hash_mix(keys: &[u64], out: &mut [u64]) {
    for i in 0..out.len() {
        let mut hash = keys[i].wrapping_mul(0x9e3779b97f4a7c15);
        hash = (hash << 31) | (hash >> 33);
        hash = hash.wrapping_mul(0xd6e8feb86659fd93);
        hash = (hash << 27) | (hash >> 37);
        out[i] = hash ^ keys[i];
    }
}
