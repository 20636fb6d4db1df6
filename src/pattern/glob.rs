//! An absolute path pattern. It covers what it matches and all beneath.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::absolute::names;
use super::{AbsPath, Case, Pattern, Token, Wildcard, fits};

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
        *self == Self::AnyDepth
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

    fn compare(&self, other: &Self, case: Case, test: fn(&Wildcard, &Wildcard) -> bool) -> bool {
        // No name is empty, so `*` is `?*`.
        let folded = |segment: &Self| match segment.wildcard()? {
            any if any.tokens() == [Token::Many] => Some(Wildcard::new([Token::One, Token::Many])),
            wild => Some(wild.folded(case)),
        };
        match other {
            Self::Name(name) => self.matches(name, case),
            Self::AnyDepth => false,
            Self::Wild(_) => folded(self)
                .zip(folded(other))
                .is_some_and(|(a, b)| test(&a, &b)),
        }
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
        let (mut base, mut tail) = (
            String::with_capacity(128) + start.as_str().trim_end_matches('/'),
            segments,
        );
        while let [Segment::Name(name), rest @ ..] = tail {
            base.extend(["/", name]);
            tail = rest;
        }
        let base = if tail.len() == segments.len() {
            start.clone()
        } else {
            AbsPath::new(&base)
        };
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
        let mut rests = vec![segments.as_slice()];
        for name in from.names() {
            let mut next: Vec<&[Segment]> = Vec::new();
            for mut rest in rests {
                if let [Segment::AnyDepth, after @ ..] = rest {
                    next.push(rest);
                    rest = after;
                }
                next.extend(
                    rest.split_first()
                        .filter(|(first, _)| first.matches(name, self.case))
                        .map(|split| split.1),
                );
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

    fn segments(&self) -> Vec<Segment> {
        self.base
            .names()
            .map(|name| Segment::Name(name.to_owned()))
            .chain(self.tail().iter().cloned())
            .collect()
    }
}

impl Pattern for Glob {
    type Subject = AbsPath;

    fn matches(&self, path: &AbsPath) -> bool {
        let accepts = |segment: &Segment, name| segment.matches(name, self.case);
        let fits = |rest| {
            self.is_plain()
                || fits(
                    self.tail().iter(),
                    names(rest),
                    true,
                    Segment::is_any_depth,
                    accepts,
                )
        };
        path.after(&self.base, self.case).is_some_and(fits)
    }

    fn contains(&self, other: &Self) -> bool {
        if self.matches(&other.base) {
            return true;
        }
        let accepts =
            |outer: &Segment, inner: &Segment| outer.compare(inner, self.case, Wildcard::contains);
        let fits = |own: &[Segment], others: &[Segment]| {
            fits(
                own.iter(),
                others.iter(),
                true,
                Segment::is_any_depth,
                accepts,
            )
        };
        match (self.is_plain() || other.is_plain(), self.base == other.base) {
            (true, _) => false,
            (false, true) => fits(self.tail(), other.tail()),
            (false, false) => self.overlaps(other) && fits(&self.segments(), &other.segments()),
        }
    }

    fn overlaps(&self, other: &Self) -> bool {
        let beneath = other
            .base
            .after(&self.base, self.case)
            .map(|rest| (self, other, rest));
        let Some((upper, lower, rest)) =
            beneath.or_else(|| Some((other, self, self.base.after(&other.base, self.case)?)))
        else {
            return false;
        };
        // Both ends are open, so nothing after the first `**` can keep the two apart.
        let mut own = upper
            .tail()
            .iter()
            .take_while(|segment| !segment.is_any_depth())
            .fuse();
        names(rest)
            .zip(&mut own)
            .all(|(name, segment)| segment.matches(name, self.case))
            && lower
                .tail()
                .iter()
                .take_while(|segment| !segment.is_any_depth())
                .zip(own)
                .all(|(a, b)| a.compare(b, self.case, Wildcard::overlaps))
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
        let (a, b) = (self.segments(), other.segments());
        let mut paths = vec![Vec::new()];
        for index in 0..a.len().max(b.len()) {
            let name = |segments: &[Segment]| {
                segments
                    .get(index)
                    .and_then(Segment::wildcard)
                    .unwrap_or(Wildcard::any())
            };
            let shared = name(&a)
                .folded(self.case)
                .intersection(&name(&b).folded(self.case));
            let steps: Vec<Segment> = shared.into_iter().map(Segment::new).collect();
            let steps = steps
                .iter()
                .filter(|step| !matches!(step, Segment::Name(name) if name == "." || name == ".."));
            let longer = |step: &Segment| {
                paths
                    .iter()
                    .map(|path| [path.clone(), vec![step.clone()]].concat())
                    .collect::<Vec<_>>()
            };
            paths = steps.flat_map(longer).take(MOST).collect();
        }
        paths
            .iter()
            .map(|segments| Self::new(&AbsPath::root(), segments, self.case))
            .collect()
    }

    fn prefix(&self) -> Cow<'_, str> {
        self.case.fold(self.base.as_str())
    }

    fn key(path: &AbsPath, case: Case) -> Cow<'_, str> {
        case.fold(path.as_str())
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
