//! The system calls of Linux that have no safe form.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::errno::Errno;
use nix::libc;
use nix::unistd::{ForkResult, Pid, getpid, setpgid, tcsetpgrp};

use crate::diagnostic::{Failure, Result};
use crate::sandbox::context::Context;

/// Does `work` in a copy of this process, which ends with it.
pub fn fork(work: impl FnOnce()) -> Result<Pid> {
    // It has a link for each thread, besides the two of every folder.
    let threads = std::fs::metadata("/proc/self/task").context("count threads")?;
    if threads.nlink() != 3 {
        return Err(Failure("cannot fork a process that has threads".to_owned()));
    }
    // SAFETY: there is no other thread, so the copy finds no lock held and may do anything.
    match unsafe { nix::unistd::fork() }.context("start a process")? {
        ForkResult::Parent { child } => Ok(child),
        ForkResult::Child => {
            let has_panicked =
                std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err();
            // SAFETY: this only ends the copy, without the destructors that are the parent's to
            // run.
            unsafe { libc::_exit(has_panicked.into()) }
        }
    }
}

/// Has a program start as the leader of a process group, which may take over the terminal.
pub fn lead_group(command: &mut Command, is_in_foreground: bool) {
    // SAFETY: between fork and exec this makes only async-signal-safe calls, and allocates nothing.
    unsafe { command.pre_exec(move || become_leader(is_in_foreground)) };
}

fn become_leader(is_in_foreground: bool) -> io::Result<()> {
    setpgid(getpid(), getpid())?;
    if is_in_foreground {
        // SAFETY: standard input is open for the life of a Rust program.
        let input = unsafe { BorrowedFd::borrow_raw(libc::STDIN_FILENO) };
        tcsetpgrp(input, getpid())?;
    }
    Ok(())
}

/// The user namespace that owns another namespace.
pub fn owner(namespace: &OwnedFd) -> io::Result<OwnedFd> {
    // SAFETY: this request takes no argument, and answers with a new descriptor.
    let descriptor =
        Errno::result(unsafe { libc::ioctl(namespace.as_raw_fd(), libc::NS_GET_USERNS) })?;
    // SAFETY: it is new, so it has no other owner.
    Ok(unsafe { OwnedFd::from_raw_fd(descriptor) })
}

pub enum Reach {
    OneMount,
    /// The mounts beneath it too.
    WholeTree,
}

/// Makes a mount read-only, and closes its devices.
pub fn make_read_only(mount: &OwnedFd, reach: Reach) -> io::Result<()> {
    let attr_set = libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NODEV | libc::MOUNT_ATTR_NOSUID;
    let attributes = libc::mount_attr {
        attr_set,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    let flags = match reach {
        Reach::OneMount => libc::AT_EMPTY_PATH,
        Reach::WholeTree => libc::AT_EMPTY_PATH | libc::AT_RECURSIVE,
    };
    let size = size_of_val(&attributes);
    // SAFETY: the kernel only reads the two pointers, which outlive the call, and is told the
    // structure's size.
    let answer = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            mount.as_raw_fd(),
            c"".as_ptr(),
            flags,
            &raw const attributes,
            size,
        )
    };
    Ok(Errno::result(answer).map(drop)?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_process_with_threads_is_not_forked() {
        let forked = std::thread::spawn(|| super::fork(|| ())).join().unwrap();
        assert_eq!(
            forked.unwrap_err().0,
            "cannot fork a process that has threads"
        );
    }
}
