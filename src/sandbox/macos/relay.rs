//! Stays with the command, which shares `run`'s process group and terminal.

use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, getpgrp, tcgetpgrp};

use crate::sandbox::ending::Ending;
use crate::sandbox::signals;

/// For another thread: has [`relay`] call its `on_waking`.
pub fn wake() {
    // A process can always signal itself.
    let _ = kill(Pid::this(), Signal::SIGCHLD);
}

/// Passes signals on until the command has ended, and is suspended whenever the command is.
pub fn relay(command: Pid, blocked: &SigSet, on_waking: impl Fn()) -> nix::Result<Ending> {
    loop {
        match waitpid(command, Some(WaitPidFlag::WNOHANG | WaitPidFlag::WUNTRACED))? {
            WaitStatus::Exited(_, status) => return Ok(Ending::Exited(status as u8)),
            WaitStatus::Signaled(_, signal, _) => return Ok(Ending::Killed(signal as u8)),
            WaitStatus::Stopped(_, signal) => signals::suspend(signal)?,
            _ => {}
        }
        match blocked.wait()? {
            Signal::SIGCHLD => on_waking(),
            // The terminal has sent it to the whole group.
            Signal::SIGINT | Signal::SIGQUIT | Signal::SIGTSTP | Signal::SIGWINCH
                if is_in_foreground() => {}
            signal => {
                // The command may have ended just now.
                let _ = kill(command, signal);
            }
        }
    }
}

fn is_in_foreground() -> bool {
    signals::terminal().is_some_and(|terminal| tcgetpgrp(terminal) == Ok(getpgrp()))
}
