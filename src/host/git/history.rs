//! The paths that a commit or a merge would change, as git's plumbing lists them.

use std::collections::BTreeSet;
use std::path::Path;

use super::command::Git;
use crate::diagnostic::{Failure, Result};
use crate::host::{Machine, work_tree};
use crate::pattern::AbsPath;

const LINK_MODE: &str = "120000";
const FILE_MODE_START: &str = "100";
const MOST_COMPARED: usize = 1000;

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
        Self::asking(machine, Git::as_the_user)
    }

    /// The same, just after a command has had its way in the workspace.
    pub fn distrusting(machine: &dyn Machine) -> Result<Self> {
        Self::asking(machine, Git::about_workspace)
    }

    fn asking(machine: &dyn Machine, git: fn(&dyn Machine, &Path) -> Result<Git>) -> Result<Self> {
        let workspace = machine.on_disk(&machine.layout().workspace);
        let folder = work_tree(&workspace).unwrap_or(&workspace);
        let git = git(machine, folder)?;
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

    /// The tracked files at or beneath `paths` that are missing, or whose bytes are not the index's.
    /// No filter is run, since an agent can choose one.
    pub fn out_of_step(&self, paths: &[&str]) -> Result<Vec<String>> {
        let command = ["--literal-pathspecs", "ls-files", "--stage", "-z", "--"];
        let rows = self.git.text(&[&command, paths].concat())?;
        let rows = rows.split_terminator('\0');
        let files = rows.filter(|row| row.starts_with(FILE_MODE_START));
        let (there, missing): (Vec<_>, Vec<_>) = files
            .filter_map(|row| row.split_once('\t'))
            .take(MOST_COMPARED)
            .partition(|(_, name)| Path::new(self.top.join(name).as_str()).is_file());
        let mut command = vec!["hash-object", "--no-filters", "--"];
        command.extend(there.iter().map(|(_, name)| *name));
        let objects = self.git.text(&command)?;
        let compared = there.iter().zip(objects.lines());
        let changed = compared.filter_map(|(row, object)| (!row.0.contains(object)).then_some(row));
        Ok(missing
            .iter()
            .chain(changed)
            .map(|(_, name)| (*name).to_owned())
            .collect())
    }

    /// The commits that delete or change a file at or beneath `paths`, since a time in seconds.
    /// Each is git's letter for the change, the file and the commit.
    pub fn losses_since(&self, time: u64, paths: &[&str]) -> Result<Vec<[String; 3]>> {
        let since = format!("--since=@{time}");
        let command = [
            "--literal-pathspecs",
            "-c",
            "core.quotePath=false",
            "log",
            "--branches",
            "--no-show-signature",
            "--no-renames",
            "--no-follow",
            "--name-status",
            "--diff-filter=DM",
            "--format=%h",
            &since,
            "--",
        ];
        let mut losses = Vec::new();
        let mut commit = "";
        for line in self.git.text(&[&command, paths].concat())?.lines() {
            match line.split_once('\t') {
                Some((letter, file)) => losses.push([letter, file, commit].map(str::to_owned)),
                None if line.is_empty() => {}
                None => commit = line,
            }
        }
        Ok(losses)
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
