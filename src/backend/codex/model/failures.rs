//! What keeps a sandbox from starting on Linux, and shows only with mounts and globs side by side.

use std::collections::BTreeMap;

use super::entries::{Entry, Grant};
use super::section::Remarks;
use crate::bind::Rules;
use crate::host::{Kind, Machine};
use crate::pattern::{AbsPath, Glob, Segment, Wildcard};

pub fn report(
    placed: &BTreeMap<AbsPath, Entry>,
    reads: &Rules<Glob>,
    machine: &dyn Machine,
    remarks: &mut Remarks,
) {
    let layout = machine.layout();
    let mut inside_denies = Vec::new();
    for (path, entry) in placed {
        match (entry.grant, machine.kind(path)) {
            (Grant::Write, Some(Kind::File)) if reads.decide(path).denies() => {
                remarks.fatal(&entry.origin, "a glob denies this writable file");
            }
            (Grant::Deny, Some(Kind::Folder)) => {
                let contents = layout
                    .plain(path.clone())
                    .with_tail(&[Segment::Wild(Wildcard::any())]);
                let globs = reads
                    .touching(&contents)
                    .filter(|rule| !rule.pattern.is_plain());
                let inside = globs.flat_map(|rule| rule.pattern.moved(path, path));
                inside_denies.extend(inside.map(|glob| {
                    if glob.is_plain() {
                        contents.clone()
                    } else {
                        glob
                    }
                }));
            }
            _ => {}
        }
    }
    for path in machine
        .search(&inside_denies.iter().collect::<Vec<_>>())
        .matches
    {
        let around = path.ancestors().find_map(|folder| placed.get(&folder));
        let rule = reads.decide(&path);
        if around.is_some_and(|entry| entry.grant == Grant::Deny) && !rule.pattern.is_plain() {
            remarks.note(
                &rule.origin.field,
                "a match beneath a denied folder can make every command fail",
            );
        }
    }
    if let Some(program) = machine
        .program("codex")
        .map(|found| found.real)
        .filter(|_| !layout.is_shared)
        && reads.decide(&program).denies()
    {
        let text = format!(
            "every command fails: Codex starts itself inside the sandbox, and {program} is hidden"
        );
        remarks.note("default_permissions", text);
    }
}
