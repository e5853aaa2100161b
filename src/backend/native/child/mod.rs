//! The worker's side: load a library, map the row's data, and call the kernel on request.

mod arrays;
mod clock;
mod kernel;
mod loader;
mod mapping;
mod observe;
mod sampler;
mod watch;

use std::cell::RefCell;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::AsFd;

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, poll};
use serde_json::{Value, to_value};

use self::kernel::Kernel;
use self::loader::Loader;
use self::mapping::Mapping;
use self::watch::Watch;
use super::protocol::Request;
use crate::arch::{Arguments, Word};
use crate::backend::data::Region;
use crate::inputs::Stream;

/// Answers requests until the harness closes the channel.
pub fn serve() -> Result<()> {
    // A kernel that reads standard input must not swallow a request.
    let channel = File::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    let watch = Watch::install(&channel)?;
    let mut server = Server { loader: Loader::new(), kernel: None };
    let mut lines = BufReader::new(&channel).lines();
    loop {
        wait_for_request(&channel);
        let Some(line) = lines.next() else { return Ok(()) };
        let reply = server.handle(serde_json::from_str(&line?)?);
        let reply = reply
            .and_then(|reply| watch.check().map(|()| reply))
            .map_err(|error| format!("{error:#}"));
        (&channel).write_all((serde_json::to_string(&reply)? + "\n").as_bytes())?;
    }
}

struct Server {
    loader: Loader,
    kernel: Option<Kernel>,
}

impl Server {
    fn handle(&mut self, request: Request) -> Result<Value> {
        Ok(match request {
            Request::Generate { library, symbol, region, len, sets, stream } => {
                generate(
                    self.loader.load(&library, None)?.require(&symbol, &[])?,
                    &region,
                    len,
                    &sets,
                    stream,
                )?;
                Value::Null
            }
            Request::Bind(binding) => {
                self.kernel = None;
                self.kernel = Some(Kernel::bind(*binding, &mut self.loader)?);
                Value::Null
            }
            Request::Sample(calls) => to_value(self.kernel()?.sample(calls))?,
            Request::SampleEmpty { calls } => to_value(self.kernel()?.sample_empty(calls))?,
            Request::Answer { offset, set } => to_value(self.kernel()?.answer(offset, set))?,
            Request::Profile { samples, call_ns, imports } => {
                to_value(sampler::profile(self.kernel()?, samples, call_ns, &imports)?)?
            }
            Request::Count { calls, is_idle } => to_value(self.kernel()?.count(calls, is_idle))?,
            Request::Release => {
                if let Some(kernel) = self.kernel.take() {
                    kernel.tear_down();
                }
                Value::Null
            }
        })
    }

    fn kernel(&mut self) -> Result<&mut Kernel> {
        self.kernel.as_mut().context("no kernel is bound")
    }
}

fn generate(
    function: loader::Function,
    region: &Region,
    len: usize,
    sets: &[usize],
    stream: Stream,
) -> Result<()> {
    thread_local!(static STREAM: RefCell<Option<Stream>> = const { RefCell::new(None) });
    extern "C" fn next() -> u64 {
        STREAM.with_borrow_mut(|stream| stream.as_mut().map_or(0, Stream::bits))
    }
    STREAM.set(Some(stream));
    let array = Mapping::new(region, true, &mut mapping::Addresses::with_gap(0))?;
    for start in sets {
        let arguments =
            [(array.address() as usize + start) as u64, len as u64, next as *const () as u64]
                .map(Word::Integer);
        // SAFETY: the manifest says that this symbol is a generator; if not, only this worker suffers.
        unsafe { Arguments::new(arguments).call(function, 1) };
    }
    Ok(())
}

/// A process asleep in `read` on a socket is also woken, for nothing, when its last reply is taken.
/// One asleep in `poll` is not.
fn wait_for_request(channel: &File) {
    // If this is interrupted, the read that follows does the waiting.
    let _ = poll(&mut [PollFd::new(channel, PollFlags::IN)], None);
}
