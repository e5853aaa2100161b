//! Writes a build's `--asm` folder: the listing, and the compiler's assembly and remarks.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::addresses::AddressSamples;
use super::explain::Explained;
use super::recompile::recompile;
use crate::results::{CodeProfile, Listing, write_atomically};
use crate::suite::Suite;
use crate::toolchain::{Column, Job, NativeBuild};

const LISTING: &str = "listing.txt";
const LEGEND: &str = "; Each line has its share of the kernel's samples, a > if it is in the hot loop, and its address.\n\
    ; A sample lands on the instruction after the one that was being waited for.\n";

/// A build, with the address samples of its kernels.
pub(crate) struct Profiled<'a> {
    pub suite: &'a Suite,
    pub column: &'a Column,
    pub target: &'a NativeBuild,
    /// Each row's index and samples.
    pub profiles: Vec<(usize, AddressSamples)>,
}

impl Profiled<'_> {
    /// Writes the build's files to `folder`, and returns each row's code profile.
    pub fn explain(
        &self,
        folder: &Path,
        work: &Path,
        timeout: Duration,
    ) -> Result<(Vec<(usize, CodeProfile)>, Listing)> {
        let Self { suite, column, target, .. } = *self;
        let column =
            &Column { optimisations: target.built.optimisations.clone(), ..column.clone() };
        claim(folder)?;
        let mut explained = Explained::default();
        let (mut beside, mut failure) = (Vec::new(), None);
        for (number, library) in target.built.libraries.iter().enumerate() {
            let rows =
                self.profiles.iter().map(|(row, profile)| (*row, &suite.rows[*row], profile));
            let rows: Vec<_> = rows
                .filter(|(_, row, _)| target.built.library(&row.kernel) == Some(library))
                .collect();
            let Some((_, first, _)) = rows.first() else { continue };
            let job =
                Job { suite, column, kernel: library.kernel.as_ref().map(|_| &*first.kernel) };
            let rebuilt = recompile(&job, &work.join(number.to_string()), timeout);
            for file in rebuilt.iter().flat_map(|rebuilt| &rebuilt.files) {
                let name = file.file_name().unwrap_or_default().display();
                let owner = library.kernel.as_ref().map(|kernel| safe_name(kernel) + ".");
                let name = format!("{}{name}", owner.unwrap_or_default());
                fs_err::copy(file, folder.join(&name))?;
                beside.push(name);
            }
            let rebuilt = rebuilt.map_err(|error| failure = Some(error)).ok();
            let rebuilt = rebuilt.as_ref().map(|rebuilt| rebuilt.image.as_path());
            explained.add_library((target, library), rebuilt, job.sources(), &rows)?;
        }

        let lacks = lacks(&explained, failure);
        let mut text =
            format!("; {}, {}: the code that was timed.\n{LEGEND}", suite.name, column.name());
        if !beside.is_empty() {
            text += &format!("; From compiling it again: {}\n", beside.join(", "));
        }
        text.extend(lacks.iter().map(|lacks| format!("; {lacks}\n")));
        text += &explained.listing;
        // Names and source text are the user's, and the file may be sent to a terminal.
        text.retain(|character| !character.is_control() || "\n\t".contains(character));
        let path = folder.join(LISTING);
        write_atomically(&path, text.as_bytes())?;
        Ok((explained.codes, Listing { path: path.display().to_string(), beside, lacks }))
    }
}

/// `--out` may name a folder of the user's, so a build's folder must be new or hold a listing.
fn claim(folder: &Path) -> Result<()> {
    fs_err::create_dir_all(folder)?;
    let listing = folder.join(LISTING);
    let is_draft = |entry: &fs_err::DirEntry| entry.file_name().to_string_lossy().starts_with('.');
    if fs_err::read_dir(folder)?.flatten().all(|entry| is_draft(&entry)) {
        return write_atomically(&listing, LEGEND.as_bytes());
    }
    ensure!(
        std::fs::read_to_string(listing).is_ok_and(|text| text.contains(LEGEND)),
        "{} holds files that yardstick did not write; move them, or give another --out",
        folder.display()
    );
    Ok(())
}

fn lacks(explained: &Explained, failure: Option<anyhow::Error>) -> Option<String> {
    let cause = failure.map(|error| {
        format!("{error:#}").split_whitespace().take(60).collect::<Vec<_>>().join(" ")
    });
    match (cause, explained.has_lines) {
        (Some(cause), true) => Some(format!("no assembly or remarks from the compiler: {cause}")),
        (Some(cause), false) => Some(format!("no source lines, assembly or remarks: {cause}")),
        _ if !explained.changed.is_empty() => Some(format!(
            "compiled again, it gave other code for {}, so the source lines, assembly and remarks \
             of that compile do not apply there",
            explained.changed.join(", ")
        )),
        (None, false) if !explained.codes.is_empty() => {
            Some("no source lines: the compiler gave no DWARF line table".to_owned())
        }
        (None, _) => None,
    }
}

/// Turns a name into a single, safe path component.
pub(crate) fn safe_name(name: &str) -> String {
    const MAX_BYTES: usize = 100;
    let is_safe = |character: char| character.is_alphanumeric() || "-_+".contains(character);
    name[..name.floor_char_boundary(MAX_BYTES)].replace(|character| !is_safe(character), "_")
}
