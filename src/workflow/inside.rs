//! `explain` inside a run. The run itself answers, from the rules that it started with.

use serde::{Deserialize, Serialize};

use super::explain::describe;
use super::refusals::Narrator;
use crate::bind::Bound;
use crate::diagnostic::{Failure, Result, Sources, printable};
use crate::host::{Layout, Real};
use crate::journal::Journal;
use crate::policy::{Action, Word};
use crate::sandbox;
use crate::session::{Answer as Decision, Decider};

#[derive(Serialize, Deserialize)]
pub enum Question {
    /// Whether the run answers this process at all.
    Greeting,
    Refused,
    Decide {
        action: String,
        subject: String,
    },
}

#[derive(Serialize, Deserialize)]
struct Letter {
    home: Option<String>,
    question: Question,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    /// Such as `allow` or `ask`.
    pub ruling: String,
    pub is_allowed: bool,
}

impl Reply {
    pub fn of(decision: &Decision, action: Action, sources: &Sources) -> Self {
        Self {
            text: describe(decision, action, sources),
            ruling: decision.ruling().to_string(),
            is_allowed: decision.ruling().lets_pass(),
        }
    }
}

/// None for a process that has made itself another home, as a test does, and so means another
/// policy.
type Answer = Option<std::result::Result<Reply, String>>;

/// None unless a run around this process answers it.
pub fn ask(question: Question) -> Option<Result<Reply>> {
    let home = std::env::var("HOME").ok();
    let letter = serde_json::to_string(&Letter { home, question }).ok()?;
    let heard = sandbox::ask_enclosing_run(&letter)?;
    match heard.and_then(|text| Ok(serde_json::from_str::<Answer>(&text)?)) {
        Ok(answer) => Some(answer?.map_err(Failure)),
        Err(error) => Some(Err(Failure::cannot("ask the run", &error))),
    }
}

/// The run's side.
pub struct Informant<'a> {
    pub bound: &'a Bound,
    pub layout: &'a Layout,
    pub sources: &'a Sources,
    pub journal: &'a Journal,
    pub narrator: &'a Narrator,
}

impl Informant<'_> {
    pub fn answer(&self, letter: &str) -> String {
        let letter = serde_json::from_str::<Letter>(letter).ok();
        let letter = letter.filter(|letter| self.is_the_runs(letter.home.as_ref()));
        let answer: Answer =
            letter.map(|letter| self.reply(letter.question).map_err(|Failure(why)| why));
        serde_json::to_string(&answer).unwrap_or_default()
    }

    fn is_the_runs(&self, home: Option<&String>) -> bool {
        let set = self.bound.sets.iter().rfind(|set| set.name == "HOME");
        let own = set
            .map(|set| &set.value)
            .or(self.layout.variables.get("HOME"));
        home.is_none() || home == own
    }

    fn reply(&self, question: Question) -> Result<Reply> {
        match question {
            Question::Greeting => Ok(Reply::default()),
            Question::Refused => {
                let lines = self.narrator.every_line(self.journal);
                Ok(Reply {
                    text: lines.iter().map(|line| printable(line) + "\n").collect(),
                    ..Reply::default()
                })
            }
            Question::Decide { action, subject } => {
                let action =
                    Action::parse(&action).ok_or_else(|| Failure::new("unknown action"))?;
                let decider = Decider {
                    bound: Bound {
                        guard_rails: self.bound.guard_rails.clone().without_questions(),
                        ..self.bound.clone()
                    },
                    machine: Box::new(Real::without_repository(self.layout.clone())),
                };
                Ok(Reply::of(
                    &decider.ask(action, &subject)?,
                    action,
                    self.sources,
                ))
            }
        }
    }
}
