//! Standard output, standard error and files.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::{Failure, Result, Status};
use crate::diagnostic::cause;
use crate::diagnostic::printable;

/// A reader that has seen enough and closed the pipe is no failure.
pub fn out(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure(format!(
            "cannot write to standard output: {}",
            cause(&error)
        ))),
        _ => Ok(()),
    }
}

pub fn err(text: &str) {
    // There is nowhere left to report that this failed.
    let _ = io::stderr().write_all(text.as_bytes());
}

pub fn fail(Failure(message): Failure) -> Status {
    err(&format!("error: {}\n", printable(&message)));
    Status::NotAsked
}

/// Writes a file whole or not at all. A link stays a link, and a file never gains permissions.
pub fn write_file(path: &Path, text: &str, mode: u32) -> Result<()> {
    let write = || {
        let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let existing = fs::metadata(&real).ok();
        if existing.as_ref().is_some_and(|found| !found.is_file()) {
            return fs::write(path, text);
        }
        let mode = existing.map_or(mode, |found| found.permissions().mode() & (mode | 0o700));
        let folder = real
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let mut file = tempfile::Builder::new()
            .prefix(".fencec")
            .permissions(fs::Permissions::from_mode(mode))
            .tempfile_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(&real).map(drop).map_err(|failed| failed.error)
    };
    write().map_err(|error| {
        Failure(format!(
            "cannot write {}: {}",
            path.display(),
            cause(&error)
        ))
    })
}
