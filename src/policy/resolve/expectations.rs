//! The statements inside `expect`.

use std::sync::Arc;

use super::error::ResolveError;
use super::placement::Place;
use super::reader::{Reader, Scope, unknown};
use crate::diagnostic::Report;
use crate::pattern::{HostPattern, Hosts, PathPattern, Segment, Wildcard};
use crate::policy::{
    Action, Block, Claims, Expectation, Origin, Policy, Role, Rule, Side, Verdict,
};
use crate::syntax::{self, Kind, Statement, Text};

impl Reader<'_> {
    pub fn expect(
        &mut self,
        except: &[syntax::Word],
        body: &[Statement],
        outer: &Scope,
        block: &mut Block,
    ) {
        let scope = &outer.inside(Place::Expect, "expect");
        let mut exempt = |name: &syntax::Word| {
            let origin = scope.origin(
                Role::Statement,
                name.span,
                self.next_entry(scope, "except", name.span)?,
                String::new(),
            );
            Some((name.text.clone(), Arc::new(origin)))
        };
        let exempt: Arc<[_]> = except.iter().map_while(&mut exempt).collect();
        if let Some((_, origin)) = exempt.first().filter(|_| outer.place == Place::Agent) {
            let (what, place) = ("`expect except`".to_owned(), "in an agent".to_owned());
            let help = "a block in an agent is about that agent alone".to_owned();
            self.reports
                .push(origin.report(ResolveError::Misplaced { what, place, help }));
        }
        for statement in body {
            if let (
                Some(keyword),
                Kind::Claim {
                    action,
                    subjects,
                    except,
                },
            ) = (self.admit(statement, scope), &statement.kind)
                && let Some(action) = self.word::<Action>(action, "action", &scope.field(keyword))
            {
                let mut origin = |subject: &Text| {
                    let (field, text) = (
                        self.next_field(scope, keyword),
                        format!("{keyword} {action} \"{}\"", subject.raw),
                    );
                    Arc::new(scope.origin(Role::Statement, subject.span, field, text))
                };
                let entries: Vec<_> = subjects
                    .iter()
                    .map(|subject| (subject, origin(subject)))
                    .collect();
                let verdict = if keyword == "can" {
                    Verdict::Allow
                } else {
                    Verdict::Deny
                };
                let claims = self.claims(action, verdict, &entries, except);
                block.expectations.push(Expectation {
                    claims,
                    exempt: Arc::clone(&exempt),
                });
            }
        }
    }

    fn claims(
        &mut self,
        action: Action,
        verdict: Verdict,
        entries: &[(&Text, Arc<Origin>)],
        except: &[Text],
    ) -> Claims {
        let paths = |reader: &mut Self| {
            let rules = reader.rules(verdict, entries, except, |text| {
                PathPattern::parse(&text.raw, false)
            });
            reader.single(rules, "path", |path| {
                path.segments
                    .iter()
                    .all(|step| matches!(step, Segment::Name(_)))
            })
        };
        match action {
            Action::Read => Claims::Read(paths(self)),
            Action::Write => Claims::Write(paths(self)),
            Action::Connect => {
                let rules = self.rules(verdict, entries, except, |text| {
                    HostPattern::parse(&text.plain())
                });
                Claims::Connect(
                    self.single(rules, "host", |host| matches!(host.hosts, Hosts::One(_))),
                )
            }
            Action::See => {
                let rules = self.rules(verdict, entries, except, |text| {
                    Ok(vec![Wildcard::variable(&text.plain())?])
                });
                Claims::See(self.single(rules, "variable", |name| name.as_literal().is_some()))
            }
        }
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

/// The names after `expect except` that no agent has. The owner may exempt only its own agents, or a
/// policy could exempt itself by taking such a name.
pub fn unknown_agents(policy: &Policy) -> Vec<Report> {
    let agents = || {
        policy
            .profiles
            .iter()
            .filter_map(|profile| profile.agent.as_ref())
    };
    let names = policy
        .profiles
        .iter()
        .take(1)
        .flat_map(|top| top.all(|block| &block.expectations))
        .flat_map(|own| own.exempt.iter());
    let report = |(name, origin): &(String, Arc<Origin>)| {
        let known: Vec<&str> = agents()
            .filter(|agent| origin.side != Side::Owner || agent.is_owners)
            .map(|agent| agent.name.as_str())
            .collect();
        (!known.contains(&name.as_str()))
            .then(|| unknown("agent", name, origin.span, &known).in_field(&origin.field))
    };
    names.filter_map(report).collect()
}
