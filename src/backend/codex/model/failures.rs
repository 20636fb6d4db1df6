//! What keeps a sandbox from starting on Linux, and shows only with mounts and globs side by side.

use std::collections::BTreeMap;

use super::layers::{Entry, Grant};
use super::remarks::Remarks;
use crate::bind::Rules;
use crate::host::{Kind, Layout, Machine};
use crate::pattern::{AbsPath, Glob, Segment, Wildcard};

pub fn report(
    placed: &BTreeMap<AbsPath, Entry>,
    reads: &Rules<Glob>,
    machine: &dyn Machine,
    remarks: &mut Remarks,
) {
    let mut inside_denies = Vec::new();
    for (path, entry) in placed {
        match (entry.grant, machine.kind(path)) {
            (Grant::Write, Some(Kind::File)) if reads.decide(path).denies() => {
                remarks.fatal(&entry.origin, "a glob denies this writable file");
            }
            (Grant::Deny, Some(Kind::Folder)) => {
                inside_denies.extend(globs_inside(path, reads, machine.layout()));
            }
            _ => {}
        }
    }
    let found = machine.search(&inside_denies.iter().collect::<Vec<_>>());
    for path in found.matches {
        let above = path.ancestors().find_map(|folder| placed.get(&folder));
        let rule = reads.decide(&path);
        if above.is_some_and(|entry| entry.grant == Grant::Deny) && !rule.pattern.is_plain() {
            remarks.note(
                &rule.origin.field,
                "a match beneath a denied folder can make every command fail",
            );
        }
    }
    if !machine.layout().is_shared
        && let Some(program) = machine.program("codex").map(|found| found.real)
        && reads.decide(&program).denies()
    {
        let text = format!(
            "every command fails: Codex starts itself inside the sandbox, and {program} is hidden"
        );
        remarks.note("default_permissions", text);
    }
}

/// The parts of the rules' wildcards that lie inside `folder`.
fn globs_inside(folder: &AbsPath, reads: &Rules<Glob>, layout: &Layout) -> Vec<Glob> {
    let contents = layout
        .plain(folder.clone())
        .with_tail(&[Segment::Wild(Wildcard::any())]);
    reads
        .touching(&contents)
        .filter(|rule| !rule.pattern.is_plain())
        .flat_map(|rule| rule.pattern.moved(folder, folder))
        .map(|part| {
            if part.is_plain() {
                contents.clone()
            } else {
                part
            }
        })
        .collect()
}
