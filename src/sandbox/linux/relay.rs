//! `run` stands in for the command: it passes its signals on, and is suspended when the command is.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};

use nix::sys::signal::{Signal, raise};
use nix::sys::signalfd::SignalFd;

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

const WAIT: &str = "wait for the command";

pub struct Relay<'a> {
    pub job: &'a Job<'a>,
    pub init: &'a Channel,
    pub watcher: &'a Worker,
    pub supervisor: Option<&'a Supervisor<'a>>,
    pub group: Group,
    pub signals: SignalFd,
}

impl Relay<'_> {
    /// Returns when the command has ended, or the watcher or the supervisor has.
    pub fn to_the_end(&self) -> Result<Ending> {
        loop {
            if let Some(ending) = self.attend_to_next_event()? {
                return Ok(ending);
            }
        }
    }

    /// The same, but returns None as soon as a client waits at one of the `listeners`.
    pub fn until_a_client_comes(&self, listeners: [BorrowedFd; 2]) -> Result<Option<Ending>> {
        let [init, watcher, signals, reports] = self.sources();
        let [first, second] = listeners;
        loop {
            let sources = [first, second, init, watcher, signals, reports];
            let [at_first, at_second, ..] = wait_for_input(sources).context(WAIT)?;
            if at_first || at_second {
                return Ok(None);
            }
            if let Some(ending) = self.attend_to_next_event()? {
                return Ok(Some(ending));
            }
        }
    }

    fn sources(&self) -> [BorrowedFd<'_>; 4] {
        // Without a supervisor, the init fills its place, and is attended to first.
        let reports = self.supervisor.map_or(self.init, Supervisor::channel);
        [
            self.init.as_fd(),
            self.watcher.channel.as_fd(),
            self.signals.as_fd(),
            reports.as_fd(),
        ]
    }

    fn attend_to_next_event(&self) -> Result<Option<Ending>> {
        let Self {
            job, init, group, ..
        } = *self;
        let [has_event, watcher_has_ended, has_signal, _] =
            wait_for_input(self.sources()).context(WAIT)?;
        if has_event {
            match init.receive().map_err(|_| cut_short())? {
                Event::Stopped(signal) => suspend(signal, group).context("suspend")?,
                Event::Ended(ending) => return Ok(Some(ending)),
                Event::NotStarted(failed) => {
                    (job.warn)(&failed.message);
                    return Ok(Some(Ending::Exited(failed.status)));
                }
                Event::Failed(why) => return Err(Failure(why)),
            }
        } else if watcher_has_ended {
            // The init's last event may have come since it was looked for.
            if !has_input(init.as_fd()) {
                return Err(cut_short());
            }
        } else if has_signal
            && let Some(heard) = self.signals.read_signal().context("read a signal")?
        {
            // If the init is gone, its last event is still to be read.
            let _ = forward(heard.ssi_signo.cast_signed(), init, group);
        } else if let Some(Err(failure)) = self.supervisor.map(|supervisor| supervisor.attend(job))
            && !has_input(init.as_fd())
        {
            return Err(failure);
        }
        Ok(None)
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
