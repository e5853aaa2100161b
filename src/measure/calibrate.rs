//! What is learned about a row before its rounds: speeds, settling times, the cost of a call.

use anyhow::{Result, ensure};

use super::plan::{Pace, Plan, busy_ns};
use crate::results::CONTROL;
use crate::stats;
use crate::worker::{Crew, Session};

/// A fresh worker is watched for this long, in steps of this length.
const WATCH_NS: f64 = 2.4e6;
const STEP_NS: f64 = 50e3;
const FEWEST_STEPS: usize = 4;
const SLOW_SETTLING_NS: f64 = 200e3;
/// Within this factor of its final speed, a worker has settled.
const SETTLED: f64 = 1.04;
/// The most of a call that may be a language's way in from C. Less than this counts as noise.
const MOST_FOREIGN_SHARE: f64 = 0.05;

pub fn row(session: &mut Session, plan: &mut Plan) {
    let (control, subject) = (session.position(CONTROL), session.subject());
    for build in session.builds().into_iter().filter(|&build| Some(build) != control) {
        let offsets = session.offsets(build);
        let settling =
            session.attempt(build, |crew| settling(crew, build, offsets, &mut plan.builds[build]));
        let (worker_ns, offset_ns) = settling.unwrap_or_default();
        plan.worker_settle_ns = plan.worker_settle_ns.max(worker_ns);
        plan.offset_settle_ns = plan.offset_settle_ns.max(offset_ns);
    }
    // It is the same code, and must be treated the same.
    if let Some((control, subject)) = control.zip(subject) {
        let digest = std::mem::take(&mut plan.builds[control].digest);
        plan.builds[control] = plan.builds[subject].clone();
        plan.builds[control].digest = digest;
    }
    plan.size_batch();
}

/// How long a build takes to settle in a fresh worker, and then at each further offset.
fn settling(
    crew: &mut dyn Crew,
    build: usize,
    offsets: usize,
    pace: &mut Pace,
) -> Result<(f64, f64)> {
    let worker_ns = watch(crew, build, 0, pace)?;
    // Slow settling may belong to the worker's data, to a busy neighbour, or to each offset's code.
    // Only the last shows again at every offset.
    let mut offset_ns = worker_ns;
    for offset in 1..offsets {
        if offset_ns > SLOW_SETTLING_NS {
            offset_ns = offset_ns.min(watch(crew, build, offset, pace)?);
        }
    }
    Ok((worker_ns, if offset_ns > SLOW_SETTLING_NS { offset_ns } else { 0.0 }))
}

/// Runs a build without a break, and gives how long it took to reach its final speed.
fn watch(crew: &mut dyn Crew, build: usize, offset: usize, pace: &mut Pace) -> Result<f64> {
    let (mut began_ns, mut call_ns, mut elapsed_ns) = (Vec::new(), Vec::new(), 0.0);
    let mut made = 0;
    while elapsed_ns < WATCH_NS || call_ns.len() < FEWEST_STEPS {
        let calls = pace.calls_for(STEP_NS);
        crew.choose_set(made % crew.sets());
        made += calls as usize;
        let sample = crew.sample(build, offset, calls)?;
        pace.learn(&[sample], calls);
        began_ns.push(elapsed_ns);
        call_ns.push(pace.call_ns);
        elapsed_ns += (busy_ns(&sample) + sample.unclocked_ns).max(1000) as f64;
    }
    let last = &call_ns[call_ns.len() * 2 / 3..];
    let settled_ns = (stats::median(last) * SETTLED).max(stats::percentile(last, 80.0));
    // Interruptions only add time, so the first step at that speed is the sign.
    Ok(call_ns.iter().position(|&ns| ns <= settled_ns).map_or(0.0, |step| began_ns[step]))
}

/// What the timing loop reads for no work, and whether that is the cost of entering the build's
/// language from C. A build is refused if that cost, which the others do not pay, is much of its time.
pub fn empty_call(crew: &mut dyn Crew, build: usize, pace: &Pace) -> Result<Option<(f64, bool)>> {
    let calls = pace.calls_for(STEP_NS).clamp(4, 4096);
    let samples = (0..3).map(|_| crew.sample_empty(build, calls)).collect::<Result<Vec<_>>>()?;
    let Some(quickest) = samples.into_iter().flatten().min_by_key(|empty| empty.sample.wall_ns)
    else {
        return Ok(None);
    };
    let ns = quickest.sample.wall_ns as f64 / calls as f64;
    ensure!(
        !quickest.is_foreign || ns <= MOST_FOREIGN_SHARE * pace.call_ns,
        "{:.0}% of its time is the cost of entering its language from C; export its toolchain's \
         `repeat` function, or give the kernel more work",
        100.0 * (ns / pace.call_ns).min(1.0)
    );
    Ok(Some((ns, quickest.is_foreign)))
}
