//! Symbolic links. A rule on a link also covers what it leads to, but a link never opens what is
//! closed under its real name, and no allow follows a link that an agent could have made.

use std::collections::HashSet;
use std::sync::Arc;

use super::precedence::PathRule;
use crate::host::{Found, Kind, Link, MOST_LINKS, Machine};
use crate::pattern::{AbsPath, Glob, Index, Pattern, Segment};
use crate::policy::{Origin, Role, Rule, Section};

/// An allow that stops at a link.
pub struct Unfollowed {
    pub origin: Arc<Origin>,
    pub link: AbsPath,
    /// The deny that closes the link's target, unless the link stands in a writable folder.
    pub closed_by: Option<Arc<Origin>>,
}

pub struct Followed {
    /// The rules, then their copies under real names.
    pub rules: Vec<PathRule>,
    pub found: Found,
    /// The links through which an allow or an exception leads.
    pub links: Vec<Link>,
    pub unfollowed: Vec<Unfollowed>,
}

/// Adds a copy under the real name for each rule that leads through a link. `is_writable` says
/// whether some agent of the policy may write in a folder.
pub fn follow(
    mut rules: Vec<PathRule>,
    machine: &dyn Machine,
    is_writable: &dyn Fn(&AbsPath) -> bool,
) -> Followed {
    let mut follower = Follower {
        machine,
        is_writable,
        links: Vec::new(),
        unfollowed: Vec::new(),
    };
    for (_, rule) in &mut rules {
        follower.copy_exceptions(rule);
    }
    let mut found = Found::default();
    let denies = follower.copy_denies(&rules, &mut found);
    let allows = follower.copy_allows(&rules, &denies);
    found.matches.extend(follower.search(&allows).matches);
    rules.extend(denies.into_iter().map(|copy| copy.rule));
    rules.extend(allows);
    Followed {
        rules,
        found,
        links: follower.links,
        unfollowed: follower.unfollowed,
    }
}

struct Follower<'a> {
    machine: &'a dyn Machine,
    is_writable: &'a dyn Fn(&AbsPath) -> bool,
    links: Vec<Link>,
    unfollowed: Vec<Unfollowed>,
}

/// Something more that a deny closes.
struct Reached {
    real: Glob,
    /// The name under which the deny reached it.
    written: Glob,
}

struct DenyCopy {
    rule: PathRule,
    /// As in [`Reached`].
    written: Glob,
}

