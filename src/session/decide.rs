//! Answers whether one action is allowed, and by which rule.

use std::sync::Arc;

use super::agent::BoundAgent;
use super::loaded::Session;
use super::outcome::Outcome;
use crate::backend::Scope;
use crate::bind::{Bound, Question};
use crate::diagnostic::{Failure, Result, Severity};
use crate::host::{Machine, Os};
use crate::pattern::{AbsPath, Endpoint, PatternError, Request, ToolPattern};
use crate::policy::{Action, GuardRail, Origin, Rule, Ruling};

/// Rules, and the machine on which their paths lie.
pub struct Decider {
    pub bound: Bound,
    pub machine: Box<dyn Machine>,
}

pub struct Answer {
    /// What was decided on: for a path, its real name.
    pub subject: String,
    /// The winner, then those that it beat. Empty where no guard rail speaks.
    pub rules: Vec<(Ruling, Arc<Origin>)>,
}

impl Answer {
    pub fn ruling(&self) -> Ruling {
        self.rules
            .first()
            .map_or(Ruling::Default, |(ruling, _)| *ruling)
    }

    fn of_rules(subject: String, rules: Vec<Rule<()>>) -> Self {
        let rules = rules.into_iter();
        let rules = rules
            .map(|rule| (rule.verdict.into(), rule.origin))
            .collect();
        Self { subject, rules }
    }

    fn of_guard_rails(subject: &str, rails: Vec<GuardRail<()>>) -> Self {
        Self {
            subject: subject.to_owned(),
            rules: rails
                .into_iter()
                .map(|own| (own.ruling, own.origin))
                .collect(),
        }
    }
}

impl Session {
    /// For the selected agent. The reports hold no warning.
    pub(crate) fn decider(&self, os: Os) -> Result<Outcome<Decider>> {
        let selected = self.selected()?;
        let machine = self.machine(os, Scope::Flag, None)?;
        let agent = BoundAgent::new(self.policy(), selected.profile, None, machine.as_ref());
        let mut reports = self.errors(machine.layout());
        reports.extend(
            agent
                .examine()
                .into_iter()
                .filter(|report| report.severity != Severity::Warning),
        );
        reports.extend(selected.note);
        let bound = agent.into_bound();
        Ok(Outcome::new(reports, Decider { bound, machine }))
    }
}

impl Decider {
    pub fn ask(&self, action: Action, subject: &str) -> Result<Answer> {
        if subject.is_empty() {
            return Err(Failure(format!("`{action}` needs a subject")));
        }
        let malformed = |error: PatternError| Failure(format!("`{subject}`: {error}"));
        let rails = &self.bound.guard_rails;
        Ok(match action {
            Action::Read => self.answer(&self.about_path(subject, Question::Read)),
            Action::Write => self.answer(&self.about_path(subject, Question::Write)),
            Action::See => self.answer(&Question::See(subject.to_owned())),
            Action::Connect => self.answer(&Question::Connect(
                Endpoint::parse(subject).map_err(malformed)?,
            )),
            Action::Request => {
                let (request, doubt) = Request::parse(subject).map_err(malformed)?;
                self.about_request(request, doubt)
            }
            Action::Run => {
                let unclosed = || Failure(format!("`{subject}`: a quote is not closed"));
                Answer::of_guard_rails(subject, rails.on_line(subject).ok_or_else(unclosed)?)
            }
            Action::Use => {
                let tool = ToolPattern::parse(subject).map_err(malformed)?;
                Answer::of_guard_rails(subject, rails.on_tool(&tool))
            }
        })
    }

    fn answer(&self, question: &Question) -> Answer {
        let subject = match question {
            Question::Read(path) | Question::Write(path) => path.to_string(),
            Question::Connect(to) => to.to_string(),
            Question::See(name) => name.clone(),
        };
        Answer::of_rules(subject, self.bound.answers(question))
    }

    /// `doubt` says why servers may read the path in two ways.
    fn about_request(&self, request: Request, doubt: Option<&str>) -> Answer {
        let at_stake = self.bound.requests.deny_of_some_path(&request);
        let mut answer = Answer::of_rules(request.to_string(), self.bound.answers_to(&request));
        if let (Some(doubt), Some(rule), Ruling::Allow) = (doubt, at_stake, answer.ruling()) {
            let origin = Origin {
                text: format!(
                    "{}, as servers may read this path in two ways: {doubt}",
                    rule.text
                ),
                ..Origin::clone(rule)
            };
            answer.rules.insert(0, (Ruling::Deny, Arc::new(origin)));
        }
        answer
    }

    fn about_path(&self, written: &str, question: fn(AbsPath) -> Question) -> Question {
        let layout = self.machine.layout();
        let (first, rest) = written.split_once('/').unwrap_or((written, ""));
        let (real, links) = self.machine.resolve_text(&match first {
            "" => written.to_owned(),
            "~" => format!("{}/{rest}", layout.home),
            "@cache" => format!("{}/{rest}", layout.cache()),
            _ => format!("{}/{written}", layout.workspace),
        });
        // A link that is itself hidden leads nowhere.
        let hidden = links.into_iter().find(|link| {
            self.bound.reads.decide(&link.path).denies() && !self.bound.links.contains(link)
        });
        match hidden {
            Some(link) => Question::Read(link.path),
            None => question(real),
        }
    }
}
