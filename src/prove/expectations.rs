//! The fourth statement: each `can` and `cannot` holds in the policy, and in what a target enforces.
//! No gap and no baseline excuses one.

use std::borrow::Borrow;

use super::comparison::Comparison;
use super::error::Finding;
use super::sides::{Provable, View, real_example};
use super::subject::Subject;
use super::words;
use crate::backend::{Actor, Direction, Lowered, Moment, Stated, Target, beneath, exactly};
use crate::bind::{ENV, HOSTS, List, READS, REQUESTS, Rules, TooComplex, Topic, WRITES};
use crate::diagnostic::Report;
use crate::host::Machine;
use crate::pattern::{Glob, HostPattern, PathPattern, Pattern, RequestPattern, Wildcard};
use crate::policy::{Claims, Expectation, PathRule, Rule};
use crate::region::Region;

/// A `can` or a `cannot`, on this machine.
struct Claim<P: 'static> {
    list: &'static List<P>,
    /// An allow for a `can`.
    rule: Rule<P>,
    /// A `can` is about one subject, and a `cannot` about all that it covers.
    subjects: Region<P>,
}

#[derive(Default)]
struct AllClaims {
    paths: Vec<Claim<Glob>>,
    hosts: Vec<Claim<HostPattern>>,
    names: Vec<Claim<Wildcard>>,
    requests: Vec<Claim<RequestPattern>>,
    /// Each `cannot write` as it is spelt, before its links are followed.
    unwritten_names: Vec<Rule<Glob>>,
}

impl AllClaims {
    /// Those of the agent that hold for `target`, or without one for the policy itself.
    fn of(subject: Subject, target: Option<Target>) -> Self {
        let mut all = Self::default();
        let expectations = subject.profile.all(|block| &block.expectations);
        for expectation in expectations.filter(|own| applies(own, subject, target)) {
            match &expectation.claims {
                Claims::Read(claims) => all.add_paths(READS, claims, subject.machine),
                Claims::Write(claims) => all.add_paths(WRITES, claims, subject.machine),
                Claims::Connect(claims) => all.hosts.extend(claims.iter().map(about_hosts)),
                Claims::Request(claims) => all.requests.extend(claims.iter().map(about_requests)),
                Claims::See(claims) => {
                    all.names.extend(claims.iter().map(|rule| Claim {
                        list: ENV,
                        rule: rule.clone(),
                        subjects: rule.into(),
                    }));
                }
            }
        }
        // What a target leaves out, or a shared artifact cannot name, may be just what a `can` is about.
        if !subject.is_whole() {
            all.paths.retain(|claim| claim.rule.denies());
            all.hosts.retain(|claim| claim.rule.denies());
            all.names.retain(|claim| claim.rule.denies());
            all.requests.retain(|claim| claim.rule.denies());
        }
        all
    }

    fn add_paths(&mut self, list: &'static List<Glob>, claims: &[PathRule], machine: &dyn Machine) {
        for claim in claims {
            let Some(rule) = anchored(claim, |path| real_glob(path, machine)) else {
                continue;
            };
            let subjects = if rule.allows() {
                exactly(&rule.pattern)
            } else {
                Region::from(&rule)
            };
            if list.topic == Topic::Write && rule.denies() {
                self.unwritten_names
                    .extend(anchored(claim, |path| machine.layout().anchor(path)));
            }
            self.paths.push(Claim {
                list,
                rule,
                subjects,
            });
        }
    }
}

fn applies(expectation: &Expectation, subject: Subject, target: Option<Target>) -> bool {
    let Expectation {
        exempt, targets, ..
    } = expectation;
    let is_exempt = exempt
        .iter()
        .any(|(name, _)| Some(name.as_str()) == subject.profile.name());
    !is_exempt && target.is_none_or(|target| targets.is_empty() || targets.contains(&target.name()))
}

fn anchored(claim: &PathRule, anchor: impl Fn(&PathPattern) -> Option<Glob>) -> Option<Rule<Glob>> {
    let except: Vec<Glob> = claim.except.iter().filter_map(&anchor).collect();
    Some(Rule::new(claim.verdict, anchor(&claim.pattern)?, &claim.origin).excepting(&except))
}

/// Under its real name, which is what commands reach.
fn real_glob(path: &PathPattern, machine: &dyn Machine) -> Option<Glob> {
    let glob = machine.layout().anchor(path)?;
    Some(glob.with_base(machine.resolve(glob.base()).0))
}

