//! Untimed passes that ask why builds differ: `--asm` and `--counters`.

pub mod asm;
mod cells;
pub mod counters;
