//! Saving results between suites and during a gate, since nothing can be done on SIGKILL.

use std::path::PathBuf;

use anyhow::Result;

use super::document::Document;
use super::request::Request;
use crate::experiment::Record;
use crate::results::secrets::Secrets;
use crate::results::{Results, write_atomically};
use crate::workspace::Workspace;

/// The most work that an interruption can lose, beside the row in hand.
const EVERY_SECONDS: f64 = 2.0;

pub(crate) struct Checkpoints<'a> {
    document: &'a Document<'a>,
    /// The run without this suite.
    so_far: Results,
    secrets: &'a Secrets,
    files: &'a [PathBuf],
    last_json: PathBuf,
    saved_at: f64,
    has_warned: bool,
}

impl<'a> Checkpoints<'a> {
    /// Tells the user what to expect of the gate.
    pub(crate) fn begin(
        Request { settings, result_files, .. }: &'a Request,
        workspace: &Workspace,
        document: &'a Document,
        (so_far, secrets): (Results, &'a Secrets),
        records: &[Record],
    ) -> Self {
        if settings.rounds.is_some() || settings.reps.is_some() || settings.sample_ns.is_some() {
            let name = &document.experiment.suite.name;
            eprintln!(
                "the gate of `{name}` fixes its own runs, whatever --rounds, --reps and --sample-time say"
            );
        }
        let files = if settings.check_only { &[] } else { &result_files[..] };
        if let Some(file) = files.first() {
            eprintln!("each run of the gate is saved in {} as it ends", file.display());
            if records.iter().flat_map(|record| &record.gate).any(|entry| entry.dirty) {
                eprintln!(
                    "the working tree has uncommitted changes, so every cell will be INVALID"
                );
            }
        }
        let (last_json, saved_at) = (workspace.last_results(), document.experiment.hardware.now());
        Self { document, so_far, secrets, files, last_json, saved_at, has_warned: false }
    }

    /// Saves if a process has ended, or if it is time to.
    pub(crate) fn offer(&mut self, records: &[Record], has_process_ended: bool) {
        let hardware = self.document.experiment.hardware;
        let is_due = has_process_ended || hardware.now() - self.saved_at >= EVERY_SECONDS;
        if is_due && !self.files.is_empty() {
            // A full disk should not end a run that may yet be saved, and will be printed.
            if let Err(error) = self.save(records)
                && !std::mem::replace(&mut self.has_warned, true)
            {
                warn_unsaved(&error);
            }
            self.saved_at = hardware.now();
        }
    }

    fn save(&self, records: &[Record]) -> Result<()> {
        let mut results = self.so_far.clone();
        results.add(self.document.build(records, &self.so_far.hosts));
        results.make_shareable(self.secrets)?;
        let json = results.to_json()?;
        // With --overwrite, an earlier result gives way only to one that holds a time.
        let has_times = records.iter().any(|record| !record.rounds.is_empty());
        let may_write = |file: &&PathBuf| has_times || **file == self.last_json || !file.exists();
        let mut files = self.files.iter().filter(may_write);
        files.try_for_each(|file| write_atomically(file, json.as_bytes()))
    }
}

pub(crate) fn save_between_suites(results: &Results, files: &[PathBuf]) {
    let save = |file: &PathBuf| write_atomically(file, results.to_json()?.as_bytes());
    files.iter().filter_map(|file| save(file).err()).for_each(|error| warn_unsaved(&error));
}

fn warn_unsaved(error: &anyhow::Error) {
    eprintln!("an interruption would lose this run: {error:#}");
}
