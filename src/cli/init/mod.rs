//! `init`: start a suite of one's own.

mod files;
mod header;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

pub(crate) use files::schema;

use super::options::Places;
use super::output;
use super::sources::{CompilerOptions, DataOptions};
use crate::infer::files::Target;
use crate::report::terminal::printable;
use crate::run::Request;
use crate::verdict::Outcome;

#[derive(Args)]
pub(crate) struct InitOptions {
    /// The folder to write, which may exist
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Source files, or FILE:FUNCTION, whose inferred manifest to write
    #[arg(value_name = "FILE", conflicts_with_all = ["lang", "from"])]
    files: Vec<Target>,
    /// c, c++, rust, zig, go, mach or python. Repeatable, or with commas
    #[arg(long, value_name = "LANGUAGE", value_delimiter = ',', default_value = "c")]
    lang: Vec<String>,
    /// Starts a port of this suite to another language or compiler, with a C header of its kernels
    #[arg(long, value_name = "NAME|PATH", conflicts_with = "lang")]
    from: Option<String>,
    #[command(flatten)]
    compilers: CompilerOptions,
    #[command(flatten)]
    data: DataOptions,
    #[command(flatten)]
    places: Places,
}

pub(crate) fn init(options: &InitOptions) -> Result<Outcome> {
    let InitOptions { folder, files, lang, from, compilers, data, places } = options;
    let mut request = Request { files: files.clone(), hints: data.hints(), ..Request::default() };
    request.columns.compilers = compilers.compilers();
    let is_plain =
        request.hints == Default::default() && request.columns.compilers == Default::default();
    ensure!(
        is_plain || !files.is_empty(),
        "options for compilers, flags and data need source files"
    );
    let workspace = places.workspace()?;
    let name = std::path::absolute(folder)?
        .file_name()
        .map_or("mine".into(), |name| name.to_string_lossy().into_owned());
    let files = match from {
        Some(parent) => files::port(parent, &name, &workspace)?,
        None if !files.is_empty() => files::inferred(&request, folder, &workspace)?,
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
