//! An absolute path pattern. It covers what it matches and all beneath.

use std::fmt;
use std::sync::Arc;

use super::absolute::names;
use super::matching::{Extent, fits};
use super::{AbsPath, Case, Pattern, Route, Token, Wildcard};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    Name(String),
    Wild(Wildcard),
    /// `**`
    AnyDepth,
}

impl Segment {
    pub fn new(name: Wildcard) -> Self {
        name.as_literal().map_or(Self::Wild(name), Self::Name)
    }

    fn is_any_depth(&self) -> bool {
        matches!(self, Self::AnyDepth)
    }

    /// The names that one step may take; none for `**`.
    pub fn wildcard(&self) -> Option<Wildcard> {
        match self {
            Self::Name(name) => Some(Wildcard::literal(name)),
            Self::Wild(wild) => Some(wild.clone()),
            Self::AnyDepth => None,
        }
    }

    pub fn matches(&self, name: &str, case: Case) -> bool {
        match (self, case) {
            (Self::Name(own), _) => case.same(own, name),
            (Self::Wild(wild), Case::Sensitive) => wild.matches(name),
            (Self::Wild(wild), Case::Ignored) => wild.folded(case).matches(&case.fold(name)),
            (Self::AnyDepth, _) => true,
        }
    }

    /// Whether the two pass `test`, which is containment or overlap.
    fn compare(&self, other: &Self, case: Case, test: fn(&Wildcard, &Wildcard) -> bool) -> bool {
        if let Self::Name(name) = other {
            return self.matches(name, case);
        }
        let Some(others) = other.comparable(case) else {
            return false;
        };
        self.comparable(case).is_some_and(|own| test(&own, &others))
    }

    fn comparable(&self, case: Case) -> Option<Wildcard> {
        let wildcard = self.wildcard()?;
        if wildcard.tokens() == [Token::Many] {
            // No name is empty, so `*` is `?*`.
            return Some(Wildcard::new([Token::One, Token::Many]));
        }
        Some(wildcard.folded(case))
    }
}

