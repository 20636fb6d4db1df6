//! Allows that a closed class defeats, and `only` entries that miss their class.

use std::collections::HashSet;
use std::sync::Arc;

use super::error::Finding;
use crate::diagnostic::Report;
use crate::host::Layout;
use crate::pattern::{Glob, HostPattern, PathPattern, Pattern, Wildcard};
use crate::policy::{Block, Class, Entry, Origin, Policy, Rule, Sections};

pub fn conflicts_with_classes(policy: &Policy, layout: &Layout) -> Vec<Report> {
    let checker = Checker { policy, layout };
    let mut seen = HashSet::new();
    let mut reports = Vec::new();
    for block in policy.profiles.iter().flat_map(|profile| &profile.blocks) {
        if seen.insert(Arc::as_ptr(block)) {
            reports.extend(checker.allows_in_classes(block));
            reports.extend(checker.entries_outside_classes(block));
        }
    }
    reports
}

/// A pattern as rules and `only` entries hold it.
trait Written: Sized {
    /// The form in which it can be compared.
    type Anchored: Pattern;

    fn anchored(&self, layout: &Layout) -> Vec<Self::Anchored>;

    /// Whether a later member leaves `allowed` out, as it does all of a workspace that lies inside it.
    fn spares(_member: &Self::Anchored, _allowed: &Self::Anchored, _layout: &Layout) -> bool {
        false
    }

    /// The entry, read as patterns of this kind.
    fn of_entry(entry: &Entry) -> &[Self];
}

impl Written for PathPattern {
    type Anchored = Glob;

    fn anchored(&self, layout: &Layout) -> Vec<Glob> {
        layout.anchor_each(self)
    }

    fn spares(member: &Glob, allowed: &Glob, layout: &Layout) -> bool {
        member.matches(&layout.workspace) && allowed.base().is_within(&layout.workspace)
    }

    fn of_entry(entry: &Entry) -> &[Self] {
        &entry.paths
    }
}

impl Written for Wildcard {
    type Anchored = Self;

    fn anchored(&self, _: &Layout) -> Vec<Self> {
        vec![self.clone()]
    }

    fn of_entry(entry: &Entry) -> &[Self] {
        &entry.names
    }
}

impl Written for HostPattern {
    type Anchored = Self;

    fn anchored(&self, _: &Layout) -> Vec<Self> {
        vec![self.clone()]
    }

    fn of_entry(entry: &Entry) -> &[Self] {
        &entry.hosts
    }
}

struct Member<'a, P> {
    class: &'a Class,
    pattern: P,
    origin: &'a Origin,
}

struct Checker<'a> {
    policy: &'a Policy,
    layout: &'a Layout,
}

impl<'a> Checker<'a> {
    fn allows_in_classes(&self, block: &Arc<Block>) -> Vec<Report> {
        let rules = &block.rules;
        let mut reports = self.defeated(block, &rules.reads, |class| &class.reads);
        // What may not be read may not be written.
        reports.extend(self.defeated(block, &rules.writes, |class| {
            class.reads.iter().chain(&class.writes)
        }));
        reports.extend(self.defeated(block, &rules.sockets, |class| &class.sockets));
        reports.extend(self.defeated(block, &rules.env, |class| &class.env));
        reports.extend(self.defeated(block, &rules.services, |class| &class.services));
        reports.extend(self.defeated(block, &rules.hosts, |class| &class.hosts));
        reports
    }

