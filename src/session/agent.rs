//! The other steps: bind one agent's rules to a machine, lower them for a target, and prove the result.

use super::outcome::Outcome;
use crate::backend::{Input, Options, Target};
use crate::bind::{Binding, Bound, TooComplex, bind};
use crate::diagnostic::Report;
use crate::host::{Layout, Machine};
use crate::lint::{self, Effects};
use crate::policy::{Policy, Profile};
use crate::prove::{self, AgentGaps, Candidate, Proved, Subject};

/// One agent's rules, or the top level's, on one machine.
pub struct BoundAgent<'a> {
    policy: &'a Policy,
    pub profile: Profile,
    pub machine: &'a dyn Machine,
    binding: Binding,
}

impl<'a> BoundAgent<'a> {
    /// With a `target`, the rules as that target sees them.
    pub fn new(
        policy: &'a Policy,
        profile: &Profile,
        target: Option<Target>,
        machine: &'a dyn Machine,
    ) -> Self {
        let profile = seen_by(target, profile);
        let binding = bind(policy, &profile, machine);
        Self {
            policy,
            profile,
            machine,
            binding,
        }
    }

    pub fn bound(&self) -> &Bound {
        &self.binding.bound
    }

    pub fn into_bound(self) -> Bound {
        self.binding.bound
    }

    pub fn layout(&self) -> &'a Layout {
        self.machine.layout()
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject {
            policy: self.policy,
            profile: &self.profile,
            bound: self.bound(),
            machine: self.machine,
        }
    }

    /// The errors and warnings that show once the rules are bound, failed expectations among them.
    pub fn examine(&self) -> Vec<Report> {
        let mut reports = lint::of_agent(&self.profile, &self.binding, self.machine);
        reports.extend(prove::unmet_by_policy(self.subject()));
        reports
    }

    /// Lowered and read back. It is unproved, and so only to be looked at.
    pub fn lower(&self, target: Target, options: Options) -> Candidate<'_> {
        let lowered = target.lower(Input::new(self.bound(), self.machine), options);
        Candidate::new(self.subject(), target, options, lowered)
    }

    /// Lowers and proves. A wider gap that nobody tolerates is an error too.
    pub fn compile(&self, target: Target, options: Options) -> Outcome<Proved<'_>> {
        let candidate = self.lower(target, options);
        let gaps = prove::gap_reports(target, &[AgentGaps::of(candidate.lowered(), self.bound())]);
        let proof = candidate.prove();
        let reports = [proof.reports, gaps].concat();
        match proof.proved {
            Some(proved) => Outcome::new(reports, proved),
            None => Outcome::failed(reports),
        }
    }
}

/// A target that confines only commands takes no preset for running the agent itself.
pub fn seen_by(target: Option<Target>, profile: &Profile) -> Profile {
    if target.is_some_and(|target| target.backend().confines_commands_only()) {
        profile.commands_only()
    } else {
        profile.clone()
    }
}

pub struct Examined {
    /// In the order of the policy's profiles.
    pub bounds: Vec<Bound>,
    pub reports: Vec<Report>,
}

/// Binds every agent, and finds the errors and warnings of all.
pub fn examine_all(policy: &Policy, machine: &dyn Machine) -> Examined {
    let mut reports = lint::conflicts_with_classes(policy, machine.layout());
    let mut effects = Effects::default();
    let mut bounds = Vec::new();
    let mut is_too_complex = false;
    for profile in &policy.profiles {
        let agent = BoundAgent::new(policy, profile, None, machine);
        if !is_too_complex {
            let found = agent.examine();
            is_too_complex = found.iter().any(TooComplex::is_cause_of);
            reports.extend(found);
        }
        effects.observe(profile, agent.bound());
        bounds.push(agent.into_bound());
    }
    // An entry that is an error has no effect either.
    let errors = reports.iter().filter(|report| report.is_error());
    let at_fault: Vec<_> = errors.map(|report| report.span).collect();
    reports.extend(
        effects
            .reports()
            .filter(|report| !at_fault.contains(&report.span)),
    );
    Examined { bounds, reports }
}
