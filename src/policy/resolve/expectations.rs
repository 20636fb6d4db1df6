//! The statements inside `expect`.

use std::sync::Arc;

use super::entries::{Entries, parse_hosts, parse_paths, parse_requests, parse_variable};
use super::error::ResolveError;
use super::habits;
use super::placement::Place;
use super::reader::{Reader, unknown};
use super::scope::Scope;
use crate::diagnostic::Report;
use crate::pattern::{Hosts, PathPattern, RequestPattern, Segment};
use crate::policy::{
    Action, Block, Claims, Expectation, Origin, Policy, Role, Rule, Side, Verdict,
};
use crate::syntax::{self, Kind, Statement, Text};

impl Reader<'_> {
    pub fn expect(
        &mut self,
        on: &[syntax::Word],
        except: &[syntax::Word],
        body: &[Statement],
        outer: &Scope,
        block: &mut Block,
    ) {
        let scope = &outer.inside(Place::Expect, "expect");
        let exempt = self.exempt_agents(except, scope);
        if let Some((_, origin)) = exempt.first()
            && outer.place == Place::Agent
        {
            self.reports.push(origin.report(ResolveError::Misplaced {
                what: "`expect except`".to_owned(),
                place: "in an agent".to_owned(),
                help: "a block in an agent is about that agent alone".to_owned(),
            }));
        }
        let targets = self.targets_to_keep_it(on, scope);
        for statement in body {
            if let Some(claims) = self.can_or_cannot(statement, scope) {
                block.expectations.push(Expectation {
                    claims,
                    exempt: Arc::clone(&exempt),
                    targets: Arc::clone(&targets),
                });
            }
        }
    }

    fn targets_to_keep_it(&mut self, names: &[syntax::Word], scope: &Scope) -> Arc<[&'static str]> {
        let mut targets = Vec::new();
        for name in names {
            let Some(field) = self.next_entry(scope, "on", name.span) else {
                break;
            };
            targets.extend(self.known(name, "target", &self.vocabulary.targets, &field));
        }
        targets.into()
    }

    fn exempt_agents(
        &mut self,
        names: &[syntax::Word],
        scope: &Scope,
    ) -> Arc<[(String, Arc<Origin>)]> {
        let mut exempt = Vec::new();
        for name in names {
            let Some(field) = self.next_entry(scope, "except", name.span) else {
                break;
            };
            let origin = scope.origin(Role::Statement, name.span, field, String::new());
            exempt.push((name.text.clone(), Arc::new(origin)));
        }
        exempt.into()
    }

    fn can_or_cannot(&mut self, statement: &Statement, scope: &Scope) -> Option<Claims> {
        let keyword = self.admit(statement, scope)?;
        let Kind::Claim {
            action,
            subjects,
            except,
        } = &statement.kind
        else {
            return None;
        };
        let span = action.span;
        let action: Action = self.word(action, "action", &scope.field(keyword))?;
        let mut entries = Vec::with_capacity(subjects.len());
        for subject in subjects {
            let field = self.next_field(scope, keyword);
            let shown = format!("{keyword} {action} \"{}\"", subject.raw);
            let origin = scope.origin(Role::Statement, subject.span, field, shown);
            entries.push((subject, Arc::new(origin)));
        }
        let verdict = if keyword == "can" {
            Verdict::Allow
        } else {
            Verdict::Deny
        };
        if verdict == Verdict::Deny && matches!(action, Action::Read | Action::Write) {
            self.reports
                .extend(habits::in_paths(verdict, None, &entries, except));
        }
        let claims = self.claims(action, verdict, &entries, except);
        if claims.is_none() {
            let error = ResolveError::Misplaced {
                what: format!("`{action}`"),
                place: "in `expect`".to_owned(),
                help: "`commands` and `tools` are guard rails, so nothing can be proved of them"
                    .to_owned(),
            };
            self.fail(error, span, &scope.field(keyword));
        }
        claims
    }

    fn claims(
        &mut self,
        action: Action,
        verdict: Verdict,
        entries: &Entries,
        except: &[Text],
    ) -> Option<Claims> {
        Some(match action {
            Action::Read => {
                let rules = self.rules(verdict, entries, except, parse_paths);
                Claims::Read(self.single(rules, "path", is_one_path))
            }
            Action::Write => {
                let rules = self.rules(verdict, entries, except, parse_paths);
                Claims::Write(self.single(rules, "path", is_one_path))
            }
            Action::Connect => {
                let rules = self.rules(verdict, entries, except, parse_hosts);
                Claims::Connect(
                    self.single(rules, "host", |host| matches!(host.hosts, Hosts::One(_))),
                )
            }
            Action::See => {
                let rules = self.rules(verdict, entries, except, parse_variable);
                Claims::See(self.single(rules, "variable", |name| name.is_literal()))
            }
            Action::Request => {
                let rules = self.rules(verdict, entries, except, parse_requests);
                Claims::Request(self.single(rules, "request", is_one_request))
            }
            Action::Run | Action::Use => return None,
        })
    }

    /// A `can` is about one subject.
    fn single<P>(
        &mut self,
        mut rules: Vec<Rule<P>>,
        noun: &'static str,
        is_single: impl Fn(&P) -> bool,
    ) -> Vec<Rule<P>> {
        let faulty = rules.extract_if(.., |rule| rule.allows() && !is_single(&rule.pattern));
        self.reports.extend(faulty.map(|rule| {
            rule.origin.report(ResolveError::NotSingle {
                keyword: "can".to_owned(),
                noun,
            })
        }));
        rules
    }
}

fn is_one_request(request: &RequestPattern) -> bool {
    request.method.is_some()
        && matches!(request.hosts.hosts, Hosts::One(_))
        && request.paths().is_plain()
}

pub fn is_one_path(path: &PathPattern) -> bool {
    path.segments
        .iter()
        .all(|segment| matches!(segment, Segment::Name(_)))
}

/// The names after `expect except` that no agent has. The owner may exempt only its own agents, or
/// a policy could exempt itself by taking such a name.
pub fn unknown_agents(policy: &Policy) -> Vec<Report> {
    let Some(top) = policy.profiles.first() else {
        return Vec::new();
    };
    let expectations = top.all(|block| &block.expectations);
    let mut reports = Vec::new();
    for (name, origin) in expectations.flat_map(|expectation| expectation.exempt.iter()) {
        let known: Vec<&str> = policy
            .profiles
            .iter()
            .filter_map(|profile| profile.agent.as_ref())
            .filter(|agent| origin.side != Side::Owner || agent.is_owners)
            .map(|agent| agent.name.as_str())
            .collect();
        if !known.contains(&name.as_str()) {
            reports.push(unknown("agent", name, origin.span, &known).in_field(&origin.field));
        }
    }
    reports
}
