//! Everything that depends on the instruction set. Each one has a folder, which is chosen here.

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
compile_error!("yardstick runs on Linux on x86-64");

mod common;
mod shift;
#[cfg_attr(target_arch = "x86_64", path = "x86_64/mod.rs")]
mod target;

pub use common::Reference;
pub(crate) use common::{Flow, Relocation, Word, empty_function};
pub use shift::write_shifted;
pub use target::*;
