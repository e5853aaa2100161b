//! The time and memory of each command that users call, on a small job and on two large ones.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use yardstick::suite::BUILT_IN;

use crate::lab::{self, Lab, ROOT, YARDSTICK};

/// Kernels and builds. The last is five times the one before, which shows how costs grow.
const SIZES: [(usize, usize); 3] = [(2, 2), (100, 10), (500, 10)];

const TITLE: &str = "Wall time, and the peak memory of any one process";

const COMMANDS: [&str; 19] = [
    "--help",
    "list --suite .",
    "--suite . --check",
    "--suite . --check --asm",
    "--suite . --check --counters --build b0",
    "--suite . --allow-noisy",
    "--suite . --allow-noisy --overwrite --shard 1/2 --json 1.json",
    "--suite . --allow-noisy --overwrite --shard 2/2 --json 2.json",
    "merge 1.json 2.json --overwrite --json all.json",
    "compare all.json all.json",
    "report all.json --format table",
    "report all.json --format markdown",
    "report all.json --format csv",
    "report all.json --format csv-samples",
    "report all.json --format html",
    "report all.json --format svg",
    "report all.json --format pyperf",
    "report all.json --format bencher",
    "report all.json --format github",
];

pub fn run(lab: &Lab) -> Result<()> {
    let mut lines: Vec<Vec<String>> = COMMANDS.iter().map(|line| vec![short(line)]).collect();
    for (kernels, builds) in SIZES {
        write_suite(lab, kernels, builds)?;
        for (line, cells) in COMMANDS.iter().zip(&mut lines) {
            let mut command = Command::new(YARDSTICK);
            command.args(line.split(' ')).current_dir(lab.folder.path());
            command
                .env("YARDSTICK_DATA", format!("{ROOT}/data"))
                .env("YARDSTICK_OUT", lab.path("out"));
            cells.push(measure(&mut command).with_context(|| line.to_string())?);
        }
    }
    let sizes = SIZES.map(|(kernels, builds)| format!("{kernels} by {builds}"));
    lab::show(TITLE, &["command", &sizes[0], &sizes[1], &sizes[2]], lines);
    Ok(())
}

/// A cold run begins with no work folder, and so installs and compiles what a warm one reuses.
pub fn suites(lab: &Lab) -> Result<()> {
    let mut lines = Vec::new();
    for suite in BUILT_IN {
        let mut cells = vec![suite.to_owned()];
        for options in [&[][..], &[], &["--check"]] {
            let mut command = lab.command();
            command.args(["--suite", suite, "--out"]).arg(lab.path(suite)).args(options);
            cells.push(measure(&mut command).with_context(|| format!("--suite {suite}"))?);
        }
        lines.push(cells);
    }
    lab::show(TITLE, &["suite", "cold", "warm", "warm --check"], lines);
    Ok(())
}

fn short(line: &str) -> String {
    let is_telling = |word: &&str| {
        !word.ends_with("json") && !["--suite", ".", "--overwrite", "--allow-noisy"].contains(word)
    };
    let words: Vec<&str> = line.split(' ').filter(is_telling).collect();
    if words.is_empty() { "a timed run".to_owned() } else { words.join(" ") }
}

fn write_suite(lab: &Lab, kernels: usize, builds: usize) -> Result<()> {
    let mut manifest = "[data]\nx = { type = 'u32', len = 2048, fill = 'bits' }\n".to_owned();
    let mut source = String::new();
    for kernel in 0..kernels {
        manifest += &format!(
            "[[kernel]]\nname = 'k{kernel}'\ngroup = 'g{}'\nargs = [{{ in = 'x' }}, {{ len = 'x' }}]\nreturns = 'u32'\n",
            kernel / 50
        );
        source += &format!(
            "unsigned k{kernel}(unsigned *x, long n) {{ unsigned sum = 0; while (n--) sum += x[n] ^ {kernel}; return sum; }}\n"
        );
    }
    for build in 0..builds {
        manifest += &format!(
            "[[build]]\nname = 'b{build}'\ntoolchain = 'cc'\nsources = ['k.c']\nflags = ['-O{}']\n",
            1 + build % 3
        );
    }
    fs_err::write(lab.path("k.c"), source)?;
    Ok(fs_err::write(lab.path("yardstick.toml"), manifest)?)
}

fn measure(command: &mut Command) -> Result<String> {
    let started = Instant::now();
    let pid = command.stdout(Stdio::null()).spawn()?.id() as i32;
    let mut status = 0;
    // SAFETY: all zeros is a valid `rusage`, and wait4 only writes to it and to `status`.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(pid, &mut status, 0, &mut usage);
        usage
    };
    // An inconclusive comparison has still done its work.
    ensure!(libc::WIFEXITED(status) && [0, 3].contains(&libc::WEXITSTATUS(status)), "it failed");
    Ok(format!("{:.3} s {:>4} MB", started.elapsed().as_secs_f64(), usage.ru_maxrss / 1024))
}
