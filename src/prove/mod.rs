//! Proves an artifact against its policy, and the policy's expectations. The only maker of [`Proved`].

mod error;
mod expectations;
mod gaps;
mod proof;
#[cfg(test)]
mod tests;

pub use gaps::{AgentGaps, gap_reports, gap_summary, idle_tolerances};

use self::error::Finding;
use self::expectations::Check;
use self::proof::Proof;
use crate::backend::{Lowered, Model, Options, Target};
use crate::bind::Bound;
use crate::compare::TooComplex;
use crate::diagnostic::Report;
use crate::host::Machine;
use crate::policy::{Origin, Policy, Profile, Side, Verdict};

/// One agent's policy on one machine.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub policy: &'a Policy,
    pub profile: &'a Profile,
    pub bound: &'a Bound,
    pub machine: &'a dyn Machine,
}

/// An artifact that equals its policy but for its gaps, and keeps the expectations.
pub struct Proved<'a> {
    lowered: Lowered<'a>,
    model: Model,
}

impl<'a> Proved<'a> {
    pub fn text(&self) -> String {
        self.lowered.artifact.print()
    }

    pub fn lowered(&self) -> &Lowered<'a> {
        &self.lowered
    }

    pub fn model(&self) -> &Model {
        &self.model
    }
}

pub fn prove<'a>(
    subject: Subject,
    target: Target,
    options: Options,
    lowered: Lowered<'a>,
) -> Result<Proved<'a>, Vec<Report>> {
    let model = lowered.artifact.model(options.scope, subject.machine);
    let model = model.map_err(|why| {
        vec![Report::new(
            Finding::Refused {
                target: target.name(),
                why,
            },
            None,
        )]
    })?;
    let proof = Proof::new(target, subject.bound, &lowered, subject.machine, options);
    let mut failures = Vec::from_iter(proof.failure(&model));
    if !failures.iter().any(TooComplex::is_cause_of) {
        failures.extend(unmet_by_target(subject, target, options, &model));
    }
    if failures.is_empty() {
        Ok(Proved { lowered, model })
    } else {
        Err(failures)
    }
}

/// The expectations that the policy itself does not meet.
pub fn unmet_by_policy(subject: Subject) -> Vec<Report> {
    let Subject {
        profile,
        bound,
        machine,
        ..
    } = subject;
    let counts = |_: &Origin, verdict| verdict == Verdict::Deny || is_whole(subject);
    Check {
        profile,
        machine,
        target: None,
        counts: &counts,
    }
    .failures(bound, false)
}

/// What a target leaves out, or a shared artifact cannot name, may be just what a `can` is about.
fn is_whole(
    Subject {
        policy,
        profile,
        machine,
        ..
    }: Subject,
) -> bool {
    !machine.layout().is_shared
        && policy
            .profiles
            .iter()
            .any(|own| own.name() == profile.name() && own.blocks.len() == profile.blocks.len())
}

/// The expectations that an artifact does not meet.
pub fn unmet_by_target(
    subject: Subject,
    target: Target,
    options: Options,
    model: &Model,
) -> Vec<Report> {
    let Subject {
        policy,
        profile,
        bound,
        machine,
    } = subject;
    let is_listed = target.is_listed_in(policy);
    // Leaving a target off the list must not lift the owner's ceiling.
    let cannot = |claim: &Origin, verdict| {
        verdict == Verdict::Deny && (is_listed || claim.side == Side::Owner)
    };
    let all = |claim: &Origin, verdict| cannot(claim, verdict) || (is_listed && is_whole(subject));
    let check = Check {
        profile,
        machine,
        target: Some((target, bound)),
        counts: &all,
    };
    // A launcher or a proxy enforces hosts and variables from the policy itself.
    let has_files_only = target.backend().only_os().is_some()
        && (options.has_launcher || options.proxy_port.is_some());
    let mut reports = check.failures(&model.commands, has_files_only);
    // A question to the user is no failure of a `can`.
    reports.extend(model.tools.iter().flat_map(|tools| {
        Check {
            counts: &cannot,
            ..check
        }
        .failures(tools, false)
    }));
    reports
}
