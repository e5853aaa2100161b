//! The harness's side of a native worker.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Result, bail};

use super::protocol::{self, Called, NativeBinding, NativeRequest, Symbols, WORKER_FLAG};
use crate::backend::answer::Part;
use crate::backend::child::{Channel, Launcher};
use crate::backend::data::{Generation, Generator, RowData};
use crate::backend::interface::{Alone, Context, Launch, Moving};
use crate::backend::worker::{
    Bound, Calls, EmptyCall, FixedRun, FixedTimes, Pending, Sample, Worker,
};
use crate::counters::Counts;
use crate::inputs::Scalar;
use crate::inspect::AddressSamples;
use crate::results::matrix::ExcludedTimes;
use crate::suite::Row;
use crate::toolchain::NativeBuild;

const TUNABLES: &str = "GLIBC_TUNABLES";
/// What glibc keeps by default.
const SPARE_TLS_BYTES: u64 = 512;

pub(crate) struct NativeWorker {
    channel: Channel,
    binary: Rc<NativeBuild>,
    moving: Moving,
    shift: u64,
    alone: Option<Alone>,
    /// The type that the bound kernel returns.
    returns: Option<Scalar>,
    is_strict: bool,
}

impl NativeWorker {
    pub fn start(program: &Path, binary: &Rc<NativeBuild>, launch: &Launch) -> Result<Self> {
        let Launch { ref launcher, moving, shift, alone } = *launch;
        let mut environment = binary.environment()?;
        if alone.is_some_and(|alone| alone.without_housekeeping) {
            let quiet = binary.recipe.without_housekeeping.iter();
            environment.extend(quiet.map(|(name, value)| (name.clone(), value.into())));
        }
        if alone.is_some_and(|alone| alone.as_executable) {
            // glibc keeps this much room beside each thread's pointer for libraries loaded later.
            let mut tunables = OsString::from(format!(
                "glibc.rtld.optional_static_tls={}",
                binary.thread_local_bytes + SPARE_TLS_BYTES
            ));
            if let Some(given) = environment.remove(TUNABLES).or(std::env::var_os(TUNABLES)) {
                tunables.extend([OsString::from(":"), given]);
            }
            environment.insert(TUNABLES.to_owned(), tunables);
        }
        let channel = spawn(program, environment, launcher)?;
        Ok(Self {
            channel,
            binary: binary.clone(),
            moving,
            shift,
            alone,
            returns: None,
            is_strict: false,
        })
    }

    /// Lets the worker exit, which is when an instrumented build writes its counts.
    pub(super) fn finish(self) -> Result<()> {
        self.channel.finish()
    }

    /// The position of a link offset among the images that the worker has loaded.
    fn image(&self, offset: usize) -> usize {
        if self.alone.is_some() { 0 } else { offset }
    }
}

/// Fills arrays with `binary`'s functions, each in a worker of its own.
pub fn generator(context: &Context, binary: Rc<NativeBuild>) -> Generator {
    let program = context.worker_program.to_owned();
    Box::new(move |launcher, Generation { row, function, region, len, sets, stream }| {
        let library = binary.library(&row.kernel)?.images[0].clone();
        let symbol = binary.build.hook_symbol(function).to_owned();
        spawn(&program, binary.environment()?, launcher)?.request(&NativeRequest::Generate {
            library,
            symbol,
            region,
            len,
            sets,
            stream,
        })
    })
}

fn spawn(
    program: &Path,
    environment: HashMap<String, OsString>,
    launcher: &Launcher,
) -> Result<Channel> {
    let mut command = launcher.command(program);
    // A backtrace would push a panic's message out of the part that is kept.
    command.arg(WORKER_FLAG).env("RUST_BACKTRACE", "0").env("GOTRACEBACK", "none");
    launcher.spawn(command.envs(environment))
}

impl Worker for NativeWorker {
    fn started(&mut self) -> Option<u32> {
        Some(self.channel.id())
    }

    fn bind(&mut self, Row { kernel, .. }: &Row, data: &RowData) -> Result<Bound> {
        let NativeBuild { build, recipe, .. } = &*self.binary;
        let symbol = build.symbol(kernel);
        let [setup, reset, answer, teardown] =
            kernel.hooks().map(|hook| Some(build.hook_symbol(hook?).to_owned()));
        let mut symbols = Symbols {
            images: self.binary.library(kernel)?.images.clone(),
            providers: build.libraries.clone(),
            repeat: recipe.repeat_symbol(symbol),
            empty: recipe.empty.clone(),
            symbol: symbol.to_owned(),
            setup,
            reset,
            answer,
            is_checksum: kernel.checksum.is_some(),
            teardown,
        };
        let offsets = symbols.images.len();
        let moves =
            self.moving == Moving::Everything || (self.moving == Moving::Linked && offsets > 1);
        if let Some(alone) = self.alone {
            // Each image has globals of its own, which would crowd the caches.
            symbols.images = vec![symbols.images.swap_remove(alone.offset % offsets)];
        }
        let as_executable = self.alone.is_some_and(|alone| alone.as_executable);
        let binding = NativeBinding {
            symbols,
            data: data.clone(),
            shift: moves.then_some(self.shift),
            as_executable,
        };
        (self.returns, self.is_strict) = (kernel.returns, kernel.strict);
        self.channel.request::<()>(&NativeRequest::Bind(Box::new(binding)))?;
        Ok(Bound { offsets, warming_calls: 0 })
    }

    fn sample(&mut self, calls: Calls) -> Result<Pending<'_>> {
        let calls = Calls { offset: self.image(calls.offset), ..calls };
        self.channel.send_frame(&protocol::calls_words(calls))?;
        Ok(Box::new(|| self.channel.receive_frame().map(protocol::sample_from)))
    }

    fn answer(&mut self, offset: usize, set: usize) -> Result<(Vec<Part<'static>>, Sample)> {
        let Called { sample, integer, float, range_error } =
            self.channel.request(&NativeRequest::Answer { offset: self.image(offset), set })?;
        if let Some(error) = range_error.filter(|_| self.is_strict) {
            bail!("its arithmetic meets {error} on this data, so its time would not be typical");
        }
        let returned = self.returns.map(|kind| {
            Part::scalar("the return value", kind, if kind.is_float() { float } else { integer })
        });
        Ok((Vec::from_iter(returned), sample))
    }

    fn sample_empty(&mut self, calls: u64) -> Result<Option<EmptyCall>> {
        let (sample, is_foreign) = self.channel.request(&NativeRequest::SampleEmpty { calls })?;
        Ok(Some(EmptyCall { sample, is_foreign }))
    }

    fn fixed_run(&mut self, run: &FixedRun) -> Result<FixedTimes> {
        run.by_samples(self)
    }

    fn count(&mut self, calls: u64, is_idle: bool) -> Result<Counts> {
        self.channel.request(&NativeRequest::Count { calls, is_idle })
    }

    fn profile(&mut self, samples: u64, imports: &[String]) -> Result<AddressSamples> {
        let call_ns = self.sample(Calls::first(1))?()?.cpu_ns;
        self.channel.request(&NativeRequest::Profile {
            samples,
            call_ns,
            imports: imports.to_vec(),
        })
    }

    fn release(&mut self) -> Result<ExcludedTimes> {
        self.channel.request(&NativeRequest::Release).map(|()| ExcludedTimes::default())
    }
}
