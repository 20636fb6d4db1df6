//! Where a caller's path leads. The answer holds the folder open, so that what is judged and what
//! is then done concern the same place.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::os::fd::{OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;

use nix::libc;
use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, ResolveFlags};
use rustix::io::{Errno, Result};

use super::caller::Caller;
use super::calls::Name;
use crate::host::MOST_LINKS;
use crate::pattern::AbsPath;

const HANDLE: OFlags = OFlags::PATH.union(OFlags::CLOEXEC);
/// Everyone may write such a folder, and the kernel follows no stranger's link in it.
const PUBLIC: Mode = Mode::SVTX.union(Mode::WOTH);

/// A copy of a caller's path.
pub struct Route {
    /// None where the path starts at the root.
    pub start: Option<OwnedFd>,
    pub text: Vec<u8>,
    /// The limits that `openat2` sets.
    pub limits: ResolveFlags,
}

/// A name in a folder that exists.
pub struct Spot {
    pub folder: OwnedFd,
    /// With its closing slash, if it had one.
    pub name: Vec<u8>,
    /// Without links. What is not UTF-8 is replaced, as in the search for wildcards.
    pub path: AbsPath,
    /// What stands there now.
    pub found: Option<Found>,
    /// The route gave this folder with no help, and so would again.
    pub is_plainly_reached: bool,
}

#[derive(Clone, Copy)]
pub struct Found {
    pub kind: FileType,
    pub inode: u64,
}

pub enum Destination {
    Spot(Spot),
    /// The way ends early. `path` is where it would have led.
    Blocked {
        path: AbsPath,
        error: Errno,
    },
    /// One of the caller's descriptors, by its name in `/proc`.
    Descriptor(RawFd),
    /// `.`, `..`, the root or a file of `/proc`: nothing that could be made.
    Nameless,
}

enum Reached {
    Folder(OwnedFd),
    /// `/proc/self/fd`.
    OwnDescriptors,
    End(Destination),
}

impl Route {
    pub fn of(caller: &Caller, name: Name, limits: ResolveFlags) -> Result<Self> {
        let text = caller.text(name.address)?;
        Self::from_text(caller, name.folder, text, limits)
    }

    pub fn from_text(
        caller: &Caller,
        folder: RawFd,
        text: Vec<u8>,
        limits: ResolveFlags,
    ) -> Result<Self> {
        let needs_start = !text.starts_with(b"/") || limits.contains(ResolveFlags::IN_ROOT);
        let start = needs_start.then(|| caller.place(folder)).transpose()?;
        Ok(Self {
            start,
            text,
            limits,
        })
    }

    /// Links in the last name are followed only with `follows`.
    pub fn follow(&self, caller: &Caller, follows: bool) -> Result<Destination> {
        let mut text = self.text.clone();
        for _ in 0..=MOST_LINKS {
            let (way, name) = split(&text);
            let spot = match self.last_step(caller, way, name)? {
                Destination::Spot(spot) if follows && spot.is(FileType::Symlink) => spot,
                other => return Ok(other),
            };
            if self.limits.contains(ResolveFlags::NO_SYMLINKS) {
                break;
            }
            if is_in_proc(&spot.folder) {
                return Ok(Destination::Nameless);
            }
            let target = read_link(&spot.folder, bare(&spot.name))?;
            let way = if target.starts_with(b"/") { &[] } else { way };
            text = [way, &target].concat();
        }
        Err(Errno::LOOP)
    }

    /// The folder that the whole route names, if it names one.
    pub fn folder(&self, caller: &Caller) -> Option<OwnedFd> {
        match self.walk(caller, &self.text, b"") {
            Ok(Reached::Folder(folder)) if !self.text.is_empty() => Some(folder),
            _ => None,
        }
    }

