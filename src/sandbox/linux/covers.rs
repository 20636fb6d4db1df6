//! Mounts in a sandbox that is up. A short-lived process makes them from outside, by right of having
//! made the sandbox's user namespace, so nothing inside ever holds a capability.

use std::io;
use std::os::fd::{AsFd, OwnedFd};

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;
use rustix::mount::{FsMountFlags, FsOpenFlags, MountAttrFlags, MoveMountFlags, OpenTreeFlags};
use rustix::thread::move_into_link_name_space;

use super::channel::Handles;
use super::sys;
use super::worker::Worker;
use crate::backend::Access;
use crate::backend::launch::{InnerMounts, Pins, Protection};
use crate::pattern::AbsPath;
use crate::sandbox::{Context, Result};

/// For before the command starts. None if bwrap leaves nothing to do.
pub fn prepare(
    InnerMounts {
        pins,
        protections: covers,
    }: &InnerMounts,
) -> Result<Option<Worker>> {
    if covers.is_empty() {
        return Ok(None);
    }
    inside(|| {
        for Pins {
            mount: top,
            folders,
        } in pins
        {
            pin(top, folders).context(format_args!("pin the folders in {top}"))?;
        }
        covers.iter().try_for_each(|cover| {
            unless_gone(put(cover)).context(format_args!("protect {}", cover.path))
        })
    })
    .map(Some)
}

/// A build may be clearing away what a wildcard has just matched. If it returns, the keeper sees to it.
fn unless_gone(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| {
        if error.kind() == io::ErrorKind::NotFound {
            Ok(())
        } else {
            Err(error)
        }
    })
}

/// While the command runs.
pub fn renew(handles: &Handles, cover: &Protection) -> Result<()> {
    let renew = || {
        put(cover).and_then(|()| {
            cover
                .path
                .ancestors()
                .try_for_each(|folder| pin_late(&folder))
        })
    };
    let worker = inside(|| renew().context(format_args!("protect {} again", cover.path)))?;
    worker.begin(handles).and_then(|()| worker.outcome())
}

fn inside(work: impl FnOnce() -> Result<()>) -> Result<Worker> {
    let enter = |handles: Handles| -> io::Result<()> {
        move_into_link_name_space(sys::owner(&handles.mount_namespace)?.as_fd(), None)?;
        Ok(move_into_link_name_space(
            handles.mount_namespace.as_fd(),
            None,
        )?)
    };
    Worker::prepare(|handles| {
        enter(handles)
            .context("enter the sandbox to mount there")
            .and_then(|()| work())
    })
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

fn put(Protection { path, access }: &Protection) -> io::Result<()> {
    let place = locate(CWD, path.as_str())?;
    let mount = match access {
        Access::Hidden if FileType::from_raw_mode(rustix::fs::fstat(&place)?.st_mode).is_dir() => {
            closed_folder()?
        }
        Access::Hidden => copy(&locate(CWD, "/dev/null")?)?,
        Access::Read | Access::Write => copy(&place)?,
    };
    sys::seal(&mount)?;
    attach(&mount, &place)
}

/// A mount point cannot be renamed, even under a later mount. So any mount will do for a pin, and a
/// copy of the writable mount as it was goes over them all.
fn pin(top: &AbsPath, folders: &[AbsPath]) -> io::Result<()> {
    let (top, any_folder) = (locate(CWD, top.as_str())?, locate(CWD, "/dev/shm")?);
    let as_it_was = copy(&top)?;
    for folder in folders.iter().rev() {
        unless_gone(
            locate(CWD, folder.as_str())
                .map_err(Into::into)
                .and_then(|place| attach(&copy(&any_folder)?, &place)),
        )?;
    }
    attach(&as_it_was, &top)
}

/// Mounts a folder on itself if it could be renamed. The folder holds a cover, so removing it
/// fails; and it gets as far as "not empty" only where nothing else forbids it.
fn pin_late(folder: &AbsPath) -> io::Result<()> {
    let Some(parent) = folder.parent() else {
        return Ok(());
    };
    match rustix::fs::unlinkat(
        locate(CWD, parent.as_str())?,
        folder.name(),
        AtFlags::REMOVEDIR,
    ) {
        Err(Errno::BUSY | Errno::ROFS) => Ok(()),
        _ => locate(CWD, folder.as_str())
            .map_err(Into::into)
            .and_then(|place| attach(&copy(&place)?, &place)),
    }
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
