//! A region is a list in which the first entry that matches says whether a subject is inside.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::shape::Shape;
use crate::pattern::{Case, PrefixIndex};

/// Up to this length a list is read whole.
const SHORT: usize = 8;
const ALL_OF_A_SHORT_LIST: [usize; SHORT] = [0, 1, 2, 3, 4, 5, 6, 7];

/// A set of subjects. Cloning it is cheap.
#[derive(Debug)]
pub struct Region<P> {
    pub(super) list: Arc<List<P>>,
    pub(super) is_inverted: bool,
}

#[derive(Debug)]
pub(super) struct List<P> {
    pub entries: Vec<Entry<P>>,
    /// For what no entry matches.
    pub otherwise: bool,
    /// How many entries it holds, those of its conditions included.
    pub size: usize,
    index: OnceLock<Index>,
}

#[derive(Debug)]
struct Index {
    prefixes: PrefixIndex,
    case: Case,
}

/// It matches what lies in its pattern and in all its conditions.
#[derive(Clone, Debug)]
pub struct Entry<P> {
    /// None matches everything.
    pub(super) pattern: Option<P>,
    pub(super) conditions: Vec<Region<P>>,
    pub(super) is_inside: bool,
}

impl<P> Clone for Region<P> {
    fn clone(&self) -> Self {
        Self {
            list: Arc::clone(&self.list),
            is_inverted: self.is_inverted,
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

    pub(super) fn matches(&self, subject: &P::Subject) -> bool {
        self.pattern
            .as_ref()
            .is_none_or(|pattern| pattern.matches(subject))
            && self
                .conditions
                .iter()
                .all(|condition| condition.holds(subject))
    }
}

impl<P: Shape> Region<P> {
    pub fn first_match(entries: Vec<Entry<P>>, otherwise: bool) -> Self {
        let conditions = entries.iter().flat_map(|entry| &entry.conditions);
        let size = conditions.fold(entries.len(), |sum, region| {
            sum.saturating_add(region.list.size)
        });
        Self {
            list: Arc::new(List {
                entries,
                otherwise,
                size,
                index: OnceLock::new(),
            }),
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
            match region.parts() {
                Some(parts) => entries.extend_from_slice(parts),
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
        let mut entries = match self.parts().filter(|parts| parts.len() <= SHORT) {
            Some(parts) => parts.to_vec(),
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
            list: Arc::clone(&self.list),
            is_inverted: !self.is_inverted,
        }
    }

    pub fn holds(&self, subject: &P::Subject) -> bool {
        let first = self.list.matching(subject).next();
        first.map_or(self.list.otherwise, |(_, entry)| entry.is_inside) != self.is_inverted
    }

    /// The entries, if the region is simply their union.
    fn parts(&self) -> Option<&[Entry<P>]> {
        let List {
            entries, otherwise, ..
        } = &*self.list;
        let is_union =
            !self.is_inverted && !otherwise && entries.iter().all(|entry| entry.is_inside);
        is_union.then_some(entries)
    }
}

impl<P: Shape> From<&P> for Region<P> {
    fn from(pattern: &P) -> Self {
        Self::of(pattern)
    }
}

impl<P: Shape> List<P> {
    /// In order, each with its position.
    pub fn matching<'a>(
        &'a self,
        subject: &P::Subject,
    ) -> impl Iterator<Item = (usize, &'a Entry<P>)> {
        let positions = match self.index() {
            Some(Index { prefixes, case }) => prefixes.above(&P::index_key(subject, *case)),
            None => &ALL_OF_A_SHORT_LIST,
        };
        let entries = positions
            .iter()
            .filter_map(|position| Some((*position, self.entries.get(*position)?)));
        entries.filter(move |(_, entry)| entry.matches(subject))
    }

    /// In order, the positions of all entries that may overlap a pattern with this prefix, and of
    /// some others.
    pub fn near(&self, prefix: Option<&str>) -> Cow<'_, [usize]> {
        match (self.index(), prefix) {
            (None, _) => Cow::Borrowed(&ALL_OF_A_SHORT_LIST),
            (Some(index), Some(prefix)) => index.prefixes.near(prefix),
            (Some(_), None) => (0..self.entries.len()).collect(),
        }
    }

    /// Whether a glance shows that all of `pattern` gets this answer. If not, it still may.
    pub fn plainly_answers(&self, pattern: &P, index_prefix: &str, answer: bool) -> bool {
        let near = self.near(Some(index_prefix));
        for entry in near
            .iter()
            .filter_map(|position| self.entries.get(*position))
        {
            let Some(own) = &entry.pattern else {
                return false;
            };
            if entry.is_inside != answer {
                if own.overlaps(pattern) {
                    return false;
                }
            } else if entry.conditions.is_empty() && own.is_plain() && own.contains(pattern) {
                return true;
            }
        }
        self.otherwise == answer
    }

    fn index(&self) -> Option<&Index> {
        (self.entries.len() > SHORT).then(|| self.index.get_or_init(|| Index::of(&self.entries)))
    }
}

impl Index {
    fn of<P: Shape>(entries: &[Entry<P>]) -> Self {
        let patterns = entries.iter().map(|entry| entry.pattern.as_ref());
        let case = patterns
            .clone()
            .flatten()
            .next()
            .map_or(Case::Sensitive, P::case);
        Self {
            prefixes: PrefixIndex::of_prefixes(
                patterns.map(|pattern| pattern.map(P::index_prefix).unwrap_or_default()),
            ),
            case,
        }
    }
}
