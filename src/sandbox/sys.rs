//! The system calls that have no safe form, on any system.
#![allow(unsafe_code)]

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use nix::errno::Errno;
use nix::libc;
use nix::sys::signal::{SigHandler, SigSet, Signal, signal};

use super::context::Context;
use crate::diagnostic::{Failure, Result};

/// Has a descriptor stay open in the programs that this process starts.
pub fn keep_on_exec(descriptor: RawFd) -> nix::Result<()> {
    set_descriptor_flags(descriptor, 0)
}

fn close_on_exec(descriptor: RawFd) -> nix::Result<()> {
    set_descriptor_flags(descriptor, libc::FD_CLOEXEC)
}

fn set_descriptor_flags(descriptor: RawFd, flags: libc::c_int) -> nix::Result<()> {
    // SAFETY: this changes a flag of a descriptor, touches no memory, and fails if the number is
    // not open.
    let answer = unsafe { libc::fcntl(descriptor, libc::F_SETFD, flags) };
    Errno::result(answer).map(drop)
}

/// A descriptor leads round every rule, so only the three standard ones go on, and none that is a
/// folder.
pub fn keep_descriptors_from_children() -> Result<()> {
    let open = Path::new(if cfg!(target_os = "linux") {
        "/proc/self/fd"
    } else {
        "/dev/fd"
    });
    let attempt = format!("list the open descriptors in {}", open.display());
    for entry in open.read_dir().context(&attempt)? {
        let entry = entry.context(&attempt)?;
        let name = entry.file_name();
        match name.to_str().and_then(|name| name.parse().ok()) {
            Some(number @ 0..=2) if entry.path().is_dir() => {
                return Err(Failure(format!(
                    "descriptor {number} is an open folder, which would lead round the policy"
                )));
            }
            Some(number @ 3..) => {
                close_on_exec(number).context(format_args!("close descriptor {number}"))?
            }
            _ => {}
        }
    }
    Ok(())
}

/// Without a handler SIGCHLD may never arrive: a caller can have it ignored, and macOS drops it
/// even when blocked.
pub fn handle_sigchld() -> Result<()> {
    extern "C" fn do_nothing(_: libc::c_int) {}
    // SAFETY: a handler that does nothing is safe at any moment.
    unsafe { signal(Signal::SIGCHLD, SigHandler::Handler(do_nothing)) }
        .map(drop)
        .context("wait for children")
}

/// Has a program start with no signal blocked.
pub fn unblock_signals(command: &mut Command) {
    // SAFETY: between fork and exec this makes one async-signal-safe call, and allocates nothing.
    unsafe { command.pre_exec(|| Ok(SigSet::empty().thread_set_mask()?)) };
}

/// Gives a descriptor to the program that `command` starts, and to no other. Returns its number
/// there.
pub fn hand_down(command: &mut Command, descriptor: OwnedFd) -> RawFd {
    let number = descriptor.as_raw_fd();
    // SAFETY: between fork and exec this makes one async-signal-safe call, and allocates nothing.
    unsafe { command.pre_exec(move || Ok(keep_on_exec(descriptor.as_raw_fd())?)) };
    number
}

/// Takes over a descriptor that was handed down. Call it once for each number, at the program's
/// start.
pub fn take_over(number: RawFd) -> nix::Result<OwnedFd> {
    if number <= libc::STDERR_FILENO {
        return Err(Errno::EBADF);
    }
    close_on_exec(number)?;
    // SAFETY: the call above has shown that it is open, and nothing else here owns an inherited
    // descriptor.
    Ok(unsafe { OwnedFd::from_raw_fd(number) })
}
