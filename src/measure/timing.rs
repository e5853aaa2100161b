//! What the two ways of scheduling a suite have in common.

use anyhow::Result;

use crate::backend::Moving;
use crate::experiment::Record;

/// Confirming a regression takes more rounds of whichever kind timed the suite.
pub(crate) trait Timing {
    /// Adds a round, in fresh workers, to the record of each of `rows`.
    fn round(&mut self, records: &mut [Record], rows: &[usize], moving: Moving) -> Result<()>;
}
