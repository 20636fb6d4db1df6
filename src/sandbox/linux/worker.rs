//! Work on a sandbox that needs a process of its own. It is forked ahead, while bwrap is busy.

use std::net::Shutdown;
use std::os::unix::net::UnixStream;

use nix::sys::wait::waitpid;
use nix::unistd::Pid;

use super::channel::{Channel, Handles};
use super::sys;
use crate::diagnostic::{Failure, Result};
use crate::sandbox::context::Context;

/// What a worker sends back.
pub type Outcome = std::result::Result<(), String>;

pub struct Worker {
    pid: Pid,
    /// Turns readable when the work is over, or the worker dead.
    pub channel: Channel,
}

impl Worker {
    /// One that is dropped before it begins does nothing.
    pub fn prepare(work: impl FnOnce(Handles) -> Result<()>) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair().context("make a socket")?;
        let mut ours = Some(Channel(ours));
        let theirs = Channel(theirs);
        let pid = sys::fork(|| {
            // The child closes its copy, or it would never hear that its parent has died.
            ours = None;
            if let Some(handles) = theirs.receive_handles() {
                let outcome: Outcome = work(handles).map_err(|Failure(why)| why);
                // If nobody listens, nobody needs to know.
                let _ = theirs.send(&outcome);
            }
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
        let outcome: Outcome = self.channel.receive().map_err(|_| dead())?;
        outcome.map_err(Failure)
    }

    /// Begins, and waits for the outcome.
    pub fn run(&self, handles: &Handles) -> Result<()> {
        self.begin(handles)?;
        self.outcome()
    }
}

fn dead() -> Failure {
    Failure::new("one of fencec's processes has died")
}

impl Drop for Worker {
    fn drop(&mut self) {
        // They fail only if there is nothing to wait for.
        let _ = self.channel.0.shutdown(Shutdown::Write);
        let _ = waitpid(self.pid, None);
    }
}
