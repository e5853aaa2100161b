//! The stages that every suite goes through once it has a crew: verify, then rounds until sure.

use std::time::{Instant, SystemTime};

use anyhow::Result;

use crate::measure::{Scheduler, estimate, looks};
use crate::progress;
use crate::results::{self, Settings};
use crate::suite::Row;
use crate::verify::{self, Verified};
use crate::worker::{Crew, Moving};

/// The later looks may together take this share of what the first took.
const EXTRA_SHARE: f64 = 0.85;
/// A quick answer is worth little with more doubt than this, so a short run gets longer.
const ROUGH: f64 = 0.05;
const ROUGH_PATIENCE: f64 = 4.0;

/// `rows` and the document's rows correspond.
pub fn verify_and_measure(
    crew: &mut dyn Crew,
    rows: &[Row],
    document: &mut results::Suite,
    settings: &Settings,
) -> Result<Scheduler> {
    let started = Instant::now();
    let verified = verify_all(crew, rows, document)?;
    // Not the data's seed: the same orders in every run would repeat whatever they favour.
    let shuffle = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
    let mut scheduler = Scheduler::new(crew, verified, settings, shuffle);
    if !settings.check_only {
        measure(crew, &mut scheduler, document, (0..rows.len()).collect(), settings)?;
    }
    document.measure_seconds = started.elapsed().as_secs_f64();
    Ok(scheduler)
}

pub fn verify_all(
    crew: &mut dyn Crew,
    rows: &[Row],
    document: &mut results::Suite,
) -> Result<Vec<Vec<Verified>>> {
    let bar = progress::bar("checking", rows.len());
    crew.start(&(0..document.builds.len()).collect::<Vec<_>>())?;
    Ok(bar
        .wrap_iter(rows.iter().enumerate())
        .map(|(index, row)| verify::verify(crew, document, index, row))
        .collect())
}

/// Takes `rows` to the first look, and the wide ones on to the later looks.
pub fn measure(
    crew: &mut dyn Crew,
    scheduler: &mut Scheduler,
    document: &mut results::Suite,
    mut rows: Vec<usize>,
    settings: &Settings,
) -> Result<()> {
    let bar = progress::bar("measuring", rows.len());
    let on_row = |kernel: &str| {
        bar.set_message(kernel.to_owned());
        bar.inc(1);
    };
    let began = crew.now();
    crew.move_code(Moving::Linked);
    scheduler.calibrate(crew, document, &rows, &on_row)?;
    let pacing = crew.pacing();
    let mut looks = looks::for_rounds(settings.rounds);
    looks.iter_mut().for_each(|look| look.enough *= pacing.noise_allowance);
    let (mut done, mut deadline) = (0, None);
    for (position, &look) in looks.iter().enumerate() {
        bar.set_length(bar.position() + (rows.len() * (look.rounds - done)) as u64);
        for _ in done..look.rounds {
            scheduler.round(crew, document, &rows, &on_row)?;
        }
        done = look.rounds;
        for &row in &rows {
            estimate::row(
                &mut document.rows[row],
                &document.pairs,
                &document.subject,
                look.miss_rate,
                settings.noise_limit,
            );
        }
        for &row in &rows {
            document.rows[row].quotients = estimate::quotients(document, &document.rows[row]);
        }
        let now = crew.now();
        let deadline = *deadline.get_or_insert_with(|| {
            let is_rough = document.rows.iter().any(|row| row.uncertainty() > Some(ROUGH));
            let least = pacing.least_extra_seconds * if is_rough { ROUGH_PATIENCE } else { 1.0 };
            now + ((now - began) * EXTRA_SHARE).max(least)
        });
        rows = scheduler.continuing(document, &rows, &looks[position..], deadline - now);
        if rows.is_empty() {
            break;
        }
    }
    crew.move_code(Moving::Nothing);
    document.geomeans = estimate::geomeans(document);
    Ok(())
}