fn about_hosts(claim: &Rule<HostPattern>) -> Claim<HostPattern> {
    // As for `explain`, one host without a port is its port 443.
    let port = claim.pattern.port.or(claim.allows().then_some(443));
    let rule = Rule {
        pattern: HostPattern {
            port,
            ..claim.pattern.clone()
        },
        ..claim.clone()
    };
    Claim {
        list: HOSTS,
        subjects: Region::from(&rule),
        rule,
    }
}

fn about_requests(claim: &Rule<RequestPattern>) -> Claim<RequestPattern> {
    let mut subjects = Region::from(claim);
    if claim.allows() {
        let RequestPattern { method, hosts, .. } = &claim.pattern;
        let hosts = HostPattern {
            port: hosts.port.or(Some(443)),
            ..hosts.clone()
        };
        let to = |path| Region::of(&RequestPattern::new(method.clone(), hosts.clone(), path));
        let path = claim.pattern.paths();
        subjects = to(path.clone()).minus(&to(beneath(path)));
    }
    Claim {
        list: REQUESTS,
        rule: claim.clone(),
        subjects,
    }
}

impl<P: Provable> Claim<P> {
    /// Its subjects that get the other answer, where `allowed` is what is allowed.
    fn broken_in(&self, allowed: &Region<P>) -> Region<P> {
        if self.rule.allows() {
            self.subjects.minus(allowed)
        } else {
            self.subjects.and(allowed)
        }
    }
}

/// Stops at the first that is too complex, since each further one could take as long again.
fn check_each<P: Provable>(
    claims: &[Claim<P>],
    reports: &mut Vec<Report>,
    check: impl Fn(&Claim<P>) -> Result<Option<Report>, TooComplex>,
) {
    for claim in claims {
        if reports.last().is_some_and(TooComplex::is_cause_of) {
            return;
        }
        reports.extend(
            check(claim).unwrap_or_else(|too_complex| Some(claim.rule.origin.report(too_complex))),
        );
    }
}

/// The expectations that the policy itself does not meet.
pub fn unmet_by_policy(subject: Subject) -> Vec<Report> {
    let claims = AllClaims::of(subject, None);
    let mut reports = Vec::new();
    check_each(&claims.paths, &mut reports, |claim| {
        in_policy(claim, (claim.list.of)(subject.bound), subject)
    });
    check_each(&claims.hosts, &mut reports, |claim| {
        in_policy(claim, (claim.list.of)(subject.bound), subject)
    });
    check_each(&claims.names, &mut reports, |claim| {
        in_policy(claim, (claim.list.of)(subject.bound), subject)
    });
    if !claims.requests.is_empty() {
        let rules = subject.bound.requests_that_pass();
        check_each(&claims.requests, &mut reports, |claim| {
            in_policy(claim, &rules, subject)
        });
    }
    reports
}

fn in_policy<P: Provable>(
    claim: &Claim<P>,
    rules: &Rules<P>,
    subject: Subject,
) -> Result<Option<Report>, TooComplex> {
    let broken = claim.broken_in(rules.allowed());
    let Some(mut example) = real_example(&broken, &[rules], subject.machine)? else {
        return Ok(None);
    };
    // What would fail without the later members too comes first.
    if rules.decide(example.borrow()).origin.is_added_later {
        let before = claim.broken_in(&rules.allowed_without(|rule| rule.origin.is_added_later));
        if let Some(older) = real_example(&before, &[rules], subject.machine)? {
            example = older;
        } else {
            return Ok(Some(outgrown(claim, rules, example.borrow(), subject)));
        }
    }
    let example = example.borrow();
    let rule = rules.decide(example);
    let verb = if rule.allows() { "allows" } else { "denies" };
    Ok(Some(claim.rule.origin.report(Finding::ExpectationFailed {
        difference: format!("the policy {verb} {example}"),
        rule: rule.origin.span,
        help: format!(
            "for {}, the deciding rule is: {}",
            subject.who(),
            rule.origin.text
        ),
    })))
}

/// A class has grown, and a policy that compiled before must go on compiling.
fn outgrown<P: Provable>(
    claim: &Claim<P>,
    rules: &Rules<P>,
    example: &P::Subject,
    subject: Subject,
) -> Report {
    let class = &rules.decide(example).origin.class;
    claim.rule.origin.report(Finding::ExpectationInLaterMember {
        path: P::spell(example, subject.machine.layout()),
        class: class.as_deref().unwrap_or_default().to_owned(),
    })
}

/// An artifact, held against the expectations.
pub struct OnTarget<'a> {
    pub subject: Subject<'a>,
    pub target: Target,
    pub lowered: &'a Lowered<'a>,
    pub comparison: &'a Comparison<'a>,
}

