//! Puts mounts and globs in the order in which they beat each other.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::entries::{Entries, Grant};
use super::mounts::{Alias, Mounts};
use super::section::Remarks;
use super::{failures, hidden};
use crate::bind::{Bound, Rules};
use crate::host::{Layout, Machine, Os};
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Origin, Role, Rule, Verdict};

pub fn model(entries: Entries, machine: &dyn Machine, bound: &mut Bound, remarks: &mut Remarks) {
    let layout = machine.layout();
    let Mounts {
        placed,
        links,
        aliases,
        ..
    } = Mounts::new(entries.paths, machine, remarks);
    let placed = BTreeMap::from_iter(placed);
    let (linked, direct) = entries
        .globs
        .into_iter()
        .partition(|(glob, _)| !machine.resolve(&glob.folder).1.is_empty());
    let [linked, direct] =
        [linked, direct].map(|globs| hidden::rules(globs, entries.scan_depth, machine, remarks));
    let (own, text): (&[_], _) = match layout.os {
        Os::Linux => (
            &[("/dev", Grant::Write), ("/proc", Grant::Read)],
            "Codex makes /dev and /proc afresh",
        ),
        Os::Macos => (
            &[("/dev/null", Grant::Write)],
            "Codex always opens /dev/null",
        ),
    };
    let (baseline, fallback) = (
        Origin::built_in(Role::Baseline, text),
        bound.reads.fallback().clone(),
    );
    let list = |first: Vec<Rule<Glob>>, allows: fn(Grant) -> bool| {
        let rule = |path, grant, origin| {
            Rule::new(
                if allows(grant) {
                    Verdict::Allow
                } else {
                    Verdict::Deny
                },
                layout.plain(path),
                origin,
            )
        };
        let own = own
            .iter()
            .map(|(path, grant)| rule(AbsPath::new(path), *grant, &baseline));
        // Backwards, each path comes before the folders above it.
        let deepest_first = placed
            .iter()
            .rev()
            .map(|(path, entry)| rule(path.clone(), entry.grant, &entry.origin));
        let rules = first
            .into_iter()
            .chain(direct.iter().cloned())
            .chain(own)
            .chain(deepest_first);
        Rules::new(rules.collect(), fallback.clone(), layout.case())
    };
    let is_readable = |grant| grant != Grant::Deny;
    let by_real_name = list(Vec::new(), is_readable);
    let leaks: Vec<_> = aliases
        .iter()
        .filter_map(|alias| leak(alias, &by_real_name, layout, remarks))
        .collect();
    let first = [linked.clone(), leaks].concat();
    bound.reads = if first.is_empty() {
        by_real_name
    } else {
        list(first, is_readable)
    };
    bound.writes = list(linked, |grant| grant == Grant::Write);
    bound.links = links;

    if layout.os == Os::Linux {
        failures::report(&placed, &bound.reads, machine, remarks);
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
    let inside = |rule: &&Rule<Glob>| {
        !rule.pattern.is_plain() || rule.pattern.base().is_within(&alias.target)
    };
    let deny = (reads
        .touching(&shown.pattern)
        .filter(inside)
        .chain([reads.decide(&alias.target)]))
    .find(|rule| rule.denies() && shown.touches(&rule.pattern))?;
    let text = format!(
        "what this denies stays readable through the link {}; deny it under that name too",
        alias.name
    );
    remarks.bypass(&deny.origin.field, text);
    Some(shown)
}
