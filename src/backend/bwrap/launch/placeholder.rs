//! Which placeholder suits a missing denied path.

use crate::backend::lowering::Lowering;
use crate::host::{Kind, Purpose};
use crate::pattern::AbsPath;

/// The file in a placeholder folder that has git pass over it.
pub const IGNORE_FILE: &str = ".gitignore";

/// What stands at a missing denied path, since a mount needs something to sit on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placeholder {
    Folder,
    /// With a text that means to its reader what no file does.
    File(&'static str),
}

impl Placeholder {
    /// The folder itself, spelt so that libgit2 too takes it for a relative path.
    const SAME_FOLDER: &str = "./\n";
    const NO_JSON: &str = "{}\n";
    pub const TEXTS: [&str; 3] = ["", Self::SAME_FOLDER, Self::NO_JSON];
}

/// A folder, which git overlooks, unless a tool would trip over one.
pub fn placeholder_for(cx: &Lowering, path: &AbsPath) -> Placeholder {
    let is_in_git_folder = path.parent().is_some_and(|folder| {
        folder.name() == ".git" || cx.machine.kind(&folder.join("HEAD")) == Some(Kind::File)
    });
    match path.name() {
        "commondir" if is_in_git_folder => return Placeholder::File(Placeholder::SAME_FOLDER),
        "config" | "config.worktree" if is_in_git_folder => return Placeholder::File(""),
        _ => {}
    }
    // Git stops at an include that is a folder.
    let mut named = cx.machine.git().named.into_iter();
    if named.any(|named| named.path == *path && named.purpose == Purpose::Settings) {
        return Placeholder::File("");
    }
    let workspace = &cx.layout.workspace;
    let is_in_gits_sight = path.is_within(workspace) && !cx.layout.home.is_within(workspace);
    if is_in_gits_sight || cx.bound.folders.binary_search(path).is_ok() {
        return Placeholder::Folder;
    }
    match path.name().rsplit_once('.') {
        Some((_, "json")) => Placeholder::File(Placeholder::NO_JSON),
        Some((_, "toml" | "md" | "gitconfig")) => Placeholder::File(""),
        _ => Placeholder::Folder,
    }
}
