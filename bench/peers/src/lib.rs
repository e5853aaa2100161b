//! The C fixture, for the peers that are written in Rust.

use std::ffi::{CString, c_char, c_void};

unsafe extern "C" {
    fn fixture_open(row: *const c_char) -> *mut c_void;
    fn fixture_call(fixture: *mut c_void) -> u64;
}

/// Each row in `PEER_ROWS`, with a function that makes one call of its kernel.
pub fn rows() -> Vec<(String, impl Fn() -> u64 + Copy)> {
    let open = |row: &str| {
        let name = CString::new(row).expect("a row's name has no NUL");
        // SAFETY: the name is a C string; the fixture is never freed.
        let fixture = unsafe { fixture_open(name.as_ptr()) };
        // SAFETY: it came from `fixture_open`, and a raw pointer keeps it to this thread.
        (row.to_owned(), move || unsafe { fixture_call(fixture) })
    };
    std::env::var("PEER_ROWS").expect("PEER_ROWS names the rows").split(' ').map(open).collect()
}
