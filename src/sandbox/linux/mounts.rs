//! Mounts in a sandbox that is up. One of `run`'s processes makes them from outside, by right of
//! having made the sandbox's user namespace, so nothing inside ever holds a capability.

use std::io;
use std::os::fd::{AsFd, OwnedFd};

use nix::sched::CloneFlags;
use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;
use rustix::mount::{
    FsMountFlags, FsOpenFlags, MountAttrFlags, MoveMountFlags, OpenTreeFlags, UnmountFlags,
};
use rustix::thread::move_into_link_name_space;

use super::channel::Handles;
use super::sys::{self, Reach};
use super::worker::Worker;
use crate::backend::Access;
use crate::backend::launch::{InnerMounts, MASK, Pins, Protection};
use crate::diagnostic::Result;
use crate::pattern::AbsPath;
use crate::sandbox::context::Context;

/// For a start without a supervisor. None if bwrap leaves nothing to do.
pub fn prepare(inner: &InnerMounts) -> Result<Option<Worker>> {
    if inner.is_empty() {
        return Ok(None);
    }
    Worker::prepare(|handles| enter_and_mount(&handles.mount_namespace, inner)).map(Some)
}

/// For before the command starts. This process stays in the sandbox's mounts.
pub fn enter_and_mount(mount_namespace: &OwnedFd, inner: &InnerMounts) -> Result<()> {
    enter(mount_namespace)?;
    // First, since the pins copy these mounts as they are.
    for folder in &inner.to_seal {
        seal(folder).context(format_args!("make {folder} read-only"))?;
    }
    for pins in &inner.pins {
        pin(pins).context(format_args!("pin the folders in {}", pins.mount))?;
    }
    for protection in &inner.protections {
        unless_gone(protect(protection)).context(format_args!("protect {}", protection.path))?;
    }
    Ok(())
}

/// A build may be clearing away what a wildcard has just matched. If it returns, the watcher sees
/// to it.
fn unless_gone(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// For while the command runs.
pub fn renew(handles: &Handles, protection: &Protection) -> Result<()> {
    let worker = Worker::prepare(|handles| {
        enter(&handles.mount_namespace)?;
        protect_and_pin(protection).context(format_args!("protect {} again", protection.path))
    })?;
    worker.run(handles)
}

fn protect_and_pin(protection: &Protection) -> io::Result<()> {
    protect(protection)?;
    for folder in protection.path.ancestors() {
        pin_late(&folder)?;
    }
    Ok(())
}

fn enter(mount_namespace: &OwnedFd) -> Result<()> {
    let move_in = || -> io::Result<()> {
        move_into_link_name_space(sys::owner(mount_namespace)?.as_fd(), None)?;
        Ok(move_into_link_name_space(mount_namespace.as_fd(), None)?)
    };
    move_in().context("enter the sandbox to mount there")
}

/// Takes away the mount of a writable file, and if the machine `has_file` mounts that instead.
pub fn show_anew(handles: &Handles, path: &AbsPath, has_file: bool) -> Result<()> {
    let worker = Worker::prepare(|handles| {
        replace(&handles.mount_namespace, path, has_file).context(format_args!("mount {path} anew"))
    })?;
    worker.run(handles)
}

fn replace(mount_namespace: &OwnedFd, path: &AbsPath, has_file: bool) -> io::Result<()> {
    // Only in a copy of the machine's mounts may this process take hold of one.
    move_into_link_name_space(sys::owner(mount_namespace)?.as_fd(), None)?;
    nix::sched::unshare(CloneFlags::CLONE_NEWNS)?;
    let file = has_file
        .then(|| copy(&locate(CWD, path.as_str())?))
        .transpose()?;
    move_into_link_name_space(mount_namespace.as_fd(), None)?;
    // It is gone already if the machine had no file for a while.
    let _ = rustix::mount::unmount(path.as_str(), UnmountFlags::DETACH | UnmountFlags::NOFOLLOW);
    file.map_or(Ok(()), |file| attach(&file, &locate(CWD, path.as_str())?))
}

/// Follows no link, since the command may have made one.
pub fn locate(root: impl AsFd, path: &str) -> rustix::io::Result<OwnedFd> {
    rustix::fs::openat2(
        root,
        path,
        OFlags::PATH | OFlags::CLOEXEC,
        Mode::empty(),
        ResolveFlags::NO_SYMLINKS,
    )
}

fn seal(folder: &AbsPath) -> io::Result<()> {
    sys::make_read_only(&locate(CWD, folder.as_str())?, Reach::OneMount)
}

fn protect(Protection { path, access }: &Protection) -> io::Result<()> {
    let place = locate(CWD, path.as_str())?;
    let mount = match access {
        Access::Hidden if FileType::from_raw_mode(rustix::fs::fstat(&place)?.st_mode).is_dir() => {
            closed_folder()?
        }
        Access::Hidden => copy(&locate(CWD, MASK)?)?,
        Access::Read | Access::Write => copy(&place)?,
    };
    sys::make_read_only(&mount, Reach::WholeTree)?;
    attach(&mount, &place)
}

/// A mount point cannot be renamed, even under a later mount. So any mount will do for a pin, and a
/// copy of the writable mount as it was goes over them all.
fn pin(pins: &Pins) -> io::Result<()> {
    let top = locate(CWD, pins.mount.as_str())?;
    let any_folder = locate(CWD, "/dev/shm")?;
    let as_it_was = copy(&top)?;
    for folder in pins.folders.iter().rev() {
        unless_gone(mount_copy(&any_folder, folder))?;
    }
    attach(&as_it_was, &top)
}

fn mount_copy(source: &OwnedFd, folder: &AbsPath) -> io::Result<()> {
    let place = locate(CWD, folder.as_str())?;
    attach(&copy(source)?, &place)
}

/// Mounts a folder on itself if it could be renamed. The folder holds a protection, so removing it
/// fails; and it gets as far as "not empty" only where nothing else forbids it.
fn pin_late(folder: &AbsPath) -> io::Result<()> {
    let Some(parent) = folder.parent() else {
        return Ok(());
    };
    let removed = rustix::fs::unlinkat(
        locate(CWD, parent.as_str())?,
        folder.name(),
        AtFlags::REMOVEDIR,
    );
    if let Err(Errno::BUSY | Errno::ROFS) = removed {
        return Ok(());
    }
    let place = locate(CWD, folder.as_str())?;
    attach(&copy(&place)?, &place)
}

fn copy(place: &OwnedFd) -> io::Result<OwnedFd> {
    let whole = OpenTreeFlags::AT_EMPTY_PATH | OpenTreeFlags::AT_RECURSIVE;
    Ok(rustix::mount::open_tree(
        place,
        "",
        OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC | whole,
    )?)
}

fn closed_folder() -> io::Result<OwnedFd> {
    let tmpfs = rustix::mount::fsopen("tmpfs", FsOpenFlags::FSOPEN_CLOEXEC)?;
    rustix::mount::fsconfig_set_string(&tmpfs, "mode", "0")?;
    rustix::mount::fsconfig_create(&tmpfs)?;
    Ok(rustix::mount::fsmount(
        &tmpfs,
        FsMountFlags::FSMOUNT_CLOEXEC,
        MountAttrFlags::empty(),
    )?)
}

fn attach(mount: &OwnedFd, place: &OwnedFd) -> io::Result<()> {
    let by_descriptor =
        MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    Ok(rustix::mount::move_mount(
        mount,
        "",
        place,
        "",
        by_descriptor,
    )?)
}
