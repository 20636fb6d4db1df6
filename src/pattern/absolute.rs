//! Absolute paths as plain text, and how a system compares their names.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Case {
    Sensitive,
    /// Letter case and Unicode normal form make no difference, as on macOS.
    Ignored,
}

impl Case {
    /// The spelling that all equal names share.
    pub fn fold(self, text: &str) -> Cow<'_, str> {
        match self {
            Case::Sensitive => text.into(),
            Case::Ignored if text.bytes().all(is_folded) => text.into(),
            Case::Ignored if text.is_ascii() => text.to_ascii_lowercase().into(),
            // Through upper case, so that `ſ` and `ς` meet `s` and `σ`.
            Case::Ignored => text
                .nfd()
                .flat_map(char::to_uppercase)
                .flat_map(char::to_lowercase)
                .nfc()
                .collect(),
        }
    }

    pub fn same(self, a: &str, b: &str) -> bool {
        match self {
            Case::Sensitive => a == b,
            Case::Ignored if a.is_ascii() && b.is_ascii() => a.eq_ignore_ascii_case(b),
            Case::Ignored => self.fold(a) == self.fold(b),
        }
    }
}

fn is_folded(byte: u8) -> bool {
    byte.is_ascii() && !byte.is_ascii_uppercase()
}

/// A path from the root, without `.`, `..`, empty names or a trailing slash.
#[derive(Clone)]
pub struct AbsPath {
    /// A path shares its text with the folders above it, so that walking up allocates nothing.
    text: Arc<str>,
    length: usize,
}

/// The names between slashes.
pub(super) fn names(mut text: &str) -> impl Iterator<Item = &str> + Clone {
    std::iter::from_fn(move || {
        text = text.strip_prefix('/').unwrap_or(text);
        let end = text.bytes().position(|byte| byte == b'/');
        let (name, rest) = text.split_at(end.unwrap_or(text.len()));
        text = rest;
        (!name.is_empty()).then_some(name)
    })
}

/// Whether a relative path has no name that is empty, `.` or `..`.
fn is_tidy(path: &str) -> bool {
    path.as_bytes()
        .split(|byte| *byte == b'/')
        .all(|name| name.len() > 2 || name.iter().any(|byte| *byte != b'.'))
}

/// As `==`, but from the end, where paths mostly differ, and without musl's slow `memcmp`.
fn same_bytes(mut own: &[u8], mut others: &[u8]) -> bool {
    while let Some((start, end)) = own.split_last_chunk::<8>()
        && let Some((other_start, other_end)) = others.split_last_chunk()
    {
        if end != other_end {
            return false;
        }
        (own, others) = (start, other_start);
    }
    own.iter().eq(others)
}

impl AbsPath {
    fn tidy(text: &str) -> Self {
        Self {
            text: text.into(),
            length: text.len(),
        }
    }

    pub fn root() -> Self {
        Self::tidy("/")
    }

    /// Reads `text` from the root, whether or not it starts with a slash.
    pub fn new(text: &str) -> Self {
        Self::following("", text)
    }

    /// Follows `path` from here, by its names alone. An absolute `path` starts over.
    pub fn join(&self, path: &str) -> Self {
        if path.starts_with('/') || self.is_root() {
            Self::new(path)
        } else {
            Self::following(self.as_str(), path)
        }
    }

    fn following(start: &str, path: &str) -> Self {
        if start.is_empty() && path.strip_prefix('/').is_some_and(is_tidy) {
            return Self::tidy(path);
        }
        let mut text = String::with_capacity(start.len() + path.len() + 1) + start;
        if is_tidy(path) {
            return Self::tidy(&(text + "/" + path));
        }
        for name in path.split('/') {
            match name {
                "" | "." => {}
                ".." => text.truncate(text.rfind('/').unwrap_or(0)),
                _ => text.extend(["/", name]),
            }
        }
        if text.is_empty() {
            Self::root()
        } else {
            Self::tidy(&text)
        }
    }

    pub fn as_str(&self) -> &str {
        self.text.get(..self.length).unwrap_or("/")
    }

