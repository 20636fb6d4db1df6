//! Holds what was observed against the policy and the model.

use super::enforcer::Observation;
use crate::backend::{Gap, GapKind, Target};
use crate::bind::{Bound, Question};
use crate::diagnostic::{count, printable};
use crate::host::Layout;
use crate::policy::{Prompts, Verdict};

#[derive(Clone, Copy, PartialEq)]
pub enum Actor {
    Commands,
    Tools,
}

#[derive(PartialEq)]
enum Account {
    AsThePolicySays,
    /// The tool would have asked the user.
    Asked,
    /// By a gap on the deciding rule, or else by the baseline or another rule's gap.
    Covered(Option<GapKind>),
    /// With the rule that was not kept.
    Uncovered(String),
}

pub struct Row {
    policy: Verdict,
    observed: Verdict,
    probe: String,
    account: Account,
}

pub struct Table {
    pub(super) target: Target,
    pub(super) rows: Vec<Row>,
}

pub struct Judge<'a> {
    pub layout: &'a Layout,
    pub policy: &'a Bound,
    pub gaps: &'a [Gap],
}

impl Judge<'_> {
    pub fn rows(&self, actor: Actor, predicted: &Bound, observed: &[Observation]) -> Vec<Row> {
        observed
            .iter()
            .filter_map(|observation| self.row(actor, predicted, observation))
            .collect()
    }

    /// The proof has shown that wherever `predicted` differs from the policy, a gap or the baseline says so.
    fn row(&self, actor: Actor, predicted: &Bound, observation: &Observation) -> Option<Row> {
        let Observation { probe, succeeded } = *observation;
        let rule = self.policy.answers(probe).into_iter().next()?;
        let gap = self.gaps.iter().find(|gap| gap.origin.id == rule.origin.id);
        let account = if succeeded == rule.allows() {
            Account::AsThePolicySays
        } else if succeeded != predicted.answers(probe).first()?.allows() {
            Account::Uncovered(rule.origin.text.clone())
        } else if gap.is_none()
            && actor == Actor::Tools
            && !succeeded
            && self.policy.prompts == Prompts::Keep
        {
            Account::Asked
        } else {
            Account::Covered(gap.map(|gap| gap.kind))
        };
        Some(Row {
            policy: rule.verdict,
            observed: if succeeded {
                Verdict::Allow
            } else {
                Verdict::Deny
            },
            probe: self.describe(probe)
                + if actor == Actor::Tools {
                    " (tools)"
                } else {
                    ""
                },
            account,
        })
    }

    fn describe(&self, probe: &Question) -> String {
        match probe {
            Question::Read(path) => format!("read {}", self.layout.abbreviate(path)),
            Question::Write(path) => format!("write {}", self.layout.abbreviate(path)),
            Question::Connect(to) => format!("connect {}:{}", to.host, to.port),
            Question::See(name) => format!("see {name}"),
        }
    }
}

impl Row {
    fn differs(&self) -> bool {
        matches!(self.account, Account::Covered(_) | Account::Uncovered(_))
    }

    fn line(&self) -> String {
        let remark = match &self.account {
            Account::AsThePolicySays => String::new(),
            Account::Asked => "left to the user".to_owned(),
            Account::Covered(Some(kind)) => format!("gap {kind}"),
            Account::Covered(None) => "the baseline, or another rule's gap".to_owned(),
            Account::Uncovered(rule) => format!("UNCOVERED: {rule}"),
        };
        let line = format!(
            "{:8}{:10}{}  {remark}",
            self.policy, self.observed, self.probe
        );
        printable(line.trim_end()) + "\n"
    }
}

impl Table {
    pub fn uncovered(&self) -> usize {
        self.count(|account| matches!(account, Account::Uncovered(_)))
    }

    /// The probes that differ from the policy, or `all` of them, and a summary.
    pub fn print(&self, all: bool) -> String {
        let mut text: String = self
            .rows
            .iter()
            .filter(|row| all || row.differs())
            .map(Row::line)
            .collect();
        if !text.is_empty() {
            text.insert_str(0, "policy  observed  probe\n");
        }
        let agreeing = self.count(|account| *account == Account::AsThePolicySays);
        text += &format!(
            "{}: {}; {agreeing} as the policy says, ",
            self.target,
            count(self.rows.len(), "probe")
        );
        let asked = self.count(|account| *account == Account::Asked);
        if asked > 0 {
            text += &format!("{asked} left to the user, ");
        }
        let covered = self.count(|account| matches!(account, Account::Covered(_)));
        text + &format!("{covered} covered, {} uncovered\n", self.uncovered())
    }

    fn count(&self, counts: impl Fn(&Account) -> bool) -> usize {
        self.rows.iter().filter(|row| counts(&row.account)).count()
    }
}