    fn last_step(&self, caller: &Caller, way: &[u8], name: &[u8]) -> Result<Destination> {
        let own = bare(name);
        if matches!(own, b"" | b"." | b"..") {
            return Ok(Destination::Nameless);
        }
        let (folder, is_plainly_reached) = match self.open_folder(way) {
            Ok(folder) => (folder, true),
            Err(error) if !self.limits.is_empty() => return Err(error),
            Err(_) => match self.walk(caller, way, own)? {
                Reached::Folder(folder) => (folder, false),
                Reached::OwnDescriptors => {
                    return Ok(number(own).map_or(Destination::Nameless, Destination::Descriptor));
                }
                Reached::End(end) => return Ok(end),
            },
        };
        let path = caller
            .proc
            .path_of(&folder)?
            .join(&String::from_utf8_lossy(own));
        let found = match rustix::fs::statat(&folder, own, AtFlags::SYMLINK_NOFOLLOW) {
            Ok(found) => Some(Found {
                kind: FileType::from_raw_mode(found.st_mode),
                inode: found.st_ino,
            }),
            // The call itself fails for a name that is too long, in the kernel's order of errors.
            Err(Errno::NOENT | Errno::NAMETOOLONG) => None,
            Err(error) => return Ok(Destination::Blocked { path, error }),
        };
        Ok(Destination::Spot(Spot {
            folder,
            name: name.to_vec(),
            path,
            found,
            is_plainly_reached,
        }))
    }

    /// The quick way, which fails in `/proc/self`: the supervisor has no number there.
    fn open_folder(&self, way: &[u8]) -> Result<OwnedFd> {
        let way = if way.is_empty() { b"." } else { way };
        let flags = HANDLE | OFlags::DIRECTORY;
        let limits = self.limits | ResolveFlags::NO_MAGICLINKS;
        match &self.start {
            Some(start) => rustix::fs::openat2(start, way, flags, Mode::empty(), limits),
            None => rustix::fs::openat2(CWD, way, flags, Mode::empty(), limits),
        }
    }

    /// Goes name by name, to find where the way ends or what it means in the caller's `/proc`.
    fn walk(&self, caller: &Caller, way: &[u8], last: &[u8]) -> Result<Reached> {
        let mut folder = match &self.start {
            Some(start) if !way.starts_with(b"/") => rustix::io::fcntl_dupfd_cloexec(start, 0)?,
            _ => root()?,
        };
        let mut rest = names(way);
        let mut links = 0;
        while let Some(name) = rest.pop_front() {
            if matches!(&name[..], b"self" | b"thread-self") && is_in_proc(&folder) {
                match own_place(caller, &mut rest)? {
                    Reached::Folder(own) => folder = own,
                    other => return Ok(other),
                }
                continue;
            }
            let next = match step(&folder, &name) {
                Ok(next) => next,
                Err(_) if is_in_proc(&folder) => return Ok(Reached::End(Destination::Nameless)),
                Err(error) => {
                    rest.push_front(name);
                    rest.push_back(last.to_vec());
                    let beyond = Vec::from(rest).join(&b'/');
                    let path = caller
                        .proc
                        .path_of(&folder)?
                        .join(&String::from_utf8_lossy(&beyond));
                    return Ok(Reached::End(Destination::Blocked { path, error }));
                }
            };
            match next {
                Step::Into(next) => folder = next,
                Step::Link(_) if links == MOST_LINKS => return Err(Errno::LOOP),
                Step::Link(target) => {
                    links += 1;
                    if target.starts_with(b"/") {
                        folder = root()?;
                    }
                    rest = names(&target).into_iter().chain(rest).collect();
                }
            }
        }
        Ok(Reached::Folder(folder))
    }
}

enum Step {
    Into(OwnedFd),
    Link(Vec<u8>),
}

fn step(folder: &OwnedFd, name: &[u8]) -> Result<Step> {
    let next = rustix::fs::openat(folder, name, HANDLE | OFlags::NOFOLLOW, Mode::empty())?;
    match FileType::from_raw_mode(rustix::fs::fstat(&next)?.st_mode) {
        FileType::Directory => Ok(Step::Into(next)),
        FileType::Symlink if is_in_proc(folder) && !is_in_own_proc(folder) => Err(Errno::ACCESS),
        // The text of such a link only describes where it leads.
        FileType::Symlink if is_in_proc(folder) => {
            rustix::fs::openat(folder, name, HANDLE | OFlags::DIRECTORY, Mode::empty())
                .map(Step::Into)
        }
        FileType::Symlink => read_link(folder, name).map(Step::Link),
        _ => Err(Errno::NOTDIR),
    }
}

