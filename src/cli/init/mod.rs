//! `init`: start a suite of one's own.

mod files;
mod header;

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

pub(crate) use files::schema;

use super::options::Places;
use super::output;
use crate::report::terminal::printable;
use crate::verdict::Outcome;

#[derive(Args)]
pub(crate) struct InitOptions {
    /// The folder to write, which may exist
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// c, c++, rust, zig, go, mach or python. Repeatable, or with commas
    #[arg(long, value_name = "LANGUAGE", value_delimiter = ',', default_value = "c")]
    lang: Vec<String>,
    /// Starts a port of this suite to another language or compiler, with a C header of its kernels
    #[arg(long, value_name = "NAME|PATH", conflicts_with = "lang")]
    from: Option<String>,
    #[command(flatten)]
    places: Places,
}

pub(crate) fn init(InitOptions { folder, lang, from, places }: &InitOptions) -> Result<Outcome> {
    let workspace = places.workspace()?;
    let name = std::path::absolute(folder)?
        .file_name()
        .map_or("mine".into(), |name| name.to_string_lossy().into_owned());
    let files = match from {
        Some(parent) => files::port(parent, &name, &workspace)?,
        None => files::starter(lang, &name, &workspace)?,
    };
    files::write(folder, &files)?;
    let names: Vec<&str> = files.iter().map(|(name, _)| name.as_str()).collect();
    let manifest = printable(&shlex::try_quote(&folder.join(names[0]).to_string_lossy())?);
    output::print(&format!(
        "Wrote {}. Run it with:\n  yardstick --suite {manifest}\n",
        names.join(", ")
    ))?;
    Ok(Outcome::Clean)
}
