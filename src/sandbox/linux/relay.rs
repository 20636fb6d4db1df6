//! `run` stands in for the command: it passes its signals on, and is suspended when the command is.

use std::io;
use std::os::fd::AsFd;

use nix::sys::signal::{SigSet, Signal, raise};
use nix::sys::signalfd::{SfdFlags, SignalFd};

use super::channel::{Channel, Event, Request};
use super::poll::{has_input, wait_for_input};
use super::supervisor::Supervisor;
use super::terminal::Group;
use super::worker::Worker;
use crate::diagnostic::{Failure, Result};
use crate::sandbox::context::Context;
use crate::sandbox::ending::Ending;
use crate::sandbox::job::Job;
use crate::sandbox::signals;

/// Returns when the command has ended, or the watcher or the supervisor has.
pub fn relay(
    job: &Job,
    init: &Channel,
    watcher: &Worker,
    supervisor: Option<&Supervisor>,
    group: Group,
    blocked: &SigSet,
) -> Result<Ending> {
    let signals =
        SignalFd::with_flags(blocked, SfdFlags::SFD_CLOEXEC).context("listen for signals")?;
    loop {
        // Without a supervisor, the init fills its place, and is attended to first.
        let reports = supervisor.map_or(init, Supervisor::channel);
        let sources = [
            init.as_fd(),
            watcher.channel.as_fd(),
            signals.as_fd(),
            reports.as_fd(),
        ];
        let [has_event, watcher_has_ended, has_signal, _] =
            wait_for_input(sources).context("wait for the command")?;
        if has_event {
            match init.receive().map_err(|_| cut_short())? {
                Event::Stopped(signal) => suspend(signal, group).context("suspend")?,
                Event::Ended(ending) => return Ok(ending),
                Event::NotStarted(failed) => {
                    (job.warn)(&failed.message);
                    return Ok(Ending::Exited(failed.status));
                }
                Event::Failed(why) => return Err(Failure(why)),
            }
        } else if watcher_has_ended {
            // The init's last event may have come since it was looked for.
            if !has_input(init.as_fd()) {
                return Err(cut_short());
            }
        } else if has_signal && let Some(heard) = signals.read_signal().context("read a signal")? {
            // If the init is gone, its last event is still to be read.
            let _ = forward(heard.ssi_signo.cast_signed(), init, group);
        } else if let Some(Err(failure)) = supervisor.map(|supervisor| supervisor.attend(job))
            && !has_input(init.as_fd())
        {
            return Err(failure);
        }
    }
}

fn cut_short() -> Failure {
    Failure::new("the sandbox was killed before its command ended")
}

fn forward(signal: i32, init: &Channel, group: Group) -> io::Result<()> {
    match Signal::try_from(signal)? {
        Signal::SIGCHLD => return Ok(()),
        Signal::SIGCONT if group.is_owed_the_terminal() => init.send(&Request::TakeTerminal)?,
        _ => {}
    }
    init.send(&Request::Signal(signal))
}

fn suspend(signal: i32, group: Group) -> nix::Result<()> {
    match Signal::try_from(signal)? {
        // `fg` tells a job that is running nothing, so the command finds out by touching the
        // terminal.
        Signal::SIGTTIN | Signal::SIGTTOU if group.is_owed_the_terminal() => raise(Signal::SIGCONT),
        signal => signals::suspend(signal),
    }
}
