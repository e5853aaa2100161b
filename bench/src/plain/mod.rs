//! Times kernels in plain loops, as the reference that yardstick's ratios are held to.
//!
//! Nothing here may use yardstick's code or its shortcuts, or the two could share a mistake.

mod calls;
mod data;
pub mod figures;
pub mod inferred;
pub mod manifest;
pub mod program;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use data::Random;
use figures::Times;
use manifest::{Argument, Build, Hints, Kernel, Manifest};
use program::{Objects, Program};

use crate::lab::{Lab, output_of};

/// Functions begin at multiples of 16 bytes, so a cache line has four places for one.
const LINE_OFFSETS: usize = 4;
const LEAST_REPEATS: usize = 2 * LINE_OFFSETS;
const SETTLING: Duration = Duration::from_millis(50);
const TIMED: Duration = Duration::from_millis(100);
/// A few kernels run alone have no steady ones whose time they could use.
const LEAST_BUDGET: Duration = Duration::from_secs(30);
/// A kernel whose ratios are this certain gets no further repeats.
const ENOUGH: f64 = 0.005;

/// One kernel, and the builds to time it under. The last build is set against each of the others.
pub struct Case<'a> {
    pub manifest: &'a Manifest,
    pub kernel: &'a Kernel,
    pub builds: Vec<&'a Build>,
}

/// A case whose programs are built.
struct Running<'a> {
    case: &'a Case<'a>,
    programs: Vec<Program<'a>>,
    times: Times,
    spent: Duration,
}

impl Case<'_> {
    pub fn name(&self) -> String {
        format!("{}/{}", self.manifest.name, self.kernel.name)
    }

    fn arguments(&self) -> Result<Vec<Argument<'_>>> {
        self.manifest.arguments(self.kernel)
    }

    fn hints(&self) -> Hints {
        self.manifest.hints.get(&self.kernel.name).copied().unwrap_or_default()
    }

    /// The fewest calls that hold a whole number of periods, and every input equally often.
    fn stride(&self) -> Result<usize> {
        let mut stride = self.hints().period.unwrap_or(1);
        for argument in self.arguments()? {
            if let Argument::Array(_, array) = argument {
                let step = stride;
                while !stride.is_multiple_of(array.set_count()) {
                    stride += step;
                }
            }
        }
        Ok(stride)
    }
}

/// Each case's times. Those in `store` are reused, and the others are measured and added to it.
pub fn times(
    lab: &Lab,
    cases: &[Case],
    budget_each: Duration,
    store: Option<&Path>,
) -> Result<Vec<Times>> {
    let mut known: BTreeMap<String, Times> = match store.filter(|file| file.exists()) {
        Some(file) => serde_json::from_str(&fs_err::read_to_string(file)?)
            .with_context(|| format!("{} holds no figures of plain loops", file.display()))?,
        None => BTreeMap::new(),
    };
    let (mut running, mut objects) = (Vec::new(), Objects::new());
    for case in cases.iter().filter(|case| !known.contains_key(&case.name())) {
        running.push(Running::new(lab, case, &mut objects).with_context(|| case.name())?);
    }
    if !running.is_empty() {
        eprintln!("timing plain loops: {}", running.len());
        let budget = LEAST_BUDGET.max(budget_each * running.len() as u32);
        measure(lab, &mut running, budget)?;
        known.extend(running.into_iter().map(|one| (one.case.name(), one.times)));
        if let Some(file) = store {
            fs_err::write(file, serde_json::to_string_pretty(&known)?)?;
        }
    }
    Ok(cases.iter().map(|case| known[&case.name()].clone()).collect())
}

fn measure(lab: &Lab, running: &mut [Running], budget: Duration) -> Result<()> {
    let start = Instant::now();
    // The kernels take turns, so that a bad second on the machine spoils one repeat of each at most.
    for _ in 0..LEAST_REPEATS {
        running.iter_mut().try_for_each(|one| one.repeat(lab))?;
    }
    while start.elapsed() < budget {
        // The next repeats go where a second removes the most variance.
        let gain = |one: &Running| one.uncertainty().powi(2) / one.spent.as_secs_f64();
        let open = running.iter_mut().filter(|one| one.uncertainty() > ENOUGH);
        let Some(next) = open.max_by(|a, b| gain(a).total_cmp(&gain(b))) else { break };
        (0..LINE_OFFSETS).try_for_each(|_| next.repeat(lab))?;
    }
    Ok(())
}

impl<'a> Running<'a> {
    fn new(lab: &Lab, case: &'a Case, objects: &mut Objects) -> Result<Self> {
        let folder = lab.path("plain").join(case.name());
        let compile = |(number, build): (usize, &&'a Build)| {
            Program::compile(case, build, folder.join(number.to_string()), objects)
        };
        let programs = case.builds.iter().enumerate().map(compile).collect::<Result<_>>()?;
        Ok(Self { case, programs, times: Times::default(), spent: Duration::ZERO })
    }

    fn uncertainty(&self) -> f64 {
        let (subject, others) = self.case.builds.split_last().expect("a case has builds");
        let against = |other: &&Build| self.times.ratio(&subject.name, &other.name).uncertainty;
        others.iter().map(against).fold(0.0, f64::max)
    }

    /// Runs each build once, on the same new data.
    fn repeat(&mut self, lab: &Lab) -> Result<()> {
        let (start, repeat, hints) = (Instant::now(), self.times.repeats(), self.case.hints());
        let mut random = Random(repeat as u64);
        for argument in self.case.arguments()? {
            if let Argument::Array(name, array) = argument {
                let contents = array.contents(&mut random)?;
                for program in &self.programs {
                    fs_err::write(program.folder.join(name), &contents)?;
                }
            }
        }
        // Settling varies in length, so that a cost of unknown period is met at any phase.
        let settling = SETTLING.mul_f64(1.0 + random.below(20) as f64 / 100.0);
        let [settling_ns, timed_ns] = [settling, TIMED].map(|time| time.as_nanos() as usize);
        let numbers = [self.case.stride()?, hints.settles_after, settling_ns, timed_ns, repeat];

        // All builds are linked first, so that their runs are close in time.
        let mut commands = Vec::new();
        for program in &self.programs {
            let line = program.place(repeat).with_context(|| self.case.name())?;
            let mut command =
                if hints.threaded { Command::new(&line[0]) } else { lab.pinned(&line[0]) };
            command.args(&line[1..]).args(numbers.map(|number| number.to_string()));
            command.current_dir(&program.folder).envs(&program.build.env);
            commands.push((&program.build.name, command));
        }
        // The order alternates between repeats, and between the repeats of one offset.
        if (repeat + repeat / LINE_OFFSETS) % 2 == 1 {
            commands.reverse();
        }
        for (build, mut command) in commands {
            let nanoseconds = output_of(&mut command)?.trim().parse()?;
            self.times.0.entry(build.clone()).or_default().push(nanoseconds);
        }
        self.spent += start.elapsed();
        Ok(())
    }
}
