//! A crew with no processes, whose clock says what a script tells it to.

use anyhow::Result;
use yardstick::inputs::{Scalar, Stream};
use yardstick::measure::Scheduler;
use yardstick::results::{self, Build, CONTROL, Cell, FORMAT, Host, Pair, Results, Settings};
use yardstick::run::pipeline;
use yardstick::suite;
use yardstick::worker::{Answer, Crew, EmptyCall, Part, Placement, Sample};

pub const OTHER: usize = 0;
pub const SUBJECT: usize = 1;

/// One request, as the script sees it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Call {
    pub row: usize,
    pub build: usize,
    pub offset: usize,
    /// Counts every set of fresh workers.
    pub pass: usize,
    pub calls: u64,
    /// How long this offset of this worker has run on this row.
    pub warm_ns: f64,
    pub now_ns: f64,
}

pub struct Scripted<'a> {
    /// Nanoseconds a call.
    script: Box<dyn FnMut(Call) -> Result<f64> + 'a>,
    /// Wall time that a request loses to other processes.
    pub preempted: Box<dyn FnMut(Call) -> f64 + 'a>,
    pub log: Vec<Call>,
    pub starts: Vec<Vec<usize>>,
    row: usize,
    warm_ns: [[f64; 4]; 3],
    now_ns: f64,
}

impl<'a> Scripted<'a> {
    pub fn new(mut script: impl FnMut(Call) -> f64 + 'a) -> Self {
        Self::failing(move |call| Ok(script(call)))
    }

    pub fn failing(script: impl FnMut(Call) -> Result<f64> + 'a) -> Self {
        let (script, preempted) = (Box::new(script), Box::new(|_| 0.0));
        Self {
            script,
            preempted,
            log: Vec::new(),
            starts: Vec::new(),
            row: 0,
            warm_ns: [[0.0; 4]; 3],
            now_ns: 0.0,
        }
    }

    /// Takes rows named `k0`, `k1`... under `other`, `subject` and the control through the pipeline.
    pub fn run(&mut self, rows: usize, settings: Settings, shuffle: u64) -> Results {
        let row = |index| results::Row {
            kernel: format!("k{index}"),
            builds: ["other", "subject"].map(|name| (name.to_owned(), Cell::default())).into(),
            ..Default::default()
        };
        let mut suite = results::Suite {
            subject: "subject".into(),
            builds: ["other", "subject", CONTROL]
                .map(|name| Build { name: name.into(), ..Default::default() })
                .into(),
            pairs: vec![Pair::new("subject", "other")],
            rows: (0..rows).map(row).collect(),
            ..Default::default()
        };
        let verified =
            pipeline::verify_all(self, &vec![suite::Row::default(); rows], &mut suite).unwrap();
        let mut scheduler = Scheduler::new(self, verified, &settings, shuffle);
        pipeline::measure(self, &mut scheduler, &mut suite, (0..rows).collect(), &settings)
            .unwrap();
        let (yardstick, started) = Default::default();
        Results {
            format: FORMAT,
            yardstick,
            started,
            hosts: vec![Host::default()],
            settings,
            suites: vec![suite],
        }
    }

    pub fn one_row(&mut self) -> results::Row {
        self.run(1, Settings::default(), 1).suites.remove(0).rows.remove(0)
    }
}

impl Crew for Scripted<'_> {
    fn start(&mut self, builds: &[usize]) -> Result<()> {
        self.starts.push(builds.to_vec());
        Ok(())
    }

    fn place(&mut self, placement: Placement) -> Result<()> {
        (self.row, self.warm_ns) = (placement.row, [[0.0; 4]; 3]);
        Ok(())
    }

    fn bind(&mut self, _build: usize) -> Result<usize> {
        Ok(4)
    }

    fn sample(&mut self, build: usize, offset: usize, calls: u64) -> Result<Sample> {
        let warm_ns = &mut self.warm_ns[build][offset];
        let call = Call {
            row: self.row,
            build,
            offset,
            pass: self.starts.len(),
            calls,
            warm_ns: *warm_ns,
            now_ns: self.now_ns,
        };
        self.log.push(call);
        let cpu_ns = (self.script)(call)? * calls as f64;
        let wall_ns = cpu_ns + (self.preempted)(call);
        *warm_ns += cpu_ns;
        self.now_ns += wall_ns;
        Ok(Sample {
            wall_ns: wall_ns.round() as u64,
            cpu_ns: cpu_ns.round() as u64,
            readings: 1,
            ..Sample::default()
        })
    }

    fn answer(&mut self, build: usize, offset: usize, _poison: u8) -> Result<(Answer<'_>, Sample)> {
        Ok((
            Answer { parts: vec![Part::scalar("the return value", Scalar::U8, 7)] },
            self.sample(build, offset, 1)?,
        ))
    }

    fn release(&mut self, _build: usize) -> Result<()> {
        Ok(())
    }

    fn sample_empty(&mut self, _build: usize, calls: u64) -> Result<Option<EmptyCall>> {
        Ok(Some(EmptyCall {
            sample: Sample { wall_ns: calls, ..Sample::default() },
            is_foreign: false,
        }))
    }

    fn now(&self) -> f64 {
        self.now_ns / 1e9
    }
}

/// A standard normal value that depends only on `key`.
pub fn normal(key: impl std::fmt::Debug) -> f64 {
    normal_from(&mut Stream::named(0, &format!("{key:?}")))
}

pub fn normal_from(stream: &mut Stream) -> f64 {
    let mut uniform = || (stream.below(1 << 53) as f64 + 0.5) / (1u64 << 53) as f64;
    (-2.0 * uniform().ln()).sqrt() * (std::f64::consts::TAU * uniform()).cos()
}

/// `other` takes this long, and the subject and its control `ratio` times that.
pub fn apart(call: Call, other_ns: f64, ratio: f64) -> f64 {
    if call.build == OTHER { other_ns } else { other_ns * ratio }
}

#[track_caller]
pub fn assert_near(value: f64, expected: f64, within: f64) {
    assert!(
        (value / expected - 1.0).abs() <= within,
        "{value} is not within {within} of {expected}"
    );
}
