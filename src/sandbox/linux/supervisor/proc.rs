//! The machine's `/proc`, in which a caller has the number that the kernel has told. What nearly
//! every call needs of it is kept open.

use std::cell::RefCell;
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};

use nix::libc;
use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use rustix::io::{Errno, Result};
use rustix::path::DecInt;

use crate::pattern::AbsPath;

pub struct Proc {
    top: OwnedFd,
    own_descriptors: OwnedFd,
    /// A thread and its `status`, which cannot be read once that thread has gone.
    last_status: RefCell<Option<(u32, OwnedFd)>>,
}

fn open(folder: impl AsFd, path: &str, flags: OFlags) -> Result<OwnedFd> {
    rustix::fs::openat(folder, path, flags | OFlags::CLOEXEC, Mode::empty())
}

/// For one of a thread's descriptors, or with `AT_FDCWD` its current folder.
fn link_for(thread: u32, descriptor: RawFd) -> String {
    match descriptor {
        libc::AT_FDCWD => format!("{thread}/cwd"),
        _ => format!("{thread}/fd/{descriptor}"),
    }
}

/// Fails for what has no path that could be judged, such as one that is too long.
fn read_link(folder: &OwnedFd, name: impl rustix::path::Arg) -> Result<AbsPath> {
    let path = rustix::fs::readlinkat(folder, name, Vec::new())?;
    let path = path.to_string_lossy();
    if path.starts_with('/') {
        Ok(AbsPath::new(&path))
    } else {
        Err(Errno::NOTDIR)
    }
}

impl Proc {
    /// For before the supervisor enters the sandbox's mounts.
    pub fn open() -> Result<Self> {
        Ok(Self {
            top: open(CWD, "/proc", OFlags::PATH)?,
            own_descriptors: open(CWD, "/proc/self/fd", OFlags::PATH)?,
            last_status: RefCell::default(),
        })
    }

    /// The path of one of the supervisor's descriptors.
    pub fn path_of(&self, place: &OwnedFd) -> Result<AbsPath> {
        read_link(&self.own_descriptors, DecInt::new(place.as_raw_fd()))
    }

    /// Gives `file` one more name.
    pub fn link(&self, file: &OwnedFd, folder: &OwnedFd, name: &[u8]) -> Result<()> {
        let (own, number) = (&self.own_descriptors, DecInt::new(file.as_raw_fd()));
        rustix::fs::linkat(own, number, folder, name, AtFlags::SYMLINK_FOLLOW)
    }

    pub fn place(&self, thread: u32, descriptor: RawFd) -> Result<OwnedFd> {
        open(&self.top, &link_for(thread, descriptor), OFlags::PATH)
    }

    pub fn path_of_place(&self, thread: u32, descriptor: RawFd) -> Result<AbsPath> {
        read_link(&self.top, link_for(thread, descriptor))
    }

    /// One of the first few numbers in a thread's `status`.
    pub fn status(&self, thread: u32, key: &str, radix: u32) -> Result<u32> {
        let mut start = [0; 256];
        let mut last = self.last_status.borrow_mut();
        let still_open = last.as_ref().filter(|(own, _)| *own == thread);
        if still_open.is_none_or(|(_, file)| rustix::io::pread(file, &mut start, 0).is_err()) {
            let file = open(&self.top, &format!("{thread}/status"), OFlags::RDONLY)?;
            rustix::io::read(&file, &mut start)?;
            *last = Some((thread, file));
        }
        let mut lines = start.split(|byte| *byte == b'\n');
        let value = lines.find_map(|line| line.strip_prefix(key.as_bytes()));
        value
            .and_then(|value| u32::from_str_radix(str::from_utf8(value).ok()?.trim(), radix).ok())
            .ok_or(Errno::PERM)
    }
}
