//! Everything that depends on the instruction set.

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
compile_error!("yardstick runs on Linux on x86-64");

mod call;
mod decode;
mod float_mode;
mod isa;
mod shift;
mod signal;
mod work;

pub use call::{Arguments, Returned, Word, empty_function};
pub use decode::{Flow, Instruction, Reference, decode};
pub use float_mode::FloatMode;
pub use isa::IsaLevel;
pub use shift::write_shifted;
pub use signal::SignalContext;
pub use work::{packed_arithmetic, wide_access_bits};
