//! Puts mounts and globs in the order in which they beat each other.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::entries::Entries;
use super::layers::{Entry, Grant};
use super::mounts::{Alias, Mounts};
use super::remarks::Remarks;
use super::{failures, glob_scan, macos};
use crate::bind::{Bound, Rules};
use crate::host::{Layout, Machine, Os};
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Origin, Role, Rule, Verdict};

/// Any other name that is written in the fresh /dev is a scratch file, and nothing of the
/// machine's.
const DEVICES: [&str; 13] = [
    "fd", "full", "null", "ptmx", "pts", "random", "shm", "stderr", "stdin", "stdout", "tty",
    "urandom", "zero",
];

pub fn model(
    mut entries: Entries,
    machine: &dyn Machine,
    bound: &mut Bound,
    remarks: &mut Remarks,
) {
    let layout = machine.layout();
    let mut shown = Vec::new();
    if let Some(origin) = &entries.minimal {
        shown = macos::shown_by_minimal(origin, layout);
        macos::add_scratch(&mut entries.paths, origin, layout);
    }
    let Mounts {
        placed,
        links,
        aliases,
        ..
    } = Mounts::new(entries.paths, machine, remarks);
    let placed = BTreeMap::from_iter(placed);
    let (linked_globs, direct_globs) = match layout.os {
        Os::Linux => {
            let (linked, direct) = entries.globs.into_iter().partition(|(glob, _)| {
                let (_, links) = machine.resolve(&glob.folder);
                !links.is_empty()
            });
            let mut scan = |globs| glob_scan::rules(globs, entries.scan_depth, machine, remarks);
            (scan(linked), scan(direct))
        }
        Os::Macos => (Vec::new(), macos::denies(entries.globs, machine)),
    };
    let lists = Lists {
        direct_globs,
        devices: devices(layout.os),
        placed: &placed,
        fallback: bound.reads.fallback().clone(),
        layout,
    };

    let by_real_name = lists.build(Vec::new(), read_verdict);
    // An alias gets round the other denies, but not round a glob that is written through a link.
    let mut first = [shown, linked_globs.clone()].concat();
    for alias in &aliases {
        if let Some(allow) = leak(alias, &by_real_name, layout, remarks) {
            first.push(allow);
        }
    }
    bound.reads = if first.is_empty() {
        by_real_name
    } else {
        lists.build(first, read_verdict)
    };
    bound.writes = lists.build(linked_globs, write_verdict);
    bound.links = links;

    if layout.os == Os::Linux {
        failures::report(&placed, &bound.reads, machine, remarks);
    }
}

/// What the lists for reading and for writing are both made of, the strongest first.
struct Lists<'a> {
    direct_globs: Vec<Rule<Glob>>,
    devices: Vec<(AbsPath, Entry)>,
    placed: &'a BTreeMap<AbsPath, Entry>,
    fallback: Rule<Glob>,
    layout: &'a Layout,
}

impl Lists<'_> {
    /// One list, in which `first` beats all but the devices.
    fn build(&self, first: Vec<Rule<Glob>>, verdict: fn(Grant) -> Verdict) -> Rules<Glob> {
        let mut rules = Vec::new();
        for (path, entry) in self.devices.iter() {
            rules.push(self.rule_of(path, entry, verdict));
        }
        rules.extend(first);
        rules.extend_from_slice(&self.direct_globs);
        // Backwards, each path comes before the folders above it.
        for (path, entry) in self.placed.iter().rev() {
            rules.push(self.rule_of(path, entry, verdict));
        }
        Rules::new(rules, self.fallback.clone(), self.layout.case())
    }

    fn rule_of(&self, path: &AbsPath, entry: &Entry, verdict: fn(Grant) -> Verdict) -> Rule<Glob> {
        let pattern = self.layout.plain(path.clone());
        Rule::new(verdict(entry.grant), pattern, &entry.origin)
    }
}

fn read_verdict(grant: Grant) -> Verdict {
    match grant {
        Grant::Read | Grant::Write => Verdict::Allow,
        Grant::Deny => Verdict::Deny,
    }
}

fn write_verdict(grant: Grant) -> Verdict {
    match grant {
        Grant::Write => Verdict::Allow,
        Grant::Read | Grant::Deny => Verdict::Deny,
    }
}

/// What Codex opens whatever the entries say.
fn devices(os: Os) -> Vec<(AbsPath, Entry)> {
    match os {
        Os::Linux => {
            let origin = Origin::built_in(Role::Baseline, "Codex makes /dev and /proc afresh");
            let usual = DEVICES.map(|name| (AbsPath::new("/dev").join(name), Grant::Write));
            let folders = ["/dev", "/proc"].map(|path| (AbsPath::new(path), Grant::Read));
            (usual.into_iter().chain(folders))
                .map(|(path, grant)| (path, Entry::new(grant, &origin)))
                .collect()
        }
        Os::Macos => {
            let origin = Origin::built_in(Role::Baseline, "Codex always opens /dev/null");
            vec![(AbsPath::new("/dev/null"), Entry::new(Grant::Write, &origin))]
        }
    }
}

/// An allow for the alias's target, if it shows something that is denied under its real name.
fn leak(
    alias: &Alias,
    reads: &Rules<Glob>,
    layout: &Layout,
    remarks: &mut Remarks,
) -> Option<Rule<Glob>> {
    let origin = Arc::new(Origin {
        role: Role::Statement,
        ..Origin::clone(&alias.origin)
    });
    let except = alias
        .denied
        .iter()
        .map(|path| layout.plain(path.clone()))
        .collect();
    let shown = Rule {
        except,
        ..Rule::new(Verdict::Allow, layout.plain(alias.target.clone()), &origin)
    };
    let deny = reads
        .touching(&shown.pattern)
        .filter(|rule| !rule.pattern.is_plain() || rule.pattern.base().is_within(&alias.target))
        .chain([reads.decide(&alias.target)])
        .find(|rule| rule.denies() && shown.touches(&rule.pattern))?;
    let text = format!(
        "what this denies stays readable through the link {}; deny it under that name too",
        alias.name
    );
    remarks.opening(&deny.origin.field, text);
    Some(shown)
}