impl OnTarget<'_> {
    /// Errors, and notes on those that only a later act from outside can break.
    pub fn unmet(&self) -> Vec<Report> {
        let claims = AllClaims::of(self.subject, Some(self.target));
        let mut reports = Vec::new();
        check_each(&claims.paths, &mut reports, |claim| {
            self.check(claim, &self.comparison.paths)
        });
        check_each(&claims.hosts, &mut reports, |claim| {
            self.check(claim, &self.comparison.hosts)
        });
        check_each(&claims.names, &mut reports, |claim| {
            self.check(claim, &self.comparison.names)
        });
        if !claims.requests.is_empty() {
            let views = self.comparison.sides.views_of_requests();
            check_each(&claims.requests, &mut reports, |claim| {
                self.check(claim, &views)
            });
        }
        reports.extend(
            claims
                .unwritten_names
                .iter()
                .filter_map(|claim| self.replaceable_link(claim)),
        );
        reports
    }

    fn check<P: Provable>(
        &self,
        claim: &Claim<P>,
        views: &[View<P>],
    ) -> Result<Option<Report>, TooComplex> {
        let is_can = claim.rule.allows();
        let mut note = None;
        for view in views
            .iter()
            .filter(|view| view.list.topic == claim.list.topic)
        {
            // A question to the user is no failure of a `can`, and a `can` is about what is there.
            if is_can && (view.actor == Actor::Tools || view.moment == Moment::Later) {
                continue;
            }
            // What the policy itself breaks has its own report.
            let broken = view.difference(&claim.subjects, is_can);
            let Some(example) = view.example(&broken)? else {
                continue;
            };
            // A command can make a name by itself. To be read or seen, something must first be put there.
            if claim.list.topic == Topic::Write && !is_can {
                return Ok(Some(self.failure(claim, view, example.borrow())));
            }
            let at_launch = self.lowered.losses().filter(|stated| {
                stated.direction == Direction::AtLaunch && stated.loss.closes == is_can
            });
            let from_the_start = broken.minus(&view.lost(at_launch.map(|stated| stated.loss)));
            if view.moment == Moment::Launch
                && let Some(example) = view.example(&from_the_start)?
            {
                return Ok(Some(self.failure(claim, view, example.borrow())));
            }
            note.get_or_insert_with(|| {
                claim.rule.origin.report(Finding::ExpectationAtLaunch {
                    difference: format!(
                        "{} {}",
                        self.target.title(),
                        words::of_subject(view, example.borrow(), is_can, true)
                    ),
                    help: self
                        .cause(view, example.borrow(), is_can)
                        .map_or_else(String::new, |cause| cause.explanation()),
                })
            });
        }
        Ok(note)
    }

    fn cause<P: Provable>(
        &self,
        view: &View<P>,
        example: &P::Subject,
        closes: bool,
    ) -> Option<Stated<'_>> {
        let mut losses = self
            .lowered
            .losses()
            .filter(|stated| stated.loss.closes == closes);
        losses.find(|stated| view.parts_of(stated.loss).any(|part| part.holds(example)))
    }

    fn failure<P: Provable>(
        &self,
        claim: &Claim<P>,
        view: &View<P>,
        example: &P::Subject,
    ) -> Report {
        let is_can = claim.rule.allows();
        self.report(
            &claim.rule,
            &words::of_subject(view, example, is_can, false),
            self.cause(view, example, is_can),
        )
    }

    fn replaceable_link(&self, claim: &Rule<Glob>) -> Option<Report> {
        for stated in self.lowered.losses() {
            let mut links = stated.loss.links.iter();
            if let Some(link) =
                links.find(|link| claim.matches(link) || claim.pattern.base().is_within(link))
            {
                let spelt = Glob::spell(link, self.subject.machine.layout());
                return Some(self.report(claim, &words::of_link(&spelt), Some(stated)));
            }
        }
        None
    }

    fn report<P: Pattern>(
        &self,
        claim: &Rule<P>,
        difference: &str,
        cause: Option<Stated>,
    ) -> Report {
        let (name, title) = (self.target.name(), self.target.title());
        let explanation = cause
            .as_ref()
            .map(|cause| format!("{}. ", cause.explanation()))
            .unwrap_or_default();
        let narrowing = if claim.denies() {
            "narrow it with `except`, "
        } else {
            ""
        };
        claim.origin.report(Finding::ExpectationFailed {
            difference: format!("{title} {difference}"),
            rule: cause.and_then(|cause| cause.gap?.origin.span),
            help: format!(
                "{explanation}For {}, {name} has never kept this expectation: {narrowing}leave {name} out, \
                 or name the targets that keep it with `expect on TARGET {{ … }}`",
                self.subject.who()
            ),
        })
    }
}
