//! A list of rules as a set of subjects.

use super::decide::Rules;
use crate::policy::Rule;
use crate::region::{Entry, Region, Shape};

/// What the rule matches, whether or not it wins there.
impl<P: Shape> From<&Rule<P>> for Region<P> {
    fn from(rule: &Rule<P>) -> Self {
        Self::first_match(vec![Entry::new(&rule.pattern, &rule.except, true)], false)
    }
}

impl<P: Shape> Rules<P> {
    pub fn allowed(&self) -> &Region<P> {
        self.allowed.get_or_init(|| {
            let rules = self.list().iter();
            let entries = rules.map(|rule| Entry::new(&rule.pattern, &rule.except, rule.allows()));
            Region::first_match(entries.collect(), self.fallback().allows())
                .indexed_by(self.index())
        })
    }

    /// All that is denied, in a form of which a search takes the denies one by one.
    pub fn denied_rule_by_rule(&self) -> &Region<P> {
        self.denied.get_or_init(|| self.gather_denies())
    }

    fn is_fallback(&self, rule: &Rule<P>) -> bool {
        std::ptr::eq(rule, self.fallback())
    }

    fn gather_denies(&self) -> Region<P> {
        let by_a_rule = self.decided_by(|rule| rule.denies() && !self.is_fallback(rule));
        if self.fallback().allows() {
            return by_a_rule;
        }
        by_a_rule.or(&self.decided_by(|rule| self.is_fallback(rule)))
    }

    /// The subjects whose deciding rule passes `test`.
    pub fn decided_by(&self, test: impl Fn(&Rule<P>) -> bool) -> Region<P> {
        let answers = self.list().iter().map(|rule| Some(test(rule)));
        self.allowed().with_answers(answers, test(self.fallback()))
    }

    /// What the list would allow without the rules that `is_left_out` picks.
    pub fn allowed_without(&self, is_left_out: impl Fn(&Rule<P>) -> bool) -> Region<P> {
        let rules = self.list().iter();
        let answers = rules.map(|rule| (!is_left_out(rule)).then_some(rule.allows()));
        self.allowed()
            .with_answers(answers, self.fallback().allows())
    }

    /// What one of its rules matches. The fallback matches everything.
    pub fn scope_of(&self, rule: &Rule<P>) -> Region<P> {
        if self.is_fallback(rule) {
            Region::everything()
        } else {
            rule.into()
        }
    }
}
