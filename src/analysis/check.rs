//! Every agent against every target.

use std::sync::OnceLock;

use super::gaps::{Outcome, gap_reports, idle_tolerances, summary};
use super::{Subject, compile, examine_all, for_target, parallel, unmet};
use crate::backend::{self, Options, PlaceCache};
use crate::bind::{Bound, bind};
use crate::compare::TooComplex;
use crate::diagnostic::Report;
use crate::host::{Layout, Os, Portable};
use crate::policy::{Policy, Profile, Target, Word};

pub struct Checked {
    pub reports: Vec<Report>,
    /// Without a `targets` line: each target's gaps in a few words.
    pub summaries: Vec<(Target, String)>,
}

/// How far to go with each artifact of a valid policy.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Gaps,
    /// All that is wrong with the policy, for an editor between two keys. No summaries, and no proofs.
    Expectations,
    Proofs,
}

/// The portable layout of a system.
type Layouts<'a> = &'a (dyn Fn(Os) -> Layout + Sync);

pub fn check(
    policy: &Policy,
    is_resolved: bool,
    os: Os,
    layout: Layouts,
    effort: Effort,
) -> Checked {
    let (bounds, mut reports) = examine_all(policy, &layout(os));
    let is_valid = is_resolved && !reports.iter().any(Report::is_error);
    let (machine, place_caches) = (
        Portable::new(layout(os)),
        Vec::from_iter(bounds.iter().map(|_| PlaceCache::default())),
    );
    let too_complex = &OnceLock::new();
    let agents = Agents {
        policy,
        os,
        layout,
        machine: &machine,
        bounds: &bounds,
        place_caches: &place_caches,
        too_complex,
    };

    let takes_all = policy.targets.is_empty() && effort == Effort::Proofs;
    let targets = Vec::from_iter(
        Target::ALL
            .iter()
            .filter(|target| takes_all || policy.targets.contains(target)),
    );
    let (options, effort) = (
        Options {
            has_launcher: true,
            ..Options::default()
        },
        if is_valid { effort } else { Effort::Gaps },
    );
    let (mut summaries, mut failures) = (Vec::new(), Vec::new());
    for (target, (outcomes, failed)) in parallel::map(&targets, |&&target| {
        (target, agents.on(target, options, effort))
    }) {
        match policy.targets.is_empty() {
            true => summaries.push((target, summary(target, &outcomes))),
            false => reports.extend(gap_reports(target, &outcomes)),
        }
        failures.extend(failed.into_iter().flatten());
    }
    // A rule that could not be read may be the very one that a `tolerate` is for.
    if is_resolved {
        reports.extend(idle_tolerances(policy, |target, options| {
            agents.on(target, options, Effort::Gaps).0
        }));
    }
    // Which other proofs had ended by then is a matter of chance.
    reports.extend(
        too_complex
            .get()
            .map_or(failures, |report| vec![report.clone()]),
    );
    Checked { reports, summaries }
}

/// Each agent, bound once for all the targets that see it alike.
struct Agents<'a> {
    policy: &'a Policy,
    os: Os,
    layout: Layouts<'a>,
    machine: &'a Portable,
    bounds: &'a [Bound],
    place_caches: &'a [PlaceCache<'a>],
    /// Once it is set, no proof begins.
    too_complex: &'a OnceLock<Report>,
}

impl<'a> Agents<'a> {
    /// Each agent's gaps, and its failed proofs and expectations.
    fn on(
        &self,
        target: Target,
        options: Options,
        effort: Effort,
    ) -> (Vec<Outcome>, Vec<Vec<Report>>) {
        let (policy, os) = (self.policy, backend::only_os(target).unwrap_or(self.os));
        let machine = &Portable::new(Layout {
            is_shared: options.scope.is_shared(),
            ..(self.layout)(os)
        });
        let one = |(profile, (bound, place_cache)): (&'a Profile, _)| {
            let effort = if self.too_complex.get().is_some() {
                Effort::Gaps
            } else {
                effort
            };
            let seen = &for_target(profile, target);
            if os == self.os
                && !options.scope.is_shared()
                && seen.blocks.len() == profile.blocks.len()
            {
                return judge(
                    Subject {
                        policy,
                        profile,
                        bound,
                        place_cache,
                        machine: self.machine,
                    },
                    target,
                    options,
                    effort,
                );
            }
            let bound = &bind(policy, seen, machine).bound;
            judge(
                Subject {
                    policy,
                    profile: seen,
                    bound,
                    place_cache: &PlaceCache::default(),
                    machine,
                },
                target,
                options,
                effort,
            )
        };
        let note = |(_, reports): &(_, Vec<Report>)| {
            if let Some(report) = reports
                .iter()
                .find(|report| TooComplex::is_cause_of(report))
            {
                self.too_complex.get_or_init(|| report.clone());
            }
        };
        policy
            .profiles
            .iter()
            .zip(self.bounds.iter().zip(self.place_caches))
            .map(one)
            .inspect(note)
            .unzip()
    }
}

fn judge(
    subject: Subject,
    target: Target,
    options: Options,
    effort: Effort,
) -> (Outcome, Vec<Report>) {
    if effort == Effort::Proofs {
        let mut compiled = compile(subject, target, options);
        // What a target that nobody has chosen cannot do fails nothing. A fault in fencec still does.
        compiled
            .reports
            .retain(|report| !subject.policy.targets.is_empty() || report.code != "expectation");
        return (compiled.outcome, compiled.reports);
    }
    let lowered = backend::lower(
        target,
        subject.bound,
        subject.place_cache,
        subject.machine,
        options,
    );
    let expects = effort == Effort::Expectations
        && subject
            .profile
            .all(|block| &block.expectations)
            .next()
            .is_some();
    let model = expects
        .then(|| lowered.artifact.model(options.scope, subject.machine).ok())
        .flatten();
    let failures = model.map_or_else(Vec::new, |model| unmet(subject, target, options, &model));
    (
        Outcome {
            gaps: lowered.gaps,
            tolerances: subject.bound.tolerances.clone(),
        },
        failures,
    )
}
