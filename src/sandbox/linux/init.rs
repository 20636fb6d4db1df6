//! Process 1 of the sandbox. It starts the command, passes signals on and reaps orphans. It has no
//! more rights than the command, and when it ends the kernel kills all that is left.

use std::fs::File;
use std::io::{self, PipeWriter, Seek, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;

use nix::sys::signal::{SigSet, Signal, kill, killpg};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::{Pid, getpgid, getpgrp, tcsetpgrp};
use rustix::event::PollFlags;
use rustix::fs::{Mode, OFlags};
use rustix::process::{DumpableBehavior, PidfdFlags, WaitOptions};

use super::channel::{Channel, Event, Handles, Order, Request};
use super::terminal::Group;
use super::{landlock, network, sys, wait_for};
use crate::sandbox::sys::unblock_signals;
use crate::sandbox::{Context, Ending, NOT_STARTED, Result, signals};

/// The first argument, before the descriptors of the channel and of this program.
pub const FLAG: &str = "--as-init";

/// Does the init's work, if that is what this process was started for.
pub fn serve_as_init() -> Option<u8> {
    let mut words = std::env::args_os().skip(1);
    words
        .next()
        .filter(|word| word == FLAG && std::process::id() == 1)?;
    let mut inherit = || sys::inherit(words.next()?.to_str()?.parse().ok()?).ok();
    let (channel, own_program) = (Channel(inherit()?.into()), inherit()?);
    drop(own_program);
    let last = serve(&channel).unwrap_or_else(Event::Failed);
    Some(if channel.send(&last).is_ok() {
        0
    } else {
        NOT_STARTED
    })
}

fn serve(channel: &Channel) -> Result<Event> {
    let signals = SignalFd::with_flags(
        &signals::hold_back()?,
        SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK,
    )
    .context("listen for signals")?;
    let (handles, sockets) = handles().context("open the sandbox's namespace")?;
    channel.send_handles(&handles).context("report to fencec")?;
    drop(handles);
    // The command must not trace this process, or reach its descriptors and its program through /proc.
    rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)
        .context("shield the init")?;
    rustix::thread::set_name(c"init").context("name the init")?;
    let order = await_order(channel, &sockets).context("hear from fencec")?;
    std::env::set_current_dir(&order.folder)
        .context(format_args!("start in {}", order.folder.display()))?;
    landlock::restrict(order.sockets.as_deref())?;

    let mut command = order.program.command();
    if let Group::Own { is_in_front } = order.group {
        sys::lead_group(&mut command, is_in_front);
    }
    unblock_signals(&mut command);
    if order.pipes_input {
        let (reader, writer) = io::pipe().context("make a pipe")?;
        command.stdin(reader);
        std::thread::Builder::new()
            .spawn(|| copy_input(writer))
            .context("pass standard input on")?;
    }
    // What has reached the group so far has not reached the command.
    while let Ok(Some(_)) = signals.read_signal() {}
    match command.spawn() {
        Ok(child) => {
            drop(command);
            attend(
                Pid::from_raw(child.id().cast_signed()),
                channel,
                &sockets,
                &signals,
            )
            .context("attend to the command")
        }
        Err(error) => {
            let (status, why) = order.program.refusal(&error);
            Ok(Event::Refused(status, why))
        }
    }
}

/// Also returns the end on which the proxy's requests for sockets arrive.
fn handles() -> io::Result<(Handles, Channel)> {
    let (open, (ours, theirs)) = (
        |path| File::open(path).map(OwnedFd::from),
        UnixStream::pair()?,
    );
    let handles = Handles {
        init: rustix::process::pidfd_open(rustix::process::getpid(), PidfdFlags::empty())?,
        mount_namespace: open("/proc/self/ns/mnt")?,
        root: rustix::fs::open("/", OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?,
        mount_table: open("/proc/self/mountinfo")?,
        network: theirs.into(),
    };
    Ok((handles, Channel(ours)))
}

fn await_order(channel: &Channel, sockets: &Channel) -> io::Result<Order> {
    while let [false, true] = wait_for(
        [channel, sockets].map(|source| (source.as_fd(), PollFlags::IN)),
        None,
    )? {
        network::answer(sockets)?;
    }
    channel.receive()
}

/// Leaves the file's position alone, since the caller may be reading it too.
fn copy_input(mut pipe: PipeWriter) -> io::Result<()> {
    let mut file = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (mut position, mut buffer) = (file.stream_position()?, vec![0; 1 << 16]);
    while let length @ 1.. = file.read_at(&mut buffer, position)? {
        pipe.write_all(&buffer[..length])?;
        position += length as u64;
    }
    Ok(())
}

fn attend(
    command: Pid,
    channel: &Channel,
    sockets: &Channel,
    signals: &SignalFd,
) -> io::Result<Event> {
    // This process is in `run`'s group. So what reaches it from outside was meant for the whole job.
    let mut for_the_job = SigSet::empty();
    loop {
        let sources = [channel.as_fd(), sockets.as_fd(), signals.as_fd()]
            .map(|source| (source, PollFlags::IN));
        let [has_request, wants_socket, _] = wait_for(sources, None)?;
        if wants_socket {
            network::answer(sockets)?;
        }
        while let Some(heard) = signals.read_signal()? {
            if heard.ssi_pid == 0 {
                for_the_job.add(Signal::try_from(heard.ssi_signo.cast_signed())?);
            }
        }
        while let Some((child, status)) =
            rustix::process::wait(WaitOptions::NOHANG | WaitOptions::UNTRACED)?
        {
            let byte = |number: i32| u8::try_from(number).unwrap_or(u8::MAX);
            match (
                status.exit_status(),
                status.terminating_signal(),
                status.stopping_signal(),
            ) {
                _ if child.as_raw_pid() != command.as_raw() => {}
                (Some(code), ..) => return Ok(Event::Ended(Ending::Exited(byte(code)))),
                (_, Some(signal), _) => return Ok(Event::Ended(Ending::Killed(byte(signal)))),
                (.., Some(signal)) => channel.send(&Event::Stopped(signal))?,
                _ => {}
            }
        }
        if has_request {
            // The command may be ending, or the terminal gone.
            let _ = obey(channel.receive()?, command, &mut for_the_job);
        }
    }
}

fn obey(request: Request, command: Pid, for_the_job: &mut SigSet) -> nix::Result<()> {
    let group = getpgid(Some(command))?;
    let signal = match request {
        Request::TakeTerminal => return tcsetpgrp(io::stdin(), group),
        Request::Signal(number) => Signal::try_from(number)?,
    };
    let is_for_the_job = for_the_job.contains(signal);
    for_the_job.remove(signal);
    match group == getpgrp() {
        // The command has had it already.
        true if is_for_the_job => Ok(()),
        false if is_for_the_job || signal == Signal::SIGCONT => killpg(group, signal),
        _ => kill(command, signal),
    }
}
