//! A suite: one manifest, read, merged with what it extends, checked, and swept into rows.

mod array;
mod check;
pub mod gate;
mod load;
pub mod manifest;
pub mod matrix;
mod origin;
pub mod recipe;
mod row;
mod shorthand;
mod sweep;
mod value;
mod walk;

pub(crate) use array::MAX_SETS;
pub use array::{Array, Source};
pub use load::{BUILT_IN, Suite, load, toolchains};
pub(crate) use load::{files_of, generated, locate, read};
pub use manifest::{Build, Kernel, Kind};
pub use origin::Origin;
pub(crate) use origin::unknown;
pub use recipe::Recipe;
pub use row::{Access, Argument, Row};
pub use sweep::Point;
pub use value::{AxisValue, Value};
pub(crate) use walk::{files_below, is_python_source};
