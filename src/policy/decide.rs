//! An ordered list of rules in which the first match wins.

use super::Rule;
use crate::pattern::{Case, Pattern, PrefixIndex};

#[derive(Clone, Debug)]
pub struct Rules<P> {
    list: Vec<Rule<P>>,
    /// Decides what nothing in the list matches.
    fallback: Rule<P>,
    index: PrefixIndex,
    case: Case,
}

impl<P: Pattern> Rules<P> {
    pub fn new(mut list: Vec<Rule<P>>, fallback: Rule<P>, case: Case) -> Self {
        list.retain(|rule| !rule.is_void());
        Self { index: PrefixIndex::new(list.iter().map(|rule| &rule.pattern)), list, fallback, case }
    }

    pub fn list(&self) -> &[Rule<P>] {
        &self.list
    }

    pub fn fallback(&self) -> &Rule<P> {
        &self.fallback
    }

    /// The rules that match, the winner first.
    pub fn candidates<'a>(&'a self, subject: &P::Subject) -> impl Iterator<Item = &'a Rule<P>> {
        let near = self.index.above(&P::key(subject, self.case));
        near.into_iter().filter_map(|position| self.list.get(position)).filter(|rule| rule.matches(subject))
    }

    pub fn decide(&self, subject: &P::Subject) -> &Rule<P> {
        self.candidates(subject).next().unwrap_or(&self.fallback)
    }

    /// The rules that may apply to some of `pattern`, the strongest first.
    pub fn touching<'a>(&'a self, pattern: &P) -> impl Iterator<Item = &'a Rule<P>> {
        let near = self.index.near(&pattern.prefix());
        near.into_iter().filter_map(|position| self.list.get(position)).filter(|rule| rule.touches(pattern))
    }

    /// The rules of the other verdict that beat `rule`, which is one of this list, on part of it.
    pub fn rivals<'a>(&'a self, rule: &'a Rule<P>) -> impl Iterator<Item = &'a Rule<P>> {
        let stronger = self.touching(&rule.pattern).take_while(|other| !std::ptr::eq(*other, rule));
        stronger.filter(|other| other.verdict != rule.verdict && rule.touches(&other.pattern))
    }

    /// Whether `rule`, which is one of this list, loses everywhere to one other rule.
    pub fn is_beaten(&self, rule: &Rule<P>) -> bool {
        self.rivals(rule).any(|rival| rival.contains(&rule.pattern))
    }
}
