//! The worker's side: load a library, map the row's data, and call the kernel on request.

mod arrays;
mod clock;
mod kernel;
mod loader;
mod mapping;
mod near_code;
mod observe;
mod sampler;
mod thread_locals;
mod watch;

use std::cell::RefCell;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::AsFd;

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, poll};
use serde::Serialize;

use self::kernel::BoundKernel;
use self::loader::Loader;
use self::mapping::Mapping;
use self::watch::Watch;
use super::protocol::{self, NativeRequest};
use crate::arch::{Arguments, Word};
use crate::backend::child::{FRAME_TAG, frame_of, frame_words};
use crate::backend::data::Region;
use crate::inputs::Stream;

/// Answers requests until the harness closes the channel.
pub(crate) fn serve() -> Result<()> {
    // A kernel that reads standard input must not swallow a request.
    let channel = File::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    let watch = Watch::install(&channel)?;
    let mut server = Server { loader: Loader::new(), kernel: None };
    let mut requests = BufReader::new(&channel);
    loop {
        wait_for_request(&channel);
        let reply = match requests.fill_buf()? {
            [] => return Ok(()),
            bytes if bytes.starts_with(&FRAME_TAG) => {
                let mut frame = [0; 32];
                requests.read_exact(&mut frame)?;
                let calls = protocol::calls_from(frame_words(&frame));
                server
                    .kernel()
                    .map(|kernel| frame_of(&protocol::sample_words(kernel.sample(calls))))
            }
            _ => {
                let mut line = String::new();
                requests.read_line(&mut line)?;
                server.handle(serde_json::from_str(&line)?)
            }
        };
        let reply = reply.and_then(|reply| watch.check().map(|()| reply));
        let refusal = |error| reply_line(&Err::<(), _>(format!("{error:#}")));
        (&channel).write_all(&reply.or_else(refusal)?)?;
    }
}

fn reply_line(reply: &Result<impl Serialize, String>) -> Result<Vec<u8>> {
    Ok((serde_json::to_string(reply)? + "\n").into_bytes())
}

fn ok(value: impl Serialize) -> Result<Vec<u8>> {
    reply_line(&Ok(value))
}

struct Server {
    loader: Loader,
    kernel: Option<BoundKernel>,
}

impl Server {
    fn handle(&mut self, request: NativeRequest) -> Result<Vec<u8>> {
        Ok(match request {
            NativeRequest::Generate { library, symbol, region, len, sets, stream } => {
                generate(
                    self.loader.load(&library, None, false)?.require(&symbol, &[])?,
                    &region,
                    len,
                    &sets,
                    stream,
                )?;
                ok(())?
            }
            NativeRequest::Bind(binding) => {
                self.kernel = None;
                self.kernel = Some(BoundKernel::bind(*binding, &mut self.loader)?);
                ok(())?
            }
            NativeRequest::SampleEmpty { calls } => ok(self.kernel()?.sample_empty(calls))?,
            NativeRequest::Answer { offset, set } => ok(self.kernel()?.answer(offset, set))?,
            NativeRequest::Profile { samples, call_ns, imports } => {
                ok(sampler::profile(self.kernel()?, samples, call_ns, &imports)?)?
            }
            NativeRequest::Count { calls, is_idle } => ok(self.kernel()?.count(calls, is_idle))?,
            NativeRequest::Release => {
                if let Some(kernel) = self.kernel.take() {
                    kernel.tear_down();
                }
                ok(())?
            }
        })
    }

    fn kernel(&mut self) -> Result<&mut BoundKernel> {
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
        unsafe { Arguments::new(arguments).call(function) };
    }
    Ok(())
}

/// A process asleep in `read` on a socket is also woken, for nothing, when its last reply is taken.
/// One asleep in `poll` is not.
fn wait_for_request(channel: &File) {
    // If this is interrupted, the read that follows does the waiting.
    let _ = poll(&mut [PollFd::new(channel, PollFlags::IN)], None);
}
