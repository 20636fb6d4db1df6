//! The thread that waits for an answer: its memory, its descriptors and its umask. Whatever is read
//! from it is a copy, which the command can no longer change.

use std::io::IoSliceMut;
use std::os::fd::{OwnedFd, RawFd};

use nix::libc;
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use rustix::fs::Mode;
use rustix::io::{Errno, Result};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use super::proc::Proc;
use super::sys::{Listener, Notification};
use crate::pattern::AbsPath;

/// With its closing NUL.
const LONGEST_PATH: usize = 4096;
/// Most paths are shorter, and less is quicker to copy.
const SHORT_PATH: usize = 256;

pub struct Caller<'a> {
    pub proc: &'a Proc,
    pub listener: &'a Listener,
    pub call: &'a Notification,
}

impl Caller<'_> {
    /// For after the last look at the caller, and before anything is done for it.
    pub fn confirm(&self) -> Result<()> {
        self.listener.confirm(self.call.id)
    }

    /// Stops short where the memory ends.
    fn read_up_to(&self, address: u64, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        let thread = nix::unistd::Pid::from_raw(self.call.thread.cast_signed());
        let remote = RemoteIoVec {
            base: address as usize,
            len: length,
        };
        let read = process_vm_readv(thread, &mut [IoSliceMut::new(&mut bytes)], &[remote]);
        bytes.truncate(read.map_err(|error| Errno::from_raw_os_error(error as i32))?);
        Ok(bytes)
    }

    pub fn bytes(&self, address: u64, length: usize) -> Result<Vec<u8>> {
        let bytes = self.read_up_to(address, length)?;
        if bytes.len() == length {
            Ok(bytes)
        } else {
            Err(Errno::FAULT)
        }
    }

    pub fn text(&self, address: u64) -> Result<Vec<u8>> {
        for length in [SHORT_PATH, LONGEST_PATH] {
            let mut bytes = self.read_up_to(address, length)?;
            if let Some(end) = bytes.iter().position(|byte| *byte == 0) {
                bytes.truncate(end);
                return Ok(bytes);
            }
            if bytes.len() < length {
                return Err(Errno::FAULT);
            }
        }
        Err(Errno::NAMETOOLONG)
    }

    /// What a descriptor stands for, or with `AT_FDCWD` the current folder.
    pub fn place(&self, descriptor: RawFd) -> Result<OwnedFd> {
        // A process that shields itself from debuggers has no descriptors in /proc.
        self.proc
            .place(self.call.thread, descriptor)
            .or_else(|_| self.descriptor(descriptor))
    }

    /// The path of that place a moment ago, which is quicker to get and good for a report only.
    pub fn glance(&self, descriptor: RawFd) -> Option<AbsPath> {
        self.proc.path_of_place(self.call.thread, descriptor).ok()
    }

    /// The very same open file.
    pub fn descriptor(&self, descriptor: RawFd) -> Result<OwnedFd> {
        let open = |number: u32, flags| {
            let number = Pid::from_raw(number.cast_signed()).ok_or(Errno::SRCH)?;
            pidfd_open(number, PidfdFlags::from_bits_retain(flags))
        };
        // Before Linux 6.9, only a whole process has a pidfd.
        let owner = open(self.call.thread, libc::PIDFD_THREAD)
            .or_else(|_| open(self.proc.status(self.call.thread, "Tgid:", 10)?, 0))?;
        pidfd_getfd(owner, descriptor, PidfdGetfdFlags::empty())
    }

    /// It is read each time: to hear of changes, the supervisor would have to hold up `umask`, which
    /// a signal could then make fail.
    pub fn umask(&self) -> Result<Mode> {
        let mask = self.proc.status(self.call.thread, "Umask:", 8)?;
        Ok(Mode::from_raw_mode(mask))
    }
}
