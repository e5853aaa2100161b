//! Ensures that child processes die with the harness, however it dies.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal};

/// A process group whose leader waits for a pipe from the harness to close, then kills the group.
/// Linux closes the pipe even after SIGKILL, and the group includes grandchildren such as cc1.
/// The leader ignores the SIGHUP that a group with a stopped member gets when its parent dies.
pub struct ProcessGroup {
    leader: Child,
}

impl ProcessGroup {
    pub fn new() -> Result<Self> {
        let leader = Command::new("/bin/sh")
            .args(["-c", "trap '' HUP; read -r _; kill -9 0"])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .context("cannot start /bin/sh")?;
        Ok(Self { leader })
    }

    pub fn spawn(&self, command: &mut Command) -> std::io::Result<Child> {
        command.process_group(self.leader.id() as i32).spawn()
    }

    pub fn kill(&self) {
        // It fails only if nothing is left to kill.
        let _ = rustix::process::kill_process_group(Pid::from_child(&self.leader), Signal::KILL);
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.kill();
        let _ = self.leader.wait();
    }
}
