//! Identifies tools by their contents, so that a changed tool never gets a stale cached build.

use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Result;

use super::environment::LINK_TO_BASE;
use super::{Folders, key_of, pruning, text};
use crate::digest;
use crate::results::write_atomically;
use crate::suite::files_below;

/// These programs delegate to another program, so their own contents do not identify the tool.
const LAUNCHERS: [&str; 9] =
    ["ccache", "sccache", "distcc", "icecc", "rustup", "uv", "uvx", "mise", "snap"];

/// Whether a program is a binary that does its own work, as opposed to a script or a launcher.
pub(crate) fn is_self_contained(program: &Path) -> bool {
    let Ok(file) = program.canonicalize() else { return false };
    let mut magic = [0; 4];
    let is_binary =
        std::fs::File::open(&file).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
            && &magic == b"\x7fELF";
    is_binary && !LAUNCHERS.iter().any(|launcher| file.ends_with(launcher))
}

/// A digest of these programs and of the shared libraries that they load.
pub(crate) fn of_programs(programs: &[PathBuf], folders: &Folders) -> Result<String> {
    let runner = folders.scrubbed_runner()?;
    let mut files = programs.to_vec();
    for program in programs {
        // `ldd` fails for a static program, which loads nothing.
        let loaded = runner.ask(&["ldd".into(), text(program)]).unwrap_or_default();
        let library =
            |line: &str| Some(PathBuf::from(line.split_once(" => ")?.1.rsplit_once(" (")?.0));
        files.extend(loaded.lines().filter_map(library));
    }
    files.sort();
    files.dedup();
    of_files(&files, Path::new("/"), folders)
}

/// A digest of the code in a folder, without the files that differ between identical installs.
pub(crate) fn of_folder(folder: &Path, folders: &Folders) -> Result<String> {
    let is_code =
        |name: &str| name != "__pycache__" && name != LINK_TO_BASE && !name.ends_with(".dist-info");
    of_files(&files_below(folder, is_code).collect::<Result<Vec<_>>>()?, folder, folders)
}

/// Hashing every file on each run is too slow, so the digest is cached until a file's ctime
/// changes. Unlike the modification time, ctime cannot be set back.
fn of_files(files: &[PathBuf], root: &Path, folders: &Folders) -> Result<String> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs() as i64;
    let mut is_settled = true;
    let mut states = Vec::new();
    for file in files {
        let state = fs_err::metadata(file)?;
        // A recently changed file could be written again within the same clock tick, unnoticed.
        is_settled &= state.ctime() < now - 1;
        states.push((text(file), state.ino(), state.len(), state.ctime(), state.ctime_nsec()));
    }
    let note = folders.cache_root.join(pruning::DIGESTS.name).join(key_of(&(root, states))?);
    if let Ok(remembered) = std::fs::read_to_string(&note) {
        pruning::mark_used(&note);
        return Ok(remembered);
    }
    let hash = |file: &PathBuf| {
        Ok((text(file.strip_prefix(root).unwrap_or(file)), digest::of_file(file)?))
    };
    let digest =
        digest::of_bytes(serde_json::to_vec(&files.iter().map(hash).collect::<Result<Vec<_>>>()?)?);
    if is_settled {
        write_atomically(&note, digest.as_bytes())?;
    }
    Ok(digest)
}
