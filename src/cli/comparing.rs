//! The options that set a run against an earlier one.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::values;
use crate::baseline::{self, Comparing, SavedBuilds};
use crate::results::Results;
use crate::run::Request;
use crate::verdict::compare::{ComparisonRule, require_instructions};

#[derive(Args)]
#[command(next_help_heading = "Comparing")]
pub(crate) struct ComparingOptions {
    /// Keeps this run's binaries, for a later --against
    #[arg(long, value_name = "DIR")]
    save_builds: Option<PathBuf>,
    /// Times the builds kept in DIR, or else those of a git revision, beside today's, and fails on a slowdown
    #[arg(long, value_name = "DIR|REVISION")]
    against: Option<PathBuf>,
    /// Compares this run's numbers with a saved run's
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    rule: RuleOptions,
}

#[derive(Args)]
pub(crate) struct RuleOptions {
    /// The least change that counts [default: 10 between saved runs, else 2]
    #[arg(long, value_name = "PERCENT", value_parser = values::percent)]
    regression_threshold: Option<f64>,
    /// Lets an intended change in this kernel pass. Repeatable
    #[arg(long, value_name = "KERNEL")]
    accept: Vec<String>,
    /// Compares saved runs by their exact instruction counts, not by the clock
    #[arg(long)]
    by_instructions: bool,
}

impl ComparingOptions {
    /// Reads the earlier runs now, since this one may be about to replace them.
    pub(crate) fn add_to(&self, mut request: Request, overwrite: bool) -> Result<Request> {
        let rule = self.rule.rule();
        ensure!(
            self.baseline.is_some() || !rule.by_instructions,
            "--by-instructions needs --baseline FILE"
        );
        ensure!(
            self.baseline.is_some()
                || self.against.is_some()
                || (rule.threshold.is_none() && rule.accept.is_empty()),
            "--regression-threshold and --accept need something to compare with; give --against or --baseline FILE"
        );
        if let Some(folder) = &self.save_builds {
            baseline::require_room(folder, overwrite)?;
        }
        let baseline =
            |file: &PathBuf| Results::load(file).map(|old| (file.display().to_string(), old));
        let folder = self.against.as_deref().filter(|name| SavedBuilds::are_in(name));
        let revision = self.against.as_ref().filter(|_| folder.is_none());
        request.comparing = Comparing {
            baseline: self.baseline.as_ref().map(baseline).transpose().context("--baseline")?,
            against: folder.map(SavedBuilds::open).transpose().context("--against")?,
            revision: revision.map(|name| name.display().to_string()),
            save_builds: self.save_builds.clone(),
            rule,
        };
        if let Some((name, old)) =
            request.comparing.baseline.as_ref().filter(|_| self.rule.by_instructions)
        {
            require_instructions(old, name)?;
            request.settings.inspecting.counters = true;
        }
        Ok(request)
    }
}

impl RuleOptions {
    pub fn rule(&self) -> ComparisonRule {
        ComparisonRule {
            threshold: self.regression_threshold,
            accept: self.accept.clone(),
            by_instructions: self.by_instructions,
        }
    }
}
