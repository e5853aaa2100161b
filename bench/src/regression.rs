//! Whether `--against` catches a small slowdown, and stays silent where there is none.
//!
//! The stock C kernels are compiled to assembly once. Each run assembles an edited copy, and sets
//! all its kernels against kept builds of the original.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use toml::{Table, Value};
use yardstick::inputs::Stream;
use yardstick::results::Results;
use yardstick::results::comparison::{Change, Verdict};
use yardstick::stats;

use crate::lab::{self, Condition, Lab, ROOT, output_of, percent};

const SOURCES: [&str; 5] =
    ["c/array_loops.c", "c/general.c", "c/idioms.c", "c/inputs.c", "bench/kernels/planted.c"];
const LEVELS: [&str; 2] = ["-O2", "-O3"];
const STEADY: [&str; 5] = ["u64_fnv1a", "u8_sum", "i32_madd", "f32_saxpy", "hash_mix"];
const NOISY: [&str; 5] = ["stream_triad", "list_walk", "binsearch", "op_dispatch", "call_indirect"];
/// No gate can decide a change that truly lies this near its threshold of 2%.
const NEAR_THRESHOLD: std::ops::Range<f64> = 1.015..1.025;
/// It does nothing, in a register that holds nothing at a function's entry.
const IDLE_INSTRUCTION: &str = "\tmovq %r10, %r11\n";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Edit<'a> {
    None,
    /// Each file's code is moved by a different distance.
    Shifted,
    /// It is moved, and each kernel begins with one more instruction.
    Trivial,
    /// It is moved, and this kernel does 3% more work.
    Planted(&'a str),
}

struct Bench<'a> {
    lab: &'a Lab,
    manifest: Table,
    kernels: Vec<String>,
    /// For each level, each source's assembly.
    assembly: Vec<Vec<String>>,
    stream: Stream,
}

struct Trial {
    level: usize,
    exit_code: Option<i32>,
    changes: Vec<Change>,
    /// The kernels that failed the gate, each with its slowdown.
    slower: Vec<String>,
    seconds: f64,
}

pub fn run(lab: &Lab, planted_runs: usize, harmless_runs: usize) -> Result<()> {
    let mut bench = Bench::new(lab)?;
    let (mut caught, mut alarms) = (Vec::new(), Vec::new());
    for condition in Condition::BOTH {
        let _load = lab.set_up(condition)?;
        for (name, kernels) in [("steady", STEADY), ("noisy", NOISY)] {
            let (mut exits, mut far, mut slowdowns) = ([0; 4], 0, Vec::new());
            for number in 0..planted_runs {
                let kernel = kernels[number % kernels.len()];
                let trial = bench.trial(number % LEVELS.len(), Edit::Planted(kernel))?;
                let change = trial.changes.iter().find(|change| change.kernel == kernel);
                let change = change.context("the planted kernel was not compared")?;
                // A run that fails on another kernel has not caught this one.
                let is_luck = trial.exit_code == Some(1) && change.verdict != Verdict::Slower;
                exits[if is_luck {
                    0
                } else {
                    trial.exit_code.context("it was killed")? as usize
                }] += 1;
                far +=
                    usize::from(is_open_far_from_threshold(&trial, std::slice::from_ref(&trial)));
                slowdowns.push(change.factor.context("the planted kernel was not timed")? - 1.0);
                eprintln!("  {kernel} read {}", percent(slowdowns[number]));
            }
            let [least, most] =
                [0.0, 100.0].map(|rank| percent(stats::percentile(&slowdowns, rank)));
            let counts = [exits[1], exits[0], exits[3], far].map(|count| count.to_string());
            let names = [condition.name(), name].map(str::to_owned);
            caught.push([&names[..], &counts, &[format!("{least} to {most}")]].concat());
        }

        for (name, edit) in [("shifted", Edit::Shifted), ("one more instruction", Edit::Trivial)] {
            let trials = (0..harmless_runs.div_ceil(2))
                .map(|number| bench.trial(number % LEVELS.len(), edit));
            alarms.push(harmless_line(condition, name, &trials.collect::<Result<Vec<_>>>()?));
        }
    }
    let kernels = bench.kernels.len();
    lab::show(
        &format!("--against, with 3% more work in one of {kernels} kernels"),
        &[
            "condition",
            "kernels",
            "caught",
            "passed",
            "inconclusive",
            "not near 2%",
            "slowdown read",
        ],
        caught,
    );
    lab::show(
        &format!("--against, with a harmless change to all {kernels} kernels"),
        &[
            "condition",
            "change",
            "runs",
            "false alarms",
            "inconclusive",
            "not near 2%",
            "median time",
            "blamed",
        ],
        alarms,
    );
    Ok(())
}

fn harmless_line(condition: Condition, edit: &str, trials: &[Trial]) -> Vec<String> {
    let exits =
        |code| trials.iter().filter(|trial| trial.exit_code == Some(code)).count().to_string();
    let blamed: Vec<String> = trials.iter().flat_map(|trial| trial.slower.clone()).collect();
    let seconds = stats::median(&trials.iter().map(|trial| trial.seconds).collect::<Vec<_>>());
    vec![
        condition.name().to_owned(),
        edit.to_owned(),
        trials.len().to_string(),
        exits(1),
        exits(3),
        trials.iter().filter(|trial| is_open_far_from_threshold(trial, trials)).count().to_string(),
        format!("{seconds:.1} s"),
        blamed.join(", "),
    ]
}

