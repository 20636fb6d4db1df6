//! What a policy expects, for a target that has a choice of what to open or to close.

use std::sync::Arc;

use super::layers::setting;
use crate::host::Machine;
use crate::pattern::{Glob, HostPattern, PathPattern, Wildcard};
use crate::policy::{Claims, Expectation, HostsMode, PathRule, Profile, Rule, Verdict};

/// A `can` as an allow, or a `cannot` as a deny.
#[derive(Clone, Debug)]
pub struct Claim<P> {
    pub rule: Rule<P>,
    /// Without any, it holds for every target.
    pub targets: Arc<[&'static str]>,
}

#[derive(Clone, Debug, Default)]
pub struct Expected {
    pub reads: Vec<Claim<Glob>>,
    pub writes: Vec<Claim<Glob>>,
    /// `mode none` counts as a `cannot` of every host.
    pub hosts: Vec<Claim<HostPattern>>,
    pub env: Vec<Claim<Wildcard>>,
}

impl Expected {
    pub fn of(profile: &Profile, machine: &dyn Machine) -> Self {
        let mut all = Self::default();
        for expectation in profile.all(|block| &block.expectations) {
            let mut exempt = expectation.exempt.iter();
            if exempt.any(|(name, _)| Some(name.as_str()) == profile.name()) {
                continue;
            }
            match &expectation.claims {
                Claims::Read(rules) => all.reads.extend(claims(expectation, &real(rules, machine))),
                Claims::Write(rules) => all
                    .writes
                    .extend(claims(expectation, &real(rules, machine))),
                Claims::Connect(rules) => all.hosts.extend(claims(expectation, rules)),
                Claims::See(rules) => all.env.extend(claims(expectation, rules)),
                // No target chooses by these.
                Claims::Request(_) => {}
            }
        }
        let mode = setting(profile, |settings| &settings.hosts_mode, None);
        if mode.value == HostsMode::None {
            all.hosts.push(Claim {
                rule: Rule::new(Verdict::Deny, HostPattern::ANY, &mode.origin),
                targets: Arc::default(),
            });
        }
        all
    }
}

fn claims<P: Clone>(
    expectation: &Expectation,
    rules: &[Rule<P>],
) -> impl Iterator<Item = Claim<P>> {
    rules.iter().map(|rule| Claim {
        rule: rule.clone(),
        targets: Arc::clone(&expectation.targets),
    })
}

/// Under their real names, which are what commands reach.
fn real(rules: &[PathRule], machine: &dyn Machine) -> Vec<Rule<Glob>> {
    let anchor = |path: &PathPattern| {
        let glob = machine.layout().anchor(path)?;
        Some(glob.with_base(machine.resolve(glob.base()).0))
    };
    let anchored = rules.iter().filter_map(|rule| {
        let except: Vec<Glob> = rule.except.iter().filter_map(anchor).collect();
        Some(Rule::new(rule.verdict, anchor(&rule.pattern)?, &rule.origin).excepting(&except))
    });
    anchored.collect()
}