/// Takes from `rest` the names after `/proc/self` that lead out of it. The machine's own `/proc` is
/// never walked, since `..` would lead out of the sandbox from there.
fn own_place(caller: &Caller, rest: &mut VecDeque<Vec<u8>>) -> Result<Reached> {
    let descriptor = match rest.pop_front().as_deref() {
        Some(b"root") => return root().map(Reached::Folder),
        Some(b"cwd") => Some(libc::AT_FDCWD),
        Some(b"fd") => match rest.pop_front() {
            Some(name) => number(&name),
            None => return Ok(Reached::OwnDescriptors),
        },
        _ => None,
    };
    let folder = descriptor.and_then(|descriptor| caller.place(descriptor).ok());
    Ok(folder.map_or(Reached::End(Destination::Nameless), Reached::Folder))
}

fn read_link(folder: &OwnedFd, name: &[u8]) -> Result<Vec<u8>> {
    let holder = rustix::fs::fstat(folder)?;
    if Mode::from_raw_mode(holder.st_mode).contains(PUBLIC) {
        let owner = rustix::fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)?.st_uid;
        if owner != rustix::process::geteuid().as_raw() {
            return Err(Errno::ACCESS);
        }
    }
    Ok(rustix::fs::readlinkat(folder, name, Vec::new())?.into_bytes())
}

fn root() -> Result<OwnedFd> {
    rustix::fs::open("/", HANDLE, Mode::empty())
}

fn is_in_proc(folder: &OwnedFd) -> bool {
    rustix::fs::fstatfs(folder).is_ok_and(|found| found.f_type == rustix::fs::PROC_SUPER_MAGIC)
}

/// A `/proc` that the machine has mounted elsewhere shows the supervisor too, whose descriptors
/// lead out of the sandbox.
pub fn is_in_own_proc(folder: &OwnedFd) -> bool {
    let devices = [rustix::fs::fstat(folder), rustix::fs::stat("/proc")];
    matches!(devices, [Ok(one), Ok(own)] if one.st_dev == own.st_dev)
}

fn number(name: &[u8]) -> Option<RawFd> {
    let number: u32 = str::from_utf8(name).ok()?.parse().ok()?;
    number.try_into().ok()
}

fn names(way: &[u8]) -> VecDeque<Vec<u8>> {
    let names = way.split(|byte| *byte == b'/');
    names
        .filter(|name| !name.is_empty())
        .map(Vec::from)
        .collect()
}

/// Without closing slashes.
fn bare(mut text: &[u8]) -> &[u8] {
    while let [rest @ .., b'/'] = text {
        text = rest;
    }
    text
}

/// The way to the last name, and that name.
fn split(text: &[u8]) -> (&[u8], &[u8]) {
    let slash = bare(text).iter().rposition(|byte| *byte == b'/');
    text.split_at(slash.map_or(0, |slash| slash + 1))
}

impl Spot {
    pub fn kind(&self) -> Option<FileType> {
        self.found.map(|found| found.kind)
    }

    pub fn is(&self, kind: FileType) -> bool {
        self.kind() == Some(kind)
    }

    /// With its right to read memory, the supervisor must open nothing in a `/proc`.
    pub fn is_the_kernels(&self) -> bool {
        is_in_proc(&self.folder)
    }

    pub fn why_missing(&self) -> Errno {
        let again = rustix::fs::statat(&self.folder, self.bare_name(), AtFlags::SYMLINK_NOFOLLOW);
        again.err().unwrap_or(Errno::NOENT)
    }

    pub fn bare_name(&self) -> &OsStr {
        OsStr::from_bytes(bare(&self.name))
    }
}
