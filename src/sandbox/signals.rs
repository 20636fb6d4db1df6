//! The signals that `run` takes on the command's behalf.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;

use nix::libc;
use nix::sys::signal::{SigSet, SigmaskHow, Signal, raise};
use nix::unistd::{getpid, getsid};

use super::context::Context;
use super::sys;
use crate::diagnostic::Result;

const FORWARDED: [Signal; 12] = [
    Signal::SIGHUP,
    Signal::SIGINT,
    Signal::SIGQUIT,
    Signal::SIGTERM,
    Signal::SIGUSR1,
    Signal::SIGUSR2,
    Signal::SIGALRM,
    Signal::SIGWINCH,
    Signal::SIGTSTP,
    Signal::SIGTTIN,
    Signal::SIGTTOU,
    Signal::SIGCONT,
];

/// Blocks the forwarded signals and SIGCHLD, here and in every child, so that each can be waited
/// for.
pub fn block() -> Result<SigSet> {
    sys::handle_sigchld()?;
    let blocked: SigSet = FORWARDED.into_iter().chain([Signal::SIGCHLD]).collect();
    blocked.thread_block().context("block signals")?;
    Ok(blocked)
}

/// Stops this process as the command has been stopped. The SIGCONT that it leaves pending is to be
/// forwarded.
pub fn suspend(signal: Signal) -> nix::Result<()> {
    // Without a terminal, SIGSTOP is a debugger's business and no shell's.
    if signal == Signal::SIGSTOP && terminal().is_none() {
        return Ok(());
    }
    raise_unblocked(signal);
    raise(Signal::SIGCONT)
}

/// Lets a blocked signal take its course in this process.
fn raise_unblocked(signal: Signal) {
    if let Ok(before) = SigSet::from(signal).thread_swap_mask(SigmaskHow::SIG_UNBLOCK) {
        // Neither fails for a valid signal.
        let _ = raise(signal).and(before.thread_set_mask());
    }
}

/// The controlling terminal.
pub fn terminal() -> Option<File> {
    File::options()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open("/dev/tty")
        .ok()
}

/// A shell ends a loop or a script on Ctrl-C only if its child dies of it, and then reports 130
/// itself.
pub fn share_interrupt(signal: u8) {
    if i32::from(signal) == Signal::SIGINT as i32
        && terminal().is_some()
        && getsid(None) != Ok(getpid())
    {
        raise_unblocked(Signal::SIGINT);
    }
}
