//! Work that needs a process of its own.

use std::os::unix::net::UnixStream;

use nix::sys::wait::waitpid;
use nix::unistd::Pid;

use super::channel::Channel;
use super::sys;
use crate::sandbox::{Context, Error, Result};

pub struct Worker {
    pid: Pid,
    /// Turns readable when the work is over, or the worker dead.
    pub channel: Channel,
}

impl Worker {
    pub fn start(work: impl FnOnce() -> Result<()>) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair().context("make a socket")?;
        // If nobody listens, nobody needs to know.
        let pid = sys::fork(|| _ = Channel(theirs).send(&work()))?;
        Ok(Self { pid, channel: Channel(ours) })
    }

    pub fn outcome(&self) -> Result<()> {
        self.channel.receive().map_err(|_| Error("one of fencec's processes has died".to_owned()))?
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // It fails only if there is nothing to wait for.
        let _ = waitpid(self.pid, None);
    }
}
