//! `run` stands in for the command: it passes its signals on, and is suspended when the command is.

use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use nix::sys::signal::{SigSet, Signal, raise};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use rustix::event::PollFlags;

use super::channel::{Channel, Event, Request};
use super::terminal::Group;
use super::wait_for;
use super::worker::Worker;
use crate::sandbox::{Context, Ending, Error, Job, Result, signals};

/// Returns when the command has ended, or the keeper has.
pub fn relay(
    job: &Job,
    init: &Channel,
    keeper: &Worker,
    group: Group,
    held: &SigSet,
) -> Result<Ending> {
    let signals =
        SignalFd::with_flags(held, SfdFlags::SFD_CLOEXEC).context("listen for signals")?;
    let cut_short = || Error("the sandbox was killed before its command ended".to_owned());
    let has_news = || {
        matches!(
            wait_for([(init.as_fd(), PollFlags::IN)], Some(Duration::ZERO)),
            Ok([true])
        )
    };
    loop {
        let sources = [init.as_fd(), keeper.channel.as_fd(), signals.as_fd()]
            .map(|source| (source, PollFlags::IN));
        match wait_for(sources, None).context("wait for the command")? {
            [true, ..] => match init.receive().map_err(|_| cut_short())? {
                Event::Stopped(signal) => suspend(signal, group).context("suspend")?,
                Event::Ended(ending) => return Ok(ending),
                Event::Refused(status, why) => {
                    (job.warn)(&why);
                    return Ok(Ending::Exited(status));
                }
                Event::Failed(error) => return Err(error),
            },
            // The init's last word may have come since it was looked for.
            [_, true, _] if has_news() => {}
            [_, true, _] => return Err(cut_short()),
            _ => {
                let heard = signals.read_signal().context("read a signal")?;
                // If the init is gone, its last word is still to be read.
                let _ = heard.map(|heard| forward(heard.ssi_signo.cast_signed(), init, group));
            }
        }
    }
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
        // `fg` tells a job that is running nothing, so the command finds out by touching the terminal.
        Signal::SIGTTIN | Signal::SIGTTOU if group.is_owed_the_terminal() => raise(Signal::SIGCONT),
        signal => signals::suspend(signal),
    }
}
