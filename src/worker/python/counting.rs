//! Counting a Python worker's events from outside, around requests that do nothing but call.

use anyhow::{Context, Result};

use super::PythonCrew;
use super::protocol::Request;
use crate::counters::{Counts, Meter};
use crate::worker::{Countable, Launcher};

impl Countable for PythonCrew<'_> {
    fn count(&mut self, build: usize, calls: u64, is_idle: bool) -> Result<Counts> {
        let mut meter = Meter::open(Some(self.process_id(build).context("its worker has ended")?));
        let has_reset = self.placed().is_some_and(|row| row.kernel.reset.is_some());
        let (stretches, calls) = if has_reset { (calls, 1) } else { (1, calls) };
        for _ in 0..stretches {
            self.request::<()>(build, &Request::Reset)?;
            let request = Request::Count { calls: if is_idle { 0 } else { calls } };
            let usage = meter.count(|| self.request(build, &request))?;
            meter.add_usage(usage);
        }
        Ok(meter.read())
    }

    fn launcher(&mut self) -> &mut Launcher {
        &mut self.launcher
    }
}
