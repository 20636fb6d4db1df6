//! Makes names for the command. Each call is judged and then made from the supervisor's own copy of
//! its path, in a folder that is held open.

use std::os::fd::OwnedFd;

use nix::libc;
use rustix::fs::{FileType, Mode, OFlags, RenameFlags, ResolveFlags};
use rustix::io::{Errno, Result};

use super::calls::{Name, WRITING};
use super::desk::{Answer, Desk, Reply};
use super::lookup::{Destination, Route, Spot, is_in_own_proc};
use super::report::Report;

impl Desk<'_> {
    pub fn route(&self, name: Name) -> Result<Route> {
        Route::of(&self.caller, name, ResolveFlags::empty())
    }

    /// Where a new name is to stand. None if the route leads to no such place.
    fn site(&self, route: &Route, follows: bool, is_folder: bool) -> Result<Option<Spot>> {
        match route.follow(&self.caller, follows)? {
            Destination::Spot(spot) => Ok(Some(spot)),
            Destination::Blocked { path, error } => {
                // Whoever makes a folder goes on to make those above it.
                self.report_if_hidden(&path, path.parent().filter(|_| !is_folder), is_folder);
                Err(error)
            }
            Destination::Descriptor(_) | Destination::Nameless => Ok(None),
        }
    }

    /// Fails unless a thing of this kind may be put at `spot`, and the caller still waits for that.
    fn permit(&self, spot: &Spot, kind: FileType) -> Result<()> {
        match self.office.judge.on_making(spot, kind) {
            Some(denial) => Err(self.refuse(&denial, spot, kind == FileType::Directory)),
            None => self.caller.confirm(),
        }
    }

    fn take_umask(&self) -> Result<()> {
        rustix::process::umask(self.caller.umask()?);
        Ok(())
    }

    /// The course of every call that makes one name and replaces nothing.
    pub fn make(
        &self,
        route: &Route,
        kind: FileType,
        work: impl FnOnce(&Spot) -> Result<()>,
    ) -> Answer {
        let Some(spot) = self.site(route, false, kind == FileType::Directory)? else {
            return Ok(Reply::LetThrough);
        };
        if spot.found.is_some() {
            return Err(Errno::EXIST);
        }
        self.take_umask()?;
        self.permit(&spot, kind)?;
        work(&spot).map(|()| Reply::Done)
    }

    pub fn make_folder(&self, name: Name, mode: u32) -> Answer {
        let route = self.route(name)?;
        let _turn = self.office.turns.with_others();
        self.make(&route, FileType::Directory, |spot| {
            rustix::fs::mkdirat(&spot.folder, &spot.name, Mode::from_raw_mode(mode))
        })
    }

    pub fn make_node(&self, name: Name, mode: u32, device: u32) -> Answer {
        let kind = match FileType::from_raw_mode(mode) {
            _ if mode & libc::S_IFMT == 0 => FileType::RegularFile,
            FileType::Directory => return Err(Errno::PERM),
            FileType::Symlink | FileType::Unknown => return Err(Errno::INVAL),
            kind => kind,
        };
        let (route, mode) = (self.route(name)?, Mode::from_raw_mode(mode));
        let _turn = self.office.turns.with_others();
        self.make(&route, kind, |spot| {
            rustix::fs::mknodat(&spot.folder, &spot.name, kind, mode, device.into())
        })
    }

    pub fn symlink(&self, target: u64, name: Name) -> Answer {
        let (target, route) = (self.caller.text(target)?, self.route(name)?);
        let _turn = self.office.turns.with_others();
        self.make(&route, FileType::Symlink, |spot| {
            rustix::fs::symlinkat(target, &spot.folder, &spot.name)
        })
    }

    /// An `open` with `O_CREAT`. The supervisor opens a file that is there too, since it may be gone
    /// before the kernel would look again.
    pub fn create(&self, route: &Route, flags: OFlags, mode: Mode) -> Answer {
        let is_exclusive = flags.contains(OFlags::EXCL);
        let follows = !is_exclusive && !flags.contains(OFlags::NOFOLLOW);
        let _turn = self.office.turns.with_others();
        let site = self.site(route, follows, false)?;
        let Some(spot) = site.filter(|spot| !spot.name.ends_with(b"/") && !spot.is_the_kernels())
        else {
            return Ok(Reply::LetThrough);
        };
        if spot.found.is_some() {
            if is_exclusive {
                return Err(Errno::EXIST);
            }
            // Opening anything else may wait, or depend on who opens it.
            let is_plain = spot.is(FileType::RegularFile);
            if !is_plain || self.office.judge.on_writing(&spot.path).is_some() {
                let writes = flags.bits().cast_signed() & WRITING != libc::O_CREAT;
                return if writes {
                    self.open_to_write(&spot)
                } else {
                    Ok(Reply::LetThrough)
                };
            }
        }
        self.take_umask()?;
        self.permit(&spot, FileType::RegularFile)?;
        match open_at_once(&spot, flags, mode) {
            // Someone holds a lease, and the caller can wait for that itself.
            Err(Errno::AGAIN) => Ok(Reply::LetThrough),
            opened => Ok(Reply::Opened {
                file: opened?,
                closes_on_exec: flags.contains(OFlags::CLOEXEC),
                spot,
            }),
        }
    }

    pub fn link(&self, from: Name, to: Name, flags: i32) -> Answer {
        if flags & !(libc::AT_SYMLINK_FOLLOW | libc::AT_EMPTY_PATH) != 0 {
            return Err(Errno::INVAL);
        }
        let (from, to) = (self.route(from)?, self.route(to)?);
        let _turn = self.office.turns.with_others();
        let Some(file) = self.file_to_link(from, flags)? else {
            return Ok(Reply::LetThrough);
        };
        let kind = FileType::from_raw_mode(rustix::fs::fstat(&file)?.st_mode);
        let named = self.caller.proc.path_of(&file).map_err(|_| Errno::XDEV)?;
        self.make(&to, kind, |spot| {
            // That is what a mount answers, and programs then copy the file.
            if self.office.judge.on_writing(&named).is_some() {
                return Err(Errno::XDEV);
            }
            self.caller.proc.link(&file, &spot.folder, &spot.name)
        })
    }

    fn file_to_link(&self, route: Route, flags: i32) -> Result<Option<OwnedFd>> {
        if route.text.is_empty() && flags & libc::AT_EMPTY_PATH != 0 {
            return Ok(route.start);
        }
        let follows = flags & libc::AT_SYMLINK_FOLLOW != 0;
        let handle = OFlags::PATH | OFlags::CLOEXEC;
        let open =
            |spot: Spot, flags| rustix::fs::openat(spot.folder, spot.name, flags, Mode::empty());
        match route.follow(&self.caller, follows)? {
            Destination::Spot(spot) => open(spot, handle | OFlags::NOFOLLOW).map(Some),
            Destination::Blocked { error, .. } => Err(error),
            Destination::Descriptor(number) if follows => Ok(self.caller.place(number).ok()),
            // `/proc/PID/fd/N`, perhaps.
            _ => match route.follow(&self.caller, false)? {
                Destination::Spot(spot) if is_in_own_proc(&spot.folder) => {
                    open(spot, handle).map(Some)
                }
                _ => Ok(route.folder(&self.caller)),
            },
        }
    }

    pub fn rename(&self, from: Name, to: Name, flags: RenameFlags) -> Answer {
        let (from, to) = (self.route(from)?, self.route(to)?);
        let _turn = self.office.turns.alone();
        let from = match from.follow(&self.caller, false)? {
            Destination::Spot(spot) => spot,
            Destination::Blocked { path, error } => {
                self.report_if_hidden(&path, Some(path.clone()), false);
                return Err(error);
            }
            _ => return Ok(Reply::LetThrough),
        };
        let Some(to) = self.site(&to, false, false)? else {
            return Ok(Reply::LetThrough);
        };
        if flags.is_empty() && self.amends_git_settings(&from, &to) {
            return Ok(Reply::Done);
        }
        self.permit_move(&from, &to)?;
        if flags.contains(RenameFlags::EXCHANGE) {
            self.permit_move(&to, &from)?;
        }
        self.caller.confirm()?;
        let moved =
            rustix::fs::renameat_with(&from.folder, &from.name, &to.folder, &to.name, flags);
        if moved == Err(Errno::BUSY)
            && let Some(denial) = self.office.judge.pinning(&from)
        {
            self.report_write(&denial, false, None);
        }
        moved.map(|()| Reply::Done)
    }

    /// Git saves its settings by renaming their lock. `run` judges the new text, and copies it.
    fn amends_git_settings(&self, from: &Spot, to: &Spot) -> bool {
        let is_saving = self.office.plan.git_settings.as_ref() == Some(&to.path)
            && from.path.as_str().strip_suffix(".lock") == Some(to.path.as_str());
        is_saving && self.caller.confirm().is_ok() && {
            self.report(Report::AmendGitSettings(to.path.to_string()));
            self.office.run.receive().unwrap_or(false)
        }
    }

    fn permit_move(&self, from: &Spot, to: &Spot) -> Result<()> {
        match self.office.judge.on_moving(from, to)? {
            Some(denial) => Err(self.refuse(&denial, to, from.is(FileType::Directory))),
            None => Ok(()),
        }
    }
}

/// Follows no link, and waits for nothing, whatever has been put at `spot` since it was judged.
fn open_at_once(spot: &Spot, flags: OFlags, mode: Mode) -> Result<OwnedFd> {
    let careful = flags | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = rustix::fs::openat2(
        &spot.folder,
        &spot.name,
        careful,
        mode,
        ResolveFlags::NO_SYMLINKS,
    )?;
    if !flags.contains(OFlags::NONBLOCK) {
        rustix::fs::fcntl_setfl(&file, flags)?;
    }
    Ok(file)
}