/// Whether a trial left a kernel undecided whose true change is not near the threshold. That change
/// is taken to be the median over all `alike` trials at its level.
fn is_open_far_from_threshold(trial: &Trial, alike: &[Trial]) -> bool {
    let true_factor = |kernel: &str| {
        let changes = alike.iter().filter(|it| it.level == trial.level).flat_map(|it| &it.changes);
        stats::median(&Vec::from_iter(
            changes.filter(|it| it.kernel == kernel).filter_map(|it| it.factor),
        ))
    };
    let mut open = trial.changes.iter().filter(|change| change.verdict == Verdict::Noisy);
    trial.exit_code == Some(3)
        && !(open.clone().count() > 0
            && open.all(|it| NEAR_THRESHOLD.contains(&true_factor(&it.kernel))))
}

impl<'a> Bench<'a> {
    /// Compiles each level, and keeps its builds.
    fn new(lab: &'a Lab) -> Result<Self> {
        let mut manifest: Table =
            fs_err::read_to_string(Path::new(ROOT).join("data/codegen.toml"))?.parse()?;
        manifest.remove("subject");
        let mut kernels = Vec::new();
        for kernel in
            manifest["kernel"].as_array_mut().into_iter().flatten().filter_map(Value::as_table_mut)
        {
            // Such claims name the stock builds.
            kernel.remove("vectorise");
            kernels.extend(kernel["name"].as_str().map(str::to_owned));
        }
        let compile = |level: &str, source: &str| {
            let flags = [level, "-fPIC", "-fno-semantic-interposition", "-S", "-o", "-", source];
            output_of(Command::new("cc").args(flags).current_dir(ROOT))
        };
        let at_level = |level: &&str| SOURCES.iter().map(|source| compile(level, source)).collect();
        let assembly = LEVELS.iter().map(at_level).collect::<Result<_>>()?;
        let mut bench =
            Self { lab, manifest, kernels, assembly, stream: Stream::named(1, "shifts") };
        for (level, name) in LEVELS.iter().enumerate() {
            let mut save = bench.command(level, Edit::None)?;
            output_of(save.args(["--check", "--save-builds"]).arg(lab.path(name)))?;
        }
        Ok(bench)
    }

    fn trial(&mut self, level: usize, edit: Edit) -> Result<Trial> {
        let output = self
            .command(level, edit)?
            .arg("--against")
            .arg(self.lab.path(LEVELS[level]))
            .output()?;
        ensure!(output.status.code() != Some(2), "{}", String::from_utf8_lossy(&output.stderr));
        let mut suite = Results::load(&self.lab.path("out/last.json"))?.suites.remove(0);
        let changes = suite.comparisons.remove(0).changes;
        let timed = changes.iter().filter(|change| change.factor.is_some()).count();
        ensure!(
            timed == self.kernels.len(),
            "only {timed} kernels were timed against their kept builds"
        );
        let slower = changes.iter().filter(|change| change.verdict == Verdict::Slower);
        let slower: Vec<String> = slower
            .map(|change| {
                format!("{} {}", change.kernel, percent(change.factor.unwrap_or(1.0) - 1.0))
            })
            .collect();
        let open = changes.iter().filter(|change| change.verdict == Verdict::Noisy);
        let open: Vec<&String> = open.map(|change| &change.kernel).collect();
        eprintln!(
            "{} {edit:?}: {}; slower: {slower:?}; open: {open:?}",
            LEVELS[level], output.status
        );
        Ok(Trial {
            level,
            slower,
            exit_code: output.status.code(),
            changes,
            seconds: suite.measure_seconds,
        })
    }

    /// Writes the edited sources and their manifest.
    fn command(&mut self, level: usize, edit: Edit) -> Result<Command> {
        let mut sources = Vec::new();
        for (number, original) in self.assembly[level].iter().enumerate() {
            let mut text = original.clone();
            if edit != Edit::None {
                text.insert_str(
                    0,
                    &format!(".text\n.skip {}\n", 16 * (1 + self.stream.below(256))),
                );
            }
            for kernel in self.kernels.iter().filter(|_| edit == Edit::Trivial) {
                text = text.replace(
                    &format!("\n{kernel}:\n"),
                    &format!("\n{kernel}:\n{IDLE_INSTRUCTION}"),
                );
            }
            sources.push(format!("edited{number}.s"));
            fs_err::write(self.lab.path(&sources[number]), text)?;
        }
        let mut build = toml::toml! { name = "c" toolchain = "cc" sources = sources };
        // Shifted code has the same fingerprint, and would pass without a clock. A variable that
        // the kept build did not have makes every kernel face one.
        if edit != Edit::None {
            build.insert("env".to_owned(), toml::toml! { EDITED = "yes" }.into());
        }
        if let Edit::Planted(kernel) = edit {
            let symbols =
                Table::from_iter([(kernel.to_owned(), format!("planted_{kernel}").into())]);
            build.insert("symbols".to_owned(), symbols.into());
        }
        self.manifest.insert("build".to_owned(), vec![build].into());
        let manifest = self.lab.path("edited.toml");
        fs_err::write(&manifest, self.manifest.to_string())?;
        let mut command = self.lab.command();
        command.arg("--suite").arg(manifest);
        Ok(command)
    }
}
