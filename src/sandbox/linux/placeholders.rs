//! What stands at missing denied paths while commands run.
//!
//! Removing a placeholder lifts the deny in every sandbox that has a mount on it. So each run holds
//! a shared lock on it, and it goes with whoever can lock it alone. It is known by its sticky bit,
//! which is set as it is made, and so are the folders that were made on the way to it.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File, Metadata, Permissions, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

use nix::libc;

use super::descriptors;
use super::helper::Helper;
use super::placeholder_list::PlaceholderList;
use crate::backend::launch::{IGNORE_FILE, Placeholder};
use crate::diagnostic::{Failure, Result};
use crate::host::Layout;
use crate::pattern::AbsPath;
use crate::sandbox::context::Context;

const STICKY: u32 = 0o1000;
const SHARED: u32 = 0o022;
/// A folder that holds an ignored file is one that `git clean` and `git stash -u` leave alone.
const IGNORE_TEXT: &str = "# `fencec run` keeps this path from being made, and removes this \
    folder when it ends.\n/.gitignore\n";
/// Another run may be removing the very placeholder that this one wants.
const ATTEMPTS: u32 = 2000;
/// How the name of a placeholder file starts until it is whole.
const DRAFT: &str = ".fencec";
/// A dying process lets go of its files one by one.
const TIME_TO_UNLOCK: Duration = Duration::from_millis(20);

pub struct Placeholders {
    held: Vec<(AbsPath, File)>,
    /// One that could not be finished.
    half_made: Option<AbsPath>,
    list: PlaceholderList,
}

impl Placeholders {
    pub fn new(layout: &Layout) -> Self {
        Self {
            held: Vec::new(),
            half_made: None,
            list: PlaceholderList::new(layout),
        }
    }

    pub fn paths(&self) -> Vec<AbsPath> {
        self.held.iter().map(|(path, _)| path.clone()).collect()
    }

    /// Makes or joins a placeholder, unless something real is there or nothing can be made.
    pub fn hold(&mut self, path: &AbsPath, placeholder: Placeholder) -> Result<()> {
        let on_disk = Path::new(path.as_str());
        if on_disk
            .symlink_metadata()
            .is_ok_and(|found| !(is_marked(&found) || found.is_dir() && adopt(on_disk)))
        {
            return Ok(());
        }
        self.list.note(path);
        descriptors::make_room(self.held.len());
        for attempt in 0..ATTEMPTS {
            match acquire(on_disk, placeholder) {
                Ok(lock) => {
                    self.held.extend(lock.map(|lock| (path.clone(), lock)));
                    return Ok(());
                }
                Err(error) => match error.kind() {
                    ErrorKind::NotFound | ErrorKind::WouldBlock => {
                        std::thread::sleep(Duration::from_millis(attempt.min(5).into()));
                    }
                    ErrorKind::PermissionDenied
                    | ErrorKind::ReadOnlyFilesystem
                    | ErrorKind::NotADirectory => {
                        return Ok(());
                    }
                    _ => {
                        self.half_made = Some(path.clone());
                        return Err(error).context(format_args!("put a placeholder at {path}"));
                    }
                },
            }
        }
        Err(Failure(format!(
            "cannot put a placeholder at {path}: another process keeps it locked"
        )))
    }

    /// Only for when every process of the sandbox is gone.
    pub fn release(&mut self) {
        for (path, lock) in self.held.iter().rev() {
            // What cannot be removed now is met again by the next run.
            let _ = lock
                .unlock()
                .and_then(|()| remove_if_unused(Path::new(path.as_str()), lock));
            let _ = lock.unlock();
        }
        let _ = descriptors::close_later(self.held.drain(..).map(|(_, lock)| lock).collect());
        self.list.close();
        self.half_made
            .take()
            .inspect(|path| clear(Path::new(path.as_str())));
    }
}

impl Drop for Placeholders {
    fn drop(&mut self) {
        self.release();
    }
}

/// Removes what killed runs have left.
pub fn sweep(layout: &Layout) {
    PlaceholderList::sweep(layout, clear);
}

/// A process that sweeps if `run` is killed, from before the first placeholder is made.
pub fn janitor(layout: &Layout) -> Result<Helper> {
    Helper::start(|run| {
        // Each later fork holds the other end too, so it is closed only when all of them are gone.
        let _ = run.receive::<()>();
        std::thread::sleep(TIME_TO_UNLOCK);
        sweep(layout);
    })
}

fn clear(path: &Path) {
    remove_drafts(path.parent().unwrap_or(path));
    let marked = open(path)
        .ok()
        .filter(|file| file.metadata().is_ok_and(|found| is_marked(&found)));
    match marked {
        Some(file) => _ = remove_if_unused(path, &file),
        None => remove_made_folders(path),
    }
}

