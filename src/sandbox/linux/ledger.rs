//! Each run's list of its placeholders, by which a later run clears up after a killed one.
//!
//! A list is locked for as long as its run lives. It is only a hint: without one, a placeholder that is
//! left over goes with the next run that needs the same.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::host::Layout;
use crate::pattern::AbsPath;

pub struct Ledger {
    /// None where there is no home to keep it in.
    folder: Option<PathBuf>,
    list: Option<NamedTempFile>,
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

impl Ledger {
    pub fn new(layout: &Layout) -> Self {
        Self {
            folder: Path::new(layout.home.as_str())
                .is_dir()
                .then(|| folder(layout)),
            list: None,
        }
    }

    pub fn note(&mut self, path: &AbsPath) {
        if let Some(folder) = self.folder.take() {
            self.list = new_list(folder).ok();
        }
        self.list
            .take_if(|list| list.write_all(format!("{path}\0").as_bytes()).is_err());
    }

    pub fn close(&mut self) {
        self.list = None;
    }

    /// Calls `clear` for each path that a dead run has listed, the latest first.
    pub fn sweep(layout: &Layout, clear: impl Fn(&Path)) {
        for entry in folder(layout).read_dir().into_iter().flatten().flatten() {
            let is_file = entry.file_type().is_ok_and(|kind| kind.is_file());
            let Some(Ok(list)) = is_file.then(|| File::open(entry.path())) else {
                continue;
            };
            // An empty list may be a new one that is about to be locked.
            if list.metadata().is_ok_and(|found| found.len() > 0) && list.try_lock().is_ok() {
                let paths = fs::read(entry.path()).unwrap_or_default();
                let paths = paths.rsplit(|byte| *byte == 0).skip(1);
                paths.for_each(|path| clear(Path::new(OsStr::from_bytes(path))));
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
