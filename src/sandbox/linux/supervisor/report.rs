//! What the supervisor tells `run`, which can see the machine and keeps the journal.

use std::fs;
use std::io::ErrorKind;

use serde::{Deserialize, Serialize};

use crate::backend::launch::Supervision;
use crate::journal::Subject;
use crate::pattern::AbsPath;
use crate::sandbox::job::Job;
use crate::sandbox::linux::git_settings;

#[derive(Serialize, Deserialize)]
pub enum Report {
    Write {
        path: String,
        is_folder: bool,
        /// Its position among the plan's rules. None for their fallback.
        rule: Option<usize>,
        /// A path that is missing inside. If the machine lacks it too, nothing was refused.
        missing: Option<String>,
    },
    Read(String),
    Start(String),
    /// A command was refused, by the rule at this position among the plan's.
    Command {
        rule: usize,
    },
    Socket(String),
    Port(u16),
    /// The command is removing this git folder of a worktree. The answer says whether it is gone.
    RemoveWorktree(String),
    /// The lock of this file holds a new version. The answer says whether that was taken.
    AmendGitSettings(String),
}

impl Report {
    /// Returns the answer, for a report that waits for one.
    pub fn attend(self, job: &Job, plan: &Supervision) -> Option<bool> {
        match self {
            Self::Write {
                missing: Some(path),
                ..
            } if fs::symlink_metadata(&path).is_err() => {}
            Self::Write {
                path,
                is_folder,
                rule,
                ..
            } => {
                let path = AbsPath::new(&path);
                match rule.and_then(|position| plan.writes.list().get(position)) {
                    Some(rule) => job.refused_by(&rule.origin, Subject::Write(path), is_folder),
                    None => job.tried_to_write(&path, is_folder),
                }
            }
            Self::Read(path) => job.tried_to_read(&AbsPath::new(&path)),
            Self::Start(path) => job.tried_to_start(&AbsPath::new(&path)),
            Self::Command { rule } => {
                // The rule's words are named, since the command's own may hold a secret.
                let rail = plan.commands.as_ref()?.commands.get(rule)?;
                let command = Subject::Command(rail.pattern.to_string());
                job.refused_by(&rail.origin, command, false);
            }
            Self::Socket(path) => job.tried_to_connect(&AbsPath::new(&path)),
            Self::Port(port) => job.opened_port(port),
            Self::AmendGitSettings(file) => {
                return Some(git_settings::amend(&AbsPath::new(&file), job));
            }
            Self::RemoveWorktree(folder) => {
                return Some(remove_worktree(&AbsPath::new(&folder), job));
            }
        }
        None
    }
}

/// Its pointers are mount points inside, so only the machine can remove them. They protect nothing
/// once the worktree's own `.git` is gone from a place where the command could write another.
fn remove_worktree(folder: &AbsPath, job: &Job) -> bool {
    let pointer = folder.join("gitdir");
    let is_file = fs::symlink_metadata(&pointer).is_ok_and(|found| found.is_file());
    let Some(text) = is_file.then(|| fs::read_to_string(pointer).ok()).flatten() else {
        return false;
    };
    let dot_git = folder.join(text.trim_end_matches('\n'));
    let is_gone =
        fs::symlink_metadata(&dot_git).is_err_and(|error| error.kind() == ErrorKind::NotFound);
    // What the command writes in the temp folder never reaches the machine.
    let layout = job.machine.layout();
    let is_in_reach = (dot_git.is_within(&layout.workspace) || !dot_git.is_within(&layout.temp()))
        && job.bound.writes.decide(&dot_git).allows();
    is_gone && is_in_reach && fs::remove_dir_all(folder).is_ok()
}
