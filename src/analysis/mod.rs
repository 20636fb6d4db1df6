//! All that `check` reports beyond what resolving finds: conflicts, warnings and gaps. Does no IO.

mod conflicts;
mod error;
mod gaps;
mod warnings;

pub use gaps::{Outcome, gap_reports, summary};

use std::rc::Rc;

use crate::diagnostic::Report;
use crate::machine::{Machine, Portable, Site, bind};
use crate::policy::{Bound, Os, Policy, Profile, Target, Word};
use crate::target::{self, Options};

/// Binds one profile, and reports what shows only then.
pub fn examine(policy: &Policy, profile: &Profile, machine: &dyn Machine) -> (Bound, Vec<Report>) {
    let binding = bind(policy, profile, machine);
    let mut reports = conflicts::of_profile(profile, &binding.bound, machine.site());
    reports.extend(warnings::of_profile(profile, &binding, machine));

    (binding.bound, reports)
}

/// The errors and warnings of every agent, found without looking at any machine.
pub fn examine_all(policy: &Policy, site: &Site) -> (Vec<Rc<Bound>>, Vec<Report>) {
    let machine = Portable::new(site.clone());
    let mut reports = conflicts::with_classes(policy, site);
    let mut examine = |profile| {
        let (bound, found) = examine(policy, profile, &machine);
        reports.extend(found);
        Rc::new(bound)
    };
    (policy.profiles.iter().map(&mut examine).collect(), reports)
}

/// The profile as a target sees it.
pub fn for_target(profile: &Profile, target: Target) -> Profile {
    if target::confines_commands_only(target) { profile.commands_only() } else { profile.clone() }
}

pub struct Checked {
    pub reports: Vec<Report>,
    /// Without a `targets` line: each target's gaps in a few words.
    pub summaries: Vec<(Target, String)>,
}

/// Checks every agent against every target. `site` gives the portable site of a system.
pub fn check(policy: &Policy, is_resolved: bool, os: Os, site: &dyn Fn(Os) -> Site) -> Checked {
    let (bounds, mut reports) = examine_all(policy, &site(os));
    let mut summaries = Vec::new();
    let outcomes = |target: Target, options: Options| -> Vec<Outcome> {
        let own_os = target::only_os(target).unwrap_or(os);
        let machine = Portable::new(Site { is_shared: options.scope.is_shared(), ..site(own_os) });
        let outcome = |(profile, bound): (&Profile, &Rc<Bound>)| {
            let seen = for_target(profile, target);
            let is_same = own_os == os && !options.scope.is_shared() && seen.blocks.len() == profile.blocks.len();
            let bound = if is_same { Rc::clone(bound) } else { Rc::new(bind(policy, &seen, &machine).bound) };
            Outcome {
                gaps: target::lower(target, &bound, &machine, options).gaps,
                tolerances: bound.tolerances.clone(),
            }
        };
        policy.profiles.iter().zip(&bounds).map(outcome).collect()
    };
    for &target in Target::ALL.iter().filter(|target| policy.targets.is_empty() || policy.targets.contains(target)) {
        let found = outcomes(target, Options { has_launcher: true, ..Options::default() });
        match policy.targets.is_empty() {
            true => summaries.push((target, summary(target, &found))),
            false => reports.extend(gap_reports(target, &found)),
        }
    }
    // A rule that could not be read may be the very one that a `tolerate` is for.
    if is_resolved {
        reports.extend(gaps::idle_tolerances(policy, &outcomes));
    }
    Checked { reports, summaries }
}
