//! The earlier proof, for the backends that do not state their losses yet.

mod expectations;
mod proof;

use self::expectations::Check;
use self::proof::Proof;
use super::{Subject, error};
use crate::backend::{Lowered, Model, Options, Target};
use crate::diagnostic::Report;
use crate::policy::{Origin, Side, Verdict};

pub fn findings(
    subject: Subject,
    target: Target,
    options: Options,
    lowered: &Lowered,
    model: &Model,
) -> Vec<Report> {
    let proof = Proof::new(target, subject.bound, lowered, subject.machine, options);
    let mut failures = Vec::from_iter(proof.failure(model));
    if !failures.iter().any(crate::bind::TooComplex::is_cause_of) {
        failures.extend(unmet_by_target(subject, target, options, model));
    }
    failures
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
    let all = |claim: &Origin, verdict| cannot(claim, verdict) || (is_listed && subject.is_whole());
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
