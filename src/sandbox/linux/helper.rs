//! A forked process that works beside its parent until that has had enough.

use std::os::unix::net::UnixStream;

use nix::sys::signal::{Signal, kill};
use nix::sys::wait::waitpid;
use nix::unistd::{Pid, setpgid};

use super::channel::Channel;
use super::sys;
use crate::diagnostic::{Failure, Result};
use crate::sandbox::context::Context;

pub struct Helper {
    pid: Pid,
    pub channel: Channel,
}

impl Helper {
    /// `work` gets the other end of the channel, and must return once this end is closed. It is in
    /// a process group of its own, so that no signal for the job reaches it.
    pub fn start(work: impl FnOnce(&Channel)) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair().context("make a socket")?;
        let mut ours = Some(Channel(ours));
        let pid = sys::fork(|| {
            ours = None;
            work(&Channel(theirs));
        })?;
        // It fails only if the child has ended already.
        let _ = setpgid(pid, pid);
        let channel = ours.ok_or_else(|| Failure::new("cannot start a process"))?;
        Ok(Self { pid, channel })
    }

    pub fn kill(&self) {
        // Until it is waited for, the number stays its own.
        let _ = kill(self.pid, Signal::SIGKILL);
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        self.kill();
        let _ = waitpid(self.pid, None);
    }
}
