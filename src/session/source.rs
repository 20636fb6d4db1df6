//! Finds and reads text: from a file, from standard input, or from a git revision.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use crate::backend::{Model, Scope, Target};
use crate::diagnostic::{Failure, Result, cause};
use crate::host::{Git, Layout, Machine, Os, Real, absolute, current_folder, own_home, work_tree};
use crate::pattern::AbsPath;
use crate::policy::resolve::{Document, Loader};
use crate::syntax::LARGEST_FILE;

pub const DEFAULT_NAME: &str = "policy.fence";
/// An administrator's, where no user can write.
pub const MACHINES_OWNER_FILE: &str = "/etc/fencec/owner.fence";
/// Enough to tell that a text is too large, byte-order mark included.
const MOST_READ: usize = LARGEST_FILE + 4;

/// The error says in a few words what went wrong.
type Reading<T> = std::result::Result<T, String>;

/// A file, `-` or `git:REV:PATH`.
pub fn read(source: &Path) -> Result<Document> {
    let found = match source.to_str() {
        Some("-") => read_limited(io::stdin()).map(|bytes| unsaved("<stdin>", bytes)),
        Some(text) if text.starts_with("git:") => from_git(text),
        _ => file(source),
    };
    found.map_err(|why| Failure(format!("cannot read {}: {why}", source.display())))
}

/// `key` is that of a document.
pub fn is_machines_owner_file(key: &str) -> bool {
    fs::canonicalize(MACHINES_OWNER_FILE).is_ok_and(|real| real.as_os_str() == key)
}

/// The same, for a file that is no policy.
pub fn text(source: &Path) -> Result<String> {
    let bytes = read(source)?.bytes;
    let why = if bytes.len() > LARGEST_FILE {
        "it is too large"
    } else {
        "it is not UTF-8"
    };
    let text = String::from_utf8(bytes)
        .ok()
        .filter(|text| text.len() <= LARGEST_FILE);
    text.ok_or_else(|| Failure(format!("{}: {why}", source.display())))
}

/// A tool's own file, read as what the tool would enforce.
pub fn model(target: Target, file: &Path, scope: Scope, machine: &dyn Machine) -> Result<Model> {
    let model = target.read_settings(&text(file)?, scope, machine);
    model.map_err(|why| Failure(format!("{}: {why}", file.display())))
}

/// Where the name of a tool's file suggests that it is installed.
pub fn usual_scope(target: Target, file: &Path) -> Scope {
    let whole = std::path::absolute(file).unwrap_or_default();
    target
        .backend()
        .usual_scope(&whole, own_home().as_ref().map(AsRef::as_ref))
}

/// The name under which a sandbox protects a file that fencec writes. A device needs no protection.
pub fn protected_output(path: &Path) -> Result<Option<AbsPath>> {
    if path.starts_with("/dev") {
        Ok(None)
    } else {
        absolute(path).map(Some)
    }
}

/// The one `policy.fence` from the current folder up to the repository's root. Two are refused, so
/// that nobody can shadow the real one. Outside a repository only the current folder counts.
pub fn find() -> Result<PathBuf> {
    match candidates(current_folder()?.as_ref()).as_slice() {
        [only] => Ok(only.clone()),
        [] => Err(Failure(format!(
            "there is no {DEFAULT_NAME} in this folder, or above it in a repository; \
             `fencec init` writes one, or name a policy with --policy"
        ))),
        [first, second, ..] => Err(Failure(format!(
            "both {} and {} could be the policy; name one with --policy",
            first.display(),
            second.display()
        ))),
    }
}

/// Each `policy.fence` that counts in `folder`, relative to it.
pub fn candidates(folder: &Path) -> Vec<PathBuf> {
    let top = work_tree(folder).unwrap_or(folder);
    let depth = folder.components().count() - top.components().count();
    let names = (0..=depth).map(|up| PathBuf::from("../".repeat(up) + DEFAULT_NAME));
    names
        .filter(|name| folder.join(name).symlink_metadata().is_ok())
        .collect()
}

/// Finds an include beside the text that names it: on the disk, or in the same revision.
pub struct Disk;

impl Loader for Disk {
    fn include(&self, from: &Document, path: &str) -> Reading<Document> {
        if from.path.is_some() {
            // Beside the real file, wherever a link to it stands.
            let found = file(&beside(&from.key, path))?;
            let name = without_dots(&beside(&from.name, path))
                .display()
                .to_string();
            return Ok(Document { name, ..found });
        }
        let in_git = from
            .name
            .strip_prefix("git:")
            .and_then(|rest| rest.split_once(':'));
        let Some((revision, including)) = in_git else {
            return file(Path::new(path));
        };
        let start = if including.starts_with("./") {
            "./"
        } else {
            ""
        };
        let included = without_dots(&beside(including, path));
        from_git(&format!("git:{revision}:{start}{}", included.display()))
    }
}

fn beside(file: &str, path: &str) -> PathBuf {
    Path::new(file).parent().unwrap_or(Path::new("")).join(path)
}

pub fn file(path: &Path) -> Reading<Document> {
    let real = fs::canonicalize(path).map_err(|error| cause(&error))?;
    if real.is_dir() {
        return Err("it is a folder".to_owned());
    }
    // Opening a FIFO or a device could wait for ever.
    if !real.is_file() {
        return Err("it is not a regular file; `-` reads standard input".to_owned());
    }
    let key = real.to_str().ok_or("its path is not UTF-8")?.to_owned();
    let bytes = read_limited(File::open(&real).map_err(|error| cause(&error))?)?;
    // The name that the user knows, unless a `..` after a link makes that another file.
    let as_named = std::path::absolute(path)
        .ok()
        .map(|path| without_dots(&path));
    let as_named = as_named.filter(|path| fs::canonicalize(path).is_ok_and(|own| own == real));
    Ok(Document {
        name: path.display().to_string(),
        key,
        path: as_named.or(Some(real)),
        bytes,
    })
}

fn from_git(source: &str) -> Reading<Document> {
    let object = source
        .strip_prefix("git:")
        .filter(|object| object.contains(':') && !object.starts_with('-'))
        .ok_or("the form is git:REV:PATH")?;
    read_object(object)
        .map(|bytes| unsaved(source, bytes))
        .map_err(|Failure(why)| why)
}

fn read_object(object: &str) -> Result<Vec<u8>> {
    let here = current_folder()?;
    let machine = Real::without_repository(Layout::of_this_process(
        Os::CURRENT,
        own_home(),
        here.clone(),
    ));
    Git::as_the_user(&machine, here.as_ref())?.bytes(&["cat-file", "blob", object], MOST_READ)
}

fn unsaved(name: &str, bytes: Vec<u8>) -> Document {
    Document {
        bytes,
        ..Document::in_memory(name, "")
    }
}

fn read_limited(reader: impl Read) -> Reading<Vec<u8>> {
    let mut bytes = Vec::new();
    reader
        .take(MOST_READ as u64)
        .read_to_end(&mut bytes)
        .map_err(|error| cause(&error))?;
    Ok(bytes)
}

/// Without `.`, and without `..` where a name stands before it.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if part == Component::ParentDir && plain.file_name().is_some() {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
