//! The small files by which one of git's folders names another.

use std::fs::File;
use std::io::Read;

use crate::host::{Kind, Machine};
use crate::pattern::AbsPath;

const LONGEST_POINTER: u64 = 8192;

/// The folder that a `.git` is or names. Nothing says that it is this work tree's.
pub fn git_folder(machine: &dyn Machine, dot_git: &AbsPath) -> Option<AbsPath> {
    let real = machine.resolve(dot_git).0;
    if machine.kind(&real) != Some(Kind::File) {
        return Some(real);
    }
    let pointer = short_text(machine, &real)?;
    let named = pointer.strip_prefix("gitdir: ")?;
    Some(follow(machine, &dot_git.parent()?, named))
}

/// The folder that the worktrees of a repository share.
pub fn common_folder(machine: &dyn Machine, folder: &AbsPath) -> AbsPath {
    match short_text(machine, &folder.join("commondir")) {
        Some(named) => follow(machine, folder, &named),
        None => folder.clone(),
    }
}

/// The folders from which a repository borrows objects.
pub fn alternates(machine: &dyn Machine, folder: &AbsPath) -> Vec<AbsPath> {
    let objects = folder.join("objects");
    let text = short_text(machine, &objects.join("info/alternates")).unwrap_or_default();
    let named = text.lines().map(|line| follow(machine, &objects, line));
    named.filter(|other| other.name() == "objects").collect()
}

/// The real name of `path`, which may be relative to `from`.
pub fn follow(machine: &dyn Machine, from: &AbsPath, path: &str) -> AbsPath {
    let whole = if path.starts_with('/') {
        path.to_owned()
    } else {
        format!("{from}/{path}")
    };
    machine.resolve_text(&whole).0
}

pub fn is_git_folder(machine: &dyn Machine, folder: &AbsPath) -> bool {
    ["HEAD", "objects"]
        .iter()
        .all(|name| machine.on_disk(&folder.join(name)).exists())
}

/// The start of a file, without the last line end.
pub fn short_text(machine: &dyn Machine, file: &AbsPath) -> Option<String> {
    let path = machine.on_disk(file);
    if !path.is_file() {
        return None;
    }
    let mut text = String::new();
    File::open(path)
        .ok()?
        .take(LONGEST_POINTER)
        .read_to_string(&mut text)
        .ok()?;
    Some(text.trim_end_matches(['\r', '\n']).to_owned())
}
