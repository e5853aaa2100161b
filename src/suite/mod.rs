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
mod sweep;
mod value;

use std::path::PathBuf;

use indexmap::IndexMap;

pub use array::{Array, Source};
pub use load::{BUILT_IN, load, locate, toolchains};
pub use manifest::{Build, Kernel};
pub use origin::{Origin, unknown};
pub use recipe::Recipe;
pub use row::{Access, Argument, Row};
pub use sweep::Point;
pub use value::{AxisValue, Value};

#[derive(Clone, Debug)]
pub struct Suite {
    pub name: String,
    /// The suite's own manifest, then those it extends.
    pub files: Vec<PathBuf>,
    /// The manifest, merged with those it extends.
    pub manifest: manifest::Manifest,
    pub arrays: Vec<Array>,
    pub rows: Vec<Row>,
    /// The built-in toolchain entries and the manifest's own.
    pub toolchains: IndexMap<String, Recipe>,
}

/// The kind of worker that runs a suite's kernels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Native,
    Python,
    Executable,
    /// Commands, each timed as a whole process.
    Process,
}

impl Suite {
    pub fn kind(&self) -> Kind {
        self.manifest.kind()
    }

    pub fn folder(&self) -> &std::path::Path {
        self.manifest.origin.folder()
    }

    /// The toolchain entry of a build that has one.
    pub fn recipe(&self, build: &Build) -> Option<&Recipe> {
        self.toolchains.get(build.toolchain.as_ref()?)
    }
}