    fn bytes(&self) -> &[u8] {
        self.text.as_bytes().get(..self.length).unwrap_or(b"/")
    }

    pub fn is_root(&self) -> bool {
        self.length == 1
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        names(self.as_str())
    }

    pub fn name(&self) -> &str {
        self.as_str().get(self.last_slash() + 1..).unwrap_or("")
    }

    fn last_slash(&self) -> usize {
        self.as_str()
            .bytes()
            .rposition(|byte| byte == b'/')
            .unwrap_or(0)
    }

    pub fn parent(&self) -> Option<Self> {
        (!self.is_root()).then(|| Self {
            text: Arc::clone(&self.text),
            length: self.last_slash().max(1),
        })
    }

    /// The names after `base`, as a system compares them.
    pub(super) fn after(&self, base: &Self, case: Case) -> Option<&str> {
        if case == Case::Sensitive || base.is_root() {
            return self.relative_to(base);
        }
        if let Some(rest) = self.relative_to(base) {
            return Some(rest);
        }
        if self.bytes().is_ascii() && base.bytes().is_ascii() {
            let (start, rest) = self.split_between_names(base.length)?;
            return start.eq_ignore_ascii_case(base.bytes()).then_some(rest);
        }
        let mut own_names = self.names();
        let mut length = 0;
        for name in base.names() {
            let own = own_names.next()?;
            if !case.same(own, name) {
                return None;
            }
            length += own.len() + 1;
        }
        self.as_str().get(length..)
    }

    /// The folders above, nearest first.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(self.parent(), Self::parent)
    }

    /// The rest of the path after `base`, which is empty for `base` itself.
    pub fn relative_to(&self, base: &Self) -> Option<&str> {
        if base.is_root() {
            return self.text.get(1..self.length);
        }
        let (start, rest) = self.split_between_names(base.length)?;
        same_bytes(start, base.bytes()).then_some(rest)
    }

    /// None unless a name ends after `length` bytes. Most paths that differ are told apart by that.
    fn split_between_names(&self, length: usize) -> Option<(&[u8], &str)> {
        match self.bytes().split_at_checked(length)? {
            (start, []) => Some((start, "")),
            (start, [b'/', ..]) => Some((start, self.text.get(length + 1..self.length)?)),
            _ => None,
        }
    }

    /// Whether this is `base` or lies beneath it.
    pub fn is_within(&self, base: &Self) -> bool {
        self.relative_to(base).is_some()
    }

    pub fn is_beneath(&self, base: &Self) -> bool {
        self != base && self.is_within(base)
    }
}

impl PartialEq for AbsPath {
    fn eq(&self, other: &Self) -> bool {
        self.length == other.length
            && (Arc::ptr_eq(&self.text, &other.text) || same_bytes(self.bytes(), other.bytes()))
    }
}

impl Eq for AbsPath {}

impl Hash for AbsPath {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write(self.bytes());
        hasher.write_u8(0);
    }
}

/// By names, so that all beneath a folder directly follows it.
impl Ord for AbsPath {
    fn cmp(&self, other: &Self) -> Ordering {
        let (mut own, mut others) = (self.bytes(), other.bytes());
        // Most paths share a long start, which is skipped eight bytes at a time.
        while let Some((start, rest)) = own.split_first_chunk::<8>()
            && let Some((other_start, other_rest)) = others.split_first_chunk()
            && start == other_start
        {
            (own, others) = (rest, other_rest);
        }
        while let ([a, rest @ ..], [b, other_rest @ ..]) = (own, others) {
            if a != b {
                return slash_first(*a).cmp(&slash_first(*b));
            }
            (own, others) = (rest, other_rest);
        }
        own.len().cmp(&others.len())
    }
}

fn slash_first(byte: u8) -> u8 {
    if byte == b'/' { 0 } else { byte }
}

impl PartialOrd for AbsPath {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Debug for AbsPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

impl fmt::Display for AbsPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl AsRef<std::path::Path> for AbsPath {
    fn as_ref(&self) -> &std::path::Path {
        self.as_str().as_ref()
    }
}
