//! Everything that depends on the instruction set.

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
compile_error!("yardstick runs on Linux on x86-64");

mod call;
mod float_mode;
mod signal;

pub use call::{Arguments, Returned, Word, empty_function};
pub use float_mode::FloatMode;
pub use signal::SignalContext;
