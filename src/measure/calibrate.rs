//! What is learned about a row before its rounds: speeds, settling times, the cost of a call.

use anyhow::{Result, ensure};

use super::plan::{Pace, Plan, busy_ns};
use crate::inputs::Stream;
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
/// Slowed by this factor, this many times running, a build has been unsettled by the others' turns.
const UNSETTLED: f64 = 1.25;
const UNSETTLED_TIMES: usize = 3;
/// The most of a call that may be a language's way in from C. Less than this counts as noise.
const MOST_FOREIGN_SHARE: f64 = 0.05;

/// One unbroken run of a build, in nanoseconds.
#[derive(Clone, Copy, Default)]
struct Watched {
    first_call: f64,
    settled_call: f64,
    settling: f64,
}

pub fn row(session: &mut Session, plan: &mut Plan, stream: &mut Stream) {
    let (control, subject) = (session.position(CONTROL), session.subject());
    let mut unbroken = Vec::new();
    for build in session.builds().into_iter().filter(|&build| Some(build) != control) {
        let offsets = session.offsets(build);
        let settling =
            session.attempt(build, |crew| settling(crew, build, offsets, &mut plan.builds[build]));
        let (fresh, offset_ns) = settling.unwrap_or_default();
        plan.worker_settle_ns = plan.worker_settle_ns.max(fresh.settling);
        plan.offset_settle_ns = plan.offset_settle_ns.max(offset_ns);
        unbroken.push((build, fresh.settled_call));
    }
    // It is the same code, and must be treated the same.
    if let Some((control, subject)) = control.zip(subject) {
        let digest = std::mem::take(&mut plan.builds[control].digest);
        plan.builds[control] = plan.builds[subject].clone();
        plan.builds[control].digest = digest;
    }
    if plan.is_brief() {
        plan.lead_in_ns = lead_in(session, plan, &unbroken, stream);
    }
    plan.size_batch();
}

/// How a build settles in a fresh worker, and how long it then takes at each further offset.
fn settling(
    crew: &mut dyn Crew,
    build: usize,
    offsets: usize,
    pace: &mut Pace,
) -> Result<(Watched, f64)> {
    let fresh = watch(crew, build, 0, pace)?;
    // Slow settling may belong to the worker's data, to a busy neighbour, or to each offset's code.
    // Only the last shows again at every offset.
    let mut offset_ns = fresh.settling;
    for offset in 1..offsets {
        if offset_ns > SLOW_SETTLING_NS {
            offset_ns = offset_ns.min(watch(crew, build, offset, pace)?.settling);
        }
    }
    Ok((fresh, if offset_ns > SLOW_SETTLING_NS { offset_ns } else { 0.0 }))
}

/// How long a build takes to settle again after the others' turns, if they slow it markedly: they
/// can drive its data from the caches, and what it has learnt from the branch predictor.
/// `unbroken` has builds with their calls' length at the first offset.
fn lead_in(
    session: &mut Session,
    plan: &Plan,
    unbroken: &[(usize, f64)],
    stream: &mut Stream,
) -> f64 {
    take_turns(session, plan, stream);
    let in_turn = take_turns(session, plan, stream);
    let mut longest_ns: f64 = 0.0;
    for &(build, _) in unbroken.iter().filter(|&&(build, ns)| in_turn[build] > UNSETTLED * ns) {
        // The machine may have slowed between those figures, so the signs are sought side by side.
        let settles_again = |_| {
            take_turns(session, plan, stream);
            let mut pace = plan.builds[build].clone();
            let run = session.attempt(build, |crew| watch(crew, build, 0, &mut pace))?;
            (run.first_call > UNSETTLED * run.settled_call).then_some(run.settling)
        };
        if let Some(times) = (0..UNSETTLED_TIMES).map(settles_again).collect::<Option<Vec<f64>>>() {
            longest_ns = longest_ns.max(stats::percentile(&times, 100.0));
        }
    }
    longest_ns
}

/// Samples every build at every offset, as a rep does. Gives each build's call at the first offset.
fn take_turns(session: &mut Session, plan: &Plan, stream: &mut Stream) -> Vec<f64> {
    let calls: Vec<u64> = plan.calls(plan.sample_ns()).collect();
    let mut call_ns = vec![0.0; calls.len()];
    for (build, offset) in stream.shuffled(session.images()) {
        session.choose_set(stream.below(session.sets() as u128) as usize);
        let sample = session.attempt(build, |crew| crew.sample(build, offset, calls[build]));
        if let Some(sample) = sample.filter(|_| offset == 0) {
            call_ns[build] = busy_ns(&sample) as f64 / calls[build] as f64;
        }
    }
    call_ns
}

fn watch(crew: &mut dyn Crew, build: usize, offset: usize, pace: &mut Pace) -> Result<Watched> {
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
    let settled_call = stats::median(last);
    let settled_ns = (settled_call * SETTLED).max(stats::percentile(last, 80.0));
    // Interruptions only add time, so the first step at that speed is the sign.
    let settled = call_ns.iter().position(|&ns| ns <= settled_ns);
    Ok(Watched {
        first_call: call_ns[0],
        settled_call,
        settling: settled.map_or(0.0, |step| began_ns[step]),
    })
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
