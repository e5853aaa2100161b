#![allow(clippy::missing_safety_doc, reason = "the manifest says what each function is given")]

use std::slice;

use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZFlush, MZStatus};

#[unsafe(no_mangle)]
pub extern "C" fn open_stream() -> Box<InflateState> {
    InflateState::new_boxed(DataFormat::Zlib)
}

#[unsafe(no_mangle)]
pub extern "C" fn rewind_stream(state: &mut InflateState) {
    state.reset(DataFormat::Zlib);
}

#[unsafe(no_mangle)]
pub extern "C" fn close_stream(_state: Box<InflateState>) {}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn inflate_text(
    state: &mut InflateState,
    stream: *const u8,
    n: usize,
    text: *mut u8,
    room: usize,
) -> i64 {
    // SAFETY: the harness passes separate arrays of these lengths.
    let (stream, text) =
        unsafe { (slice::from_raw_parts(stream, n), slice::from_raw_parts_mut(text, room)) };
    let result = inflate(state, stream, text, MZFlush::Finish);
    if result.status == Ok(MZStatus::StreamEnd) { result.bytes_written as i64 } else { -1 }
}
