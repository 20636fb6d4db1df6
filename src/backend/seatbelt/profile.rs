//! A profile as a list of statements, and its printing.

use std::sync::Arc;

use super::filter::Filter;
use super::parameters::LOG_TAG;
use crate::backend::lowering::comment;
use crate::policy::{Origin, Verdict, Word};

/// Why a rule is there.
#[derive(Clone)]
pub enum Reason {
    Ours(&'static str),
    Policy(Arc<Origin>),
}

impl From<&'static str> for Reason {
    fn from(text: &'static str) -> Self {
        Self::Ours(text)
    }
}

impl From<&Arc<Origin>> for Reason {
    fn from(origin: &Arc<Origin>) -> Self {
        Self::Policy(Arc::clone(origin))
    }
}

struct Statement {
    reason: Reason,
    verdict: Verdict,
    /// Separated by spaces.
    operations: &'static str,
    /// Without any it is the operations' fallback.
    filters: Vec<Filter>,
    heading: &'static str,
}

impl Statement {
    /// Whether both say the same for one rule of the policy, each about its own filters.
    fn can_merge_with(&self, next: &Self) -> bool {
        let (Reason::Policy(own), Reason::Policy(other)) = (&self.reason, &next.reason) else {
            return false;
        };
        own.id == other.id
            && self.verdict == next.verdict
            && self.operations == next.operations
            && !self.filters.is_empty()
    }

    fn comment(&self) -> String {
        match &self.reason {
            Reason::Ours(text) => (*text).to_owned(),
            Reason::Policy(origin) => comment(origin),
        }
    }

    fn print(&self, is_tagged: bool, text: &mut String) {
        let fits_one_line = !matches!(self.filters.as_slice(), [Filter::All(_)] | [_, _, ..]);
        let separator = if fits_one_line {
            " "
        } else {
            "
    "
        };
        text.extend(["  (", self.verdict.word(), " ", self.operations]);
        for filter in &self.filters {
            text.push_str(separator);
            filter.print(text);
        }
        if is_tagged && self.verdict == Verdict::Deny {
            text.extend([separator, "(with message (param \"", LOG_TAG, "\"))"]);
        }
        text.push_str(
            ")
",
        );
    }
}

#[derive(Default)]
pub struct Profile {
    statements: Vec<Statement>,
    heading: &'static str,
}

impl Profile {
    /// Sets the heading of the statements that follow.
    pub fn heading(&mut self, text: &'static str) {
        self.heading = text;
    }

    pub fn unfiltered(
        &mut self,
        reason: impl Into<Reason>,
        verdict: Verdict,
        operations: &'static str,
    ) {
        self.statements.push(Statement {
            reason: reason.into(),
            verdict,
            operations,
            filters: Vec::new(),
            heading: self.heading,
        });
    }

    /// Adds nothing for no filters, since an empty list would match everything.
    pub fn add(
        &mut self,
        reason: impl Into<Reason>,
        verdict: Verdict,
        operations: &'static str,
        filters: impl IntoIterator<Item = Filter>,
    ) {
        let new = Statement {
            reason: reason.into(),
            verdict,
            operations,
            filters: filters.into_iter().collect(),
            heading: self.heading,
        };
        if new.filters.is_empty() {
            return;
        }
        match self.statements.last_mut() {
            Some(last) if last.can_merge_with(&new) => last.filters.extend(new.filters),
            _ => self.statements.push(new),
        }
    }

    pub fn allow(
        &mut self,
        reason: impl Into<Reason>,
        operations: &'static str,
        filters: impl IntoIterator<Item = Filter>,
    ) {
        self.add(reason, Verdict::Allow, operations, filters);
    }

    pub fn deny(
        &mut self,
        reason: impl Into<Reason>,
        operations: &'static str,
        filters: impl IntoIterator<Item = Filter>,
    ) {
        self.add(reason, Verdict::Deny, operations, filters);
    }

    pub fn filter_count(&self) -> usize {
        self.statements
            .iter()
            .map(|statement| statement.filters.len())
            .sum()
    }

    /// One `begin` holds all the rules, so that a file that is cut short does not load. A deny
    /// inherits no tag, so each gets its own.
    pub fn text(&self, is_tagged: bool) -> String {
        let mut text = "(version 1)\n(begin\n".to_owned();
        let mut last_heading = "";
        let mut last_comment = String::new();
        for statement in &self.statements {
            if statement.heading != last_heading {
                text += &format!("\n  ;;; {}\n", statement.heading);
                last_heading = statement.heading;
            }
            let comment = statement.comment();
            if comment != last_comment {
                text.extend(["  ; ", &comment, "\n"]);
                last_comment = comment;
            }
            statement.print(is_tagged, &mut text);
        }
        text + ")\n"
    }
}
