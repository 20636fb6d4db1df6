//! Finds and reads policy text: from a file, from standard input, or from a git revision.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Failure, Result};
use crate::backend::{Model, Scope};
use crate::diagnostic::cause;
use crate::host::{Machine, is_work_tree};
use crate::policy::Target;
use crate::policy::resolve::{Document, Loader};
use crate::syntax::LARGEST_FILE;

pub const DEFAULT_NAME: &str = "policy.fence";
/// Enough to tell that a text is too large, byte-order mark included.
const MOST_READ: usize = LARGEST_FILE + 4;

pub fn read(source: &Path) -> Result<Document> {
    let found = match source.to_str() {
        Some("-") => limited(io::stdin()).map(|bytes| Document {
            bytes,
            ..Document::in_memory("<stdin>", "")
        }),
        Some(text) if text.starts_with("git:") => from_git(text),
        _ => file(source),
    };
    found.map_err(|why| Failure(format!("cannot read {}: {why}", source.display())))
}

/// Reads a tool's own file as what the tool would enforce.
pub fn model(target: Target, file: &Path, scope: Scope, machine: &dyn Machine) -> Result<Model> {
    crate::backend::model(target, &text(file)?, scope, machine)
        .map_err(|why| Failure(format!("{}: {why}", file.display())))
}

pub fn text(file: &Path) -> Result<String> {
    let refusal = |why: &str| Failure(format!("{}: {why}", file.display()));
    match read(file)?.bytes {
        bytes if bytes.len() > LARGEST_FILE => Err(refusal("it is too large")),
        bytes => String::from_utf8(bytes).map_err(|_| refusal("it is not UTF-8")),
    }
}

/// The one `policy.fence` from the current folder up to the repository's root. Two are refused, so
/// that nobody can shadow the real one. Outside a repository only the current folder counts.
pub fn find(current: &Path) -> Result<PathBuf> {
    match candidates(current).as_slice() {
        [only] => Ok(only.clone()),
        [] => Err(Failure(format!(
            "there is no {DEFAULT_NAME} in this folder, or above it in a repository; `fencec init` writes one, or name a policy with --policy"
        ))),
        [first, second, ..] => Err(Failure(format!(
            "both {} and {} could be the policy; name one with --policy",
            first.display(),
            second.display()
        ))),
    }
}

/// Relative to `folder`.
pub fn candidates(folder: &Path) -> Vec<PathBuf> {
    let depth = folder.ancestors().position(is_work_tree).unwrap_or(0);
    let names = (0..=depth).map(|up| PathBuf::from("../".repeat(up) + DEFAULT_NAME));
    names
        .filter(|name| folder.join(name).symlink_metadata().is_ok())
        .collect()
}

/// The top of the repository that holds `path`.
pub fn repository(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| is_work_tree(folder))
}

pub struct Disk;

impl Loader for Disk {
    fn include(&self, from: &Document, path: &str) -> std::result::Result<Document, String> {
        let beside = |file: &str| Path::new(file).parent().unwrap_or(Path::new("")).join(path);
        match (
            &from.path,
            from.name
                .strip_prefix("git:")
                .and_then(|rest| rest.split_once(':')),
        ) {
            (None, Some((revision, file))) => {
                let start = if file.starts_with("./") { "./" } else { "" };
                from_git(&format!(
                    "git:{revision}:{start}{}",
                    tidy(&beside(file)).display()
                ))
            }
            // Beside the real file, wherever a link to it stands.
            (Some(_), _) => file(&beside(&from.key)).map(|found| Document {
                name: tidy(&beside(&from.name)).display().to_string(),
                ..found
            }),
            (None, None) => file(Path::new(path)),
        }
    }
}

pub fn file(path: &Path) -> std::result::Result<Document, String> {
    let real = fs::canonicalize(path).map_err(|error| cause(&error))?;
    // Opening a FIFO or a device could wait for ever.
    if !real.is_file() {
        return Err(if real.is_dir() {
            "it is a folder"
        } else {
            "it is not a regular file; `-` reads standard input"
        }
        .to_owned());
    }
    let key = real.to_str().ok_or("its path is not UTF-8")?.to_owned();
    let bytes = limited(File::open(&real).map_err(|error| cause(&error))?)?;
    let absolute = std::path::absolute(path)
        .map(|path| tidy(&path))
        .ok()
        .filter(|path| fs::canonicalize(path).is_ok_and(|own| own == real));
    Ok(Document {
        name: path.display().to_string(),
        key,
        path: absolute.or(Some(real)),
        bytes,
    })
}

fn from_git(source: &str) -> std::result::Result<Document, String> {
    let object = source
        .strip_prefix("git:")
        .filter(|object| object.contains(':') && !object.starts_with('-'))
        .ok_or("the form is git:REV:PATH")?;
    let failed = |error| format!("git: {}", cause(&error));
    let mut git = Command::new("git");
    git.args(["cat-file", "blob", object])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut git = git.spawn().map_err(failed)?;
    let bytes = limited(git.stdout.take().ok_or("git has no output")?)?;
    let output = git.wait_with_output().map_err(failed)?;
    // Git fails too when the rest of a large file is not wanted.
    if !output.status.success() && bytes.len() < MOST_READ {
        return Err(String::from_utf8_lossy(&output.stderr)
            .lines()
            .next()
            .unwrap_or("git failed")
            .trim_start_matches("fatal: ")
            .to_owned());
    }
    Ok(Document {
        bytes,
        ..Document::in_memory(source, "")
    })
}

fn limited(reader: impl Read) -> std::result::Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    reader
        .take(MOST_READ as u64)
        .read_to_end(&mut bytes)
        .map_err(|error| cause(&error))?;
    Ok(bytes)
}

/// Without `.`, and without `..` where a name stands before it.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if part == Component::ParentDir && tidy.file_name().is_some() {
            tidy.pop();
        } else {
            tidy.push(part);
        }
    }
    tidy
}
