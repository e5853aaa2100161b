//! The same compiled kernels through yardstick and through each peer, taking turns.

mod drivers;
mod fixtures;

use std::time::Instant;

use anyhow::Result;
use yardstick::stats;

use self::drivers::{Drivers, Peer};
use crate::lab::{self, Condition, Lab, STOCK, error, percent, ratios};

/// The builds that every harness is asked to time: a different one, the twin, the subject, the control.
const BUILDS: usize = 4;

/// What one harness has done so far.
#[derive(Default)]
struct Tally {
    seconds: f64,
    /// Kernels times builds.
    cells: usize,
    /// Of the twin's ratio to the subject.
    errors: Vec<f64>,
}

pub fn run(lab: &Lab, passes: usize) -> Result<()> {
    let kernels = fixtures::write(lab)?;
    let drivers = Drivers::build(lab)?;
    for condition in Condition::BOTH {
        let _load = lab.set_up(condition)?;
        // Everything takes three times as long under load.
        let passes = if condition == Condition::Quiet { passes } else { passes.div_ceil(2) };
        let mut own = Tally::default();
        let mut peers = Peer::ALL.map(|peer| (peer, Tally::default()));
        for pass in 0..passes {
            eprintln!("{}, pass {} of {passes}", condition.name(), pass + 1);
            for (peer, tally) in &mut peers {
                let (share, builds) = share_of(*peer, condition, &kernels, pass, passes);
                let started = Instant::now();
                let twin_ratios = drivers.time(*peer, &share, builds)?;
                tally.add(started.elapsed().as_secs_f64(), builds.len(), &twin_ratios);
                if matches!(peer, Peer::BestOf21 | Peer::Tango) {
                    let suite = lab.yardstick(STOCK.arguments())?;
                    own.add(suite.measure_seconds, BUILDS, &ratios(&suite, &STOCK.identical())?);
                }
            }
        }
        let lines = [("yardstick", &own)]
            .into_iter()
            .chain(peers.iter().map(|(peer, tally)| (peer.name(), tally)));
        lab::show(
            &format!("{} kernels by {BUILDS} builds, {}", kernels.len(), condition.name()),
            &[
                "harness",
                "seconds",
                "95th-percentile error",
                "rows off by over 2%",
                "rows read",
                "suites run",
            ],
            lines.map(|(name, tally)| tally.line(name, kernels.len() * BUILDS)).collect(),
        );
    }
    Ok(())
}

/// A pass's kernels and builds. The slow peers take turns through the suite, on fewer of each.
fn share_of(
    peer: Peer,
    condition: Condition,
    kernels: &[String],
    pass: usize,
    passes: usize,
) -> (Vec<&str>, &'static [usize]) {
    let (all, twins): (&[usize], &[usize]) = (&[0, 1, 2, 3], &[fixtures::TWIN, fixtures::SUBJECT]);
    let (every, builds) = match (peer, condition) {
        (Peer::BestOf21, _) => (1, all),
        (Peer::Tango, _) => (1, twins),
        (Peer::Google, Condition::Quiet) => (passes, all),
        (Peer::Google, Condition::Loaded) => (2 * passes, twins),
        (Peer::Criterion, _) => (kernels.len() / 2, twins),
    };
    (
        kernels.iter().skip(pass * every / passes).step_by(every).map(String::as_str).collect(),
        builds,
    )
}

impl Tally {
    fn add(&mut self, seconds: f64, builds: usize, twin_ratios: &[f64]) {
        self.seconds += seconds;
        self.cells += builds * twin_ratios.len();
        self.errors.extend(twin_ratios.iter().map(|&ratio| error(ratio, 1.0)));
    }

    /// Seconds are for one whole suite of `cells`, in proportion where less was run.
    fn line(&self, name: &str, cells: usize) -> Vec<String> {
        let suites = self.cells as f64 / cells as f64;
        let far = self.errors.iter().filter(|&&error| error > 0.02).count();
        vec![
            name.to_owned(),
            format!("{:.1}", self.seconds / suites),
            percent(stats::percentile(&self.errors, 95.0)),
            percent(far as f64 / self.errors.len() as f64),
            self.errors.len().to_string(),
            format!("{suites:.2}"),
        ]
    }
}
