//! On macOS Codex mounts nothing, and writes rules for Seatbelt. This follows its source, and has
//! not been run.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::glob::FileGlob;
use super::layers::{Entry, Grant};
use crate::backend::beneath;
use crate::host::{Layout, Machine};
use crate::pattern::{AbsPath, Glob, Segment};
use crate::policy::{Origin, Rule, Verdict};

/// What `:minimal` lets commands read. Its rules come after the profile's, and so beat the denies.
const MINIMAL: [&str; 18] = [
    "/Applications",
    "/Library/Apple",
    "/Library/Filesystems/NetFSPlugins",
    "/Library/Preferences",
    "/System/Library/Frameworks",
    "/System/Library/PrivateFrameworks",
    "/System/Library/SubFrameworks",
    "/bin",
    "/opt/homebrew/lib",
    "/private/etc",
    "/private/var/db",
    "/sbin",
    "/usr/bin",
    "/usr/lib",
    "/usr/libexec",
    "/usr/local/lib",
    "/usr/sbin",
    "/usr/share",
];

/// What `:minimal` lets commands write, unless an entry stands at or above it.
const SCRATCH: [&str; 2] = ["/private/tmp", "/private/var/tmp"];

pub fn shown_by_minimal(origin: &Arc<Origin>, layout: &Layout) -> Vec<Rule<Glob>> {
    let folders = MINIMAL.map(|folder| layout.plain(AbsPath::new(folder)));
    Vec::from(folders.map(|folder| Rule::new(Verdict::Allow, folder, origin)))
}

pub fn add_scratch(paths: &mut Vec<(AbsPath, Entry)>, origin: &Arc<Origin>, layout: &Layout) {
    for folder in SCRATCH.map(AbsPath::new) {
        let mut named = paths
            .iter()
            .map(|(path, _)| Layout::spelling(layout.os, path.clone()));
        if !named.any(|path| folder.is_within(&path)) {
            paths.push((folder, Entry::new(Grant::Write, origin)));
        }
    }
}

/// A glob denies each path that it matches, whenever that appears. What lies in a matching folder
/// stays open, unless the glob ends in `/**`.
pub fn denies(globs: Vec<(FileGlob, Arc<Origin>)>, machine: &dyn Machine) -> Vec<Rule<Glob>> {
    let layout = machine.layout();
    let (mut exact, mut contents) = (Vec::new(), Vec::new());
    for (glob, origin) in globs {
        let named = Layout::spelling(layout.os, glob.folder);
        let folder = layout.plain(machine.resolve(&named).0);
        for mut segments in glob.choices {
            let takes_contents = segments.pop_if(|last| *last == Segment::AnyDepth).is_some();
            let pattern = folder.with_tail(&segments);
            if takes_contents {
                contents.push(Rule::new(Verdict::Deny, beneath(&pattern), &origin));
            } else {
                exact.push(Rule::new(Verdict::Deny, pattern, &origin));
            }
        }
    }
    // A glob and one for its contents make one rule, which keeps the list short.
    let mut unpaired = FxHashSet::from_iter(contents.iter().map(|rule| rule.pattern.clone()));
    let mut rules = Vec::new();
    for rule in exact {
        let inside = beneath(&rule.pattern);
        let is_paired = unpaired.remove(&inside);
        rules.push(if is_paired {
            rule
        } else {
            rule.excepting([&inside])
        });
    }
    rules.extend(
        contents
            .into_iter()
            .filter(|rule| unpaired.contains(&rule.pattern)),
    );
    rules
}
