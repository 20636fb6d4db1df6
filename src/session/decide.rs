//! Answers whether one action is allowed, and by which rule.

use super::agent::BoundAgent;
use super::loaded::Session;
use super::outcome::Outcome;
use crate::backend::Scope;
use crate::bind::{Bound, Question};
use crate::diagnostic::{Failure, Result, Severity};
use crate::host::{Machine, Os};
use crate::pattern::{AbsPath, Endpoint};
use crate::policy::{Action, Rule, Verdict};

/// Rules, and the machine on which their paths lie.
pub struct Decider {
    pub bound: Bound,
    pub machine: Box<dyn Machine>,
}

pub struct Answer {
    /// What was decided on: for a path, its real name.
    pub subject: String,
    /// The winner, then those that it beat.
    pub rules: Vec<Rule<()>>,
}

impl Answer {
    pub fn verdict(&self) -> Verdict {
        self.rules
            .first()
            .map_or(Verdict::Deny, |rule| rule.verdict)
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
        let question = match action {
            Action::Read => self.about_path(subject, Question::Read),
            Action::Write => self.about_path(subject, Question::Write),
            Action::See => Question::See(subject.to_owned()),
            Action::Connect => match Endpoint::parse(subject) {
                Ok(endpoint) => Question::Connect(endpoint),
                Err(error) => return Err(Failure(format!("`{subject}`: {error}"))),
            },
        };
        let subject = match &question {
            Question::Read(path) | Question::Write(path) => path.to_string(),
            Question::Connect(to) => format!("{}:{}", to.host, to.port),
            Question::See(name) => name.clone(),
        };
        Ok(Answer {
            subject,
            rules: self.bound.answers(&question),
        })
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
