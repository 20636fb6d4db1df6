//! A region is a list in which the first entry that matches says whether a subject is inside.

use std::sync::Arc;

use super::list::{List, Routed, SHORT, Sought};
use super::shape::Shape;
use crate::pattern::{Index, Route};

/// A union copies the entries of a region up to this length, so that one index finds them all. A
/// longer one keeps its own.
const WORTH_COPYING: usize = 64;

/// A set of subjects. Cloning it is cheap.
#[derive(Debug)]
pub struct Region<P> {
    pub(super) list: Arc<List<Entry<P>>>,
    /// In place of the entries' own answers. An entry without one is passed over.
    answers: Option<Arc<[Option<bool>]>>,
    /// For what no entry matches.
    otherwise: bool,
    is_inverted: bool,
}

/// It matches what lies in its pattern and in all its conditions.
#[derive(Clone, Debug)]
pub struct Entry<P> {
    /// None matches everything.
    pub(super) pattern: Option<P>,
    pub(super) conditions: Vec<Region<P>>,
    is_inside: bool,
}

impl<P> Clone for Region<P> {
    fn clone(&self) -> Self {
        Self {
            list: Arc::clone(&self.list),
            answers: self.answers.clone(),
            ..*self
        }
    }
}

impl<P: Shape> Entry<P> {
    pub fn new(pattern: &P, except: &[P], is_inside: bool) -> Self {
        let mut conditions = Vec::new();
        if !except.is_empty() {
            conditions.push(Region::any_of(except).inverted());
        }
        Self {
            pattern: Some(pattern.clone()),
            conditions,
            is_inside,
        }
    }

    /// The entry, for the subjects in `region` alone.
    pub fn only_in(mut self, region: Region<P>) -> Self {
        self.conditions.push(region);
        self
    }

    fn where_all(conditions: Vec<Region<P>>) -> Self {
        Self {
            pattern: None,
            conditions,
            is_inside: true,
        }
    }

    pub(super) fn is_wider_than(&self, other: &Self) -> bool {
        let patterns = self.pattern.as_ref().zip(other.pattern.as_ref());
        patterns.is_some_and(|(own, other)| own != other && own.contains(other))
    }

    pub(super) fn matches(&self, subject: &Sought<P::Subject>) -> bool {
        let pattern = self.pattern.as_ref();
        pattern.is_none_or(|pattern| pattern.matches(subject.item))
            && self.conditions.iter().all(|own| own.answer_for(subject))
    }

    fn plainly_covers(&self, other: &Sought<P>) -> bool {
        let covers = |own: &P| own == other.item || (own.is_plain() && own.contains(other.item));
        self.pattern.as_ref().is_none_or(covers)
            && self
                .conditions
                .iter()
                .all(|own| own.plainly_answers(other, true))
    }

    fn plainly_misses(&self, other: &Sought<P>) -> bool {
        self.pattern
            .as_ref()
            .is_some_and(|own| !own.overlaps(other.item))
            || self
                .conditions
                .iter()
                .any(|own| own.plainly_answers(other, false))
    }
}

impl<P: Shape> Routed for Entry<P> {
    fn route(&self) -> Route {
        self.pattern.as_ref().map(P::route).unwrap_or_default()
    }
}

impl<P: Shape> Region<P> {
    pub fn first_match(entries: Vec<Entry<P>>, otherwise: bool) -> Self {
        let conditions = entries.iter().flat_map(|entry| &entry.conditions);
        let size = conditions.fold(entries.len(), |sum, region| {
            sum.saturating_add(region.list.size)
        });
        Self {
            list: Arc::new(List::new(entries, size)),
            answers: None,
            otherwise,
            is_inverted: false,
        }
    }

    /// Saves it from building an index of the same patterns, in the same order.
    pub fn indexed_by(self, index: &Arc<Index>) -> Self {
        self.list.index.get_or_init(|| Arc::clone(index));
        self
    }

