//! The system calls that the supervisor hears of, and what their arguments mean.

use std::os::fd::RawFd;

use nix::libc::{self, c_long};

use crate::backend::launch::{Notice, notifying_program};
use crate::sandbox::linux::channel::Restrictions;

/// With any of these flags, opening may change a file.
pub const WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
/// It has this number on every architecture.
const SYS_FCHMODAT2: c_long = 452;

/// A path in the caller's memory, and the folder in which it starts.
#[derive(Clone, Copy)]
pub struct Name {
    pub folder: RawFd,
    pub address: u64,
}

/// A socket's address in the caller's memory.
#[derive(Clone, Copy)]
pub struct Address {
    pub address: u64,
    pub length: u32,
}

#[derive(Clone, Copy)]
pub enum Call {
    Open {
        name: Name,
        flags: i32,
        mode: u32,
    },
    /// `openat2`, whose flags lie in memory.
    OpenHow {
        name: Name,
        how: u64,
        size: u64,
    },
    MakeFolder {
        name: Name,
        mode: u32,
    },
    MakeNode {
        name: Name,
        mode: u32,
        device: u32,
    },
    Symlink {
        target: u64,
        name: Name,
    },
    Link {
        from: Name,
        to: Name,
        flags: i32,
    },
    Rename {
        from: Name,
        to: Name,
        flags: u32,
    },
    Bind {
        socket: RawFd,
        address: Address,
    },
    Connect(Address),
    Remove(Name),
    /// A file's length, mode, owner, times or attributes.
    Change {
        name: Name,
        follows: bool,
    },
    /// Asks about a path without opening it.
    Look {
        name: Name,
        follows: bool,
    },
    Start {
        name: Name,
        /// The address of the list of arguments.
        arguments: u64,
    },
    /// Asks for Landlock.
    Confine,
}

/// When the filter holds a call up.
#[derive(Clone, Copy)]
enum When {
    Always,
    /// The argument at this position has a flag of [`WRITING`], or reads are recorded.
    Writing(u32),
    /// The argument at this position is a path, and not null.
    Named(u32),
    ReadsAreRecorded,
    /// Some command is denied, or reads are recorded.
    StartsMatter,
}

type Row = (c_long, When, fn([u64; 6]) -> Call);

fn at(folder: u64, address: u64) -> Name {
    Name {
        folder: folder as RawFd,
        address,
    }
}

fn here(address: u64) -> Name {
    Name {
        folder: libc::AT_FDCWD,
        address,
    }
}

fn open(name: Name, flags: u64, mode: u64) -> Call {
    Call::Open {
        name,
        flags: flags as i32,
        mode: mode as u32,
    }
}

fn make_folder(name: Name, mode: u64) -> Call {
    let mode = mode as u32;
    Call::MakeFolder { name, mode }
}

fn make_node(name: Name, mode: u64, device: u64) -> Call {
    Call::MakeNode {
        name,
        mode: mode as u32,
        device: device as u32,
    }
}

fn symlink(target: u64, name: Name) -> Call {
    Call::Symlink { target, name }
}

fn link(from: Name, to: Name, flags: u64) -> Call {
    let flags = flags as i32;
    Call::Link { from, to, flags }
}

fn rename(from: Name, to: Name, flags: u64) -> Call {
    let flags = flags as u32;
    Call::Rename { from, to, flags }
}

fn address(address: u64, length: u64) -> Address {
    let length = length as u32;
    Address { address, length }
}

const NO_FOLLOW: u64 = libc::AT_SYMLINK_NOFOLLOW as u64;

fn change(name: Name, flags: u64) -> Call {
    let follows = flags & NO_FOLLOW == 0;
    Call::Change { name, follows }
}

fn look(name: Name, flags: u64) -> Call {
    let follows = flags & NO_FOLLOW == 0;
    Call::Look { name, follows }
}

