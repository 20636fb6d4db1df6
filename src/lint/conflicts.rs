//! Errors that show only once paths have their anchors.

use std::collections::HashSet;
use std::sync::Arc;

use super::error::Finding;
use crate::bind::Bound;
use crate::diagnostic::Report;
use crate::host::Layout;
use crate::pattern::{Glob, HostPattern, PathPattern, Pattern, Segment, Wildcard};
use crate::policy::{
    Block, Class, Entry, EnvMode, HostsMode, Mode, Origin, Pick, Policy, Profile, Rule, Sections,
    Side,
};

/// One sort of pattern, as rules and `only` entries hold it, and how to compare it.
struct Sort<'a, W, P> {
    allows: fn(&Sections) -> &Vec<Rule<W>>,
    /// The members that would deny such an allow.
    members: fn(&Sections) -> Vec<&Rule<W>>,
    entries: fn(&Entry) -> &Vec<W>,
    anchor: &'a dyn Fn(&W) -> Option<P>,
}

pub fn with_classes(policy: &Policy, layout: &Layout) -> Vec<Report> {
    let anchor = |path: &PathPattern| layout.anchor(path);
    let paths = |allows, members| Sort {
        allows,
        members,
        entries: |entry| &entry.paths,
        anchor: &anchor,
    };
    let names = |allows, members| Sort {
        allows,
        members,
        entries: |entry| &entry.names,
        anchor: &|name: &Wildcard| Some(name.clone()),
    };
    let paths = [
        paths(|s| &s.reads, |s| s.reads.iter().collect()),
        paths(|s| &s.writes, |s| s.reads.iter().chain(&s.writes).collect()),
        paths(|s| &s.sockets, |s| s.sockets.iter().collect()),
    ];
    let names = [
        names(|s| &s.env, |s| s.env.iter().collect()),
        names(|s| &s.services, |s| s.services.iter().collect()),
    ];
    let hosts = Sort {
        allows: |s| &s.hosts,
        members: |s| s.hosts.iter().collect(),
        entries: |entry| &entry.hosts,
        anchor: &|host: &HostPattern| Some(host.clone()),
    };

    let mut seen = HashSet::new();
    let blocks = policy
        .profiles
        .iter()
        .flat_map(|profile| &profile.blocks)
        .filter(|block| seen.insert(Arc::as_ptr(block)));
    let mut reports = Vec::new();
    for block in blocks {
        reports.extend(
            paths
                .iter()
                .flat_map(|sort| sort.allows_in_classes(policy, block)),
        );
        reports.extend(
            names
                .iter()
                .flat_map(|sort| sort.allows_in_classes(policy, block)),
        );
        reports.extend(hosts.allows_in_classes(policy, block));
        for (class, entry) in block
            .grants
            .iter()
            .filter_map(|grant| Some((policy.class(&grant.class)?, grant)))
            .flat_map(|(class, grant)| grant.only.iter().map(move |entry| (class, entry)))
        {
            let shares = paths.iter().any(|sort| sort.shares(class, entry))
                || names.iter().any(|sort| sort.shares(class, entry))
                || hosts.shares(class, entry);
            reports.extend((!shares).then(|| {
                entry.origin.report(Finding::OnlyOutsideClass {
                    class: class.name.clone(),
                    declared: class.origin.span,
                })
            }));
        }
    }
    reports
}

