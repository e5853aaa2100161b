//! Independent jobs, on every core.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

/// Gives the results in the order of the jobs. After a failure no further job is begun.
pub fn map<J: Send, T: Send>(jobs: Vec<J>, work: impl Fn(J) -> Result<T> + Sync) -> Result<Vec<T>> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(jobs.len());
    let mut results: Vec<Option<Result<T>>> = jobs.iter().map(|_| None).collect();
    let queue = Mutex::new(jobs.into_iter().zip(&mut results));
    let failed = AtomicBool::new(false);
    let next = || queue.lock().ok()?.next().filter(|_| !failed.load(Ordering::Relaxed));
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                while let Some((job, slot)) = next() {
                    failed.fetch_or(slot.insert(work(job)).is_err(), Ordering::Relaxed);
                }
            });
        }
    });
    results.into_iter().flatten().collect()
}
