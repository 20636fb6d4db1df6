//! Each run's list of its placeholders, by which a later run clears up after a killed one.
//!
//! A list is locked for as long as its run lives. It is only a hint: without one, a placeholder
//! that is left over goes with the next run that needs the same.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::host::Layout;
use crate::pattern::AbsPath;

pub struct PlaceholderList {
    /// None where there is no home to keep it in.
    folder: Option<PathBuf>,
    file: Option<NamedTempFile>,
}

fn folder(layout: &Layout) -> PathBuf {
    layout.records().join("runs").as_str().into()
}

fn new_list(folder: PathBuf) -> io::Result<NamedTempFile> {
    DirBuilder::new()
        .mode(0o700)
        .recursive(true)
        .create(&folder)?;
    let list = tempfile::Builder::new()
        .prefix("run-")
        .append(true)
        .tempfile_in(folder)?;
    list.as_file().lock()?;
    Ok(list)
}

impl PlaceholderList {
    pub fn new(layout: &Layout) -> Self {
        let has_home = Path::new(layout.home.as_str()).is_dir();
        Self {
            folder: has_home.then(|| folder(layout)),
            file: None,
        }
    }

    /// The first call makes the file. One that cannot be written is given up.
    pub fn note(&mut self, path: &AbsPath) {
        if let Some(folder) = self.folder.take() {
            self.file = new_list(folder).ok();
        }
        if let Some(file) = &mut self.file
            && file.write_all(format!("{path}\0").as_bytes()).is_err()
        {
            self.file = None;
        }
    }

    pub fn close(&mut self) {
        self.file = None;
    }

    /// Calls `clear` for each path that a dead run has listed, the latest first.
    pub fn sweep(layout: &Layout, clear: impl Fn(&Path)) {
        let Ok(entries) = folder(layout).read_dir() else {
            return;
        };
        for entry in entries.flatten() {
            if !entry.file_type().is_ok_and(|kind| kind.is_file()) {
                continue;
            }
            let Ok(list) = File::open(entry.path()) else {
                continue;
            };
            // An empty list may be a new one that is about to be locked.
            if list.metadata().is_ok_and(|found| found.len() > 0) && list.try_lock().is_ok() {
                let paths = fs::read(entry.path()).unwrap_or_default();
                // What follows the last NUL is empty, or a path that was cut short.
                for path in paths.rsplit(|byte| *byte == 0).skip(1) {
                    clear(Path::new(OsStr::from_bytes(path)));
                }
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
