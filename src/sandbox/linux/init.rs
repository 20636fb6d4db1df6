//! Process 1 of the sandbox. It starts the command, passes signals on and reaps orphans. It has no
//! more rights than the command, and when it ends the kernel kills all that is left.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, PipeWriter, Seek, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Command;

use nix::sys::signal::{SigSet, Signal, kill, killpg};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::{Pid, getpgid, getpgrp, tcsetpgrp};
use rustix::fs::{Mode, OFlags};
use rustix::process::{DumpableBehavior, PidfdFlags, WaitOptions};

use super::channel::{Channel, Event, Handles, Invocation, Request, Restrictions};
use super::poll::wait_for_input;
use super::terminal::Group;
use super::{landlock, network, supervisor, sys};
use crate::diagnostic::{Failure, Result};
use crate::sandbox::context::Context;
use crate::sandbox::ending::{Ending, NOT_STARTED};
use crate::sandbox::sys::{keep_descriptors_from_children, take_over, unblock_signals};
use crate::sandbox::{enclosing, signals};

/// The first argument, before the descriptors of the channel and of this program.
pub const FLAG: &str = "--as-init";

/// Does the init's work, if that is what this process was started for.
pub fn serve_as_init() -> Option<u8> {
    let mut words = std::env::args_os().skip(1);
    if words.next()? != FLAG || std::process::id() != 1 {
        return None;
    }
    let channel = Channel(inherited(&words.next()?)?.into());
    let own_program = inherited(&words.next()?)?;
    drop(own_program);
    let last = serve(&channel).unwrap_or_else(|Failure(why)| Event::Failed(why));
    match channel.send(&last) {
        Ok(()) => Some(0),
        Err(_) => Some(NOT_STARTED),
    }
}

fn inherited(number: &OsStr) -> Option<OwnedFd> {
    take_over(number.to_str()?.parse().ok()?).ok()
}

/// Returns the last event, which is still to be sent.
fn serve(channel: &Channel) -> Result<Event> {
    let flags = SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK;
    let signals = SignalFd::with_flags(&signals::block()?, flags).context("listen for signals")?;
    let (handles, sockets) = handles().context("open the sandbox's namespace")?;
    channel.send_handles(&handles).context("report to fencec")?;
    drop(handles);
    // The command must not trace this process, or reach its descriptors and its program through
    // /proc.
    rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)
        .context("shield the init")?;
    rustix::thread::set_name(c"init").context("name the init")?;
    // bwrap leaves open the slots for client files that it was not told to copy.
    keep_descriptors_from_children()?;
    let restrictions = channel.receive().context("hear from fencec")?;
    let restricted = restrict(channel, &restrictions);
    let outcome = restricted.clone().map_err(|Failure(why)| why);
    channel.send(&outcome).context("report to fencec")?;
    restricted?;
    let invocation = await_invocation(channel, &sockets).context("hear from fencec")?;
    std::env::set_current_dir(&invocation.folder)
        .context(format_args!("start in {}", invocation.folder.display()))?;

    let mut command = command(&invocation)?;
    // What has reached the group so far has not reached the command.
    while let Ok(Some(_)) = signals.read_signal() {}
    let child = match command.spawn() {
        Ok(child) => Pid::from_raw(child.id().cast_signed()),
        Err(error) => {
            return Ok(Event::NotStarted(
                invocation.program.why_not_started(&error),
            ));
        }
    };
    // It may hold the reading end of the command's input.
    drop(command);
    wait_for_command(child, channel, &sockets, &signals).context("attend to the command")
}

fn restrict(channel: &Channel, restrictions: &Restrictions) -> Result<()> {
    let closed = landlock::restrict(restrictions.sockets.as_deref());
    // `run` waits for the listener in any case.
    if restrictions.is_supervised {
        supervisor::submit(channel, restrictions)?;
    }
    closed
}

