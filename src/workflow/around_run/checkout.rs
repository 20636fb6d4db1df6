//! A checkout that cannot write a protected file still ends with status 0. To git the file then
//! looks deleted or changed, and the next commit of everything records that.

use std::time::{SystemTime, UNIX_EPOCH};

use crate::diagnostic::Result;
use crate::host::{History, Machine, work_tree};
use crate::journal::{Journal, Subject};
use crate::pattern::AbsPath;

const MOST_ASKED: usize = 100;
const MOST_NAMED: usize = 5;

/// Git is asked only after a refused write in the workspace.
pub fn unwritten_files(machine: &dyn Machine, journal: &Journal, start: SystemTime) -> Vec<String> {
    let workspace = &machine.layout().workspace;
    let mut refused = Vec::new();
    for entry in journal.entries() {
        if let Subject::Write(path) = entry.refusal.subject
            && path.is_beneath(workspace)
            && !path.names().any(|name| name == ".git")
        {
            refused.push(path);
        }
    }
    refused.truncate(MOST_ASKED);
    if refused.is_empty() || work_tree(&machine.on_disk(workspace)).is_none() {
        return Vec::new();
    }
    ask_git(machine, &refused, start).unwrap_or_else(|why| {
        vec![format!(
            "cannot tell whether git tracks what was refused: {why}"
        )]
    })
}

fn ask_git(machine: &dyn Machine, refused: &[AbsPath], start: SystemTime) -> Result<Vec<String>> {
    let history = History::distrusting(machine)?;
    let names = Vec::from_iter(
        refused
            .iter()
            .filter_map(|path| path.relative_to(&history.top)),
    );
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let start = start.duration_since(UNIX_EPOCH).unwrap_or_default();
    let mut lines = Vec::new();
    for [letter, file, commit] in history.losses_since(start.as_secs(), &names)? {
        let verb = if letter == "D" { "deletes" } else { "changes" };
        lines.push(format!(
            "commit {commit} {verb} {file}, which could not be written; look before you push"
        ));
    }
    for file in history.out_of_step(&names)? {
        lines.push(format!(
            "{file} is not as git has it, and could not be written; `git restore` it outside, or \
             the next commit may lose it"
        ));
    }
    lines.truncate(MOST_NAMED);
    Ok(lines)
}
