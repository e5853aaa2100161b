//! The data that every build of a kernel is fed.

mod fill;
mod scalar;
mod stream;

pub use fill::{Fill, fill};
pub use scalar::{Number, Scalar};
pub use stream::Stream;