    /// Reports the allows among `rules` that lie in a closed class. `members_of` gives those
    /// members of a class that would deny them.
    fn defeated<W: Written + 'a, M: IntoIterator<Item = &'a Rule<W>>>(
        &self,
        block: &Arc<Block>,
        rules: &[Rule<W>],
        members_of: impl Fn(&'a Sections) -> M,
    ) -> Vec<Report> {
        let allows: Vec<_> = rules
            .iter()
            .filter(|rule| rule.is_written_allow())
            .collect();
        if allows.is_empty() {
            return Vec::new();
        }
        let mut members = Vec::new();
        for class in &self.policy.classes {
            for member in members_of(&class.members) {
                for pattern in member.pattern.anchored(self.layout) {
                    members.push(Member {
                        class,
                        pattern,
                        origin: &member.origin,
                    });
                }
            }
        }
        // An error comes before a warning.
        members.sort_by_key(|member| member.origin.is_added_later);
        allows
            .chunk_by(|a, b| a.origin.id == b.origin.id)
            .filter_map(|entry| self.defeated_entry(block, entry, &members))
            .collect()
    }

    /// `**.a.test` is two allows and one entry, which is at fault only if both are closed.
    fn defeated_entry<W: Written>(
        &self,
        block: &Arc<Block>,
        allows: &[&Rule<W>],
        members: &[Member<W::Anchored>],
    ) -> Option<Report> {
        let mut closed_by = None;
        for allow in allows {
            let pattern = allow.pattern.anchored(self.layout).pop()?;
            closed_by = Some(members.iter().find(|member| {
                member.pattern.contains(&pattern)
                    && !(member.origin.is_added_later
                        && W::spares(&member.pattern, &pattern, self.layout))
                    && !self.is_granted::<W>(block, member.class, &pattern)
            })?);
        }
        let member = closed_by?;
        let origin = &allows.first()?.origin;
        let class = member.class.name.clone();
        let entry = origin.allowed.clone().unwrap_or_default();
        let is_added_later = member.origin.is_added_later;
        let member = member.origin.span;
        Some(origin.report(if is_added_later {
            Finding::AllowInLaterMember {
                class,
                entry,
                member,
            }
        } else {
            Finding::AllowInClass {
                class,
                entry,
                member,
            }
        }))
    }

    /// Whether some agent to which `block` applies has a grant for part of `pattern`.
    fn is_granted<W: Written>(
        &self,
        block: &Arc<Block>,
        class: &Class,
        pattern: &W::Anchored,
    ) -> bool {
        self.policy
            .profiles
            .iter()
            .filter(|profile| profile.blocks.iter().any(|own| Arc::ptr_eq(own, block)))
            .flat_map(|profile| profile.grants_of(class))
            .any(|grant| {
                grant.only.is_empty()
                    || grant
                        .only
                        .iter()
                        .any(|entry| self.overlaps::<W>(entry, pattern))
            })
    }

    fn entries_outside_classes(&self, block: &Block) -> Vec<Report> {
        let mut reports = Vec::new();
        for grant in &block.grants {
            let Some(class) = self.policy.class(&grant.class) else {
                continue;
            };
            for entry in &grant.only {
                if !self.meets_class(entry, &class.members) {
                    reports.push(entry.origin.report(Finding::OnlyOutsideClass {
                        class: class.name.clone(),
                        declared: class.origin.span,
                    }));
                }
            }
        }
        reports
    }

    fn meets_class(&self, entry: &Entry, class: &Sections) -> bool {
        self.meets_any(entry, &class.reads)
            || self.meets_any(entry, &class.writes)
            || self.meets_any(entry, &class.sockets)
            || self.meets_any(entry, &class.env)
            || self.meets_any(entry, &class.services)
            || self.meets_any(entry, &class.hosts)
    }

    fn meets_any<W: Written>(&self, entry: &Entry, members: &[Rule<W>]) -> bool {
        members
            .iter()
            .flat_map(|member| member.pattern.anchored(self.layout))
            .any(|member| self.overlaps::<W>(entry, &member))
    }

    fn overlaps<W: Written>(&self, entry: &Entry, pattern: &W::Anchored) -> bool {
        W::of_entry(entry)
            .iter()
            .flat_map(|own| own.anchored(self.layout))
            .any(|own| own.overlaps(pattern))
    }
}
