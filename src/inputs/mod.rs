//! Generates the input data, which is the same for every build of a kernel.

mod fill;
mod scalar;
mod stream;

pub use fill::{Fill, fill};
pub use scalar::{Number, Scalar};
pub use stream::Stream;