impl<W, P: Pattern> Sort<'_, W, P> {
    fn overlaps(&self, entry: &Entry, pattern: &P) -> bool {
        (self.entries)(entry)
            .iter()
            .filter_map(self.anchor)
            .any(|own| own.overlaps(pattern))
    }

    fn shares(&self, class: &Class, entry: &Entry) -> bool {
        (self.members)(&class.members)
            .into_iter()
            .filter_map(|member| (self.anchor)(&member.pattern))
            .any(|member| self.overlaps(entry, &member))
    }

    fn allows_in_classes(&self, policy: &Policy, block: &Arc<Block>) -> Vec<Report> {
        let allows: Vec<_> = (self.allows)(&block.rules)
            .iter()
            .filter(|rule| rule.allows() && rule.origin.is_written)
            .collect();
        let classes = policy.classes.iter().filter(|_| !allows.is_empty());
        let members = classes.flat_map(|class| {
            (self.members)(&class.members)
                .into_iter()
                .filter_map(move |member| Some((class, member, (self.anchor)(&member.pattern)?)))
        });
        let members: Vec<_> = members.collect();
        let is_opened = |class: &Class, pattern: &P| {
            let profiles = policy
                .profiles
                .iter()
                .filter(|profile| profile.blocks.iter().any(|own| Arc::ptr_eq(own, block)));
            let mut grants = profiles
                .flat_map(|profile| profile.all(|block| &block.grants))
                .filter(|grant| grant.class == class.name);
            grants.any(|grant| {
                grant.only.is_empty()
                    || grant.only.iter().any(|entry| self.overlaps(entry, pattern))
            })
        };
        // `**.a.test` is two patterns and one entry, which is at fault only if both are closed.
        let entries = allows.chunk_by(|a, b| a.origin.id == b.origin.id);
        let closer = |rule: &&Rule<W>| {
            let pattern = (self.anchor)(&rule.pattern)?;
            members
                .iter()
                .find(|(class, _, member)| member.contains(&pattern) && !is_opened(class, &pattern))
        };
        let report = |rules: &[&Rule<W>]| {
            let (class, member, _) = rules
                .iter()
                .map(closer)
                .collect::<Option<Vec<_>>>()?
                .pop()?;
            let origin = &rules.first()?.origin;
            let entry = origin
                .text
                .split_once('"')
                .map_or("", |(_, rest)| rest.strip_suffix('"').unwrap_or(rest))
                .to_owned();
            Some(origin.report(Finding::AllowInClass {
                class: class.name.clone(),
                entry,
                member: member.origin.span,
            }))
        };
        entries.filter_map(report).collect()
    }
}

pub fn of_profile(profile: &Profile, bound: &Bound, layout: &Layout) -> Vec<Report> {
    let home = all_inside(&layout.plain(layout.home.clone()));
    let mut reports = loosening(
        profile,
        |s| &s.mode,
        Mode::Blocklist,
        "all of home",
        bound.reads.list(),
        |glob| glob.contains(&home),
    );
    let is_every_host = |host: &HostPattern| host.on_every_port() == HostPattern::ANY;
    reports.extend(loosening(
        profile,
        |s| &s.hosts_mode,
        HostsMode::Open,
        "every host",
        bound.hosts.list(),
        is_every_host,
    ));
    reports.extend(loosening(
        profile,
        |s| &s.env_mode,
        EnvMode::Blocklist,
        "every variable",
        bound.env.list(),
        |name| *name == Wildcard::any(),
    ));

    let rule = bound.reads.decide(&layout.workspace);
    let workspace = layout.plain(layout.workspace.clone());
    let is_meant = || {
        profile
            .all(|block| &block.rules.reads)
            .any(|rule| rule.denies() && layout.anchor(&rule.pattern).as_ref() == Some(&workspace))
    };
    if rule.denies() && !is_meant() {
        reports.push(rule.origin.report(Finding::HiddenWorkspace {
            workspace: layout.workspace.to_string(),
            rule: format!("`{}`", rule.origin.text),
        }));
    }
    reports
}

pub fn all_inside(folder: &Glob) -> Glob {
    folder.with_tail(&[Segment::Wild(Wildcard::any())])
}

/// The policy's allows that would undo a mode that the owner states.
fn loosening<T: PartialEq, P>(
    profile: &Profile,
    pick: Pick<T>,
    loosest: T,
    what: &'static str,
    rules: &[Rule<P>],
    is_all: impl Fn(&P) -> bool,
) -> Vec<Report> {
    let Some(owners) = profile
        .stated_by_owner(pick)
        .filter(|owners| owners.value != loosest)
    else {
        return Vec::new();
    };
    let report = |origin: &Origin| {
        origin.report(Finding::Loosens {
            what,
            stated: owners.origin.text.clone(),
            owners: owners.origin.span,
        })
    };
    rules
        .iter()
        .filter(|rule| rule.allows() && rule.origin.side == Side::Policy && is_all(&rule.pattern))
        .map(|rule| report(&rule.origin))
        .collect()
}
