//! The sections that hold yardstick to plain loops. The READMEs in bench/truth and bench/inferred
//! describe them.

pub mod inferred;
pub mod kernels;
pub mod periodic;
mod run;
pub mod stock;

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::lab::ROOT;
use crate::plain::Case;
use crate::plain::manifest::{Build, Manifest};

#[derive(clap::Args)]
#[command(next_help_heading = "For truth, periodic, stock-truth and inferred")]
#[group(id = "truth")]
pub struct Options {
    /// Times this binary in place of the checkout's
    #[arg(long, value_name = "PATH")]
    yardstick: Option<PathBuf>,
    /// Keeps the kernels whose `suite/kernel` name, or the cases whose file name, contains this
    #[arg(long, value_name = "SUBSTRING")]
    only: Option<String>,
    /// Reuses the plain loops' figures in this file, and adds those that it lacks. Not for inferred
    #[arg(long, value_name = "FILE")]
    plain: Option<PathBuf>,
}

impl Options {
    /// A case for each kernel of the manifest that `--only` keeps.
    fn cases<'a>(&self, manifest: &'a Manifest, builds: &[&'a Build]) -> Vec<Case<'a>> {
        let case = |kernel| Case { manifest, kernel, builds: builds.to_vec() };
        let only = self.only.as_deref().unwrap_or_default();
        manifest.kernels.iter().map(case).filter(|case| case.name().contains(only)).collect()
    }
}

fn load(path_in_checkout: &str) -> Result<Manifest> {
    Manifest::load(Path::new(ROOT).join(path_in_checkout))
}

/// How far a ratio is from the plain loop's, such as `-2.5%`.
fn signed_error(ratio: f64, truth: f64) -> String {
    format!("{:+.1}%", 100.0 * (ratio / truth - 1.0))
}
