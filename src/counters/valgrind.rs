//! Instruction counts without a PMU, from Valgrind's callgrind.
//!
//! Callgrind dumps its totals whenever the worker calls `MARK`, a C function that kernels do not
//! use and Python can call. The worker calls it before and after, so every second dump is the
//! kernel's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

const MARK: &str = "sched_get_priority_min";

pub(crate) struct Valgrind {
    program: PathBuf,
    folder: PathBuf,
}

pub(crate) fn between_marks<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: this only looks up a constant.
    let mark = || unsafe { libc::sched_get_priority_min(libc::SCHED_OTHER) };
    mark();
    let result = work();
    mark();
    result
}

impl Valgrind {
    /// Finds Valgrind on PATH. It will write its dumps to the empty `folder`.
    pub fn find(folder: &Path) -> Option<Self> {
        Some(Self { program: which::which("valgrind").ok()?, folder: folder.to_owned() })
    }

    /// The words to put before a worker's command.
    pub fn wrapper(&self) -> Vec<String> {
        let folder = self.folder.display().to_string().replace('%', "%%");
        let options = [
            "--command-line-only=yes",
            "--tool=callgrind",
            "--quiet",
            "--vgdb=no",
            "--dump-line=no",
        ];
        // Callgrind cannot follow the signal with which Go preempts a goroutine.
        let mut words = vec!["env".to_owned(), "GODEBUG=asyncpreemptoff=1".to_owned()];
        words.push(self.program.display().to_string());
        words.extend(options.map(str::to_owned));
        words
            .extend([format!("--dump-before={MARK}"), format!("--callgrind-out-file={folder}/%p")]);
        words
    }

    /// Runs `request`, and returns the number of instructions executed between the marks.
    pub fn instructions<T>(&self, request: impl FnOnce() -> Result<T>) -> Result<u64> {
        let outcome = request();
        let mut parts = Vec::new();
        for entry in fs_err::read_dir(&self.folder)? {
            let path = entry?.path();
            let Some(part) = path.extension().and_then(|part| part.to_str()?.parse::<u64>().ok())
            else {
                continue;
            };
            parts.push((part, total(&String::from_utf8_lossy(&fs_err::read(&path)?))));
            fs_err::remove_file(path)?;
        }
        outcome?;
        ensure!(
            !parts.is_empty() && parts.len() % 2 == 0,
            "it did not see the calls begin and end"
        );
        let within = parts.into_iter().filter(|(part, _)| part % 2 == 0);
        within.map(|(_, total)| total.context("it wrote no total")).sum()
    }
}

fn total(dump: &str) -> Option<u64> {
    dump.lines().find_map(|line| line.strip_prefix("totals:"))?.trim().parse().ok()
}
