//! Work on a sandbox that needs a process of its own. It is forked ahead, while bwrap is busy.

use std::net::Shutdown;
use std::os::unix::net::UnixStream;

use nix::sys::wait::waitpid;
use nix::unistd::Pid;

use super::channel::{Channel, Handles};
use super::sys;
use crate::sandbox::{Context, Error, Result};

pub struct Worker {
    pid: Pid,
    /// Turns readable when the work is over, or the worker dead.
    pub channel: Channel,
}

impl Worker {
    /// One that is dropped before it begins does nothing.
    pub fn prepare(work: impl FnOnce(Handles) -> Result<()>) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair().context("make a socket")?;
        let (mut ours, theirs) = (Some(Channel(ours)), Channel(theirs));
        let pid = sys::fork(|| {
            // Or it would never hear that its parent has died.
            ours = None;
            // If nobody listens, nobody needs to know.
            _ = theirs
                .receive_handles()
                .map(|handles| theirs.send(&work(handles)));
        })?;
        Ok(Self {
            pid,
            channel: ours.ok_or_else(dead)?,
        })
    }

    pub fn begin(&self, handles: &Handles) -> Result<()> {
        self.channel.send_handles(handles).map_err(|_| dead())
    }

    pub fn outcome(&self) -> Result<()> {
        self.channel.receive().map_err(|_| dead())?
    }
}

fn dead() -> Error {
    Error("one of fencec's processes has died".to_owned())
}

impl Drop for Worker {
    fn drop(&mut self) {
        // They fail only if there is nothing to wait for.
        let _ = self.channel.0.shutdown(Shutdown::Write);
        let _ = waitpid(self.pid, None);
    }
}
