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
}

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