/// Also returns the end on which the proxy's requests for sockets arrive.
fn handles() -> io::Result<(Handles, Channel)> {
    let (ours, theirs) = UnixStream::pair()?;
    let handles = Handles {
        init: rustix::process::pidfd_open(rustix::process::getpid(), PidfdFlags::empty())?,
        mount_namespace: File::open("/proc/self/ns/mnt")?.into(),
        root: rustix::fs::open("/", OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?,
        mount_table: File::open("/proc/self/mountinfo")?.into(),
        network: theirs.into(),
        questions: UnixListener::bind(enclosing::SOCKET)?.into(),
    };
    Ok((handles, Channel(ours)))
}

/// The proxy asks for its sockets first.
fn await_invocation(channel: &Channel, sockets: &Channel) -> io::Result<Invocation> {
    loop {
        let [has_come, wants_socket] = wait_for_input([channel.as_fd(), sockets.as_fd()])?;
        if has_come || !wants_socket {
            return channel.receive();
        }
        network::answer(sockets)?;
    }
}

fn command(invocation: &Invocation) -> Result<Command> {
    let mut command = invocation.program.command();
    if let Group::Own { is_in_foreground } = invocation.group {
        sys::lead_group(&mut command, is_in_foreground);
    }
    unblock_signals(&mut command);
    if invocation.pipes_input {
        let (reader, writer) = io::pipe().context("make a pipe")?;
        command.stdin(reader);
        std::thread::Builder::new()
            .spawn(|| copy_input(writer))
            .context("pass standard input on")?;
    }
    Ok(command)
}

/// Leaves the file's position alone, since the caller may be reading it too.
fn copy_input(mut pipe: PipeWriter) -> io::Result<()> {
    let mut file = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut position = file.stream_position()?;
    let mut buffer = vec![0; 1 << 16];
    while let length @ 1.. = file.read_at(&mut buffer, position)? {
        pipe.write_all(&buffer[..length])?;
        position += length as u64;
    }
    Ok(())
}

fn wait_for_command(
    command: Pid,
    channel: &Channel,
    sockets: &Channel,
    signals: &SignalFd,
) -> io::Result<Event> {
    // This process is in `run`'s group. So what reaches it from outside was meant for the whole
    // job.
    let mut for_the_job = SigSet::empty();
    loop {
        let sources = [channel.as_fd(), sockets.as_fd(), signals.as_fd()];
        let [has_request, wants_socket, _] = wait_for_input(sources)?;
        if wants_socket {
            network::answer(sockets)?;
        }
        while let Some(heard) = signals.read_signal()? {
            // A sender outside has no process id here.
            if heard.ssi_pid == 0 {
                for_the_job.add(Signal::try_from(heard.ssi_signo.cast_signed())?);
            }
        }
        if let Some(ending) = reap(command, channel)? {
            return Ok(Event::Ended(ending));
        }
        if has_request {
            // The command may be ending, or the terminal gone.
            let _ = obey(channel.receive()?, command, &mut for_the_job);
        }
    }
}

/// Collects the children that have ended, up to the command. Tells `run` if the command has
/// stopped.
fn reap(command: Pid, channel: &Channel) -> io::Result<Option<Ending>> {
    let options = WaitOptions::NOHANG | WaitOptions::UNTRACED;
    while let Some((child, status)) = rustix::process::wait(options)? {
        if child.as_raw_pid() != command.as_raw() {
            continue;
        }
        if let Some(code) = status.exit_status() {
            return Ok(Some(Ending::Exited(byte(code))));
        }
        if let Some(signal) = status.terminating_signal() {
            return Ok(Some(Ending::Killed(byte(signal))));
        }
        if let Some(signal) = status.stopping_signal() {
            channel.send(&Event::Stopped(signal))?;
        }
    }
    Ok(None)
}

fn byte(number: i32) -> u8 {
    u8::try_from(number).unwrap_or(u8::MAX)
}

fn obey(request: Request, command: Pid, for_the_job: &mut SigSet) -> nix::Result<()> {
    let group = getpgid(Some(command))?;
    let signal = match request {
        Request::TakeTerminal => return tcsetpgrp(io::stdin(), group),
        Request::Signal(number) => Signal::try_from(number)?,
    };
    let is_for_the_job = for_the_job.contains(signal);
    for_the_job.remove(signal);
    let has_own_group = group != getpgrp();
    if has_own_group && (is_for_the_job || signal == Signal::SIGCONT) {
        killpg(group, signal)
    } else if is_for_the_job {
        // The command is in the job's group, and has had it already.
        Ok(())
    } else {
        kill(command, signal)
    }
}
