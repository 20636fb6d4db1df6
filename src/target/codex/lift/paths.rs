//! Puts mounts and globs in the order in which they beat each other.

use super::entries::{Entries, Grant};
use super::hidden;
use super::mounts::Mounts;
use super::section::Remarks;
use crate::machine::{Kind, Machine};
use crate::pattern::AbsPath;
use crate::policy::{Bound, Origin, Os, Role, Rule, Rules, Verdict};

pub fn lift(entries: Entries, machine: &dyn Machine, bound: &mut Bound, remarks: &mut Remarks) {
    let site = machine.site();
    let Mounts { placed, links, .. } = Mounts::new(entries.paths, machine, remarks);
    let hidden = hidden::rules(entries.globs, entries.scan_depth, machine, remarks);
    let (own, text): (&[_], _) = match site.os {
        Os::Linux => (&[("/dev", Grant::Write), ("/proc", Grant::Read)], "Codex makes /dev and /proc afresh"),
        Os::Macos => (&[("/dev/null", Grant::Write)], "Codex always opens /dev/null"),
    };
    let baseline = Origin::built_in(Role::Baseline, text);
    let list = |allows: fn(Grant) -> bool| {
        let rule = |path, grant, origin| {
            Rule::new(if allows(grant) { Verdict::Allow } else { Verdict::Deny }, site.plain(path), origin)
        };
        let own = own.iter().map(|(path, grant)| rule(AbsPath::new(path), *grant, &baseline));
        // Backwards, each path comes before the folders above it.
        let deepest_first = placed.iter().rev().map(|(path, entry)| rule(path.clone(), entry.grant, &entry.origin));
        let rules = hidden.iter().cloned().chain(own).chain(deepest_first);
        Rules::new(rules.collect(), bound.reads.fallback().clone(), site.case())
    };
    (bound.reads, bound.writes) = (list(|grant| grant != Grant::Deny), list(|grant| grant == Grant::Write));
    bound.links = links;

    if site.os == Os::Linux {
        for (path, entry) in placed.iter().filter(|(_, entry)| entry.grant == Grant::Write) {
            if machine.kind(path) == Some(Kind::File) && bound.reads.decide(path).denies() {
                remarks.fatal(&entry.origin, "a glob denies this writable file");
            }
        }
        if let Some(program) = machine.program("codex").filter(|_| !site.is_shared)
            && bound.reads.decide(&program).denies()
        {
            let text = format!("every command fails: Codex starts itself inside the sandbox, and {program} is hidden");
            remarks.note("default_permissions", text);
        }
    }
}
