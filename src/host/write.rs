//! Writes files whole or not at all.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::diagnostic::{Failure, Result, digest};

/// Before the user's mask.
pub const ORDINARY_FILE: u32 = 0o666;
pub const PRIVATE_FILE: u32 = 0o600;

/// A link stays a link, and a file never gains permissions.
pub fn write_file(path: &Path, text: &str, mode: u32) -> Result<()> {
    replace(path, text, mode).map_err(|error| cannot_write(path, &error))
}

/// Never in another file's place.
pub fn create_file(path: &Path, text: &str) -> Result<()> {
    let draft = draft_beside(path, text, ORDINARY_FILE);
    let created = draft.and_then(|draft| Ok(draft.persist_noclobber(path)?));
    created
        .map(drop)
        .map_err(|error| cannot_write(path, &error))
}

/// For fencec's own records, which only their user may read.
pub fn write_private_file(path: &Path, text: &str) -> Result<()> {
    path.parent().map_or(Ok(()), make_private_folder)?;
    write_file(path, text, PRIVATE_FILE)
}

pub fn make_private_folder(folder: &Path) -> Result<()> {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    made.map_err(|error| Failure::cannot(format_args!("make {}", folder.display()), &error))
}

/// Clears away what killed writers of `path` left beside it. Nobody else may be writing it.
pub fn remove_drafts(path: &Path) {
    let prefix = draft_prefix(path);
    let beside = path.parent().and_then(|folder| fs::read_dir(folder).ok());
    for entry in beside.into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(&prefix) {
            // One that stays does no harm.
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn draft_prefix(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    format!(".fencec-{:.8}-", digest(name.as_ref()))
}

fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    Failure::cannot(format_args!("write {}", path.display()), error)
}

fn replace(path: &Path, text: &str, mode: u32) -> io::Result<()> {
    let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mode = match fs::metadata(&real) {
        Ok(found) if !found.is_file() => return fs::write(path, text),
        Ok(found) => found.permissions().mode() & (mode | 0o700),
        Err(_) => mode,
    };
    draft_beside(&real, text, mode)?.persist(&real)?;
    Ok(())
}

fn draft_beside(path: &Path, text: &str, mode: u32) -> io::Result<NamedTempFile> {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty());
    let mut draft = tempfile::Builder::new()
        .prefix(&draft_prefix(path))
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(folder.unwrap_or(Path::new(".")))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft)
}