impl Follower<'_> {
    fn copy_exceptions(&mut self, rule: &mut Rule<Glob>) {
        let mut copies = Vec::new();
        for except in rule.except.iter() {
            copies.extend(self.open_through(except, &rule.origin));
        }
        if !copies.is_empty() {
            rule.except = rule.except.iter().cloned().chain(copies).collect();
        }
    }

    /// A copy may meet further links, so this goes on until a round makes none.
    fn copy_denies(&self, rules: &[PathRule], found: &mut Found) -> Vec<DenyCopy> {
        let mut copies = Vec::new();
        let mut fresh = rules.to_vec();
        let mut seen = HashSet::new();
        for _ in 0..MOST_LINKS {
            let met = self.search(&fresh);
            let mut next = Vec::new();
            for (section, deny) in fresh.iter().filter(|(_, rule)| rule.denies()) {
                for Reached { real, written } in self.closed_through(deny, &met) {
                    if seen.insert((deny.origin.id, real.clone())) {
                        let copy = Rule {
                            pattern: real,
                            ..deny.clone()
                        };
                        next.push((*section, copy.clone()));
                        copies.push(DenyCopy {
                            rule: (*section, copy),
                            written,
                        });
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
        copies
    }

    /// One search for the rules' wildcards, and one for the links inside closed classes' folders.
    fn search(&self, rules: &[PathRule]) -> Found {
        let wildcards: Vec<&Glob> = rules
            .iter()
            .flat_map(|(_, rule)| rule.except.iter().chain([&rule.pattern]))
            .filter(|glob| !glob.is_plain())
            .collect();
        let mut found = self.machine.search(&wildcards);

        // Among the later members are browsers' profiles, which would take seconds to walk.
        let workspace = &self.machine.layout().workspace;
        let members = rules
            .iter()
            .map(|(_, rule)| rule)
            .filter(|rule| rule.origin.role == Role::Member)
            .filter(|rule| !rule.origin.is_added_later || rule.pattern.base().is_within(workspace));
        let named = members.clone().filter_map(|rule| rule.pattern.as_plain());
        let mut inside = Vec::new();
        for path in named.chain(&found.matches) {
            if self.machine.kind(path) == Some(Kind::Folder)
                && members.clone().any(|rule| rule.matches(path))
            {
                let folder = self.machine.layout().plain(path.clone());
                inside.push(folder.with_tail(&[Segment::AnyDepth]));
            }
        }
        let inside: Vec<&Glob> = inside.iter().collect();
        found.links.extend(self.machine.search(&inside).links);
        found
    }

    fn closed_through(&self, deny: &Rule<Glob>, met: &Found) -> Vec<Reached> {
        let glob = &deny.pattern;
        let (real, _) = self.machine.resolve(glob.base());
        let mut closed = Vec::new();
        if real != *glob.base() {
            closed.push(Reached {
                real: glob.with_base(real),
                written: glob.clone(),
            });
        } else if !glob.is_plain() || deny.origin.role == Role::Member {
            for link in met.links.iter().filter(|link| link.is_beneath(glob.base())) {
                closed.extend(self.closed_behind(link, deny));
            }
            closed.extend(self.closed_unsearched(deny, &met.unsearched));
        }
        closed.retain(|reached| !reached.real.base().is_within(&AbsPath::new("/dev")));
        closed
    }

    /// What a deny closes through a link beneath its base.
    fn closed_behind(&self, link: &AbsPath, deny: &Rule<Glob>) -> Vec<Reached> {
        if deny.except.iter().any(|except| except.matches(link)) {
            return Vec::new();
        }
        let glob = &deny.pattern;
        let before_any_depth = glob
            .tail()
            .iter()
            .take_while(|segment| **segment != Segment::AnyDepth);
        let named_depth = glob.base().names().count() + before_any_depth.count();
        let is_in_closed_folder = glob.matches(link) && !glob.starts_at(link);
        let mut closed = Vec::new();
        for rest in glob.moved(link, link) {
            // `**` does not cross links; a name or a `*` does.
            let is_met_by_any_depth = link.names().count() > named_depth
                && rest.base() == link
                && rest.tail().first() == Some(&Segment::AnyDepth);
            if is_met_by_any_depth {
                continue;
            }
            let (target, _) = self.machine.resolve(rest.base());
            // Only a class reaches out through the links inside a folder that it closes.
            if !is_in_closed_folder
                || (deny.origin.role == Role::Member && !is_system_program(&target))
            {
                closed.push(Reached {
                    real: rest.with_base(target),
                    written: rest,
                });
            }
        }
        closed
    }

    /// What could not be searched may hold a match of a wildcard, so it is closed whole.
    fn closed_unsearched(&self, deny: &Rule<Glob>, unsearched: &[AbsPath]) -> Vec<Reached> {
        if deny.pattern.is_plain() {
            return Vec::new();
        }
        let base = deny.pattern.base();
        let mut closed = Vec::new();
        for folder in unsearched {
            let folder = self.machine.layout().plain(folder.clone());
            let is_met = folder.base().is_within(base) || self.machine.kind(base).is_none();
            if is_met && deny.touches(&folder) {
                closed.push(Reached {
                    real: folder.clone(),
                    written: folder,
                });
            }
        }
        closed
    }

    /// The real name of an allow or an exception, if it differs and may be followed.
    fn open_through(&mut self, glob: &Glob, origin: &Arc<Origin>) -> Option<Glob> {
        let (real, links) = self.machine.resolve(glob.base());
        if let Some(link) = links.iter().find(|link| self.may_be_planted(link)) {
            self.unfollowed.push(Unfollowed {
                origin: Arc::clone(origin),
                link: link.path.clone(),
                closed_by: None,
            });
            return None;
        }
        self.links.extend(links);
        (real != *glob.base()).then(|| glob.with_base(real))
    }

    fn may_be_planted(&self, link: &Link) -> bool {
        link.path
            .parent()
            .is_some_and(|folder| (self.is_writable)(&folder))
    }

    fn copy_allows(&mut self, rules: &[PathRule], deny_copies: &[DenyCopy]) -> Vec<PathRule> {
        let mut linked = Vec::new();
        for (section, allow) in rules.iter().filter(|(_, rule)| rule.allows()) {
            if let Some(real) = self.open_through(&allow.pattern, &allow.origin) {
                linked.push((*section, allow, real));
            }
        }
        if linked.is_empty() {
            return Vec::new();
        }
        let denies = Denies::new(rules, deny_copies);
        let mut copies = Vec::new();
        for (mut section, allow, real) in linked {
            if section != Section::Sockets
                && let Some(deny) = denies.closing(Section::Reads, allow, &real)
            {
                self.stop(allow, deny);
                continue;
            }
            if section == Section::Writes
                && let Some(deny) = denies.closing(Section::Writes, allow, &real)
            {
                self.stop(allow, deny);
                section = Section::Reads;
            }
            copies.push((
                section,
                Rule {
                    pattern: real,
                    ..allow.clone()
                },
            ));
        }
        copies
    }

    fn stop(&mut self, allow: &Rule<Glob>, deny: &Rule<Glob>) {
        self.unfollowed.push(Unfollowed {
            origin: Arc::clone(&allow.origin),
            link: allow.pattern.base().clone(),
            closed_by: Some(Arc::clone(&deny.origin)),
        });
    }
}

/// The `deny` statements and their copies, which no link may get past.
struct Denies<'a> {
    /// A copy comes with its written name.
    list: Vec<(&'a PathRule, Option<&'a Glob>)>,
    index: Index,
}

impl<'a> Denies<'a> {
    fn new(rules: &'a [PathRule], copies: &'a [DenyCopy]) -> Self {
        let originals = rules.iter().map(|rule| (rule, None));
        let copies = copies.iter().map(|copy| (&copy.rule, Some(&copy.written)));
        let list: Vec<_> = originals
            .chain(copies)
            .filter(|((_, rule), _)| rule.denies() && rule.origin.role == Role::Statement)
            .collect();
        let index = Index::of(list.iter().map(|((_, rule), _)| &rule.pattern));
        Self { list, index }
    }

    /// The deny of `section` that closes `real`, to which `allow` leads.
    fn closing(&self, section: Section, allow: &Rule<Glob>, real: &Glob) -> Option<&Rule<Glob>> {
        for position in self
            .index
            .near(&Glob::route_of(real.base()))
            .all_around(|_| true)
        {
            let ((own_section, deny), written) = self.list.get(position)?;
            // A deny that came through the same link has met this allow under the written name.
            let has_met = written.is_some_and(|written| written.matches(allow.pattern.base()));
            if !has_met && *own_section == section && deny.matches(real.base()) {
                return Some(deny);
            }
        }
        None
    }
}

/// Tools keep virtual environments among their credentials, and those link to the system's Python.
fn is_system_program(path: &AbsPath) -> bool {
    matches!(path.names().next(), Some("usr" | "bin" | "opt" | "nix"))
        && path.parent().is_some_and(|folder| folder.name() == "bin")
}
