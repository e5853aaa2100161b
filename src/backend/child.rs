//! A child that answers each line of JSON with one line of JSON.
//!
//! The channel is a socket on the child's descriptor 0, so nothing that a kernel prints can reach
//! it. A reply is `{"Ok": value}` or `{"Err": "cause"}`. A frame of words, behind
//! [`FRAME_TAG`], may take the place of a request and of its `Ok`.

use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStderr, Command, ExitStatus, Stdio};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Resource, Rlimit};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::loader_log::LoaderLog;
use crate::toolchain::ProcessGroup;

pub(crate) const FRAME_TAG: [u8; 8] = *b"\0frame\0\0";
const LONGEST_REPLY: usize = 1 << 30;
const KEPT_OUTPUT: usize = 2000;

/// Starts workers, and sees that none outlives its last clone.
#[derive(Clone)]
pub struct Launcher {
    group: Rc<ProcessGroup>,
    pub timeout: Duration,
    /// A program that runs each worker, such as Valgrind, with its arguments.
    pub wrapper: Vec<String>,
    /// Set if the dynamic linker is to record what each worker loads.
    pub loader_log: Option<LoaderLog>,
}

/// A running worker, which is killed when this is dropped.
pub struct Channel {
    child: Child,
    socket: UnixStream,
    /// `None` once the child has closed it.
    stderr: Option<ChildStderr>,
    received: Vec<u8>,
    /// The end of what the child has written to standard error since its last reply.
    printed: Vec<u8>,
    timeout: Duration,
}

impl Launcher {
    /// `timeout` is for one request.
    pub fn new(timeout: Duration) -> Result<Self> {
        Ok(Self {
            group: ProcessGroup::new()?.into(),
            timeout,
            wrapper: Vec::new(),
            loader_log: None,
        })
    }

    pub fn command(&self, program: &std::path::Path) -> Command {
        let Some((wrapper, arguments)) = self.wrapper.split_first() else {
            return Command::new(program);
        };
        let mut command = Command::new(wrapper);
        command.args(arguments).arg(program);
        command
    }

    pub fn spawn(&self, command: &mut Command) -> Result<Channel> {
        let (socket, theirs) = UnixStream::pair()?;
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::piped());
        command.envs(self.loader_log.iter().flat_map(LoaderLog::environment));
        let spawned = self.group.spawn(command);
        // The command holds the child's end, which must close for its death to be seen.
        command.stdin(Stdio::null());
        let mut child =
            spawned.with_context(|| format!("cannot start {}", command.get_program().display()))?;
        limit_memory(&child);
        let stderr = child.stderr.take();
        Ok(Channel {
            child,
            socket,
            stderr,
            received: Vec::new(),
            printed: Vec::new(),
            timeout: self.timeout,
        })
    }
}

/// A kernel that eats memory should lose its own row, not the machine.
fn limit_memory(child: &Child) {
    let memory = rustix::system::sysinfo();
    let half = Some(memory.totalram * u64::from(memory.mem_unit) / 2);
    // Both fail harmlessly where a lower limit already holds, or the child has gone.
    let _ = rustix::process::prlimit(
        Some(Pid::from_child(child)),
        Resource::Data,
        Rlimit { current: half, maximum: half },
    );
    let _ = std::fs::write(format!("/proc/{}/oom_score_adj", child.id()), "1000");
}

impl Channel {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn request<T: DeserializeOwned>(&mut self, request: &impl Serialize) -> Result<T> {
        self.send(request)?;
        self.receive()
    }

    pub(crate) fn send(&mut self, request: &impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(request)?;
        line.push(b'\n');
        self.socket.write_all(&line).map_err(|_| self.death())
    }

    pub(crate) fn send_frame(&mut self, words: &[u64]) -> Result<()> {
        self.socket.write_all(&frame_of(words)).map_err(|_| self.death())
    }

    pub(crate) fn receive_frame<const N: usize>(&mut self) -> Result<[u64; N]> {
        let (deadline, length) = (Instant::now() + self.timeout, 8 * (1 + N));
        while self.received.len() < length && self.received.first().is_none_or(|&it| it == 0) {
            self.wait_for_more(deadline)?;
        }
        if !self.received.starts_with(&FRAME_TAG) {
            self.receive::<()>()?;
            bail!("wrote into the worker's channel");
        }
        self.printed.clear();
        Ok(frame_words(self.received.drain(..length).as_slice()))
    }

