//! The paths that a commit or a merge would change, as git's plumbing lists them.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use crate::cli::{Failure, Result};
use crate::diagnostic::cause;
use crate::host::Machine;
use crate::pattern::AbsPath;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    pub path: AbsPath,
    /// Where it leads, if it is now a symbolic link.
    pub link: Option<String>,
}

pub struct Repository {
    git: AbsPath,
    pub top: AbsPath,
}

impl Repository {
    pub fn of(machine: &dyn Machine) -> Result<Self> {
        let git = machine
            .program("git")
            .ok_or_else(|| Failure("git is not on the PATH".to_owned()))?;
        let inside = Self {
            git,
            top: machine.layout().workspace.clone(),
        };
        let top = inside.line(&["rev-parse", "--show-toplevel"])?;
        Ok(Self {
            top: machine.resolve_text(&top).0,
            ..inside
        })
    }

    pub fn staged(&self) -> Result<BTreeSet<Change>> {
        let empty_tree = |_| self.line(&["hash-object", "-t", "tree", "/dev/null"]);
        self.changes(&[
            "diff-index",
            "--cached",
            &self.commit("HEAD").or_else(empty_tree)?,
        ])
    }

    /// What is committed or staged since HEAD left `base`.
    pub fn since(&self, base: &str) -> Result<BTreeSet<Change>> {
        let base = self
            .commit(base)
            .map_err(|_| Failure(format!("`{base}` names no commit")))?;
        // A shallow clone may not hold the fork, and then every difference counts.
        let forks = self
            .line(&["merge-base", "--all", &base, "HEAD"])
            .unwrap_or(base);
        let mut changes = self.staged()?;
        for fork in forks.lines() {
            changes.extend(self.changes(&["diff-tree", "-r", fork, "HEAD"])?);
        }
        Ok(changes)
    }

    fn commit(&self, revision: &str) -> Result<String> {
        self.line(&[
            "rev-parse",
            "--verify",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
    }

    fn changes(&self, command: &[&str]) -> Result<BTreeSet<Change>> {
        let text = self.ask(
            &[
                command,
                &[
                    "--raw",
                    "-z",
                    "--no-renames",
                    "--ignore-submodules=none",
                    "--",
                ],
            ]
            .concat(),
        )?;
        let fields: Vec<&str> = text.split_terminator('\0').collect();
        let change = |[row, path]: &[&str; 2]| {
            let link = match Vec::from_iter(row.split(' ')).as_slice() {
                [_, "120000", _, blob, _] => Some(self.ask(&["cat-file", "blob", blob])?),
                _ => None,
            };
            Ok(Change {
                path: self.top.join(path),
                link,
            })
        };
        fields.as_chunks().0.iter().map(change).collect()
    }

    fn line(&self, arguments: &[&str]) -> Result<String> {
        self.ask(arguments)
            .map(|text| text.strip_suffix('\n').unwrap_or(&text).to_owned())
    }

    fn ask(&self, arguments: &[&str]) -> Result<String> {
        let mut git = Command::new(self.git.as_str());
        // An agent can write replacements, grafts and the commit graph, and each could make history look clean.
        git.args([
            "--no-replace-objects",
            "-c",
            "core.commitGraph=false",
            "-c",
            "core.fsmonitor=false",
        ]);
        git.env("GIT_GRAFT_FILE", "/dev/null/none")
            .current_dir(self.top.as_str())
            .stdin(Stdio::null());
        let output = git
            .args(arguments)
            .output()
            .map_err(|error| Failure(format!("git: {}", cause(&error))))?;
        match (
            output.status.success(),
            String::from_utf8_lossy(&output.stderr).lines().next(),
        ) {
            (true, _) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            (false, why) => Err(Failure(format!(
                "git: {}",
                why.unwrap_or("it failed").trim_start_matches("fatal: ")
            ))),
        }
    }
}
