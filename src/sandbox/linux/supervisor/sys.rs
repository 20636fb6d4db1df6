//! The seccomp listener's system calls, which have no safe form.
#![allow(unsafe_code)]

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};

use nix::libc;
use rustix::io::{Errno, Result};

/// With the second, a call that the supervisor has taken up is not interrupted, and so never made
/// twice.
const FLAGS: libc::c_ulong =
    libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
/// `SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP`, from Linux 6.6.
const TAKE_TURNS_ON_ONE_PROCESSOR: libc::c_ulong = 1;

/// Where the calls arrive that the filter holds up. Once it is closed, they fail.
pub struct Listener(pub OwnedFd);

pub struct Notification {
    pub id: u64,
    pub thread: u32,
    pub number: libc::c_long,
    pub arguments: [u64; 6],
}

fn checked(answer: impl Into<i64>) -> Result<i64> {
    match answer.into() {
        -1 => Err(Errno::from_raw_os_error(nix::errno::Errno::last_raw())),
        answer => Ok(answer),
    }
}

/// Whether the kernel knows the flags. It looks at them before it misses the program.
pub fn has_listeners() -> bool {
    // SAFETY: without a program the call can only fail.
    let answer = unsafe {
        libc::syscall(
            libc::SYS_seccomp,
            libc::SECCOMP_SET_MODE_FILTER,
            FLAGS,
            0usize,
        )
    };
    checked(answer) == Err(Errno::FAULT)
}

impl Listener {
    /// Puts this thread, and all that it starts, under a filter.
    pub fn install(program: &[u8]) -> Result<Self> {
        let length = program.len() / size_of::<libc::sock_filter>();
        let program = libc::sock_fprog {
            len: u16::try_from(length).map_err(|_| Errno::INVAL)?,
            filter: program.as_ptr().cast_mut().cast(),
        };
        let operation = libc::SECCOMP_SET_MODE_FILTER;
        // SAFETY: the kernel only copies the program, which outlives the call and has this length.
        let answer =
            unsafe { libc::syscall(libc::SYS_seccomp, operation, FLAGS, &raw const program) };
        // SAFETY: the answer is a new descriptor, which has no other owner.
        checked(answer).map(|number| Self(unsafe { OwnedFd::from_raw_fd(number as RawFd) }))
    }

    /// An older kernel is only slower.
    pub fn hurry(&self) {
        let request = libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS;
        // SAFETY: this request takes a number, and touches no memory.
        unsafe { libc::ioctl(self.0.as_raw_fd(), request, TAKE_TURNS_ON_ONE_PROCESSOR) };
    }

    /// # Safety
    /// `T` must be the structure that `request` takes.
    unsafe fn ask<T>(&self, request: libc::Ioctl, argument: &mut T) -> Result<i64> {
        // SAFETY: the structure outlives the call, and the caller vouches for its type.
        checked(unsafe { libc::ioctl(self.0.as_raw_fd(), request, std::ptr::from_mut(argument)) })
    }

    pub fn receive(&self) -> Result<Notification> {
        // SAFETY: it holds only numbers, and the kernel wants it zeroed.
        let mut heard: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: that is this request's structure.
        unsafe { self.ask(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut heard) }?;
        Ok(Notification {
            id: heard.id,
            thread: heard.pid,
            number: heard.data.nr.into(),
            arguments: heard.data.args,
        })
    }

    /// Fails if the caller has died, whereupon its number may be another's.
    pub fn confirm(&self, mut id: u64) -> Result<()> {
        // SAFETY: this request takes the id.
        unsafe { self.ask(libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut id) }.map(drop)
    }

    /// Has the call return a number, or fail.
    pub fn answer(&self, id: u64, result: Result<i64>) {
        match result {
            Ok(value) => self.respond(id, value, 0, 0),
            Err(error) => self.respond(id, 0, -error.raw_os_error(), 0),
        }
    }

    /// Has the kernel make the call, from the caller's memory as it is then.
    pub fn let_through(&self, id: u64) {
        self.respond(id, 0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32);
    }

    fn respond(&self, id: u64, value: i64, error: i32, flags: u32) {
        let mut response = libc::seccomp_notif_resp {
            id,
            val: value,
            error,
            flags,
        };
        // SAFETY: that is this request's structure. It fails only if the caller has died.
        let _ = unsafe { self.ask(libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response) };
    }

    /// Moves `file` to the caller, and returns its number there. The call is still to be answered.
    ///
    /// The kernel could do both at once. But then the caller would go on while this process has the
    /// file open, and on another processor, which is slower.
    pub fn hand_in(&self, id: u64, file: OwnedFd, closes_on_exec: bool) -> Result<i64> {
        let mut addition = libc::seccomp_notif_addfd {
            id,
            flags: 0,
            srcfd: file.as_raw_fd().cast_unsigned(),
            newfd: 0,
            newfd_flags: if closes_on_exec {
                libc::O_CLOEXEC.cast_unsigned()
            } else {
                0
            },
        };
        // SAFETY: that is this request's structure.
        unsafe { self.ask(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut addition) }
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
