//! Work that each language writes in its own way: here `Result` and `?`, `enum`, and `std::arch`.

use std::arch::x86_64::{_mm_add_ps, _mm_loadu_ps, _mm_mul_ps, _mm_set1_ps, _mm_storeu_ps};

enum DecodeError {
    BadMarker = 1,
    TooLarge,
    TooSmall,
}

fn strip_marker(word: u32) -> Result<u32, DecodeError> {
    if word & 0xff == 0 {
        return Err(DecodeError::BadMarker);
    }
    Ok(word >> 8)
}

fn triple(value: u32) -> Result<u32, DecodeError> {
    if value >= 0xff0000 {
        return Err(DecodeError::TooLarge);
    }
    Ok(value * 3)
}

fn deduct(value: u32) -> Result<u32, DecodeError> {
    if value < 0x30000 {
        return Err(DecodeError::TooSmall);
    }
    Ok(value - 0x30000)
}

fn decode(word: u32) -> Result<u32, DecodeError> {
    let payload = strip_marker(word)?;
    let tripled = triple(payload)?;
    deduct(tripled)
}

pub fn result_chain(words: &[u32]) -> u64 {
    let mut sum = 0;
    for &word in words {
        match decode(word) {
            Ok(value) => sum += u64::from(value),
            Err(error) => sum ^= error as u64,
        }
    }
    sum
}

struct RangeError {
    position: u64,
    found: u64,
    limit: u64,
}

#[inline(never)]
fn headroom(position: u64, found: u64, limit: u64) -> Result<u64, RangeError> {
    if found > limit {
        return Err(RangeError { position, found, limit });
    }
    Ok(limit - found)
}

fn both_halves(position: u64, word: u32) -> Result<u64, RangeError> {
    let low = headroom(position, u64::from(word & 0xffff), 0xfeff)?;
    let high = headroom(position, u64::from(word >> 16), 0xfdff)?;
    Ok(low + high)
}

pub fn result_wide(words: &[u32]) -> u64 {
    let mut sum = 0;
    for (i, &word) in words.iter().enumerate() {
        match both_halves(i as u64, word) {
            Ok(room) => sum += room,
            Err(error) => sum ^= error.position + error.found * error.limit,
        }
    }
    sum
}

const SHAPE_COUNT: usize = 256;

#[derive(Clone, Copy)]
enum Shape {
    Point,
    Line { length: u32 },
    Rectangle { width: u16, height: u16 },
    Cuboid { width: u8, height: u8, depth: u8 },
}

fn make_shape(index: usize, word: u32) -> Shape {
    match index % 4 {
        0 => Shape::Point,
        1 => Shape::Line { length: word },
        2 => Shape::Rectangle { width: word as u16, height: (word >> 16) as u16 },
        _ => Shape::Cuboid {
            width: word as u8,
            height: (word >> 8) as u8,
            depth: (word >> 16) as u8,
        },
    }
}

fn extent(shape: &Shape) -> u64 {
    match *shape {
        Shape::Point => 1,
        Shape::Line { length } => u64::from(length),
        Shape::Rectangle { width, height } => u64::from(width) * u64::from(height),
        Shape::Cuboid { width, height, depth } => {
            u64::from(width) * u64::from(height) * u64::from(depth)
        }
    }
}

pub fn tag_dispatch(words: &[u32], picks: &[u8]) -> u64 {
    let mut shapes = [Shape::Point; SHAPE_COUNT];
    for i in 0..SHAPE_COUNT.min(words.len()) {
        shapes[i] = make_shape(i, words[i]);
    }
    let mut sum = 0;
    for &pick in picks {
        sum += extent(&shapes[usize::from(pick)]);
    }
    sum
}

/// Every x86-64 CPU has SSE, so its instructions are always safe to use.
pub fn vec_saxpy(a: f32, x: &[f32], y: &[f32], out: &mut [f32]) {
    let ((x, x_tail), (y, y_tail)) = (x.split_at(x.len() / 4 * 4), y.split_at(y.len() / 4 * 4));
    let (out, out_tail) = out.split_at_mut(out.len() / 4 * 4);
    for ((x, y), out) in x.chunks_exact(4).zip(y.chunks_exact(4)).zip(out.chunks_exact_mut(4)) {
        // SAFETY: each pointer is to four floats.
        unsafe {
            let product = _mm_mul_ps(_mm_set1_ps(a), _mm_loadu_ps(x.as_ptr()));
            _mm_storeu_ps(out.as_mut_ptr(), _mm_add_ps(product, _mm_loadu_ps(y.as_ptr())));
        }
    }
    for i in 0..out_tail.len() {
        out_tail[i] = a * x_tail[i] + y_tail[i];
    }
}
