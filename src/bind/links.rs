//! Symbolic links. A rule on a link also covers what it leads to, but a link never opens what is
//! closed under its real name, and no allow follows a link that an agent could have made.

use std::collections::HashSet;
use std::sync::Arc;

use super::precedence::PathRule;
use crate::host::{Found, Kind, Link, MOST_LINKS, Machine};
use crate::pattern::{AbsPath, Glob, Pattern, PrefixIndex, Segment};
use crate::policy::{Origin, Role, Rule, Section};

/// An allow that stops at a link.
pub struct Unfollowed {
    pub origin: Arc<Origin>,
    pub link: AbsPath,
    /// The deny that closes the link's target, unless the link stands in a writable folder.
    pub closed_by: Option<Arc<Origin>>,
}

pub struct Follower<'a> {
    pub machine: &'a dyn Machine,
    /// Whether some agent of the policy may write in a folder.
    pub is_writable: &'a dyn Fn(&AbsPath) -> bool,
    pub followed: Vec<Link>,
    pub unfollowed: Vec<Unfollowed>,
}

impl Follower<'_> {
    /// Adds a twin under the real name for each rule that leads through a link.
    pub fn follow(&mut self, rules: &mut Vec<PathRule>) -> Found {
        for (_, rule) in rules.iter_mut().filter(|(_, rule)| !rule.except.is_empty()) {
            let twins: Vec<Glob> = rule
                .except
                .iter()
                .filter_map(|except| self.open_through(except, &rule.origin))
                .collect();
            rule.except = rule.except.iter().cloned().chain(twins).collect();
        }
        // Each twin of a deny remembers the name that it was written under.
        let mut twins: Vec<(PathRule, Glob)> = Vec::new();
        let mut found = Found::default();
        let mut fresh: Vec<PathRule> = rules.clone();
        let mut seen = HashSet::new();
        for _ in 0..MOST_LINKS {
            let met = self.search(&fresh);
            let mut next = Vec::new();
            for (section, rule) in fresh.iter().filter(|(_, rule)| rule.denies()) {
                for (pattern, written) in self.closed_through(rule, &met) {
                    if seen.insert((rule.origin.id, pattern.clone())) {
                        let twin = (
                            *section,
                            Rule {
                                pattern,
                                ..rule.clone()
                            },
                        );
                        twins.push((twin.clone(), written));
                        next.push(twin);
                    }
                }
            }
            found.matches.extend(met.matches);
            found.unsearched.extend(met.unsearched);
            fresh = next;
            if fresh.is_empty() {
                break;
            }
        }
        let allows = self.allow_twins(rules, &twins);
        found.matches.extend(self.search(&allows).matches);
        rules.extend(twins.into_iter().map(|(twin, _)| twin).chain(allows));
        found
    }

    /// One search for the rules' wildcards, and for the links inside closed classes' folders.
    fn search(&self, rules: &[PathRule]) -> Found {
        let globs = rules
            .iter()
            .flat_map(|(_, rule)| rule.except.iter().chain([&rule.pattern]))
            .filter(|glob| !glob.is_plain());
        let mut found = self.machine.search(&globs.collect::<Vec<_>>());
        let members = rules
            .iter()
            .filter(|(_, rule)| rule.origin.role == Role::Member)
            .filter_map(|(_, rule)| rule.pattern.as_plain());
        let folders = members
            .chain(&found.matches)
            .filter(|path| self.machine.kind(path) == Some(Kind::Folder));
        let is_member = |path: &&AbsPath| {
            rules
                .iter()
                .any(|(_, rule)| rule.origin.role == Role::Member && rule.matches(path))
        };
        let inside: Vec<Glob> = folders
            .filter(is_member)
            .map(|path| {
                self.machine
                    .layout()
                    .plain(path.clone())
                    .with_tail(&[Segment::AnyDepth])
            })
            .collect();
        found.links.extend(
            self.machine
                .search(&inside.iter().collect::<Vec<_>>())
                .links,
        );
        found
    }

    /// What else a deny closes, each with the name under which the rule reached it.
    fn closed_through(&self, rule: &Rule<Glob>, met: &Found) -> Vec<(Glob, Glob)> {
        let (glob, layout) = (&rule.pattern, self.machine.layout());
        let real = self.machine.resolve(glob.base()).0;
        let mut closed = Vec::new();
        if real != *glob.base() {
            closed.push((glob.with_base(real), glob.clone()));
        } else if !glob.is_plain() || rule.origin.role == Role::Member {
            let named_depth = glob.base().names().count()
                + glob
                    .tail()
                    .iter()
                    .take_while(|step| **step != Segment::AnyDepth)
                    .count();
            for link in met.links.iter().filter(|link| {
                link.is_beneath(glob.base())
                    && !rule.except.iter().any(|except| except.matches(link))
            }) {
                let is_inside = glob.matches(link) && !glob.starts_at(link);
                // `**` does not cross links; a name or a `*` does.
                let crosses = |rest: &Glob| {
                    link.names().count() <= named_depth
                        || rest.base() != link
                        || rest.tail().first() != Some(&Segment::AnyDepth)
                };
                for rest in glob.moved(link, link).into_iter().filter(crosses) {
                    let target = self.machine.resolve(rest.base()).0;
                    if !is_inside
                        || (rule.origin.role == Role::Member && !is_system_program(&target))
                    {
                        closed.push((rest.with_base(target), rest));
                    }
                }
            }
            // What could not be searched may hold a match, so it is closed whole.
            let unsearched = met
                .unsearched
                .iter()
                .map(|folder| layout.plain(folder.clone()));
            let is_met = |folder: &Glob| {
                folder.base().is_within(glob.base()) || self.machine.kind(glob.base()).is_none()
            };
            let reached = unsearched
                .filter(|folder| !glob.is_plain() && is_met(folder) && rule.touches(folder));
            closed.extend(reached.map(|folder| (folder.clone(), folder)));
        }
        closed.retain(|(twin, _)| !twin.base().is_within(&AbsPath::new("/dev")));
        closed
    }

    /// The real name of an allow or an exception, if it differs and may be followed.
    fn open_through(&mut self, glob: &Glob, origin: &Arc<Origin>) -> Option<Glob> {
        let (real, links) = self.machine.resolve(glob.base());
        if let Some(planted) = links.iter().find(|link| {
            link.path
                .parent()
                .is_some_and(|folder| (self.is_writable)(&folder))
        }) {
            self.unfollowed.push(Unfollowed {
                origin: Arc::clone(origin),
                link: planted.path.clone(),
                closed_by: None,
            });
            return None;
        }
        self.followed.extend(links);
        (real != *glob.base()).then(|| glob.with_base(real))
    }

    fn allow_twins(
        &mut self,
        rules: &[PathRule],
        deny_twins: &[(PathRule, Glob)],
    ) -> Vec<PathRule> {
        let through = |(section, rule): &PathRule| {
            Some((
                *section,
                rule.clone(),
                self.open_through(&rule.pattern, &rule.origin)?,
            ))
        };
        let candidates: Vec<_> = rules
            .iter()
            .filter(|(_, rule)| rule.allows())
            .filter_map(through)
            .collect();
        if candidates.is_empty() {
            return Vec::new();
        }
        let denies = rules.iter().map(|rule| (rule, None)).chain(
            deny_twins
                .iter()
                .map(|(twin, written)| (twin, Some(written))),
        );
        let denies: Vec<_> = denies
            .filter(|((_, rule), _)| rule.denies() && rule.origin.role == Role::Statement)
            .collect();
        let index = PrefixIndex::new(denies.iter().map(|((_, rule), _)| &rule.pattern));
        let mut twins = Vec::new();
        for (section, allow, real) in candidates {
            // A deny that came through the same link has met this allow under the written name already.
            let closer = |closed: Section| {
                let near = index
                    .above(&real.prefix())
                    .iter()
                    .filter_map(|position| denies.get(*position));
                let others = near.filter(|(_, written)| {
                    !written.is_some_and(|written| written.matches(allow.pattern.base()))
                });
                others
                    .map(|(rule, _)| *rule)
                    .find(|(own, deny)| *own == closed && deny.matches(real.base()))
                    .map(|(_, deny)| &deny.origin)
            };
            let (kept, closed_by) = match (section, closer(Section::Reads), closer(Section::Writes))
            {
                (Section::Sockets, ..) => (Some(section), None),
                (_, Some(deny), _) => (None, Some(deny)),
                (Section::Writes, None, Some(deny)) => (Some(Section::Reads), Some(deny)),
                _ => (Some(section), None),
            };
            let link = || allow.pattern.base().clone();
            self.unfollowed.extend(closed_by.map(|deny| Unfollowed {
                origin: Arc::clone(&allow.origin),
                link: link(),
                closed_by: Some(Arc::clone(deny)),
            }));
            twins.extend(kept.map(|section| {
                (
                    section,
                    Rule {
                        pattern: real,
                        ..allow
                    },
                )
            }));
        }
        twins
    }
}

/// Tools keep virtual environments among their credentials, and those link to the system's Python.
fn is_system_program(path: &AbsPath) -> bool {
    matches!(path.names().next(), Some("usr" | "bin" | "opt" | "nix"))
        && path.parent().is_some_and(|folder| folder.name() == "bin")
}
