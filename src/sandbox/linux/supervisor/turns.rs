//! Turn-taking among one user's supervisors. Without it, one run could rename a folder between
//! another's judging a name in it and making that name.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use nix::libc;

use crate::host::Layout;

/// No command can open it to hold the lock: not for reading, and its folder is read-only inside.
const WRITE_ONLY: u32 = 0o200;

/// None where there is no home to keep the file in.
pub struct Turns(Option<File>);

pub struct Turn<'a>(Option<&'a File>);

impl Turns {
    pub fn open(layout: &Layout) -> Self {
        let has_home = Path::new(layout.home.as_str()).is_dir();
        Self(has_home.then(|| open(layout).ok()).flatten())
    }

    /// For making a name, which moves nothing.
    pub fn with_others(&self) -> Turn<'_> {
        // NFS shares a lock only among readers.
        self.take(|file| file.lock_shared().or_else(|_| file.lock()))
    }

    pub fn alone(&self) -> Turn<'_> {
        self.take(File::lock)
    }

    fn take(&self, lock: fn(&File) -> io::Result<()>) -> Turn<'_> {
        Turn(self.0.as_ref().filter(|file| lock(file).is_ok()))
    }
}

fn open(layout: &Layout) -> io::Result<File> {
    let folder = layout.records();
    DirBuilder::new()
        .mode(0o700)
        .recursive(true)
        .create(&folder)?;
    File::options()
        .append(true)
        .create(true)
        .mode(WRITE_ONLY)
        .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
        .open(folder.join("turns"))
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        // It fails only for a file that is not open.
        let _ = self.0.map(File::unlock);
    }
}
