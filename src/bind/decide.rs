//! An ordered list of rules in which the first match wins.

use std::sync::OnceLock;

use crate::pattern::{Case, Pattern, PrefixIndex};
use crate::policy::Rule;
use crate::region::Region;

#[derive(Clone, Debug)]
pub struct Rules<P> {
    list: Vec<Rule<P>>,
    /// Decides what nothing in the list matches.
    fallback: Rule<P>,
    /// Built on first use, since a list that is only compared needs none.
    index: OnceLock<PrefixIndex>,
    /// For each rule, the positions of its overriders. Every backend asks for them.
    overriders: Vec<OnceLock<Vec<usize>>>,
    case: Case,
    /// Built on first use.
    pub(super) allowed: OnceLock<Region<P>>,
    pub(super) denied: OnceLock<Region<P>>,
}

impl<P: Pattern> Rules<P> {
    pub fn new(mut list: Vec<Rule<P>>, fallback: Rule<P>, case: Case) -> Self {
        list.retain(|rule| !rule.is_void());
        Self {
            index: OnceLock::new(),
            allowed: OnceLock::new(),
            denied: OnceLock::new(),
            overriders: vec![OnceLock::new(); list.len()],
            list,
            fallback,
            case,
        }
    }

    pub fn list(&self) -> &[Rule<P>] {
        &self.list
    }

    pub fn fallback(&self) -> &Rule<P> {
        &self.fallback
    }

    pub fn case(&self) -> Case {
        self.case
    }

    fn index(&self) -> &PrefixIndex {
        self.index
            .get_or_init(|| PrefixIndex::new(self.list.iter().map(|rule| &rule.pattern)))
    }

    /// The rules that may match, whatever their wildcards and exceptions say, the strongest first.
    pub fn above<'a>(
        &'a self,
        subject: &P::Subject,
    ) -> impl Iterator<Item = &'a Rule<P>> + use<'a, P> {
        self.index()
            .above(&P::key(subject, self.case))
            .iter()
            .filter_map(|position| self.list.get(*position))
    }

    /// The rules that match, the winner first.
    pub fn candidates<'a>(&'a self, subject: &P::Subject) -> impl Iterator<Item = &'a Rule<P>> {
        self.above(subject).filter(|rule| rule.matches(subject))
    }

    pub fn decide(&self, subject: &P::Subject) -> &Rule<P> {
        self.candidates(subject).next().unwrap_or(&self.fallback)
    }

    /// The rules whose patterns overlap `pattern`, whatever their exceptions say, the strongest
    /// first.
    pub fn overlapping<'a>(&'a self, pattern: &P) -> impl Iterator<Item = &'a Rule<P>> {
        let near = self.index().near(&pattern.prefix());
        (0..near.len())
            .filter_map(move |at| self.list.get(*near.get(at)?))
            .filter(|rule| rule.pattern.overlaps(pattern))
    }

    /// The rules that may apply to some of `pattern`, the strongest first.
    pub fn touching<'a>(&'a self, pattern: &P) -> impl Iterator<Item = &'a Rule<P>> {
        self.overlapping(pattern)
            .filter(|rule| !rule.except.iter().any(|except| except.contains(pattern)))
    }

    /// The rules of the other verdict that beat `rule`, which is one of this list, on part of it.
    pub fn overriders<'a>(
        &'a self,
        rule: &Rule<P>,
    ) -> impl Iterator<Item = &'a Rule<P>> + use<'a, P> {
        let positions = self.list.element_offset(rule).and_then(|own| {
            let cached = self.overriders.get(own)?;
            Some(cached.get_or_init(|| self.find_overriders(rule, own)))
        });
        positions
            .into_iter()
            .flatten()
            .filter_map(|position| self.list.get(*position))
    }

    /// `own` is the position of `rule`.
    fn find_overriders(&self, rule: &Rule<P>, own: usize) -> Vec<usize> {
        let near = self.index().near(&rule.pattern.prefix());
        let mut positions = Vec::new();
        for &position in near.iter().take_while(|position| **position < own) {
            if let Some(other) = self.list.get(position)
                && other.verdict != rule.verdict
                && other.touches(&rule.pattern)
                && rule.touches(&other.pattern)
            {
                positions.push(position);
            }
        }
        positions
    }

    /// Whether `rule`, which is one of this list, loses everywhere to one other rule.
    pub fn is_beaten(&self, rule: &Rule<P>) -> bool {
        self.overriders(rule)
            .any(|overrider| overrider.contains(&rule.pattern))
    }
}
