//! Absolute paths as plain text, and how a system compares their names.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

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
            Case::Ignored if text.is_ascii() => text.to_ascii_lowercase().into(),
            // Through upper case, so that `ſ` and `ς` meet `s` and `σ`.
            Case::Ignored => text.nfd().flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect(),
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

/// A path from the root, without `.`, `..`, empty names or a trailing slash.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AbsPath(String);

impl AbsPath {
    pub fn root() -> Self {
        Self("/".to_owned())
    }

    /// Reads `text` from the root, whether or not it starts with a slash.
    pub fn new(text: &str) -> Self {
        Self::root().join(text)
    }

    /// Follows `path` from here, by its names alone. An absolute `path` starts over.
    pub fn join(&self, path: &str) -> Self {
        let mut text = if path.starts_with('/') || self.is_root() { String::new() } else { self.0.clone() };
        for name in path.split('/') {
            match name {
                "" | "." => {}
                ".." => text.truncate(text.rfind('/').unwrap_or(0)),
                _ => text.extend(["/", name]),
            }
        }
        if text.is_empty() { Self::root() } else { Self(text) }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0 == "/"
    }

    pub fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split('/').filter(|name| !name.is_empty())
    }

    pub fn name(&self) -> &str {
        self.names().next_back().unwrap_or("")
    }

    pub fn parent(&self) -> Option<Self> {
        (!self.is_root()).then(|| self.join(".."))
    }

    /// The folders above, nearest first.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(self.parent(), Self::parent)
    }

    /// The rest of the path after `base`, which is empty for `base` itself.
    pub fn relative_to(&self, base: &Self) -> Option<&str> {
        let rest = self.0.strip_prefix(&base.0)?;
        if rest.is_empty() || base.is_root() { Some(rest) } else { rest.strip_prefix('/') }
    }

    /// Whether this is `base` or lies beneath it.
    pub fn is_within(&self, base: &Self) -> bool {
        self.relative_to(base).is_some()
    }

    pub fn is_beneath(&self, base: &Self) -> bool {
        self != base && self.is_within(base)
    }
}

/// By names, so that all beneath a folder directly follows it.
impl Ord for AbsPath {
    fn cmp(&self, other: &Self) -> Ordering {
        let slash_first = |byte: u8| if byte == b'/' { 0 } else { byte };
        self.0.bytes().map(slash_first).cmp(other.0.bytes().map(slash_first))
    }
}

impl PartialOrd for AbsPath {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for AbsPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
