//! Where text and files go.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Error, Result, ensure};

use crate::report::Block;
use crate::report::terminal::{Terminal, printable};
use crate::results::secrets::blank_assignments;

/// A reader that has seen enough, such as `head`, is no error.
pub(crate) fn print(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()).and_then(|()| std::io::stdout().flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(()),
    }
}

pub fn show(blocks: &[Block]) -> Result<()> {
    print(&Terminal::stdout().render(blocks))
}

pub fn error(error: &Error) {
    let message: Vec<String> =
        format!("{error:#}").lines().map(|line| printable(&blank_assignments(line))).collect();
    let label = console::style("error:").for_stderr().red().bold();
    // With standard error gone too, there is nobody left to tell.
    let _ = writeln!(std::io::stderr(), "{label} {}", message.join("\n"));
}

/// Fails now, not after the work is done, if a result could not be saved there.
pub(crate) fn require_writable(path: &Path, overwrite: bool) -> Result<()> {
    let shown = path.display();
    ensure!(!path.exists() || path.is_file(), "{shown} is not an ordinary file");
    ensure!(overwrite || !path.exists(), "{shown} exists; give --overwrite to replace it");
    let folder = std::path::absolute(path)?.with_file_name("");
    tempfile::tempfile_in(folder).with_context(|| format!("cannot write {shown}"))?;
    Ok(())
}
