//! The one way to find the repository that holds a path, and what is known of it.

use std::path::Path;

use crate::pattern::AbsPath;

/// Where git keeps a workspace's history and hooks.
#[derive(Clone, Debug, Default)]
pub struct GitFacts {
    /// The git folder, where that is not `./.git`.
    pub folder: Option<AbsPath>,
    /// `core.hooksPath`.
    pub hooks: Option<AbsPath>,
    /// The `.git` files of the work tree and of its submodules.
    pub pointers: Vec<AbsPath>,
    pub named: Vec<Named>,
    /// A git folder that `.git` names, and that does not point back.
    pub unproven: Option<AbsPath>,
    /// The folders from which objects are borrowed. A command can write the list of them.
    pub alternates: Vec<AbsPath>,
}

/// A file or a folder that git's settings or hooks name.
#[derive(Clone, Debug, PartialEq)]
pub struct Named {
    pub path: AbsPath,
    pub purpose: Purpose,
    /// The user's or the system's settings name it, and not the repository's.
    pub is_users: bool,
    /// The files of settings on whose word it is named. None if they may be an agent's work.
    pub sources: Option<Vec<AbsPath>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Settings,
    /// Git runs it, or what it holds.
    Program,
    /// Git reads it, and runs nothing because of it.
    Data,
}

/// One that is not the workspace's own.
#[derive(Clone, Debug)]
pub struct Repository {
    /// Its `.git`, or a bare repository's folder.
    pub found_as: AbsPath,
    pub folder: AbsPath,
    /// A name that sends git on to another folder, or would.
    pub pointer: Option<AbsPath>,
    /// It has a hook, or a setting that may start a program.
    pub runs_programs: bool,
    pub named: Vec<Named>,
}

/// The folders that tools fill, and must be able to empty again.
pub const GENERATED: [&str; 12] = [
    "node_modules",
    "target",
    "build",
    "_build",
    ".build",
    "dist",
    ".venv",
    "venv",
    ".tox",
    ".terraform",
    ".cache",
    "__pycache__",
];

/// The top of the nearest work tree that holds `path`.
pub fn work_tree(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| is_work_tree(folder))
}

/// Whether a folder has a `.git`, other than the placeholder that `run` puts where one is missing.
fn is_work_tree(folder: &Path) -> bool {
    let git = folder.join(".git");
    exists(&git) && (exists(&git.join("HEAD")) || !exists(&git.join(".gitignore")))
}

/// A link counts, wherever it leads.
fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
