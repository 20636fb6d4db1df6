//! Every agent against every target, on a portable machine.

use std::sync::{Arc, OnceLock};

use super::agent::{BoundAgent, Examined, examine_all, seen_by};
use super::loaded::Session;
use super::outcome::has_error;
use super::parallel;
use crate::backend::{Input, Options, PlaceCache, Target};
use crate::bind::{Bound, TooComplex};
use crate::diagnostic::Report;
use crate::host::{Layout, Os, Portable};
use crate::prove::{self, AgentGaps, Candidate, Subject};

pub struct Checked {
    pub reports: Vec<Report>,
    /// Without a `targets` line: each target's gaps in a few words.
    pub summaries: Vec<(Target, String)>,
}

impl Checked {
    fn given_up(reports: Vec<Report>) -> Self {
        Self {
            reports,
            summaries: Vec::new(),
        }
    }
}

/// How far to go with each artifact of a valid policy.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Gaps,
    /// All that is wrong with the policy, for an editor between two keys. No summaries, and no proofs.
    Expectations,
    Proofs,
}

impl Session {
    pub(crate) fn check_all(&self, os: Os, effort: Effort) -> Checked {
        let policy = self.policy();
        let machine = Portable::new(self.portable_layout(os));
        let Examined {
            bounds,
            mut reports,
        } = examine_all(policy, &machine);
        reports.extend(self.resolved.reports.iter().cloned());
        if reports.iter().any(TooComplex::is_cause_of) {
            return Checked::given_up(reports);
        }
        let place_caches: Vec<_> = bounds.iter().map(|_| Arc::default()).collect();
        let agents = Agents {
            session: self,
            os,
            machine: &machine,
            bounds: &bounds,
            place_caches: &place_caches,
            too_complex: &OnceLock::new(),
        };

        let has_targets = !policy.targets.is_empty();
        let targets = Target::chosen_by(policy).filter(|_| has_targets || effort == Effort::Proofs);
        let targets: Vec<Target> = targets.collect();
        let effort = if has_error(&reports) {
            Effort::Gaps
        } else {
            effort
        };
        let judged = parallel::map(&targets, |target| {
            agents.on(*target, Options::for_launcher(), effort)
        });
        // Which other proofs had ended by then is a matter of chance.
        if let Some(report) = agents.too_complex.get() {
            reports.push(report.clone());
            return Checked::given_up(reports);
        }
        let mut summaries = Vec::new();
        let mut all_failures = Vec::new();
        for (target, Judged { gaps, failures }) in targets.into_iter().zip(judged) {
            if has_targets {
                reports.extend(prove::gap_reports(target, &gaps));
            } else {
                summaries.push((target, prove::gap_summary(target, &gaps)));
            }
            all_failures.extend(failures);
        }
        // A rule that could not be read may be the very one that a `tolerate` is for.
        if self.is_resolved() {
            reports.extend(prove::idle_tolerances(policy, |target, options| {
                agents.on(target, options, Effort::Gaps).gaps
            }));
        }
        reports.extend(all_failures);
        Checked { reports, summaries }
    }
}

/// Each agent, bound once for all the targets that see it alike.
struct Agents<'a> {
    session: &'a Session,
    os: Os,
    machine: &'a Portable,
    bounds: &'a [Bound],
    place_caches: &'a [Arc<PlaceCache<'a>>],
    /// Once it is set, no further agent is looked at.
    too_complex: &'a OnceLock<Report>,
}

/// All agents on one target.
#[derive(Default)]
struct Judged {
    gaps: Vec<AgentGaps>,
    /// Of proofs and expectations.
    failures: Vec<Report>,
}

impl Agents<'_> {
    fn on(&self, target: Target, options: Options, effort: Effort) -> Judged {
        let policy = self.session.policy();
        let (os, is_shared) = (target.os_or(self.os), options.scope.is_shared());
        let own_machine = Portable::new(Layout {
            is_shared,
            ..self.session.portable_layout(os)
        });
        let mut judged = Judged::default();
        let bound_agents = self.bounds.iter().zip(self.place_caches);
        for (profile, (bound, place_cache)) in policy.profiles.iter().zip(bound_agents) {
            if self.too_complex.get().is_some() {
                break;
            }
            let sees_all = seen_by(Some(target), profile).blocks.len() == profile.blocks.len();
            if os == self.os && !is_shared && sees_all {
                let subject = Subject {
                    policy,
                    profile,
                    bound,
                    machine: self.machine,
                };
                judged.add(subject, Arc::clone(place_cache), target, options, effort);
            } else {
                let agent = BoundAgent::new(policy, profile, Some(target), &own_machine);
                judged.add(agent.subject(), Arc::default(), target, options, effort);
            }
            if let Some(report) = judged
                .failures
                .iter()
                .find(|report| TooComplex::is_cause_of(report))
            {
                self.too_complex.get_or_init(|| report.clone());
            }
        }
        judged
    }
}

impl Judged {
    fn add<'a>(
        &mut self,
        subject: Subject<'a>,
        place_cache: Arc<PlaceCache<'a>>,
        target: Target,
        options: Options,
        effort: Effort,
    ) {
        let Subject {
            policy,
            bound,
            machine,
            ..
        } = subject;
        let lowered = target.lower(
            Input {
                bound,
                machine,
                place_cache,
            },
            options,
        );
        let candidate = Candidate::new(subject, target, options, lowered);
        let mut gaps = AgentGaps::of(candidate.lowered(), bound);
        let is_chosen = !policy.targets.is_empty();
        if !is_chosen && effort == Effort::Proofs && self.gaps.is_empty() {
            gaps.opening_of_baseline = candidate.opening_of_baseline();
        }
        self.gaps.push(gaps);
        let mut reports = match effort {
            Effort::Gaps => Vec::new(),
            Effort::Expectations => candidate.unmet_expectations(),
            Effort::Proofs => candidate.prove().reports,
        };
        // What a target that nobody has chosen cannot do fails nothing. A fault in fencec still does.
        reports.retain(|report| is_chosen || !report.code.ends_with("expectation"));
        self.failures.extend(reports);
    }
}
