//! The git side of `--against REVISION`: which commit is meant, and a copy of its files.

mod export;
mod git;
mod name;

pub(crate) use export::Export;
pub(crate) use git::{Git, is_repository_variable};