impl fmt::Display for Segment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.wildcard()
            .map_or_else(|| "**".to_owned(), |name| name.to_string())
            .fmt(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Glob {
    base: AbsPath,
    /// It starts with a wildcard.
    tail: Option<Arc<[Segment]>>,
    case: Case,
}

impl Glob {
    pub fn plain(path: AbsPath, case: Case) -> Self {
        Self {
            base: path,
            tail: None,
            case,
        }
    }

    pub fn new(start: &AbsPath, segments: &[Segment], case: Case) -> Self {
        let mut base = start.clone();
        let mut tail = segments;
        if let [Segment::Name(_), ..] = segments {
            let mut text = String::with_capacity(128) + start.as_str().trim_end_matches('/');
            while let [Segment::Name(name), rest @ ..] = tail {
                text.extend(["/", name]);
                tail = rest;
            }
            base = AbsPath::new(&text);
        }
        Self {
            base,
            tail: (!tail.is_empty()).then(|| tail.into()),
            case,
        }
    }

    /// The leading plain names.
    pub fn base(&self) -> &AbsPath {
        &self.base
    }

    pub fn case(&self) -> Case {
        self.case
    }

    pub fn tail(&self) -> &[Segment] {
        self.tail.as_deref().unwrap_or(&[])
    }

    pub fn as_plain(&self) -> Option<&AbsPath> {
        self.tail.is_none().then_some(&self.base)
    }

    pub fn is_plain(&self) -> bool {
        self.tail.is_none()
    }

    pub fn has_any_depth(&self) -> bool {
        self.tail().contains(&Segment::AnyDepth)
    }

    /// The same wildcards after another base.
    pub fn with_base(&self, base: AbsPath) -> Self {
        Self {
            base,
            tail: self.tail.clone(),
            case: self.case,
        }
    }

    /// The same base before other segments.
    pub fn with_tail(&self, tail: &[Segment]) -> Self {
        Self::new(&self.base, tail, self.case)
    }

    /// The pattern with each name passed through `change`, but for those of `start`, where it begins.
    pub fn with_names(&self, start: &AbsPath, change: impl Fn(Wildcard) -> Wildcard) -> Self {
        let mut segments = self.segments();
        for segment in segments.iter_mut().skip(start.names().count()) {
            if let Some(name) = segment.wildcard() {
                *segment = Segment::new(change(name));
            }
        }
        Self::new(&AbsPath::root(), &segments, self.case)
    }

    /// What it matches if letter case is ignored beneath `start`. None if that is no more.
    pub fn in_any_case(&self, start: &AbsPath) -> Option<Self> {
        if self.case == Case::Ignored {
            return None;
        }
        let blind = match self.base.relative_to(start) {
            // The common case, in which the names of `start` need not be taken apart.
            Some(between) => {
                let own =
                    names(between).map(|name| Segment::new(Wildcard::literal_in_any_case(name)));
                let tail = self.tail().iter().map(|segment| match segment.wildcard() {
                    Some(name) => Segment::new(name.in_any_case()),
                    None => Segment::AnyDepth,
                });
                Self::new(start, &Vec::from_iter(own.chain(tail)), self.case)
            }
            None => self.with_names(start, |name| name.in_any_case()),
        };
        (blind != *self).then_some(blind)
    }

    /// Whether the pattern matches `path` and not already the folder above it.
    pub fn starts_at(&self, path: &AbsPath) -> bool {
        self.matches(path) && !path.parent().is_some_and(|parent| self.matches(&parent))
    }

    /// What the pattern matches inside `from`, as if that folder stood at `to`.
    pub fn moved(&self, from: &AbsPath, to: &AbsPath) -> Vec<Self> {
        if self.matches(from) {
            return vec![Self::plain(to.clone(), self.case)];
        }
        let segments = self.segments();
        // What can be left of the pattern after the names so far.
        let mut rests = vec![segments.as_slice()];
        for name in from.names() {
            let mut next: Vec<&[Segment]> = Vec::new();
            for mut rest in rests {
                if let [Segment::AnyDepth, after @ ..] = rest {
                    next.push(rest);
                    rest = after;
                }
                if let [first, after @ ..] = rest
                    && first.matches(name, self.case)
                {
                    next.push(after);
                }
            }
            next.sort_by_key(|rest| rest.len());
            next.dedup_by_key(|rest| rest.len());
            rests = next;
        }
        rests
            .into_iter()
            .map(|rest| Self::new(to, rest, self.case))
            .collect()
    }

    /// Whether it overlaps `lower`, whose base lies the names in `between` beneath its own.
    fn overlaps_lower(&self, lower: &Self, between: &str, case: Case) -> bool {
        // Both ends are open, so nothing after the first `**` can keep the two apart.
        let mut own = self.before_any_depth().fuse();
        names(between)
            .zip(&mut own)
            .all(|(name, segment)| segment.matches(name, case))
            && lower
                .before_any_depth()
                .zip(own)
                .all(|(a, b)| a.compare(b, case, Wildcard::overlaps))
    }

    fn before_any_depth(&self) -> impl Iterator<Item = &Segment> {
        self.tail()
            .iter()
            .take_while(|segment| !segment.is_any_depth())
    }

    /// The base's names too.
    pub fn segments(&self) -> Vec<Segment> {
        self.base
            .names()
            .map(|name| Segment::Name(name.to_owned()))
            .chain(self.tail().iter().cloned())
            .collect()
    }
}

fn segments_contain(outer: &[Segment], inner: &[Segment], case: Case) -> bool {
    fits(
        outer.iter(),
        inner.iter(),
        Extent::Start,
        Segment::is_any_depth,
        |outer, inner| outer.compare(inner, case, Wildcard::contains),
    )
}

/// Segments for the names that both match. Past its end, a pattern matches any name.
fn shared_segments(a: Option<&Segment>, b: Option<&Segment>, case: Case) -> Vec<Segment> {
    let a = a.and_then(Segment::wildcard).unwrap_or_else(Wildcard::any);
    let b = b.and_then(Segment::wildcard).unwrap_or_else(Wildcard::any);
    let shared = a.folded(case).intersection(&b.folded(case));
    shared
        .into_iter()
        .map(Segment::new)
        .filter(|segment| !matches!(segment, Segment::Name(name) if name == "." || name == ".."))
        .collect()
}

impl Pattern for Glob {
    type Subject = AbsPath;

    fn matches(&self, path: &AbsPath) -> bool {
        let Some(rest) = path.after(&self.base, self.case) else {
            return false;
        };
        match self.tail() {
            [] => true,
            // The commonest wildcard, which the general matcher would restart at every name.
            [
                Segment::AnyDepth,
                last @ (Segment::Name(_) | Segment::Wild(_)),
            ] => names(rest).any(|name| last.matches(name, self.case)),
            tail => fits(
                tail.iter(),
                names(rest),
                Extent::Start,
                Segment::is_any_depth,
                |segment, name| segment.matches(name, self.case),
            ),
        }
    }

    fn contains(&self, other: &Self) -> bool {
        if self.matches(&other.base) {
            true
        } else if self.is_plain() || other.is_plain() {
            false
        } else if self.base == other.base {
            segments_contain(self.tail(), other.tail(), self.case)
        } else {
            self.overlaps(other) && segments_contain(&self.segments(), &other.segments(), self.case)
        }
    }

    fn overlaps(&self, other: &Self) -> bool {
        if let Some(between) = other.base.after(&self.base, self.case) {
            self.overlaps_lower(other, between, self.case)
        } else if let Some(between) = self.base.after(&other.base, self.case) {
            other.overlaps_lower(self, between, self.case)
        } else {
            false
        }
    }

    fn intersection(&self, other: &Self) -> Vec<Self> {
        const MOST: usize = 256;
        if self.contains(other) {
            return vec![other.clone()];
        }
        if other.contains(self) {
            return vec![self.clone()];
        }
        if self.has_any_depth() || other.has_any_depth() || !self.overlaps(other) {
            return Vec::new();
        }
        let own = self.segments();
        let others = other.segments();
        let mut paths: Vec<Vec<Segment>> = vec![Vec::new()];
        for index in 0..own.len().max(others.len()) {
            let mut longer = Vec::new();
            for segment in shared_segments(own.get(index), others.get(index), self.case) {
                for path in paths.iter().take(MOST - longer.len()) {
                    longer.push([path.as_slice(), std::slice::from_ref(&segment)].concat());
                }
            }
            paths = longer;
        }
        paths
            .iter()
            .map(|segments| Self::new(&AbsPath::root(), segments, self.case))
            .collect()
    }

    fn route(&self) -> Route {
        let mut route = Self::route_of(self.base());
        for segment in self.tail() {
            match segment {
                Segment::Name(name) => route.add(name),
                Segment::Wild(name) if route.add_wildcard(name) => {}
                Segment::Wild(_) | Segment::AnyDepth => break,
            }
        }
        route
    }

    fn route_of(path: &AbsPath) -> Route {
        Route::of_path(path.as_str())
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.base.is_root() || self.is_plain() {
            self.base.fmt(f)?;
        }
        self.tail()
            .iter()
            .try_for_each(|segment| write!(f, "/{segment}"))
    }
}
