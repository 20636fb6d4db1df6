//! Warnings that take a comparison: rules that change nothing, or less than they seem to.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::error::Finding;
use crate::bind::TooComplex;
use crate::bind::{Bound, Rules};
use crate::diagnostic::Report;
use crate::pattern::Glob;
use crate::policy::{Origin, Profile, Role, Rule, RuleId, Side};
use crate::region::Shape;

/// A written entry that has shown no effect so far.
struct Idle {
    origin: Arc<Origin>,
    beaten_by: Option<Arc<Origin>>,
}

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
        self.observe_list(&bound.reads);
        self.observe_list(&bound.writes);
        self.observe_list(&bound.sockets);
        self.observe_list(&bound.env);
        self.observe_list(&bound.services);
        self.observe_list(&bound.hosts);
        self.observe_unlisted(profile, bound);
    }

    /// Two kinds of rule never reach a list: the allows under `mode none`, and a deny that its
    /// exceptions empty.
    fn observe_unlisted(&mut self, profile: &Profile, bound: &Bound) {
        let its_exception = Origin::built_in(Role::Default, "except");
        for rule in profile.all(|block| &block.rules.hosts) {
            if rule.allows() {
                self.idle_unless_listed(&rule.origin, &bound.hosts.fallback().origin);
            } else if rule.is_void() {
                self.idle_unless_listed(&rule.origin, &its_exception);
            }
        }
        for (_, rule) in profile.paths().filter(|(_, rule)| !rule.except.is_empty()) {
            self.idle_unless_listed(&rule.origin, &its_exception);
        }
        let variables = profile.all(|block| &block.rules.env);
        let services = profile.all(|block| &block.rules.services);
        for rule in variables.chain(services).filter(|rule| rule.is_void()) {
            self.idle_unless_listed(&rule.origin, &its_exception);
        }
    }

    fn idle_unless_listed(&mut self, origin: &Arc<Origin>, beaten_by: &Arc<Origin>) {
        if origin.is_written {
            self.entries.entry(origin.id).or_insert_with(|| {
                Some(Idle {
                    origin: Arc::clone(origin),
                    beaten_by: Some(Arc::clone(beaten_by)),
                })
            });
        }
    }

    /// A rule that agrees with the defaults still says something: it is never asked about, and
    /// holds when they change. So only one that wins nowhere, against rules of the other verdict,
    /// has no effect.
    fn observe_list<P: Shape>(&mut self, rules: &Rules<P>) {
        for rule in rules
            .list()
            .iter()
            .filter(|rule| rule.origin.is_written_statement())
        {
            let entry = self.entries.entry(rule.origin.id).or_insert_with(|| {
                Some(Idle {
                    origin: Arc::clone(&rule.origin),
                    beaten_by: None,
                })
            });
            let Some(idle) = entry else { continue };
            // Where the comparison is too hard, nothing is claimed.
            if self.has_given_up {
                *entry = None;
                continue;
            }
            match beaten_everywhere_by(rules, rule) {
                Ok(Some(winner)) => {
                    idle.beaten_by.get_or_insert(winner);
                }
                Ok(None) => *entry = None,
                Err(_) => {
                    self.has_given_up = true;
                    *entry = None;
                }
            }
        }
    }

    pub fn reports(self) -> impl Iterator<Item = Report> {
        self.entries.into_values().flatten().filter_map(|idle| {
            let winner = idle.beaten_by?;
            Some(idle.origin.report(Finding::NoEffect {
                winner: winner.text.clone(),
                place: winner.span,
            }))
        })
    }
}

/// If the overriders of `rule` leave nothing of it, the one that is best named as the winner.
fn beaten_everywhere_by<P: Shape>(
    rules: &Rules<P>,
    rule: &Rule<P>,
) -> Result<Option<Arc<Origin>>, TooComplex> {
    let Some(strongest) = rules.overriders(rule).next() else {
        return Ok(None);
    };
    let otherwise = Rule {
        verdict: strongest.verdict,
        ..rules.fallback().clone()
    };
    let with = rules.overriders(rule).chain([rule]).cloned().collect();
    let with = Rules::new(with, otherwise.clone(), rules.case());
    let without = rules.overriders(rule).cloned().collect();
    let without = Rules::new(without, otherwise, rules.case());
    if !with.differences(&without)?.is_empty() {
        return Ok(None);
    }
    let covering = rules
        .overriders(rule)
        .find(|overrider| overrider.contains(&rule.pattern));
    Ok(Some(Arc::clone(&covering.unwrap_or(strongest).origin)))
}

/// Denies that an allow or a grant gets the better of, where their author may not expect it.
pub fn overridden_denies(bound: &Bound) -> Vec<Report> {
    let mut reports = Vec::new();
    for rules in [&bound.reads, &bound.writes] {
        let denies = rules
            .list()
            .iter()
            .filter(|rule| rule.denies() && rule.origin.is_written_statement());
        for deny in denies {
            let excepted = rules
                .touching(&deny.pattern)
                .filter(|allow| is_owners_exception(allow, deny));
            for allow in rules.overriders(deny).chain(excepted) {
                if allow.origin.is_written && !rules.is_beaten(allow) {
                    reports.extend(unexpected_override(&allow.origin, &deny.origin));
                }
            }
        }
    }
    reports
}

/// Binding turns the owner's stronger allows into exceptions of its denies.
fn is_owners_exception(allow: &Rule<Glob>, deny: &Rule<Glob>) -> bool {
    deny.origin.side == Side::Owner
        && allow.allows()
        && allow.origin.side == Side::Owner
        && deny.except.contains(&allow.pattern)
}

fn unexpected_override(allow: &Origin, deny: &Origin) -> Option<Report> {
    if allow.role == Role::Grant {
        Some(allow.report(Finding::GrantOverridesDeny { deny: deny.span }))
    } else if deny.layer.is_agents() && allow.layer < deny.layer {
        Some(deny.report(Finding::DeeperAllow { allow: allow.span }))
    } else {
        None
    }
}
