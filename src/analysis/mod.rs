//! All that `check` reports beyond what resolving finds: conflicts, warnings and gaps. Does no IO.

pub mod changes;
mod check;
mod conflicts;
mod effects;
mod error;
mod expectations;
mod gaps;
mod parallel;
mod proof;
#[cfg(test)]
mod tests;
mod warnings;

pub use check::{Checked, Effort, check};
pub use conflicts::with_classes as conflicts_with_classes;
pub use gaps::{Outcome, gap_reports};

use self::effects::Effects;
use self::error::Finding;
use self::expectations::Check;
use self::proof::Proof;
use crate::backend::{self, Lowered, Model, Options, PlaceCache};
use crate::bind::{Bound, bind};
use crate::compare::TooComplex;
use crate::diagnostic::Report;
use crate::host::{Layout, Machine, Portable};
use crate::policy::{Origin, Policy, Profile, Side, Target, Verdict, Word};

/// Binds one profile, and reports what shows only then.
pub fn examine(policy: &Policy, profile: &Profile, machine: &dyn Machine) -> (Bound, Vec<Report>) {
    let binding = bind(policy, profile, machine);
    let mut reports = conflicts::of_profile(profile, &binding.bound, machine.layout());
    reports.extend(warnings::of_profile(profile, &binding, machine));
    reports.extend(effects::overridden_denies(&binding.bound));
    let counts =
        |_: &Origin, verdict| verdict == Verdict::Deny || is_whole(policy, profile, machine);
    reports.extend(
        Check {
            profile,
            machine,
            target: None,
            counts: &counts,
        }
        .failures(&binding.bound, false),
    );
    (binding.bound, reports)
}

/// What a target leaves out, or a shared artifact cannot name, may be just what a `can` is about.
fn is_whole(policy: &Policy, profile: &Profile, machine: &dyn Machine) -> bool {
    !machine.layout().is_shared
        && policy
            .profiles
            .iter()
            .any(|own| own.name() == profile.name() && own.blocks.len() == profile.blocks.len())
}

/// The errors and warnings of every agent, found without looking at any machine.
pub fn examine_all(policy: &Policy, layout: &Layout) -> (Vec<Bound>, Vec<Report>) {
    let machine = Portable::new(layout.clone());
    let (mut reports, mut effects, mut bounds) = (
        conflicts::with_classes(policy, layout),
        Effects::default(),
        Vec::new(),
    );
    let mut is_stuck = false;
    for profile in &policy.profiles {
        let (bound, found) = match is_stuck {
            true => (bind(policy, profile, &machine).bound, Vec::new()),
            false => examine(policy, profile, &machine),
        };
        is_stuck |= found.iter().any(TooComplex::is_cause_of);
        effects.observe(profile, &bound);
        reports.extend(found);
        bounds.push(bound);
    }
    // An entry that is an error has no effect either.
    let at_fault: Vec<_> = reports
        .iter()
        .filter(|report| report.is_error())
        .map(|report| report.span)
        .collect();
    reports.extend(
        effects
            .reports()
            .filter(|report| !at_fault.contains(&report.span)),
    );
    (bounds, reports)
}

/// The profile as a target sees it.
pub fn for_target(profile: &Profile, target: Target) -> Profile {
    if backend::confines_commands_only(target) {
        profile.commands_only()
    } else {
        profile.clone()
    }
}

/// One agent's artifact, and what reading it back has shown.
pub struct Compiled<'a> {
    pub lowered: Lowered<'a>,
    pub outcome: Outcome,
    /// A failed proof, and the expectations that the target does not meet.
    pub reports: Vec<Report>,
}

/// An agent's policy on one machine, ready to be lowered.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub policy: &'a Policy,
    pub profile: &'a Profile,
    pub bound: &'a Bound,
    pub place_cache: &'a PlaceCache<'a>,
    pub machine: &'a dyn Machine,
}

/// Lowers and proves.
pub fn compile(subject: Subject, target: Target, options: Options) -> Compiled {
    let Subject {
        bound,
        place_cache,
        machine,
        ..
    } = subject;
    let lowered = backend::lower(target, bound, place_cache, machine, options);
    let outcome = Outcome {
        gaps: lowered.gaps.clone(),
        tolerances: bound.tolerances.clone(),
    };
    let reports = match lowered.artifact.model(options.scope, machine) {
        Err(why) => vec![Report::new(
            Finding::Refused {
                target: target.word(),
                why,
            },
            None,
        )],
        Ok(model) => {
            let failure = Proof::new(target, bound, &lowered, machine, options).failure(&model);
            let goes_on = !failure.as_ref().is_some_and(TooComplex::is_cause_of);
            failure
                .into_iter()
                .chain(
                    goes_on
                        .then(|| unmet(subject, target, options, &model))
                        .into_iter()
                        .flatten(),
                )
                .collect()
        }
    };
    Compiled {
        lowered,
        outcome,
        reports,
    }
}

/// The expectations that an artifact does not meet.
fn unmet(subject: Subject, target: Target, options: Options, model: &Model) -> Vec<Report> {
    let Subject {
        policy,
        profile,
        bound,
        machine,
        ..
    } = subject;
    let is_listed = policy.targets.contains(&target);
    // Leaving a target off the list must not lift the owner's ceiling.
    let cannot = |claim: &Origin, verdict| {
        verdict == Verdict::Deny && (is_listed || claim.side == Side::Owner)
    };
    let all = |claim: &Origin, verdict| {
        cannot(claim, verdict) || (is_listed && is_whole(policy, profile, machine))
    };
    let check = Check {
        profile,
        machine,
        target: Some((target, bound)),
        counts: &all,
    };
    // A launcher or a proxy enforces hosts and variables from the policy itself.
    let has_files_only = backend::only_os(target).is_some()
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
