//! Host and socket rules as the plain lists that other tools take.

use std::rc::Rc;

use super::gaps::Lowering;
use crate::pattern::{HostPattern, Pattern};
use crate::policy::{GapKind, Origin, Os, Rule, Side};

/// Without exceptions; a deny always wins.
pub struct HostLists {
    pub allow: Vec<Rule<HostPattern>>,
    pub deny: Vec<Rule<HostPattern>>,
}

#[derive(Default)]
pub struct SocketList {
    pub paths: Vec<String>,
    pub all: bool,
}

impl HostLists {
    pub fn overlaps_an_allow(&self, pattern: &HostPattern) -> bool {
        self.allow.iter().any(|allow| allow.pattern.overlaps(pattern))
    }
}

impl Lowering<'_> {
    /// What is allowed, less the allows that one deny takes away whole.
    pub fn allowed_hosts(&self) -> Vec<Rule<HostPattern>> {
        let rules = self.bound.hosts.list().iter().chain([self.bound.hosts.fallback()]);
        let mut allows: Vec<_> = rules.filter(|rule| rule.allows()).cloned().collect();
        for deny in self.bound.hosts.list().iter().filter(|rule| rule.denies()) {
            let covered: Vec<_> = allows.extract_if(.., |allow| deny.pattern.contains(&allow.pattern)).collect();
            for allow in covered {
                let left = deny.except.iter().flat_map(|except| except.intersection(&allow.pattern));
                allows.extend(left.map(|pattern| Rule { pattern, ..allow.clone() }));
            }
        }
        allows
    }

    /// Whether every host is allowed, without a single deny.
    pub fn is_network_open(&self) -> bool {
        self.bound.hosts.list().iter().all(Rule::allows)
            && self.allowed_hosts().iter().any(|allow| allow.pattern == HostPattern::ANY)
    }

    pub fn host_lists(&mut self) -> HostLists {
        let mut lists = HostLists { allow: self.allowed_hosts(), deny: Vec::new() };
        for deny in self.bound.hosts.list().iter().filter(|rule| rule.denies()) {
            let shared: Vec<HostPattern> =
                lists.allow.iter().flat_map(|allow| allow.pattern.intersection(&deny.pattern)).collect();
            let spares = shared.iter().any(|part| !deny.contains(part));
            let cuts = shared.iter().any(|part| deny.touches(part));
            let mut gives_way = || {
                let narrower = "a denied wildcard cannot have exceptions, so they are denied too";
                self.widens(GapKind::HostExcept, &[&deny.origin], narrower, "a deny that has exceptions is left out")
            };
            if !spares || (cuts && !gives_way()) {
                lists.deny.push(deny.clone());
            }
        }
        lists
    }

    /// For an artifact that can only open the whole network or none of it. Returns whether it opens it.
    pub fn opens_network(&mut self) -> bool {
        let (allows, rules) = (self.allowed_hosts(), &self.bound.hosts);
        if self.is_network_open() || allows.is_empty() {
            return !allows.is_empty();
        }
        let is_open = allows.iter().any(|allow| allow.pattern == HostPattern::ANY);
        // Opening the network overrides every deny and the mode, so the owner's count too.
        let overridden = rules
            .list()
            .iter()
            .chain([rules.fallback()])
            .filter(|rule| rule.denies() && (is_open || rule.origin.side == Side::Owner));
        let origins: Vec<_> = allows.iter().filter(|_| !is_open).chain(overridden).map(|rule| &rule.origin).collect();
        let kind = if is_open { GapKind::HostDeny } else { GapKind::HostList };
        self.widens(
            kind,
            &origins,
            "hosts cannot be told apart without a proxy, so there is no network",
            "the whole network is open",
        )
    }

    /// Codex and Claude Code take sockets by path on macOS, and on Linux only all of them or none.
    pub fn socket_list(&mut self) -> SocketList {
        let sockets = &self.bound.sockets;
        let allows: Vec<_> = sockets.list().iter().filter(|rule| rule.allows() && !sockets.is_beaten(rule)).collect();
        let mut list = SocketList::default();
        if self.site.os == Os::Macos && !self.site.is_shared {
            for rule in allows {
                match rule.pattern.as_plain().filter(|_| sockets.rivals(rule).next().is_none()) {
                    Some(path) => list.paths.push(path.to_string()),
                    None => self.narrower(
                        GapKind::Socket,
                        &rule.origin,
                        "only plain paths of sockets can be allowed, without exceptions",
                    ),
                }
            }
        } else if !allows.is_empty() {
            // Opening them all opens the owner-only classes too, so it takes the owner's word.
            let owners: Vec<_> =
                allows.iter().map(|rule| Rc::new(Origin { has_authority: true, ..(*rule.origin).clone() })).collect();
            let origins: Vec<_> = owners.iter().collect();
            list.all = self.widens(
                GapKind::Socket,
                &origins,
                "single sockets cannot be allowed, so none is",
                "every socket of the machine is reachable",
            );
        }
        list
    }
}
