//! Which shared libraries a worker has really loaded, from the dynamic linker's own log.
//!
//! A library that is preloaded or opened with `dlopen` is named in no file of the build's, and one
//! that has been closed again is no longer in `/proc/PID/maps`.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Every process has these loaded, or loads them by itself, so old and new builds share today's.
const C_RUNTIME: [&str; 9] =
    ["libc", "libm", "libmvec", "libdl", "librt", "libpthread", "libutil", "libresolv", "libgcc_s"];

/// The start of the logs' paths. The dynamic linker adds each process's id.
#[derive(Clone, Debug)]
pub struct LoaderLog(PathBuf);

impl LoaderLog {
    pub(crate) fn in_folder(folder: &Path) -> Self {
        Self(folder.join("loaded"))
    }

    pub(crate) fn environment(&self) -> [(&'static str, OsString); 2] {
        [("LD_DEBUG", "files".into()), ("LD_DEBUG_OUTPUT", self.0.clone().into())]
    }

    /// The files that a living process has loaded so far, other than the C runtime's.
    pub(crate) fn libraries(&self, process: u32) -> Vec<PathBuf> {
        const MARK: &[u8] = b"calling init: ";
        // A statically linked program writes no log, and loads nothing.
        let log =
            std::fs::read(self.0.with_added_extension(process.to_string())).unwrap_or_default();
        let folder = std::fs::read_link(format!("/proc/{process}/cwd")).unwrap_or_default();
        let named = |line: &[u8]| {
            let start = line.windows(MARK.len()).position(|window| window == MARK)? + MARK.len();
            Some(folder.join(OsStr::from_bytes(&line[start..])))
        };
        let mut paths: BTreeSet<PathBuf> =
            log.split(|&byte| byte == b'\n').filter_map(named).collect();
        // A native build's own code is loaded from memory.
        paths.retain(|path| !path.starts_with("/proc"));
        paths.retain(|path| {
            path.file_name().is_some_and(|name| !is_c_runtime(&name.to_string_lossy()))
        });
        Vec::from_iter(paths)
    }
}

pub(crate) fn is_c_runtime(file_name: &str) -> bool {
    let stem = file_name.split(".so").next().unwrap_or(file_name);
    C_RUNTIME.contains(&stem) || stem.starts_with("ld-linux") || stem.starts_with("libnss_")
}