#[rustfmt::skip]
const EVERYWHERE: &[Row] = {
    use When::*;
    &[
        (libc::SYS_openat, Writing(2), |a| open(at(a[0], a[1]), a[2], a[3])),
        (libc::SYS_openat2, Always, |a| Call::OpenHow { name: at(a[0], a[1]), how: a[2], size: a[3] }),
        (libc::SYS_mkdirat, Always, |a| make_folder(at(a[0], a[1]), a[2])),
        (libc::SYS_mknodat, Always, |a| make_node(at(a[0], a[1]), a[2], a[3])),
        (libc::SYS_symlinkat, Always, |a| symlink(a[0], at(a[1], a[2]))),
        (libc::SYS_linkat, Always, |a| link(at(a[0], a[1]), at(a[2], a[3]), a[4])),
        (SYS_RENAMEAT, Always, |a| rename(at(a[0], a[1]), at(a[2], a[3]), 0)),
        (libc::SYS_renameat2, Always, |a| rename(at(a[0], a[1]), at(a[2], a[3]), a[4])),
        (libc::SYS_bind, Always, |a| Call::Bind { socket: a[0] as RawFd, address: address(a[1], a[2]) }),
        (libc::SYS_connect, Always, |a| Call::Connect(address(a[1], a[2]))),
        (libc::SYS_unlinkat, Always, |a| Call::Remove(at(a[0], a[1]))),
        (libc::SYS_truncate, Always, |a| change(here(a[0]), 0)),
        (libc::SYS_fchmodat, Always, |a| change(at(a[0], a[1]), 0)),
        (SYS_FCHMODAT2, Always, |a| change(at(a[0], a[1]), a[3])),
        (libc::SYS_fchownat, Always, |a| change(at(a[0], a[1]), a[4])),
        (libc::SYS_utimensat, Named(1), |a| change(at(a[0], a[1]), a[3])),
        (libc::SYS_setxattr, Always, |a| change(here(a[0]), 0)),
        (libc::SYS_lsetxattr, Always, |a| change(here(a[0]), NO_FOLLOW)),
        (libc::SYS_removexattr, Always, |a| change(here(a[0]), 0)),
        (libc::SYS_lremovexattr, Always, |a| change(here(a[0]), NO_FOLLOW)),
        (libc::SYS_execve, StartsMatter, |a| Call::Start { name: here(a[0]), arguments: a[1] }),
        (libc::SYS_execveat, StartsMatter, |a| Call::Start { name: at(a[0], a[1]), arguments: a[2] }),
        (libc::SYS_landlock_create_ruleset, Always, |_| Call::Confine),
        (libc::SYS_newfstatat, ReadsAreRecorded, |a| look(at(a[0], a[1]), a[3])),
        (libc::SYS_statx, ReadsAreRecorded, |a| look(at(a[0], a[1]), a[2])),
        (libc::SYS_faccessat, ReadsAreRecorded, |a| look(at(a[0], a[1]), 0)),
        (libc::SYS_faccessat2, ReadsAreRecorded, |a| look(at(a[0], a[1]), a[3])),
        (libc::SYS_readlinkat, ReadsAreRecorded, |a| look(at(a[0], a[1]), NO_FOLLOW)),
        (libc::SYS_chdir, ReadsAreRecorded, |a| look(here(a[0]), 0)),
    ]
};

#[cfg(target_arch = "x86_64")]
const SYS_RENAMEAT: c_long = libc::SYS_renameat;
#[cfg(not(target_arch = "x86_64"))]
const SYS_RENAMEAT: c_long = 38;

/// The older forms, which arm64 never had.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const OLDER: &[Row] = {
    use When::*;
    const CREATE: u64 = (libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC) as u64;
    &[
        (libc::SYS_open, Writing(1), |a| open(here(a[0]), a[1], a[2])),
        (libc::SYS_creat, Always, |a| open(here(a[0]), CREATE, a[1])),
        (libc::SYS_mkdir, Always, |a| make_folder(here(a[0]), a[1])),
        (libc::SYS_mknod, Always, |a| make_node(here(a[0]), a[1], a[2])),
        (libc::SYS_symlink, Always, |a| symlink(a[0], here(a[1]))),
        (libc::SYS_link, Always, |a| link(here(a[0]), here(a[1]), 0)),
        (libc::SYS_rename, Always, |a| rename(here(a[0]), here(a[1]), 0)),
        (libc::SYS_unlink, Always, |a| Call::Remove(here(a[0]))),
        (libc::SYS_rmdir, Always, |a| Call::Remove(here(a[0]))),
        (libc::SYS_chmod, Always, |a| change(here(a[0]), 0)),
        (libc::SYS_chown, Always, |a| change(here(a[0]), 0)),
        (libc::SYS_lchown, Always, |a| change(here(a[0]), NO_FOLLOW)),
        (libc::SYS_utime, Always, |a| change(here(a[0]), 0)),
        (libc::SYS_utimes, Always, |a| change(here(a[0]), 0)),
        (libc::SYS_stat, ReadsAreRecorded, |a| look(here(a[0]), 0)),
        (libc::SYS_lstat, ReadsAreRecorded, |a| look(here(a[0]), NO_FOLLOW)),
        (libc::SYS_access, ReadsAreRecorded, |a| look(here(a[0]), 0)),
        (libc::SYS_readlink, ReadsAreRecorded, |a| look(here(a[0]), NO_FOLLOW)),
    ]
};
#[cfg(not(target_arch = "x86_64"))]
const OLDER: &[Row] = &[];

pub fn decode(number: c_long, arguments: [u64; 6]) -> Option<Call> {
    let mut rows = EVERYWHERE.iter().chain(OLDER);
    let (_, _, meaning) = rows.find(|(own, ..)| *own == number)?;
    Some(meaning(arguments))
}

/// A call that makes a name and is not listed here is refused by Landlock.
pub fn filter(restrictions: &Restrictions) -> Vec<u8> {
    let records_reads = restrictions.records_reads;
    let mut notices = Vec::new();
    for &(number, when, _) in EVERYWHERE.iter().chain(OLDER) {
        let only_with = match when {
            When::Writing(position) if !records_reads => Some((position, WRITING.cast_unsigned())),
            When::Named(position) => Some((position, u32::MAX)),
            When::ReadsAreRecorded if !records_reads => continue,
            When::StartsMatter if !records_reads && !restrictions.denies_commands => continue,
            _ => None,
        };
        let call = number as u32;
        notices.push(Notice { call, only_with });
    }
    notifying_program(&notices)
}