    pub(crate) fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        let deadline = Instant::now() + self.timeout;
        let mut searched = 0;
        loop {
            if let Some(end) = self.received[searched..].iter().position(|&byte| byte == b'\n') {
                let reply = parse_reply(self.received.drain(..=searched + end).as_slice());
                self.printed.clear();
                return reply;
            }
            searched = self.received.len();
            ensure!(searched < LONGEST_REPLY, "sent a reply over the limit of 1 GiB");
            self.wait_for_more(deadline)?;
        }
    }

    /// Has the child exit by itself, so that its exit handlers run.
    pub(crate) fn finish(mut self) -> Result<()> {
        self.socket.shutdown(std::net::Shutdown::Write)?;
        let deadline = Instant::now() + self.timeout;
        // A worker closes its channel before its handlers have run, so only its exit shows their end.
        while self.child.try_wait()?.is_none() {
            ensure!(Instant::now() < deadline, "hung as it exited (--timeout)");
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }

    fn wait_for_more(&mut self, deadline: Instant) -> Result<()> {
        let Some(left) = deadline.checked_duration_since(Instant::now()) else {
            bail!("hung: no answer in {} s (--timeout)", self.timeout.as_secs_f64());
        };
        let mut waiting = vec![PollFd::new(&self.socket, PollFlags::IN)];
        waiting.extend(self.stderr.as_ref().map(|stderr| PollFd::new(stderr, PollFlags::IN)));
        match poll(&mut waiting, Some(&Timespec::try_from(left)?)) {
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let is_ready =
            |position: usize| waiting.get(position).is_some_and(|fd| !fd.revents().is_empty());
        let (has_reply, has_printed) = (is_ready(0), is_ready(1));
        if has_printed {
            self.read_stderr();
        }
        if has_reply {
            let mut chunk = [0; 4096];
            match self.socket.read(&mut chunk) {
                Ok(0) | Err(_) => return Err(self.death()),
                Ok(length) => self.received.extend_from_slice(&chunk[..length]),
            }
        }
        Ok(())
    }

    /// Reads as much as a pipe holds, so that one read after a death gets its last words.
    fn read_stderr(&mut self) {
        let mut chunk = vec![0; 1 << 16];
        match self.stderr.as_mut().map(|stderr| stderr.read(&mut chunk)) {
            Some(Ok(length @ 1..)) => self.printed.extend_from_slice(&chunk[..length]),
            _ => self.stderr = None,
        }
        self.printed.drain(..self.printed.len().saturating_sub(KEPT_OUTPUT));
    }

    fn death(&mut self) -> Error {
        // One that only closed its channel would be waited for forever. One that is already
        // dying keeps its own status.
        let _ = self.child.kill();
        let cause = self.child.wait().map_or_else(|error| error.to_string(), describe_exit);
        let printed = String::from_utf8_lossy(&self.printed);
        match printed.split_whitespace().collect::<Vec<_>>().join(" ") {
            words if words.is_empty() => anyhow!(cause),
            words => anyhow!("{cause}: {words}"),
        }
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub(crate) fn frame_of(words: &[u64]) -> Vec<u8> {
    [&FRAME_TAG, object::bytes_of_slice(words)].concat()
}

/// `frame` must be whole.
pub(crate) fn frame_words<const N: usize>(frame: &[u8]) -> [u64; N] {
    let words = frame.as_chunks().0;
    std::array::from_fn(|position| u64::from_ne_bytes(words[1 + position]))
}

pub fn parse_reply<T: DeserializeOwned>(line: &[u8]) -> Result<T> {
    let reply: Result<T, String> =
        serde_json::from_slice(line).context("wrote into the worker's channel")?;
    reply.map_err(Error::msg)
}

fn describe_exit(status: ExitStatus) -> String {
    match status.signal() {
        Some(_) => format!("crashed ({status})"),
        None => format!("exited ({status})"),
    }
}
