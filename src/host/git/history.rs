//! The paths that a commit or a merge would change, as git's plumbing lists them.

use std::collections::BTreeSet;

use super::command::Git;
use crate::diagnostic::{Failure, Result};
use crate::host::{Machine, work_tree};
use crate::pattern::AbsPath;

const LINK_MODE: &str = "120000";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct ChangedPath {
    pub path: AbsPath,
    /// Where it leads, if it is now a symbolic link.
    pub link: Option<String>,
}

pub struct History {
    git: Git,
    pub top: AbsPath,
}

impl History {
    /// Of the repository that holds the workspace.
    pub fn of(machine: &dyn Machine) -> Result<Self> {
        let workspace = machine.on_disk(&machine.layout().workspace);
        let folder = work_tree(&workspace).unwrap_or(&workspace);
        let git = Git::as_the_user(machine, folder)?;
        // Git's names start at its own top, which a variable or a spoilt `.git` can put elsewhere.
        let top = machine
            .resolve_text(&git.line(&["rev-parse", "--show-toplevel"])?)
            .0;
        Ok(Self { git, top })
    }

    pub fn staged(&self) -> Result<BTreeSet<ChangedPath>> {
        let base = match self.commit("HEAD") {
            Ok(head) => head,
            // Before the first commit, everything is new.
            Err(_) => self.git.line(&["hash-object", "-t", "tree", "/dev/null"])?,
        };
        self.changes(&["diff-index", "--cached", &base])
    }

    /// What is committed or staged since HEAD left `base`.
    pub fn since(&self, base: &str) -> Result<BTreeSet<ChangedPath>> {
        let base = self
            .commit(base)
            .map_err(|_| Failure(format!("`{base}` names no commit")))?;
        // A shallow clone may not hold the fork, and then every difference counts.
        let forks = self
            .git
            .line(&["merge-base", "--all", &base, "HEAD"])
            .unwrap_or(base);
        let mut changes = self.staged()?;
        for fork in forks.lines() {
            changes.extend(self.changes(&["diff-tree", "-r", fork, "HEAD"])?);
        }
        Ok(changes)
    }

    fn commit(&self, revision: &str) -> Result<String> {
        self.git.line(&[
            "rev-parse",
            "--verify",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
    }

    fn changes(&self, command: &[&str]) -> Result<BTreeSet<ChangedPath>> {
        let flags = [
            "--raw",
            "-z",
            "--no-renames",
            "--ignore-submodules=none",
            "--",
        ];
        let text = self.git.text(&[command, &flags].concat())?;
        let fields: Vec<&str> = text.split_terminator('\0').collect();
        let mut changes = BTreeSet::new();
        for [modes_and_objects, path] in fields.as_chunks().0 {
            let link = match Vec::from_iter(modes_and_objects.split(' ')).as_slice() {
                [_, LINK_MODE, _, object, _] => Some(self.git.text(&["cat-file", "blob", object])?),
                _ => None,
            };
            changes.insert(ChangedPath {
                path: self.top.join(path),
                link,
            });
        }
        Ok(changes)
    }
}
