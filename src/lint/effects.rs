//! Warnings that take a comparison: rules that change nothing, and rules that do less than they seem to.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::error::Finding;
use crate::bind::{Bound, Rules};
use crate::compare::Compare;
use crate::diagnostic::Report;
use crate::policy::{Layer, Origin, Profile, Role, Rule, RuleId, Side};

/// A written entry, and the rule that beats it.
type Idle = (Arc<Origin>, Option<Arc<Origin>>);

#[derive(Default)]
pub struct Effects {
    /// Each entry that was met; None once it has shown an effect.
    entries: FxHashMap<RuleId, Option<Idle>>,
    /// A comparison was too hard, and each further one could take as long again.
    has_given_up: bool,
}

impl Effects {
    /// An entry has an effect if it has one for any agent, in any list.
    pub fn observe(&mut self, profile: &Profile, bound: &Bound) {
        if bound.unconfined.is_some() {
            return;
        }
        [&bound.reads, &bound.writes, &bound.sockets]
            .into_iter()
            .for_each(|rules| self.list(rules));
        [&bound.env, &bound.services]
            .into_iter()
            .for_each(|rules| self.list(rules));
        self.list(&bound.hosts);
        // Two kinds never reach a list: the allows under `mode none`, and a deny that its exceptions empty.
        for rule in profile
            .all(|block| &block.rules.hosts)
            .filter(|rule| rule.allows())
        {
            self.unlisted(&rule.origin, &bound.hosts.fallback().origin);
        }
        let rules = || profile.blocks.iter().map(|block| &block.rules);
        let paths = rules()
            .flat_map(|own| own.paths())
            .filter(|(_, rule)| !rule.except.is_empty())
            .map(|(_, rule)| &rule.origin);
        let names = rules()
            .flat_map(|own| own.env.iter().chain(&own.services))
            .filter(|rule| rule.is_void())
            .map(|rule| &rule.origin);
        let hosts = rules()
            .flat_map(|own| &own.hosts)
            .filter(|rule| rule.is_void())
            .map(|rule| &rule.origin);
        let its_exception = Origin::built_in(Role::Default, "except");
        paths
            .chain(names)
            .chain(hosts)
            .for_each(|origin| self.unlisted(origin, &its_exception));
    }

    fn unlisted(&mut self, origin: &Arc<Origin>, beaten_by: &Arc<Origin>) {
        if origin.is_written {
            self.entries
                .entry(origin.id)
                .or_insert_with(|| Some((Arc::clone(origin), Some(Arc::clone(beaten_by)))));
        }
    }

    /// A rule that agrees with the defaults still says something: it is never asked about, and holds when
    /// they change. So only one that wins nowhere, against rules of the other verdict, has no effect.
    fn list<P: Compare>(&mut self, rules: &Rules<P>) {
        for rule in rules
            .list()
            .iter()
            .filter(|rule| rule.origin.is_written && rule.origin.role == Role::Statement)
        {
            let known = self
                .entries
                .entry(rule.origin.id)
                .or_insert(Some((Arc::clone(&rule.origin), None)));
            let Some((_, beaten_by)) = known else {
                continue;
            };
            let rivals: Vec<&Rule<P>> = rules.overriders(rule).collect();
            let with = |own: Option<&Rule<P>>| {
                let otherwise = Rule {
                    verdict: rivals.first().map_or(rule.verdict, |rival| rival.verdict),
                    ..rules.fallback().clone()
                };
                Rules::new(
                    rivals.iter().copied().chain(own).cloned().collect(),
                    otherwise,
                    rules.case(),
                )
            };
            // Where the comparison is too hard, nothing is claimed.
            let is_tried = !rivals.is_empty() && !self.has_given_up;
            let is_idle = is_tried
                .then(|| P::compare(&with(Some(rule)), &with(None)).map(|found| found.is_empty()));
            self.has_given_up |= matches!(is_idle, Some(Err(_)));
            if !matches!(is_idle, Some(Ok(true))) {
                *known = None;
            } else {
                *beaten_by = beaten_by.take().or(rivals
                    .iter()
                    .find(|rival| rival.contains(&rule.pattern))
                    .or(rivals.first())
                    .map(|rival| Arc::clone(&rival.origin)));
            }
        }
    }

    pub fn reports(self) -> impl Iterator<Item = Report> {
        self.entries
            .into_values()
            .flatten()
            .filter_map(|(origin, rival)| {
                let rival = rival?;
                Some(origin.report(Finding::NoEffect {
                    rival: rival.text.clone(),
                    place: rival.span,
                }))
            })
    }
}

/// Denies that an allow or a grant gets the better of, where their author may not expect it.
pub fn overridden_denies(bound: &Bound) -> Vec<Report> {
    let mut reports = Vec::new();
    for rules in [&bound.reads, &bound.writes] {
        for deny in rules.list().iter().filter(|rule| {
            rule.denies() && rule.origin.is_written && rule.origin.role == Role::Statement
        }) {
            let is_agents = matches!(deny.origin.layer, Layer::OwnerAgent | Layer::PolicyAgent);
            // The owner's allows stand among its denies' exceptions, and no others get past them.
            let rivals = rules
                .overriders(deny)
                .chain(rules.touching(&deny.pattern).filter(|allow| {
                    deny.origin.side == Side::Owner
                        && allow.allows()
                        && allow.origin.side == Side::Owner
                        && deny.except.contains(&allow.pattern)
                }));
            for allow in rivals.filter(|allow| allow.origin.is_written && !rules.is_beaten(allow)) {
                if allow.origin.role == Role::Grant {
                    reports.push(allow.origin.report(Finding::GrantOverridesDeny {
                        deny: deny.origin.span,
                    }));
                } else if is_agents && allow.origin.layer < deny.origin.layer {
                    reports.push(deny.origin.report(Finding::DeeperAllow {
                        allow: allow.origin.span,
                    }));
                }
            }
        }
    }
    reports
}
