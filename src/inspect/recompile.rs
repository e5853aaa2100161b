//! Recompiles a build to get line numbers and the compiler's assembly and remarks.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};

use crate::arch::TARGET_TRIPLE as TARGET;
use crate::suite::Recipe;
use crate::suite::recipe::{Explain, Family};
use crate::toolchain::{Compiler, Job, OFFSETS};

pub(crate) struct Recompiled {
    pub image: PathBuf,
    /// The compiler's own assembly, and a file of what it printed.
    pub files: Vec<PathBuf>,
}

/// Uses the first of the entry's `explain` tables that fits the compiler and succeeds.
pub(crate) fn recompile(job: &Job, work: &Path, timeout: Duration) -> Result<Recompiled> {
    let recipe = job.suite.recipe(&job.column.build).context("it is a finished library")?;
    let family = match recipe.explain.iter().any(|explain| explain.family.is_some()) {
        true => family(&Compiler::find(&job.column.build, recipe)?, work),
        false => None,
    };
    let mut outcome = Err(anyhow!("its toolchain entry has no `explain` table for this compiler"));
    for (number, explain) in recipe.explain.iter().enumerate() {
        if outcome.is_err() && (explain.family.is_none() || explain.family == family) {
            outcome = attempt(job, recipe, explain, &work.join(number.to_string()), timeout);
        }
    }
    outcome
}

fn attempt(
    job: &Job,
    recipe: &Recipe,
    explain: &Explain,
    work: &Path,
    timeout: Duration,
) -> Result<Recompiled> {
    let link = explain.link.as_ref().unwrap_or(&recipe.link).clone();
    let recipe = Recipe { link, ..recipe.clone() };
    let prepare = |work: &Path, flags: &[String]| {
        let flags = [&job.optimisation_flags(), flags].concat();
        job.prepare(&recipe, &job.enter(work)?, timeout, &flags)
    };
    let mut prepared = prepare(work, &explain.flags)?;
    let outputs = job.compile(&recipe, &mut prepared)?;
    let mut files = Vec::new();
    for pattern in &explain.keep {
        let folder = glob::Pattern::escape(&work.to_string_lossy());
        files.extend(glob::glob(&format!("{folder}/{pattern}"))?.flatten());
    }
    if !prepared.runner.printed.trim().is_empty() {
        let remarks = work.join(explain.printed.as_deref().unwrap_or("remarks.txt"));
        fs_err::write(&remarks, &prepared.runner.printed)?;
        files.push(remarks);
    }
    let image = job.lasting_path(&job.link(&recipe, &mut prepared, outputs, &OFFSETS[..1])?[0])?;
    if !explain.assembly.is_empty() {
        let mut prepared = prepare(&work.join("assembly"), &explain.assembly)?;
        for output in job.compile(&recipe, &mut prepared)? {
            let output = job.lasting_path(&output)?;
            files.push(output.with_extension("s"));
            fs_err::rename(&output, output.with_extension("s"))?;
        }
    }
    Ok(Recompiled { image, files })
}

fn family(compiler: &Compiler, work: &Path) -> Option<Family> {
    // The compiler comes after any wrapper.
    let program = compiler.command.iter().rev().find_map(|word| which::which(word).ok())?;
    fs_err::create_dir_all(work).ok()?;
    let mut build = cc::Build::new();
    build.compiler(program).target(TARGET).host(TARGET).opt_level(0).debug(false).out_dir(work);
    let tool = build.no_default_flags(true).cargo_metadata(false).cargo_warnings(false);
    match tool.try_get_compiler().ok()? {
        tool if tool.is_like_clang() => Some(Family::Clang),
        tool => tool.is_like_gnu().then_some(Family::Gnu),
    }
}
