//! Reading a native suite's code: in every run without running it, and for `--asm` by sampling.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, ensure};

use super::visit::each_cell;
use super::{Chosen, Request, Run};
use crate::results::{self, CONTROL, CellStatus, CodeProfile};
use crate::suite::manifest::Isa;
use crate::suite::{Kernel, Kind, Row, unknown};
use crate::toolchain::Column;
use crate::worker::native::{NativeCrew, Target};
use crate::{inspect, parallel, progress};

/// Shared among a suite's cells, within these bounds for each. A sample takes about 50 µs.
const SAMPLES_IN_ALL: u64 = 12_000;
const FEWEST_SAMPLES: u64 = 150;
const MOST_SAMPLES: u64 = 2000;

/// Gives each cell its machine code, and refuses a kernel that belies its build's claim.
pub fn read_code(targets: &[Target], rows: &[Row], document: &mut results::Suite) -> Result<()> {
    let kernels: Vec<&Kernel> = rows.iter().map(|row| &*row.kernel).collect();
    for target in targets.iter().filter(|target| target.build.name != CONTROL) {
        let name = &target.build.name;
        let readings = inspect::read(target, &kernels)
            .with_context(|| format!("cannot read the code of `{name}`"))?;
        for (row, reading) in document.rows.iter_mut().zip(readings) {
            let cell = row.builds.get_mut(name).filter(|cell| cell.status == CellStatus::Ok);
            let Some((cell, reading)) = cell.zip(reading) else { continue };
            let refusal = target.build.isa.and_then(|Isa::Baseline| reading.exceeds_baseline());
            cell.machine_code = Some(reading.machine_code);
            if let Some(reason) = refusal {
                row.refuse(name, reason);
            }
        }
    }
    Ok(())
}

/// Fails before anything is compiled if `--changed-code` names a build that no suite has.
pub fn check_options(request: &Request, suites: &[Chosen]) -> Result<()> {
    let Some(pair) = &request.settings.inspecting.changed_code else { return Ok(()) };
    let native = suites.iter().filter(|chosen| chosen.suite.kind() == Kind::Native);
    let columns = native.flat_map(|chosen| &chosen.lineup.columns);
    let names: Vec<&str> = columns.map(Column::name).filter(|name| *name != CONTROL).collect();
    for name in [&pair.of, &pair.to] {
        ensure!(
            names.contains(&name.as_str()),
            "--changed-code: {}",
            unknown("native build", name, &names)
        );
    }
    Ok(())
}

/// With `--asm`, samples every kernel, writes the listings, and checks the `vectorise` claims.
/// It compiles on every core, so it comes before one is claimed.
pub fn explain(
    run: &Run,
    chosen: &Chosen,
    crew: &mut NativeCrew,
    document: &mut results::Suite,
) -> Result<()> {
    if !run.request.settings.inspecting.asm {
        return Ok(());
    }
    let cells = document.rows.len() * document.shown_builds().count();
    let samples = (SAMPLES_IN_ALL / cells.max(1) as u64).clamp(FEWEST_SAMPLES, MOST_SAMPLES);
    let imports: Vec<Vec<String>> =
        crew.targets().iter().map(inspect::imports).collect::<Result<_>>()?;
    let sampled = each_cell("sampling", crew, document, |crew, row, build| {
        // A claim must not be decided by chance.
        let is_claimed = claim(run, chosen, row, build).is_some();
        crew.profile(build, if is_claimed { MOST_SAMPLES } else { samples }, imports[build].clone())
    })?;
    let mut profiles = BTreeMap::<usize, Vec<_>>::new();
    for (row, build, profile) in sampled {
        match profile {
            Ok(profile) => profiles.entry(build).or_default().push((row, profile)),
            Err(error) => {
                document.rows[row].refuse(&document.builds[build].name, format!("{error:#}"))
            }
        }
    }

    let root = run.workspace.out().join("asm").join(inspect::safe_name(&document.name));
    let mut folders = HashSet::new();
    let mut jobs = Vec::new();
    // The subject comes last and is often the slowest to compile, so it starts first.
    for (build, profiles) in profiles.into_iter().rev() {
        let target = &crew.targets()[build];
        let column = &chosen.lineup.columns[build];
        let mut folder = inspect::safe_name(&target.build.name);
        while !folders.insert(folder.clone()) {
            folder.push('_');
        }
        let profiled = inspect::Profiled { suite: &chosen.suite, column, target, profiles };
        jobs.push((build, profiled, root.join(folder), run.workspace.new_folder()?));
    }
    let (timeout, bar) = (run.request.compile_timeout, progress::bar("listing", jobs.len()));
    let explained = parallel::map(jobs, |(build, profiled, folder, work)| {
        let explained = profiled.explain(&folder, &work, timeout);
        bar.inc(1);
        Ok((
            build,
            explained.with_context(|| format!("cannot list `{}`", profiled.target.build.name))?,
        ))
    })?;

    for (build, (codes, listing)) in explained.into_iter().rev() {
        document.builds[build].listing = Some(listing);
        let name = &document.builds[build].name;
        for (row, code) in codes {
            let claim = claim(run, chosen, row, build);
            if let Some(reason) = claim.and_then(|must| broken_claim(must, &code)) {
                document.rows[row].refuse(name, reason);
            }
            document.rows[row].code.insert(name.clone(), code);
        }
    }
    Ok(())
}

/// Whether a column must vectorise a row, or must not. One that `--cc` made takes on the claims
/// of the C build that it replaced, which is the one at its level of optimisation.
fn claim(run: &Run, chosen: &Chosen, row: usize, build: usize) -> Option<bool> {
    let claims = &chosen.suite.rows[row].kernel.vectorise;
    let name = chosen.lineup.columns[build].name();
    let replaced = || {
        let mut compilers = run.request.columns.c_compilers.iter();
        let level = compilers.find_map(|command| name.strip_prefix(command)?.strip_prefix(' '))?;
        let mut c_builds = chosen.suite.manifest.build.iter().filter(|build| {
            build.toolchain.as_deref() == Some("cc") && build.flags.iter().any(|flag| flag == level)
        });
        c_builds.find_map(|build| claims.get(&build.name))
    };
    claims.get(name).or_else(replaced).copied()
}

fn broken_claim(must_vectorise: bool, code: &CodeProfile) -> Option<String> {
    let claim = if must_vectorise { "must be vectorised" } else { "must not be vectorised" };
    if code.samples == 0 {
        return Some(format!("{claim}, but no sample landed in it; give it more work"));
    }
    (code.vectorised != must_vectorise)
        .then(|| format!("{claim}, but its hot code is {}", code.verdict()))
}
