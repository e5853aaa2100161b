//! The flags that reach a build, in order. Later ones override earlier ones in every built-in toolchain.

use anyhow::{Context, Result};

use super::{Column, Compiler, Job, Placeholders, Profile};
use crate::suite::Recipe;

pub(super) fn of(job: &Job, recipe: &Recipe, compiler: &Compiler) -> Result<Vec<String>> {
    let Column { build, profile, variant, .. } = job.column;
    let mut own = build.in_folder(&build.flags);
    if let Some(kernel) = job.kernel {
        let placeholders = Placeholders::default().with("dir", kernel.origin.folder().display());
        own.extend(placeholders.step(&kernel.flags));
    }
    if *profile != Profile::Release {
        let chosen = recipe.profiles.get(profile.name());
        own.extend_from_slice(
            chosen.with_context(|| format!("its toolchain has no `{}` profile", profile.name()))?,
        );
    }
    own.extend_from_slice(variant.flags(recipe).unwrap_or_default());

    let is_given = |default: &&String| {
        own.iter().chain(&compiler.command).any(|flag| option(flag) == option(default))
    };
    let defaults = recipe.defaults.iter().filter(|default| !is_given(default));
    let mut flags: Vec<String> = recipe.flags.iter().chain(defaults).cloned().collect();
    flags.extend(recipe.profiles.get(Profile::Release.name()).into_iter().flatten().cloned());
    for folder in &build.include {
        let flag = recipe.include.as_ref();
        let flag = flag.context("its toolchain has no `include` flag for include folders")?;
        flags.push(Placeholders::default().with("path", folder.display()).text(flag));
    }
    flags.extend(own);
    Ok(flags)
}

/// A flag without its value.
fn option(flag: &str) -> &str {
    if flag.starts_with("-O") { "-O" } else { flag.split('=').next().unwrap_or(flag) }
}
