//! Setting a run against an earlier one: saved results, or older builds that are timed again.

mod comparing;
mod confirm;
mod description;
mod folder;
mod loaded;
mod paired;
pub(crate) mod revision;
mod signature;

pub use comparing::Comparing;
pub use description::Description;
pub use folder::SavedBuilds;
pub(crate) use folder::{BuildsToSave, require_room};
pub use paired::Baselines;
