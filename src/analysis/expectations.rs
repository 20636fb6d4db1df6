//! Proves `can` and `cannot`, of the policy and of what a target enforces.

use std::borrow::Borrow;
use std::fmt::Display;

use super::error::Finding;
use crate::compare::Compare;
use crate::diagnostic::Report;
use crate::machine::Machine;
use crate::pattern::{Glob, HostPattern};
use crate::policy::{Bound, Claims, Expectation, Origin, PathRule, Profile, Role, Rule, Rules, Verdict};

#[derive(Clone, Copy)]
pub struct Check<'a> {
    pub profile: &'a Profile,
    pub machine: &'a dyn Machine,
    /// "the policy", or a target.
    pub whose: &'a str,
    /// Picks the claims to check.
    pub counts: &'a dyn Fn(&Origin, Verdict) -> bool,
}

/// Under its real name, which is what commands reach.
fn anchored(claim: &PathRule, machine: &dyn Machine) -> Option<Rule<Glob>> {
    let real = |path| machine.site().anchor(path).map(|glob| glob.with_base(machine.resolve(glob.base()).0));
    let except: Vec<Glob> = claim.except.iter().filter_map(real).collect();
    Some(Rule::new(claim.verdict, real(&claim.pattern)?, &claim.origin).excepting(&except))
}

impl Check<'_> {
    pub fn failures(&self, bound: &Bound, has_files_only: bool) -> Vec<Report> {
        let applies =
            |own: &&Expectation| !own.exempt.iter().any(|(name, _)| Some(name.as_str()) == self.profile.name());
        let mut reports = Vec::new();
        for expectation in self.profile.all(|block| &block.expectations).filter(applies) {
            let paths = |claims: &[PathRule], rules| {
                let claims = self.counted(claims).filter_map(|claim| anchored(claim, self.machine));
                claims.filter_map(|claim| self.path(&claim, rules)).collect::<Vec<_>>()
            };
            match &expectation.claims {
                Claims::Read(claims) => reports.extend(paths(claims, &bound.reads)),
                Claims::Write(claims) => reports.extend(paths(claims, &bound.writes)),
                Claims::Connect(_) | Claims::See(_) if has_files_only => {}
                Claims::Connect(claims) => reports.extend(self.counted(claims).filter_map(|claim| {
                    // As for `explain`, one host without a port is its port 443.
                    let port = claim.pattern.port.or(claim.allows().then_some(443));
                    self.all(
                        &Rule { pattern: HostPattern { port, ..claim.pattern.clone() }, ..claim.clone() },
                        &bound.hosts,
                    )
                })),
                Claims::See(claims) => {
                    reports.extend(self.counted(claims).filter_map(|claim| self.all(claim, &bound.env)))
                }
            }
        }
        reports
    }

    fn counted<'c, P>(&self, claims: &'c [Rule<P>]) -> impl Iterator<Item = &'c Rule<P>> {
        claims.iter().filter(|claim| (self.counts)(&claim.origin, claim.verdict))
    }

    /// `can` is about the one path, and `cannot` about all beneath it too.
    fn path(&self, claim: &Rule<Glob>, rules: &Rules<Glob>) -> Option<Report> {
        match claim.verdict {
            Verdict::Deny => self.all(claim, rules),
            Verdict::Allow => Some(rules.decide(claim.pattern.base()))
                .filter(|rule| rule.denies())
                .map(|rule| self.report(claim, rule, claim.pattern.base())),
        }
    }

    /// The claim holds if putting it first changes nothing.
    fn all<P: Compare>(&self, claim: &Rule<P>, rules: &Rules<P>) -> Option<Report>
    where
        P::Subject: Display,
    {
        let near: Vec<Rule<P>> = rules.touching(&claim.pattern).cloned().collect();
        let claimed = Rules::new(
            [claim.clone()].into_iter().chain(near.iter().cloned()).collect(),
            rules.fallback().clone(),
            rules.case(),
        );
        let actual = Rules::new(near, rules.fallback().clone(), rules.case());
        match P::compare(&claimed, &actual) {
            Err(too_complex) => Some(claim.origin.report(too_complex)),
            // Proofs assume the baseline.
            Ok(found) => found.iter().find(|found| found.right.origin.role != Role::Baseline).map(|found| {
                let example: &P::Subject = found.example.borrow();
                self.report(claim, found.right, &example)
            }),
        }
    }

    fn report<P>(&self, claim: &Rule<P>, rule: &Rule<P>, example: &dyn Display) -> Report {
        let verb = if rule.allows() { "allows" } else { "denies" };
        let who = self.profile.name().map_or_else(|| "the top level".to_owned(), |name| format!("agent `{name}`"));
        let help = format!("for {who}, the deciding rule is: {}", rule.origin.text);
        let failed = Finding::ExpectationFailed {
            whose: self.whose.to_owned(),
            verb,
            example: example.to_string(),
            rule: rule.origin.span,
            help,
        };
        claim.origin.report(failed)
    }
}
