//! A writable file in a hidden folder is a mount of that very file. Once the machine has replaced
//! it, writes inside would go to a file that has no name, so the new one is mounted in its place.

use rustix::fs::{CWD, FileType, Stat};

use super::channel::Handles;
use super::mounts;
use crate::diagnostic::Result;
use crate::pattern::AbsPath;

/// Where the machine has no file any more, writes fail from then on.
pub fn keep_current(handles: &Handles, path: &AbsPath) -> Result<()> {
    let identity = |found: Stat| (found.st_dev, found.st_ino);
    let look = |place: rustix::io::Result<_>| place.and_then(rustix::fs::fstat).ok();
    let inside = look(mounts::locate(
        &handles.root,
        path.as_str().trim_start_matches('/'),
    ));
    let outside = look(mounts::locate(CWD, path.as_str()));
    let outside = outside.filter(|found| FileType::from_raw_mode(found.st_mode).is_file());
    let is_stale = inside.is_some_and(|inside| match outside {
        Some(outside) => identity(outside) != identity(inside),
        None => inside.st_nlink == 0,
    });
    if is_stale {
        mounts::show_anew(handles, path, outside.is_some())?;
    }
    Ok(())
}
