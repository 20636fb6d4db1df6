//! macOS: the Seatbelt profile under `sandbox-exec`. The command shares `run`'s process group and terminal.

use std::ffi::OsString;
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;

use nix::sys::signal::{SigSet, Signal, kill};
use nix::unistd::{Pid, getpgrp, tcgetpgrp};

use super::program::Program;
use super::{Context, Ending, Error, Result, signals, sys};

/// Tells the sandbox's own failures from the command's, and gives a shell's 126 and 127.
const ANNOUNCE: &str = r#"printf . >&"$1" && eval "exec $1>&-" && shift && exec "$@""#;

#[cfg(not(target_os = "linux"))]
pub fn run(job: &super::Job, program: Program) -> Result<Ending> {
    // Not a file, which another sandbox could rewrite.
    let enforcer = ["/usr/bin/sandbox-exec", "-p", &job.artifact.print(), "--"].map(OsString::from);
    run_under(&enforcer, program, &signals::hold_back()?)
}

#[cfg(not(target_os = "linux"))]
pub fn limits(_: &crate::policy::Bound) -> Vec<&'static str> {
    vec!["processes that the command leaves behind, or that outlive a killed `run`, go on, still confined"]
}

/// Seatbelt needs no placeholders.
#[cfg(not(target_os = "linux"))]
pub fn sweep(_: &crate::machine::Site) {}

/// Nor has it a process namespace.
#[cfg(not(target_os = "linux"))]
pub fn serve_as_init() -> Option<u8> {
    None
}

fn run_under(enforcer: &[OsString], program: Program, held: &SigSet) -> Result<Ending> {
    let (mut announced, announcer) = io::pipe().context("make a pipe")?;
    let shell = ["/bin/sh", "-c", ANNOUNCE, "fencec", &announcer.as_raw_fd().to_string()].map(OsString::from);
    let mut words = enforcer.iter().cloned().chain(shell).chain([program.name]).chain(program.arguments);
    let program = Program { name: words.next().unwrap_or_default(), arguments: words.collect(), ..program };
    let mut command = program.command();
    sys::pass_on(announcer.as_raw_fd(), true).context("pass a pipe on")?;
    sys::unblock_signals(&mut command);
    let mut child = command.spawn().context(format_args!("start {}", program.name.display()))?;
    drop(announcer);
    if announced.read_exact(&mut [0]).is_err() {
        let status = child.wait().context("wait for the sandbox")?;
        return Err(Error(format!("{} could not make the sandbox ({status})", program.name.display())));
    }
    let pid = Pid::from_raw(child.id().cast_signed());
    let is_in_front = || signals::terminal().is_some_and(|terminal| tcgetpgrp(terminal) == Ok(getpgrp()));
    loop {
        if let Some(status) = child.try_wait().context("wait for the command")? {
            let byte = |number: i32| u8::try_from(number).unwrap_or(u8::MAX);
            return Ok(match status.signal() {
                Some(signal) => Ending::Killed(byte(signal)),
                None => Ending::Exited(status.code().map_or(u8::MAX, byte)),
            });
        }
        let signal = held.wait().context("wait for a signal")?;
        let is_from_terminal = matches!(signal, Signal::SIGINT | Signal::SIGQUIT | Signal::SIGTSTP) && is_in_front();
        if signal != Signal::SIGCHLD && !is_from_terminal {
            // It may have ended just now.
            let _ = kill(pid, signal);
        }
        if matches!(signal, Signal::SIGTSTP | Signal::SIGTTIN | Signal::SIGTTOU) {
            signals::undergo(signal);
        }
    }
}
