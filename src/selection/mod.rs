//! Which suites, rows and columns a run takes.

mod boundaries;
mod compilers;
mod lineup;
mod rows;
mod selected;
mod variants;

pub(crate) use boundaries::at_boundaries;
pub use compilers::Compilers;
pub use lineup::{ColumnSelection, Lineup};
pub use rows::RowSelection;
pub use selected::SelectedSuite;
