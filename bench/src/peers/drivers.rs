//! Building and running each peer, and reading its figures.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::fixtures::{SUBJECT, TWIN};
use crate::lab::{Lab, ROOT, output_of};

#[derive(Clone, Copy, PartialEq)]
pub enum Peer {
    BestOf21,
    Google,
    Criterion,
    Tango,
}

pub struct Drivers<'a> {
    lab: &'a Lab,
    /// Where cargo put the peers that are written in Rust.
    release: PathBuf,
}

/// Nanoseconds a call, by BUILD/KERNEL.
type Times = HashMap<String, f64>;

impl Peer {
    pub const ALL: [Self; 4] = [Self::BestOf21, Self::Google, Self::Tango, Self::Criterion];

    pub fn name(self) -> &'static str {
        match self {
            Self::BestOf21 => "best-of-21",
            Self::Google => "Google Benchmark",
            Self::Criterion => "Criterion",
            Self::Tango => "tango-bench",
        }
    }
}

impl<'a> Drivers<'a> {
    pub fn build(lab: &'a Lab) -> Result<Self> {
        let build = |program: &str, arguments: &[&str], output: &Path| {
            output_of(
                Command::new(program)
                    .current_dir(format!("{ROOT}/bench/peers"))
                    .args(arguments)
                    .arg(output),
            )
        };
        let (fixture, target) = (lab.path("fixture.o"), Path::new(ROOT).join("target/peers"));
        build("cc", &["-O2", "-c", "fixture.c", "-o"], &fixture)?;
        let fixture = fixture.to_string_lossy();
        build("cc", &["-O2", "best_of.c", &fixture, "-o"], &lab.path("best_of"))?;
        build("c++", &["-O2", "google.cc", &fixture, "-lbenchmark", "-o"], &lab.path("google"))
            .context("Google Benchmark is needed (Debian: apt install libbenchmark-dev)")?;
        build("cargo", &["build", "--release", "--examples", "--locked", "--target-dir"], &target)?;
        Ok(Self { lab, release: target.join("release/examples") })
    }

    /// Times these kernels under these builds, and gives each kernel's twin over its subject.
    pub fn time(&self, peer: Peer, kernels: &[&str], builds: &[usize]) -> Result<Vec<f64>> {
        let rows: Vec<String> = kernels
            .iter()
            .flat_map(|kernel| builds.iter().map(move |build| format!("{build}/{kernel}")))
            .collect();
        let times = match peer {
            Peer::BestOf21 => self.best_of_21(kernels, builds)?,
            Peer::Google => self.google(&rows)?,
            Peer::Criterion => self.criterion(&rows)?,
            Peer::Tango => return self.tango(&rows, kernels.len()),
        };
        let time = |build: usize, kernel: &str| {
            times
                .get(&format!("{build}/{kernel}"))
                .with_context(|| format!("{} gave no time for {kernel}", peer.name()))
        };
        kernels.iter().map(|kernel| Ok(time(TWIN, kernel)? / time(SUBJECT, kernel)?)).collect()
    }

    fn with_rows(&self, mut command: Command, rows: &[String]) -> Command {
        let folder = self.lab.folder.path();
        command.current_dir(folder).env("PEER_FIXTURES", folder).env("PEER_ROWS", rows.join(" "));
        command
    }

    /// Three passes, each with a process for each build.
    fn best_of_21(&self, kernels: &[&str], builds: &[usize]) -> Result<Times> {
        let mut times = Times::new();
        for build in builds.iter().cycle().take(3 * builds.len()) {
            let rows = kernels.iter().map(|kernel| format!("{build}/{kernel}"));
            let printed = output_of(
                self.with_rows(self.lab.pinned(self.lab.path("best_of")), &[]).args(rows),
            )?;
            for (row, ns) in printed.lines().filter_map(|line| line.split_once(' ')) {
                let best = times.entry(row.to_owned()).or_insert(f64::INFINITY);
                *best = best.min(ns.parse()?);
            }
        }
        Ok(times)
    }

    /// Its CPU time, which is the better of its two figures under load.
    fn google(&self, rows: &[String]) -> Result<Times> {
        let mut command = self.with_rows(self.lab.pinned(self.lab.path("google")), rows);
        let report: Value =
            serde_json::from_str(&output_of(command.arg("--benchmark_format=json"))?)?;
        let time =
            |entry: &Value| Some((entry["name"].as_str()?.to_owned(), entry["cpu_time"].as_f64()?));
        Ok(report["benchmarks"].as_array().into_iter().flatten().filter_map(time).collect())
    }

    /// The figure that it prints: the slope where it has one, else the mean.
    fn criterion(&self, rows: &[String]) -> Result<Times> {
        let home = tempfile::tempdir()?;
        let mut command = self.with_rows(self.lab.pinned(self.release.join("criterion")), rows);
        output_of(command.env("CRITERION_HOME", home.path()).arg("--bench"))?;
        let time = |row: &String| {
            let estimates = home.path().join(row.replace('/', "-")).join("new/estimates.json");
            let estimates: Value = serde_json::from_str(&fs_err::read_to_string(estimates)?)?;
            let typical = ["slope", "mean"]
                .into_iter()
                .find_map(|kind| estimates[kind]["point_estimate"].as_f64());
            Ok((row.clone(), typical.context("Criterion gave no estimate")?))
        };
        rows.iter().map(time).collect()
    }

    /// Not pinned: its two sides run in step on two cores, and would spin against each other on one.
    fn tango(&self, rows: &[String], kernels: usize) -> Result<Vec<f64>> {
        let mut command = self.with_rows(Command::new(self.release.join("tango")), rows);
        command.args([
            "compare",
            "--strip-candidate",
            &format!("{TWIN}/**"),
            "--strip-baseline",
            &format!("{SUBJECT}/**"),
        ]);
        // It fails whenever it believes in a slowdown, so its status says nothing here.
        let printed = String::from_utf8(command.output()?.stdout)?;
        let change = |line: &str| {
            line.rsplit_once(']')?.1.trim().trim_end_matches(['%', '*']).parse::<f64>().ok()
        };
        let ratios: Vec<f64> =
            printed.lines().filter_map(change).map(|percent| 1.0 + percent / 100.0).collect();
        anyhow::ensure!(
            ratios.len() == kernels,
            "tango-bench did not report every kernel:\n{printed}"
        );
        Ok(ratios)
    }
}
