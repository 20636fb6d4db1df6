//! An ordered list of rules in which the first match wins.

use std::sync::{Arc, OnceLock};

use crate::pattern::{Case, Index, Pattern};
use crate::policy::Rule;
use crate::region::Region;

#[derive(Clone, Debug)]
pub struct Rules<P> {
    list: Vec<Rule<P>>,
    /// Decides what nothing in the list matches.
    fallback: Rule<P>,
    /// Built on first use.
    index: OnceLock<Arc<Index>>,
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

    pub(super) fn index(&self) -> &Arc<Index> {
        let patterns = self.list.iter().map(|rule| &rule.pattern);
        self.index.get_or_init(|| Arc::new(Index::of(patterns)))
    }

    fn at(&self, positions: Vec<usize>) -> impl Iterator<Item = &Rule<P>> {
        positions.into_iter().map(|position| &self.list[position])
    }

    /// The rules that may match, whatever their wildcards and exceptions say, and a few others. The
    /// strongest come first.
    pub fn above<'a>(
        &'a self,
        subject: &P::Subject,
    ) -> impl Iterator<Item = &'a Rule<P>> + use<'a, P> {
        self.at(self
            .index()
            .near(&P::route_of(subject))
            .all_around(|_| true))
    }

    /// The rules that match, the winner first.
    pub fn candidates<'a>(&'a self, subject: &P::Subject) -> impl Iterator<Item = &'a Rule<P>> {
        self.above(subject).filter(|rule| rule.matches(subject))
    }

    pub fn decide(&self, subject: &P::Subject) -> &Rule<P> {
        let near = self.index().near(&P::route_of(subject));
        let winner = near.first_around(|position| self.list[position].matches(subject));
        winner.map_or(&self.fallback, |position| &self.list[position])
    }

    /// The rules whose patterns overlap `pattern`, whatever their exceptions say, the strongest
    /// first.
    pub fn overlapping<'a>(&'a self, pattern: &P) -> impl Iterator<Item = &'a Rule<P>> {
        let near = self.index().near(&pattern.route());
        self.at(near.all(|_| true))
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
        let index = self.index();
        index
            .near(&index.route_at(own))
            .before(own)
            .all(|position| {
                let other = &self.list[position];
                other.verdict != rule.verdict
                    && other.touches(&rule.pattern)
                    && rule.touches(&other.pattern)
            })
    }

    /// Whether `rule`, which is one of this list, loses everywhere to one other rule.
    pub fn is_beaten(&self, rule: &Rule<P>) -> bool {
        self.overriders(rule)
            .any(|overrider| overrider.contains(&rule.pattern))
    }
}