/// A run whose draft this takes away makes another.
fn remove_drafts(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let is_draft = entry
            .file_name()
            .as_encoded_bytes()
            .starts_with(DRAFT.as_bytes());
        if is_draft && entry.metadata().is_ok_and(|found| is_marked(&found)) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// The sticky bit has a use only where others may write, so elsewhere nobody else sets it.
fn is_marked(found: &Metadata) -> bool {
    found.mode() & (STICKY | SHARED) == STICKY && (found.is_dir() || found.is_file())
}

/// The emitted script's placeholders hold markers, whose names end in the length of the topmost
/// path made.
fn scripts_marker(folder: &Path) -> Option<usize> {
    let names = folder
        .read_dir()
        .ok()?
        .flatten()
        .map(|entry| entry.file_name());
    let length = |name: OsString| {
        name.to_str()?
            .strip_prefix(".fencec-")?
            .split_once('-')?
            .1
            .parse()
            .ok()
    };
    names
        .filter(|name| name != IGNORE_FILE)
        .map(length)
        .collect::<Option<Vec<_>>>()?
        .pop()
}

/// Marks a placeholder of the script's as one that runs share too. Returns whether it was one.
fn adopt(folder: &Path) -> bool {
    let made = scripts_marker(folder).unwrap_or(usize::MAX);
    folder
        .ancestors()
        .take_while(|at| at.as_os_str().len() >= made)
        .filter(|at| mark(at, true).is_ok())
        .count()
        > 0
}

fn open(path: &Path) -> io::Result<File> {
    File::options()
        .read(true)
        .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
        .open(path)
}

fn is_at(path: &Path, file: &File) -> io::Result<bool> {
    let (named, opened) = (path.symlink_metadata()?, file.metadata()?);
    Ok((named.dev(), named.ino()) == (opened.dev(), opened.ino()))
}

fn acquire(path: &Path, placeholder: Placeholder) -> io::Result<Option<File>> {
    let is_new = match make(path, placeholder) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => false,
        made => made.map(|()| true)?,
    };
    if !is_new && !is_marked(&path.symlink_metadata()?) {
        return Ok(None);
    }
    let lock = open(path)?;
    lock.try_lock_shared()?;
    if !is_at(path, &lock)? {
        return Err(ErrorKind::NotFound.into());
    }
    if lock.metadata()?.is_dir() {
        match File::create_new(path.join(IGNORE_FILE)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            file => file?.write_all(IGNORE_TEXT.as_bytes())?,
        }
    }
    Ok(Some(lock))
}

fn make(path: &Path, placeholder: Placeholder) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    if !folder.exists() {
        DirBuilder::new()
            .mode(STICKY | 0o755)
            .recursive(true)
            .create(folder)?;
    }
    match placeholder {
        Placeholder::Folder => DirBuilder::new().mode(STICKY | 0o755).create(path),
        Placeholder::File(text) => {
            let permissions = Permissions::from_mode(STICKY | 0o644);
            let mut file = tempfile::Builder::new()
                .prefix(DRAFT)
                .permissions(permissions)
                .tempfile_in(folder)?;
            file.write_all(text.as_bytes())?;
            file.persist_noclobber(path)
                .map(drop)
                .map_err(|failed| failed.error)
        }
    }
}

/// What the machine has written there in the meantime stays.
fn remove_if_unused(path: &Path, file: &File) -> io::Result<()> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => return Ok(()),
        locked => locked?,
    }
    if !is_at(path, file)? {
        return Ok(());
    }
    let text = |file: &File| io::read_to_string(file.take(IGNORE_TEXT.len() as u64 + 1));
    let is_gone = if file.metadata()?.is_dir() {
        let ignore_file = path.join(IGNORE_FILE);
        if open(&ignore_file)
            .and_then(|own| text(&own))
            .is_ok_and(|own| own == IGNORE_TEXT || own.is_empty())
        {
            fs::remove_file(ignore_file)?;
        }
        fs::remove_dir(path).is_ok()
    } else {
        text(file).is_ok_and(|own| Placeholder::TEXTS.contains(&own.as_str()))
            && fs::remove_file(path).is_ok()
    };
    if !is_gone && scripts_marker(path).is_none() {
        mark(path, false)?;
    }
    remove_made_folders(path);
    Ok(())
}

fn remove_made_folders(placeholder: &Path) {
    let has_mark = |path: &Path| path.symlink_metadata().is_ok_and(|found| is_marked(&found));
    for folder in placeholder
        .ancestors()
        .skip(1)
        .skip_while(|folder| !folder.exists())
        .take_while(|at| has_mark(at))
    {
        let holds_placeholders = || {
            folder
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .any(|entry| has_mark(&entry.path()))
        };
        if fs::remove_dir(folder).is_err() && !holds_placeholders() {
            let _ = mark(folder, false);
        }
    }
}

fn mark(path: &Path, is_marked: bool) -> io::Result<()> {
    let file = open(path)?;
    let mode = file.metadata()?.mode();
    file.set_permissions(Permissions::from_mode(if is_marked {
        mode & !SHARED | STICKY
    } else {
        mode & !STICKY
    }))
}