    /// The same entries, and so the same index, with an answer for each. One that gets none is
    /// passed over.
    pub fn with_answers(
        &self,
        answers: impl Iterator<Item = Option<bool>>,
        otherwise: bool,
    ) -> Self {
        Self {
            list: Arc::clone(&self.list),
            answers: Some(answers.collect()),
            otherwise,
            is_inverted: false,
        }
    }

    pub fn everything() -> Self {
        Self::first_match(Vec::new(), true)
    }

    pub fn of(pattern: &P) -> Self {
        Self::any_of([pattern])
    }

    pub fn any_of<'a>(patterns: impl IntoIterator<Item = &'a P>) -> Self {
        Self::first_match(
            patterns
                .into_iter()
                .map(|pattern| Entry::new(pattern, &[], true))
                .collect(),
            false,
        )
    }

    pub fn union<'a>(regions: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut entries = Vec::new();
        for region in regions {
            match region.parts(WORTH_COPYING) {
                Some(parts) => entries.extend(parts),
                None => entries.push(Entry::where_all(vec![region.clone()])),
            }
        }
        Self::first_match(entries, false)
    }

    pub fn or(&self, other: &Self) -> Self {
        Self::union([self, other])
    }

    /// A search starts from `self`, so the smaller region should stand first.
    pub fn and(&self, other: &Self) -> Self {
        // A few parts keep their own patterns, by which a union can index them.
        let mut entries = match self.parts(SHORT) {
            Some(parts) => parts.collect(),
            None => vec![Entry::where_all(vec![self.clone()])],
        };
        for entry in &mut entries {
            entry.conditions.push(other.clone());
        }
        Self::first_match(entries, false)
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.and(&other.inverted())
    }

    pub fn inverted(&self) -> Self {
        Self {
            is_inverted: !self.is_inverted,
            ..self.clone()
        }
    }

    pub fn holds(&self, subject: &P::Subject) -> bool {
        self.answer_for(&Sought::new(subject, P::route_of))
    }

    /// The entries, if the region is simply the union of at most so many.
    fn parts(&self, most: usize) -> Option<impl Iterator<Item = Entry<P>>> {
        let is_union = self.len() <= most
            && !self.otherwise()
            && (0..self.len()).all(|position| self.answer(position) == Some(true));
        let parts = self.list.entries.iter().map(|entry| Entry {
            is_inside: true,
            ..entry.clone()
        });
        is_union.then_some(parts)
    }
}

/// For the search.
impl<P: Shape> Region<P> {
    pub(super) fn len(&self) -> usize {
        self.list.entries.len()
    }

    pub(super) fn entry(&self, position: usize) -> &Entry<P> {
        &self.list.entries[position]
    }

    /// None for an entry that is passed over.
    pub(super) fn answer(&self, position: usize) -> Option<bool> {
        let answer = match &self.answers {
            Some(answers) => (*answers.get(position)?)?,
            None => self.entry(position).is_inside,
        };
        Some(answer != self.is_inverted)
    }

    pub(super) fn otherwise(&self) -> bool {
        self.otherwise != self.is_inverted
    }

    pub(super) fn answer_for(&self, subject: &Sought<P::Subject>) -> bool {
        let first = self.list.near(subject).first_around(|position| {
            self.answer(position).is_some() && self.entry(position).matches(subject)
        });
        first
            .and_then(|position| self.answer(position))
            .unwrap_or(self.otherwise())
    }

    /// Whether a glance shows that all of `pattern` gets this answer. If not, it still may.
    pub(super) fn plainly_answers(&self, pattern: &Sought<P>, answer: bool) -> bool {
        let near = self.list.near(pattern);
        let covering = near.first_around(|position| {
            self.answer(position) == Some(answer) && self.entry(position).plainly_covers(pattern)
        });
        if covering.is_none() && self.otherwise() != answer {
            return false;
        }
        !near.before(covering.unwrap_or(self.len())).any(|position| {
            self.answer(position) == Some(!answer) && !self.entry(position).plainly_misses(pattern)
        })
    }
}

impl<P: Shape> From<&P> for Region<P> {
    fn from(pattern: &P) -> Self {
        Self::of(pattern)
    }
}
