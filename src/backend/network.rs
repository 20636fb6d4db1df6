//! Host and socket rules as the plain lists that other tools take.

use std::sync::Arc;

use super::loss::Loss;
use super::lowering::{Form, Lowering};
use crate::backend::GapKind;
use crate::bind::Rules;
use crate::host::Os;
use crate::pattern::{Case, HostPattern, Pattern};
use crate::policy::{Origin, Rule, Side, Verdict};
use crate::region::Region;

/// Without exceptions; a deny always wins.
pub struct HostLists {
    pub allow: Rules<HostPattern>,
    pub deny: Vec<Rule<HostPattern>>,
}

#[derive(Default)]
pub struct SocketList {
    pub paths: Vec<String>,
    pub all: bool,
}

impl HostLists {
    pub fn overlaps_an_allow(&self, pattern: &HostPattern) -> bool {
        self.allow.touching(pattern).next().is_some()
    }
}

impl Lowering<'_> {
    /// What is allowed, less the allows that one deny takes away whole.
    pub fn allowed_hosts(&self) -> Vec<Rule<HostPattern>> {
        let rules = &self.hosts;
        let mut allows = Vec::new();
        for allow in rules
            .list()
            .iter()
            .chain([rules.fallback()])
            .filter(|rule| rule.allows())
        {
            let mut left = vec![allow.pattern.clone()];
            for deny in rules.touching(&allow.pattern).filter(|rule| rule.denies()) {
                let covered: Vec<_> = left
                    .extract_if(.., |part| deny.pattern.contains(part))
                    .collect();
                left.extend(covered.iter().flat_map(|part| {
                    deny.except
                        .iter()
                        .flat_map(|except| except.intersection(part))
                }));
            }
            allows.extend(left.into_iter().map(|pattern| Rule {
                pattern,
                ..allow.clone()
            }));
        }
        allows
    }

    /// Whether every host is allowed, without a single deny of a host or a request.
    pub fn is_network_open(&self) -> bool {
        let rules = &self.hosts;
        rules.list().iter().all(Rule::allows)
            && self.bound.requests.list().is_empty()
            && rules
                .list()
                .iter()
                .chain([rules.fallback()])
                .any(|rule| rule.allows() && rule.pattern == HostPattern::ANY)
    }

    /// Under `run`. A mask needs it even where every host is allowed.
    pub fn needs_proxy(&self) -> bool {
        !self.is_network_open() || !self.bound.masks.is_empty()
    }

    pub fn only_allowing(&self, allows: Vec<Rule<HostPattern>>) -> Rules<HostPattern> {
        Rules::new(
            allows,
            Rule::new(
                Verdict::Deny,
                HostPattern::ANY,
                &self.hosts.fallback().origin,
            ),
            Case::Sensitive,
        )
    }

    pub fn host_lists(&mut self) -> HostLists {
        let mut lists = HostLists {
            allow: self.only_allowing(self.allowed_hosts()),
            deny: Vec::new(),
        };
        let rules = self.hosts.clone();
        for deny in rules.list().iter().filter(|rule| rule.denies()) {
            let shared: Vec<HostPattern> = lists
                .allow
                .touching(&deny.pattern)
                .flat_map(|allow| allow.pattern.intersection(&deny.pattern))
                .collect();
            let spares = shared.iter().any(|part| !deny.contains(part));
            let cuts = shared.iter().any(|part| deny.touches(part));
            if !spares || (cuts && !self.leaves_out(deny)) {
                lists.deny.push(deny.clone());
            }
        }
        lists
    }

    /// Whether a deny with exceptions is left out, rather than kept without them.
    fn leaves_out(&mut self, deny: &Rule<HostPattern>) -> bool {
        let excepted = Region::any_of(deny.except.iter()).and(&Region::of(&deny.pattern));
        let narrower = Form {
            detail: "a denied wildcard cannot have exceptions, so they are denied too",
            loss: Loss::connect(excepted).for_commands_and_tools(),
        };
        let unhindered = self.hosts.allowed_without(|rule| {
            rule.denies()
                && !rule.except.is_empty()
                && self.may_widen(GapKind::HOST_EXCEPT, &rule.origin)
        });
        let wider = Form {
            detail: "a deny that has exceptions is left out",
            loss: Loss::connect(Region::from(deny).and(&unhindered)).for_commands_and_tools(),
        };
        self.widens(GapKind::HOST_EXCEPT, &[&deny.origin], narrower, wider)
    }

    /// For an artifact that can only open the whole network or none of it. Returns whether it opens
    /// it. `if_closed` says why there is none, and what to do.
    pub fn opens_network(&mut self, if_closed: &'static str) -> bool {
        let (allows, rules) = (self.allowed_hosts(), self.hosts.clone());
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
        let origins: Vec<_> = allows
            .iter()
            .filter(|_| !is_open)
            .chain(overridden)
            .map(|rule| &rule.origin)
            .collect();
        let kind = if is_open {
            GapKind::HOST_DENY
        } else {
            GapKind::HOST_LIST
        };
        self.widens(
            kind,
            &origins,
            Form {
                detail: if_closed,
                loss: Loss::connect(Region::everything()),
            },
            Form {
                detail: "the whole network is open",
                loss: Loss::connect(Region::everything()).and(Loss::request(Region::everything())),
            },
        )
    }

    /// The vendors' tools take sockets by path on macOS, and on Linux only all of them or none.
    pub fn socket_list(&mut self) -> SocketList {
        let sockets = &self.bound.sockets;
        let allows: Vec<_> = sockets
            .list()
            .iter()
            .filter(|rule| rule.allows() && !sockets.is_beaten(rule))
            .collect();
        let mut list = SocketList::default();
        if self.layout.os == Os::Macos && !self.layout.is_shared {
            for rule in allows {
                match rule
                    .pattern
                    .as_plain()
                    .filter(|_| sockets.overriders(rule).next().is_none())
                {
                    Some(path) => list.paths.push(path.to_string()),
                    None => self.narrower(
                        GapKind::SOCKET,
                        &rule.origin,
                        "only plain paths of sockets can be allowed, without exceptions",
                        Loss::socket(rule),
                    ),
                }
            }
        } else if !allows.is_empty() {
            // Opening them all opens the owner-only classes too, so it takes the owner's word.
            let owners: Vec<_> = allows
                .iter()
                .map(|rule| {
                    Arc::new(Origin {
                        has_authority: true,
                        ..(*rule.origin).clone()
                    })
                })
                .collect();
            let origins: Vec<_> = owners.iter().collect();
            list.all = self.widens(
                GapKind::SOCKET,
                &origins,
                Form {
                    detail: "single sockets cannot be allowed, so none is",
                    loss: Loss::socket(Region::everything()),
                },
                Form {
                    detail: "every socket of the machine is reachable",
                    loss: Loss::socket(Region::everything()),
                },
            );
        }
        list
    }
}
