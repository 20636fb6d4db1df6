//! Proves `can` and `cannot`, of the policy and of what a target enforces.

use std::borrow::Borrow;
use std::fmt::Display;

use super::error::Finding;
use crate::backend::Target;
use crate::bind::{Bound, Rules};
use crate::compare::{Compare, TooComplex};
use crate::diagnostic::Report;
use crate::host::Machine;
use crate::pattern::{AbsPath, Glob, HostPattern};
use crate::policy::{Claims, Expectation, Origin, PathRule, Profile, Role, Rule, Verdict, Word};

type List<P> = fn(&Bound) -> &Rules<P>;

#[derive(Clone, Copy)]
pub struct Check<'a> {
    pub profile: &'a Profile,
    pub machine: &'a dyn Machine,
    /// The target and the policy that it was lowered from, unless the policy itself is checked.
    pub target: Option<(Target, &'a Bound)>,
    /// Picks the claims to check.
    pub counts: &'a dyn Fn(&Origin, Verdict) -> bool,
}

/// Under its real name, which is what commands reach.
fn anchored(claim: &PathRule, machine: &dyn Machine) -> Option<Rule<Glob>> {
    let real = |path| {
        machine
            .layout()
            .anchor(path)
            .map(|glob| glob.with_base(machine.resolve(glob.base()).0))
    };
    let except: Vec<Glob> = claim.except.iter().filter_map(real).collect();
    Some(Rule::new(claim.verdict, real(&claim.pattern)?, &claim.origin).excepting(&except))
}

fn until_too_complex(mut reports: impl Iterator<Item = Report>) -> Vec<Report> {
    let first = reports.next();
    std::iter::successors(first, |last| {
        if TooComplex::is_cause_of(last) {
            None
        } else {
            reports.next()
        }
    })
    .collect()
}

impl Check<'_> {
    pub fn failures(&self, bound: &Bound, has_files_only: bool) -> Vec<Report> {
        let applies = |own: &&Expectation| {
            self.target
                .is_none_or(|(t, _)| own.targets.is_empty() || own.targets.contains(&t.name()))
                && !own
                    .exempt
                    .iter()
                    .any(|(name, _)| Some(name.as_str()) == self.profile.name())
        };
        let mut reports = Vec::new();
        for expectation in self
            .profile
            .all(|block| &block.expectations)
            .filter(applies)
        {
            let paths = |claims: &[PathRule], pick: List<Glob>, is_reading| {
                let claims = self
                    .counted(claims)
                    .filter_map(|claim| anchored(claim, self.machine));
                until_too_complex(
                    claims.filter_map(|claim| self.path(&claim, bound, pick, is_reading)),
                )
            };
            match &expectation.claims {
                Claims::Read(claims) => reports.extend(paths(claims, |bound| &bound.reads, true)),
                Claims::Write(claims) => {
                    reports.extend(paths(claims, |bound| &bound.writes, false))
                }
                Claims::Connect(_) | Claims::See(_) if has_files_only => {}
                Claims::Connect(claims) => {
                    reports.extend(self.counted(claims).filter_map(|claim| {
                        // As for `explain`, one host without a port is its port 443.
                        let port = claim.pattern.port.or(claim.allows().then_some(443));
                        let claim = Rule {
                            pattern: HostPattern {
                                port,
                                ..claim.pattern.clone()
                            },
                            ..claim.clone()
                        };
                        self.all(&claim, bound, |bound| &bound.hosts, |_| false)
                    }))
                }
                Claims::See(claims) => reports
                    .extend(until_too_complex(self.counted(claims).filter_map(
                        |claim| self.all(claim, bound, |bound| &bound.env, |_| false),
                    ))),
            }
            if reports.last().is_some_and(TooComplex::is_cause_of) {
                break;
            }
        }
        reports
    }

    fn counted<'c, P>(&self, claims: &'c [Rule<P>]) -> impl Iterator<Item = &'c Rule<P>> {
        claims
            .iter()
            .filter(|claim| (self.counts)(&claim.origin, claim.verdict))
    }

    /// `can` is about the one path, and `cannot` about all beneath it too.
    fn path(
        &self,
        claim: &Rule<Glob>,
        bound: &Bound,
        pick: List<Glob>,
        is_reading: bool,
    ) -> Option<Report> {
        let is_absent = |path: &AbsPath| {
            !self.machine.layout().is_portable && self.machine.kind(path).is_none()
        };
        // Claude Code's rules ignore letter case, as its baseline says.
        let is_about_case = |path: &AbsPath| {
            !claim.pattern.is_plain() && path.name().contains(|c: char| c.is_ascii_uppercase())
        };
        let is_moot = |path: &AbsPath| {
            self.target.is_some_and(|(target, _)| {
                (is_reading && is_absent(path))
                    || (target.backend().has_agent_tools() && is_about_case(path))
            })
        };
        let path = claim.pattern.base();
        match claim.verdict {
            Verdict::Deny => self.all(claim, bound, pick, is_moot),
            Verdict::Allow => Some(pick(bound).decide(path))
                .filter(|rule| rule.denies() && !is_moot(path))
                .map(|rule| self.report(claim, rule, path)),
        }
    }

    /// The claim holds if putting it first changes nothing.
    fn all<P: Compare<Subject: Display>>(
        &self,
        claim: &Rule<P>,
        bound: &Bound,
        pick: List<P>,
        is_moot: impl Fn(&P::Subject) -> bool,
    ) -> Option<Report> {
        let rules = pick(bound);
        let near: Vec<Rule<P>> = rules.touching(&claim.pattern).cloned().collect();
        let claimed = Rules::new(
            [claim.clone()]
                .into_iter()
                .chain(near.iter().cloned())
                .collect(),
            rules.fallback().clone(),
            rules.case(),
        );
        let actual = Rules::new(near, rules.fallback().clone(), rules.case());
        let found = match P::compare(&claimed, &actual) {
            Ok(found) => found,
            Err(too_complex) => return Some(claim.origin.report(too_complex)),
        };
        found.iter().find_map(|found| {
            let example: &P::Subject = found.example.borrow();
            // Proofs assume the baseline: the tool's own ways, and what it loses of built-in rules.
            let is_built_in = self.target.is_some_and(|(_, policy)| {
                !pick(policy).decide(example).origin.is_written
                    && pick(policy).decide(example).origin.role != Role::Default
            });
            let is_assumed =
                is_built_in || found.right.origin.role == Role::Baseline || is_moot(example);
            (!is_assumed).then(|| self.report(claim, found.right, &example))
        })
    }

    fn report<P>(&self, claim: &Rule<P>, rule: &Rule<P>, example: &dyn Display) -> Report {
        let verb = if rule.allows() { "allows" } else { "denies" };
        let who = self.profile.name().map_or_else(
            || "the top level".to_owned(),
            |name| format!("agent `{name}`"),
        );
        let help = format!("for {who}, the deciding rule is: {}", rule.origin.text);
        let failed = Finding::ExpectationFailed {
            difference: format!(
                "{} {verb} {example}",
                self.target
                    .map_or("the policy", |(target, _)| target.word())
            ),
            rule: rule.origin.span,
            help,
        };
        claim.origin.report(failed)
    }
}
